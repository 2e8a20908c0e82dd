"""Times the three queries on one thread of Polars: `on_polars.py TRADES`."""

import json
import os
import sys
from decimal import Decimal
from pathlib import Path

# It reads this as it is imported.
os.environ["POLARS_MAX_THREADS"] = "1"

import polars
from polars import LazyFrame, col

from benchmark.stopwatch import timed
from benchmark.tools import RUNS

COLUMNS = polars.Schema(
    {
        "ts": polars.Datetime("ms"),
        "symbol": polars.String(),
        "price": polars.Decimal(10, 4),
        "volume": polars.Int64(),
        "venue": polars.String(),
    }
)
price, volume = col("price"), col("volume")


def filtered(trades: LazyFrame) -> LazyFrame:
    return trades.filter(volume > 9000, col("symbol") == "BOLT").select(price, volume)


def candles(trades: LazyFrame) -> LazyFrame:
    # The mean is rounded in integers, as for DuckDB.
    millionths = ((price.to_physical() * volume).sum() * 200 + volume.sum()) // (2 * volume.sum())
    windows = trades.group_by(col("ts").dt.truncate("10s"), "symbol").agg(
        opened=price.first(),
        high=price.max(),
        low=price.min(),
        closed=price.last(),
        shares=volume.sum(),
        mean=millionths,
        rows=polars.len(),
    )
    mean = col("mean").cast(polars.Decimal(38, 6)) * Decimal("0.000001")
    return windows.filter(col("rows") > 4).with_columns(mean).drop("rows")


def sweeps(trades: LazyFrame) -> LazyFrame:
    """It has no MATCH_RECOGNIZE. A run of rises is numbered by the other rows before it."""
    moves = trades.with_columns(
        rises=(price > price.shift(1)).fill_null(False).over("symbol"), tops=(price.shift(-1) < price).over("symbol")
    )
    rises = moves.with_columns(run=(~col("rises")).cum_sum().over("symbol")).filter("rises")
    measures = col("ts").min(), polars.len(), price.max(), volume.sum(), col("tops").any()
    runs = rises.group_by("symbol", "run").agg(measures)
    return runs.filter(col("len") > 1, "tops").drop("run", "tops")


QUERIES = {"filter": filtered, "candles": candles, "sweeps": sweeps}


def seconds(name: str, trades: str) -> tuple[float, float]:
    Path(f"polars-{name}").mkdir(exist_ok=True)
    result = QUERIES[name](polars.scan_csv(trades, schema=COLUMNS))
    return timed(lambda: result.sink_csv(f"polars-{name}/rows.csv", include_header=False))


if __name__ == "__main__":
    times = {name: [seconds(name, sys.argv[1]) for _ in range(RUNS)] for name in QUERIES}
    print(json.dumps([f"Polars {polars.__version__}", times]))
