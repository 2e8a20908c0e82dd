"""Sends a value of each type through the operator, in a Flink that runs in this process."""

import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal

import weir.flink
from pyflink.common import Configuration, Row, Types
from pyflink.common.time import Instant
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.table import StreamTableEnvironment

WIDE = Decimal("1234567890123456789012345.5")
FINE = Decimal("0.00000000000000000001")
MOMENT = datetime(2026, 3, 8, 2, 30, 0, 125000)
# Each column's type in Weir and in Flink, and its value.
COLUMNS = {
    "n": ("BIGINT", Types.LONG(), 2**63 - 1),
    "flag": ("BOOLEAN", Types.BOOLEAN(), True),
    "x": ("DOUBLE", Types.DOUBLE(), 1e-300 / 3),
    "wide": ("DECIMAL(38,1)", Types.BIG_DEC(), WIDE),
    "fine": ("DECIMAL(38,20)", Types.BIG_DEC(), FINE),
    "note": ("VARCHAR", Types.STRING(), ' NULL, "é"\n'),
    "empty": ("VARCHAR", Types.STRING(), ""),
    "d": ("DATE", Types.SQL_DATE(), date(1999, 12, 31)),
    "t": ("TIME(3)", Types.SQL_TIME(), time(23, 59, 59, 250000)),
    "ts": ("TIMESTAMP(3)", Types.SQL_TIMESTAMP(), MOMENT),
    "instant": ("TIMESTAMP(3)", Types.INSTANT(), Instant(int(MOMENT.replace(tzinfo=UTC).timestamp()), 125_000_000)),
    "levels": ("BIGINT[3]", Types.OBJECT_ARRAY(Types.LONG()), [1, None, -3]),
    "times": ("TIME(3)[2]", Types.OBJECT_ARRAY(Types.SQL_TIME()), [time(0, 0, 1, 5000), None]),
    "notes": ("VARCHAR[4]", Types.OBJECT_ARRAY(Types.STRING()), ["", "null", ' "a,b"', None]),
}
PICKLED = Types.ROW_NAMED(["b"], [Types.PICKLED_BYTE_ARRAY()])
ZONE = "table.local-time-zone", "Asia/Tokyo"


def main() -> None:
    settings = Configuration().set_string(*ZONE)
    environment = StreamExecutionEnvironment.get_execution_environment(settings)
    environment.set_parallelism(1)
    environment.set_python_executable(sys.executable)
    declared, kinds, values = zip(*COLUMNS.values())
    rows = [Row(*values), Row(*[None] * len(values))]
    stream = environment.from_collection([0, 1]).map(lambda at: rows[at], Types.ROW_NAMED(list(COLUMNS), list(kinds)))
    sql = f"CREATE STREAM s ({', '.join(map(' '.join, zip(COLUMNS, declared)))}); SELECT * FROM s;"
    # Collected as text, since PyFlink's own collecting has no exact decimals or times.
    results = weir.flink.run(sql, shards=1, s=stream).map(lambda row: repr(list(row)), Types.STRING())
    if StreamTableEnvironment.create(environment).get_config().get(ZONE[0], "") != ZONE[1]:
        sys.exit("the operator has changed the job's zone")
    pickled = StreamExecutionEnvironment.get_execution_environment().from_collection([0]).map(Row, PICKLED)
    try:
        weir.flink.run("CREATE STREAM s (b VARCHAR); SELECT b FROM s;", s=pickled)
        sys.exit("a pickled column was taken for text")
    except weir.Error as error:
        print(error)
    wanted = [repr([MOMENT if isinstance(value, Instant) else value for value in row]) for row in rows]
    if (found := list(results.execute_and_collect())) != wanted:
        sys.exit(f"sent {wanted}\nfound {found}")
    print("a value of each type, and NULL, came back as it went in")
