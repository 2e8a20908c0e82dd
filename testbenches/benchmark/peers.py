"""`weir run` from file to file, beside Flink and DuckDB."""

import csv
import json
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from statistics import median

from benchmark import data
from benchmark.report import Report, short, table
from benchmark.tools import HERE, RUNS, WEIR, WORK, Finished, call, query

TRADES = 2_000_000
QUERIES = ["filter", "candles", "sweeps"]


def value(cell: str) -> object:
    """The same for every spelling of a number or a time."""
    with suppress(ArithmeticError):
        return Decimal(cell)
    with suppress(ValueError):
        return datetime.fromisoformat(cell)
    return cell


def rows_of(files: Iterable[Path], headed: bool) -> Counter[int]:
    lines = (line for path in files for line in path.read_text().splitlines()[headed:])
    return Counter(hash(tuple(map(value, row))) for row in csv.reader(lines))


def on_weir(name: str, count: int) -> Finished:
    """The run that took the median time."""
    flags = [f"--input=trades={data.file(data.trades, count)}", f"--output=result=weir-{name}.csv"]
    runs = [call(WEIR, "run", query(name), *flags) for _ in range(RUNS)]
    return sorted(runs, key=lambda run: run.seconds)[RUNS // 2]


def from_file_to_file() -> Report:
    ours = {name: on_weir(name, TRADES) for name in QUERIES}
    seconds, versions = {}, []
    for peer in ["flink", "duckdb"]:
        printed = call(sys.executable, HERE / f"on_{peer}.py", data.file(data.trades, TRADES), str(RUNS)).printed
        version, seconds[peer] = json.loads(printed.splitlines()[-1])
        versions.append(version)
    rows = []
    for name, run in ours.items():
        wanted = rows_of([WORK / f"weir-{name}.csv"], headed=True)
        for peer in seconds:
            if not wanted or rows_of((WORK / f"{peer}-{name}").iterdir(), headed=False) != wanted:
                raise SystemExit(f"{peer} and weir must give the same rows for {name}")
        theirs = [median(seconds[peer][name]) for peer in seconds]
        times = [short(time) for time in [run.seconds, *theirs]]
        rows.append([name, f"{wanted.total():,}", *times, *(short(time / run.seconds) for time in theirs)])
    header = ["Query", "Rows out", "Weir, s", *(f"{version}, s" for version in versions)]
    return Report(table([*header, "Flink over Weir", "DuckDB over Weir"], rows))


def ten_times_the_rows() -> Report:
    counts, rows = [1000, TRADES // 10, TRADES], []
    for name in QUERIES:
        runs = [on_weir(name, count) for count in counts]
        rows.append([name, *(f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in runs)])
    return Report(table(["Query", *(f"{count:,} rows" for count in counts)], rows))
