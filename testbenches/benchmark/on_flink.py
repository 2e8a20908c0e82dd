"""Times Flink, with a parallelism of 1, on a file of trades or on the auction: `on_flink.py TRADES|auction`."""

import json
import shutil
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import median_high
from typing import Any

from pyflink.table import EnvironmentSettings, TableDescriptor, TableEnvironment

from benchmark import auction
from benchmark.stopwatch import timed
from benchmark.tools import RUNS, written

# The JVM still gets much faster in its second and third run.
WARM_UPS = 3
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


def environment() -> Any:
    flink = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    for option, value in {"parallelism.default": "1", "pipeline.object-reuse": "true"}.items():
        flink.get_config().set(option, value)
    return flink


def on_trades(name: str, trades: Path) -> tuple[float, float]:
    (types, select), result, flink = QUERIES[name], Path(f"flink-{name}"), environment()
    shutil.rmtree(result, ignore_errors=True)
    flink.execute_sql(f"CREATE TABLE trades ({TRADES}) {on_disk(trades)}")
    columns = ", ".join(f"c{index} {kind}" for index, kind in enumerate(types))
    flink.execute_sql(f"CREATE TABLE results ({columns}) {on_disk(result)}")
    return timed(lambda: flink.execute_sql(f"INSERT INTO results {select}").wait())


def on_bids(name: str, count: int) -> tuple[float, float]:
    """A file cannot take results that change, so they are thrown away."""
    flink, sink = environment(), TableDescriptor.for_connector("blackhole").build()
    for declaration in auction.declarations(count):
        flink.execute_sql(declaration)
    return timed(lambda: flink.sql_query(auction.QUERIES[name]).execute_insert(sink).wait())


def less_start_up(job: Callable[[str, Any], tuple[float, float]], name: str, one: Any, whole: Any) -> list[list[float]]:
    """The times of the whole input less that of one row, on a JVM that has warmed up."""
    for _ in range(WARM_UPS):
        job(name, whole)
    # The start-up shrinks as the JVM warms up, so it is timed between the runs from which it is subtracted.
    pairs = [(job(name, one), job(name, whole)) for _ in range(RUNS)]
    start_up = median_high(own for own, _ in pairs)
    return [[total - own for total, own in zip(run, start_up)] for _, run in pairs]


def main(trades: str) -> None:
    if trades == "auction":
        times = {name: less_start_up(on_bids, name, 1, auction.BIDS) for name in auction.QUERIES}
    else:
        _header, first, rest = Path(trades).read_text().split("\n", 2)
        one, whole = written("flink-one.csv", f"{first}\n"), written("flink-whole.csv", f"{first}\n{rest}")
        times = {name: less_start_up(on_trades, name, one, whole) for name in QUERIES}
    print(json.dumps([f"Flink {version('apache-flink')}", times]))


if __name__ == "__main__":
    main(sys.argv[1])
