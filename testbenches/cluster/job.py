"""One query as a Flink job: job.py QUERY RUNNER WORKERS DATA RESULTS, where RUNNER is weir or flink."""

import sys
from pathlib import Path
from typing import Any

import pyarrow
import weir.flink
from pyflink.datastream import DataStream, StreamExecutionEnvironment
from pyflink.table import StreamTableEnvironment, TableDescriptor

COLUMNS = {
    "trades": "ts TIMESTAMP(3), symbol STRING, price DECIMAL(10,2), volume BIGINT, WATERMARK FOR ts AS ts",
    "quotes": "ts TIMESTAMP(3), symbol STRING, ask DECIMAL(10,2), ask_size BIGINT, WATERMARK FOR ts AS ts",
}
DECLARATIONS = "".join(f"CREATE STREAM {name} ({columns});\n" for name, columns in COLUMNS.items())
# Flink and Weir both read these.
QUERIES = {
    "window": """SELECT symbol, window_start, MIN(price) AS low, MAX(price) AS high, SUM(volume) AS volume
        FROM TABLE(TUMBLE(TABLE trades, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
        GROUP BY symbol, window_start, window_end""",
    "pattern": """SELECT * FROM trades MATCH_RECOGNIZE (
        PARTITION BY symbol ORDER BY ts MEASURES A.ts AS began, LAST(B.price) AS low, C.price AS recovered
        AFTER MATCH SKIP PAST LAST ROW PATTERN (A B+ C) WITHIN INTERVAL '10.001' SECOND
        DEFINE B AS B.price < A.price, C AS C.price >= A.price)""",
    "join": """SELECT t.ts, t.symbol, t.price, q.ask FROM trades t JOIN quotes q
        ON t.symbol = q.symbol AND q.ts BETWEEN t.ts - INTERVAL '1' SECOND AND t.ts WHERE q.ask < t.price""",
}
# It also has a lookup table, and two outputs.
UNTIMED = """CREATE STREAM trades (symbol VARCHAR, volume BIGINT); CREATE STREAM quotes (symbol VARCHAR);
    CREATE TABLE sectors (symbol VARCHAR, sector BIGINT, PRIMARY KEY (symbol));
    INSERT INTO totals SELECT symbol, SUM(volume) AS n FROM trades GROUP BY symbol EMIT CHANGES;
    INSERT INTO quoted SELECT q.symbol, sector AS n FROM quotes q JOIN sectors s ON q.symbol = s.symbol;"""


def tables_of(query: str) -> dict[str, Any]:
    sectors = {"symbol": [f"S{stock}" for stock in range(50)], "sector": [stock % 7 for stock in range(50)]}
    return {"sectors": pyarrow.table(sectors)} if query == "untimed" else {}


def weir_sql(query: str) -> str:
    if query == "untimed":
        return UNTIMED
    if query in QUERIES:
        return f"{DECLARATIONS}{QUERIES[query]};"
    return (Path(__file__).parents[2] / f"examples/{query}.sql").read_text()


def main(query: str, runner: str, workers: str, data: str, results: str) -> None:
    environment = StreamExecutionEnvironment.get_execution_environment()
    environment.set_parallelism(int(workers))
    tables = StreamTableEnvironment.create(environment)
    for name, columns in COLUMNS.items():
        # Flink's own patterns drop a row that has the very time of the watermark.
        columns += " - INTERVAL '0.001' SECOND" if runner == "flink" else ""
        source = f"'connector' = 'filesystem', 'format' = 'csv', 'path' = '{data}/{name}.csv'"
        tables.execute_sql(f"CREATE TABLE {name} ({columns}) WITH ({source})")
    if runner == "flink":
        result = tables.sql_query(QUERIES[query])
    else:
        streams = {name: tables.to_data_stream(tables.from_path(name)) for name in COLUMNS}
        outputs = weir.flink.run(weir_sql(query), shards=4, tables=tables_of(query), **streams)
        result = tables.from_data_stream(DataStream.union(*outputs.values()) if isinstance(outputs, dict) else outputs)
    sink = TableDescriptor.for_connector("filesystem").format("csv").option("path", results)
    # The sink then commits what it has at each checkpoint.
    result.execute_insert(sink.option("sink.rolling-policy.file-size", "1kb").build())


if __name__ == "__main__":
    main(*sys.argv[1:])
