"""`weir run` from file to file, beside Flink, DuckDB and Polars."""

import csv
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from statistics import median_high

from benchmark import data, plots
from benchmark.report import Report, short, table
from benchmark.tools import RUNS, WEIR, WORK, Finished, call, query

TRADES = 2_000_000
QUERIES = ["filter", "candles", "sweeps"]
PEERS = ["flink", "duckdb", "polars"]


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


def on_weir(name: str, trades: Path) -> list[Finished]:
    flags = [f"--input=trades={trades}", f"--output=result=weir-{name}.csv"]
    return [call(WEIR, "run", query(name), *flags) for _ in range(RUNS)]


def median_run(runs: list[Finished]) -> Finished:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def race(trades: Path) -> dict[str, dict[str, list[float]]]:
    """For each program and query, the seconds by the clock and of the CPU."""
    ours, times = defaultdict[str, list[Finished]](list), {}
    for peer in PEERS:
        # A machine's speed drifts over the minutes that this takes, so Weir runs before each peer.
        for name in QUERIES:
            ours[name] += on_weir(name, trades)
        printed = call(sys.executable, "-m", f"benchmark.on_{peer}", trades).printed
        version, runs = json.loads(printed.splitlines()[-1])
        times[version] = {name: median_high(runs[name]) for name in QUERIES}
    for name in QUERIES:
        rows = rows_of([WORK / f"weir-{name}.csv"], headed=True)
        for peer in PEERS:
            if not rows or rows_of((WORK / f"{peer}-{name}").iterdir(), headed=False) != rows:
                raise SystemExit(f"{peer} and weir must give the same rows for {name}")
    medians = {name: median_run(runs) for name, runs in ours.items()}
    return {"Weir": {name: [run.seconds, run.cpu_seconds] for name, run in medians.items()}} | times


def from_file_to_file() -> Report:
    rows, groups, series = [], [], defaultdict[str, list[float]](list)
    for symbols, trades in {4: data.trades, 8000: data.market_trades}.items():
        times = race(data.file(trades, TRADES))
        for name in QUERIES:
            ours, *peers = (own[name] for own in times.values())
            ratios = [[theirs / own for theirs, own in zip(peer, ours)] for peer in peers]
            rows.append([name, f"{symbols:,}", *(f"{short(clock)} ({short(cpu)})" for clock, cpu in [ours, *ratios])])
            groups.append(f"{name}, {symbols:,} symbols")
            for program, own in times.items():
                series[program].append(own[name][0])
    plots.bars("peers", "Seconds for two million trades", groups, series, "log")
    return Report(table(["Query", "Symbols", "Weir, s", *(f"{peer} over Weir" for peer in list(series)[1:])], rows))


def ten_times_the_rows() -> Report:
    counts, rows = [1000, TRADES // 10, TRADES], []
    for name in QUERIES:
        runs = [median_run(on_weir(name, data.file(data.trades, count))) for count in counts]
        rows.append([name, f"{runs[0].seconds:.2f}", *(f"{run.megabytes:.0f}" for run in runs)])
    return Report(table(["Query", f"{counts[0]:,} rows, s", *(f"{count:,} rows, MB" for count in counts)], rows))
