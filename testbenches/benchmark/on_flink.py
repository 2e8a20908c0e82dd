"""Times the three queries on Flink, with a parallelism of 1: `on_flink.py TRADES RUNS`."""

import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from pyflink.table import EnvironmentSettings, TableEnvironment

from benchmark.stopwatch import timed

PRICE = "DECIMAL(10,4)"
TRADES = f"""ts TIMESTAMP(3), symbol STRING, price {PRICE}, volume BIGINT, venue STRING,
    WATERMARK FOR ts AS ts - INTERVAL '0.001' SECOND"""
# The result's column types, and the query.
QUERIES = {
    "filter": ([PRICE, "BIGINT"], "SELECT price, volume FROM trades WHERE volume > 9000 AND symbol = 'BOLT'"),
    "candles": (
        ["TIMESTAMP(3)", "STRING", PRICE, PRICE, PRICE, PRICE, "BIGINT", "DECIMAL(38,6)"],
        """SELECT window_start, symbol, FIRST_VALUE(price), MAX(price), MIN(price), LAST_VALUE(price), SUM(volume),
             SUM(price * volume) / SUM(volume)
           FROM TABLE(TUMBLE(TABLE trades, DESCRIPTOR(ts), INTERVAL '10' SECOND))
           GROUP BY window_start, window_end, symbol HAVING COUNT(*) > 4""",
    ),
    # Flink cannot look at the row before a match, so that row is part of it.
    "sweeps": (
        ["STRING", "TIMESTAMP(3)", "BIGINT", PRICE, "BIGINT"],
        """SELECT * FROM trades MATCH_RECOGNIZE (
             PARTITION BY symbol ORDER BY ts
             MEASURES FIRST(RISE.ts) AS since, COUNT(RISE.price) AS rises, MAX(RISE.price) AS peak,
               SUM(RISE.volume) AS bought
             AFTER MATCH SKIP TO LAST FALL
             PATTERN (BASE RISE{2,} FALL)
             DEFINE RISE AS RISE.price > COALESCE(LAST(RISE.price, 1), BASE.price),
               FALL AS FALL.price < LAST(RISE.price)
           )""",
    ),
}


def on_disk(path: Path) -> str:
    return f"WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{path.resolve().as_uri()}')"


def seconds(name: str, trades: Path) -> tuple[float, float]:
    flink = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    for option, value in {"parallelism.default": "1", "pipeline.object-reuse": "true"}.items():
        flink.get_config().set(option, value)
    (types, select), result = QUERIES[name], Path(f"flink-{name}")
    shutil.rmtree(result, ignore_errors=True)
    flink.execute_sql(f"CREATE TABLE trades ({TRADES}) {on_disk(trades)}")
    columns = ", ".join(f"c{index} {kind}" for index, kind in enumerate(types))
    flink.execute_sql(f"CREATE TABLE results ({columns}) {on_disk(result)}")
    return timed(lambda: flink.execute_sql(f"INSERT INTO results {select}").wait())


def main(trades: Path, runs: int) -> None:
    """Each time is that of the whole file less that of its first row, on a JVM that has run the query before."""
    _header, first, rest = trades.read_text().split("\n", 2)
    one, whole = Path("flink-one.csv"), Path("flink-whole.csv")
    one.write_text(f"{first}\n")
    whole.write_text(f"{first}\n{rest}")
    times = {}
    for name in QUERIES:
        seconds(name, whole)
        start_up = sorted(seconds(name, one) for _ in range(runs))[runs // 2]
        times[name] = [[total - own for total, own in zip(seconds(name, whole), start_up)] for _ in range(runs)]
    print(json.dumps([f"Flink {version('apache-flink')}", times]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
