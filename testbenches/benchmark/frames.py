"""Two million trades from a frame, beside `weir run` on the same rows as Parquet: frames.py WEIR."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import pyarrow.parquet

import weir

TRADES = """SELECT TIMESTAMP '2026-01-05 09:30' + INTERVAL (i * 10) MILLISECOND AS ts, 'S' || hash(i) % 500 AS symbol,
    (100 + hash(i, 1) % 1000 / 100)::DECIMAL(10,2) AS price, (1 + hash(i, 2) % 1000)::BIGINT AS volume
    FROM range(2000000) AS numbers(i)"""
QUERIES = {
    "filter": "SELECT ts, symbol, price * volume AS notional FROM trades WHERE volume >= 900;",
    "candles": """SELECT symbol, window_start, FIRST(price), MAX(price), MIN(price), LAST(price), SUM(volume)
        FROM TABLE(TUMBLE(TABLE trades, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
        GROUP BY symbol, window_start, window_end;""",
}


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(program: str, folder: Path) -> None:
    trades = pyarrow.table(duckdb.sql(TRADES))
    pyarrow.parquet.write_table(trades, folder / "trades.parquet")
    command = [Path(program).resolve(), "run", "q.sql", "--input=trades=trades.parquet", "--output=result=out.parquet"]
    from_file = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
    for name, sql in QUERIES.items():
        (folder / "q.sql").write_text(sql)
        from_frame = partial(weir.run, sql, trades=trades)
        frame, file = map(statistics.median, zip(*((seconds(from_frame), seconds(from_file)) for _ in range(7))))
        if pyarrow.table(from_frame()).to_pylist() != pyarrow.parquet.read_table(folder / "out.parquet").to_pylist():
            sys.exit(f"{name}: the results differ")
        print(f"{name}: {frame:.2f} s from the frame, {file:.2f} s from Parquet, a ratio of {frame / file:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
