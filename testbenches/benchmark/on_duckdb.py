"""Times the three queries on one thread of DuckDB: `on_duckdb.py TRADES`."""

import json
import sys
from pathlib import Path

import duckdb

from benchmark.stopwatch import timed
from benchmark.tools import RUNS

QUERIES = {
    "filter": "SELECT price, volume FROM trades WHERE volume > 9000 AND symbol = 'BOLT'",
    # DuckDB divides decimals as doubles, so the mean is rounded in integers.
    "candles": """
        SELECT time_bucket(INTERVAL 10 SECOND, ts) AS opening, symbol, arg_min(price, ts), max(price), min(price),
          arg_max(price, ts), sum(volume),
          (((sum(price * volume) * 2000000)::HUGEINT + sum(volume)) // (2 * sum(volume)))::DECIMAL(18, 0) * 0.000001
        FROM trades GROUP BY opening, symbol HAVING count(*) > 4""",
    # It has no MATCH_RECOGNIZE. A run of rises is numbered by the other rows before it.
    "sweeps": """
        WITH moves AS (
          SELECT *, price > lag(price) OVER w AS rises, lead(price) OVER w < price AS tops
          FROM trades WINDOW w AS (PARTITION BY symbol ORDER BY ts)
        ), runs AS (
          SELECT *, count_if(rises IS NOT TRUE) OVER (PARTITION BY symbol ORDER BY ts ROWS UNBOUNDED PRECEDING) AS run
          FROM moves
        )
        SELECT symbol, min(ts), count(*), max(price), sum(volume)
        FROM runs WHERE rises GROUP BY symbol, run HAVING count(*) > 1 AND bool_or(tops)""",
}
COLUMNS = "{ts: 'TIMESTAMP', symbol: 'VARCHAR', price: 'DECIMAL(10,4)', volume: 'BIGINT', venue: 'VARCHAR'}"


def seconds(name: str, trades: str) -> tuple[float, float]:
    database = duckdb.connect(config={"threads": 1})
    Path(f"duckdb-{name}").mkdir(exist_ok=True)
    source = f"read_csv(?, header = true, auto_detect = false, columns = {COLUMNS})"
    statement = QUERIES[name].replace("FROM trades", f"FROM {source}")
    return timed(lambda: database.execute(f"COPY ({statement}) TO 'duckdb-{name}/rows.csv' (HEADER false)", [trades]))


if __name__ == "__main__":
    times = {name: [seconds(name, sys.argv[1]) for _ in range(RUNS)] for name in QUERIES}
    print(json.dumps([f"DuckDB {duckdb.__version__}", times]))
