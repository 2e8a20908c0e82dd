"""What `scripts/cluster` runs. Each job's rows are compared with those of a single engine."""

import csv
import random
import shutil
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.csv
import types_job
from cluster import Cluster, wait_for
from job import QUERIES, tables_of, weir_sql

import weir

STOCKS, TRADES = 3000, 1_000_000
# The bargain index takes far more cycles a row than the other queries.
BARGAIN_TRADES = 200_000
FOLDER = Path("target/cluster").resolve()
HEADERS = {"trades": ["ts", "symbol", "price", "volume"], "quotes": ["ts", "symbol", "ask", "ask_size"]}


def make_up_market(count: int) -> dict[str, Any]:
    """As many quotes as trades, 500 of each a second. Many have equal times."""
    dice, cents, now = random.Random(1), [10_000] * STOCKS, datetime(2026, 1, 5, 9, 30)
    with open(FOLDER / "trades.csv", "w") as trades, open(FOLDER / "quotes.csv", "w") as quotes:
        for _ in range(count):
            now += timedelta(milliseconds=dice.choice([0, 0, 2, 6]))
            for file in (trades, quotes):
                stock = int(STOCKS * dice.random() ** 2)
                cents[stock] += dice.randint(-3, 3)
                at = now.isoformat(" ", "milliseconds")
                print(at, f"S{stock}", Decimal(cents[stock]).scaleb(-2), dice.randint(1, 900), sep=",", file=file)
    options = {name: pyarrow.csv.ReadOptions(column_names=header) for name, header in HEADERS.items()}
    return {name: pyarrow.csv.read_csv(FOLDER / f"{name}.csv", options[name]) for name in HEADERS}


def committed(results: Path) -> Iterable[list[str]]:
    for part in results.glob("part-*"):
        yield from csv.reader(part.read_text().splitlines())


def compare(query: str, results: Path, market: dict[str, Any]) -> int:
    # The bargain index of so many stocks does not fit a single `standard`.
    (FOLDER / "larger.toml").write_text("minor_keys = 8192")
    whole = weir.run(weir_sql(query), market | tables_of(query), engine=FOLDER / "larger.toml")
    outputs = whole.values() if isinstance(whole, dict) else [whole]
    wanted = [tuple(row.values()) for output in outputs for row in pyarrow.table(output).to_pylist()]
    readers = [datetime.fromisoformat if isinstance(value, datetime) else type(value) for value in wanted[0]]
    found = Counter(tuple(read(cell) for read, cell in zip(readers, row, strict=True)) for row in committed(results))
    lost, extra = Counter(wanted) - found, found - Counter(wanted)
    if lost or extra:
        sys.exit(f"{query}: {lost.total()} rows lost, {extra.total()} extra: {list(lost)[:2]}, {list(extra)[:2]}")
    return len(wanted)


def run(cluster: Cluster, query: str, runner: str, workers: int, kills: bool = False) -> tuple[Path, float]:
    """Gives the folder of the results, and the job's seconds."""
    results = FOLDER / f"{query}-{runner}-{workers}"
    job = cluster.submit(Path(__file__).with_name("job.py"), query, runner, str(workers), FOLDER, results)
    if kills:
        wait_for("the first results", lambda: cluster.has_finished(job) or any(committed(results)))
        before = sum(1 for _ in committed(results))
        cluster.kill(cluster.workers[0])
    wait_for("the job's end", lambda: cluster.has_finished(job))
    if kills:
        if not cluster.get(f"{job}/checkpoints")["counts"]["restored"] or before == sum(1 for _ in committed(results)):
            sys.exit(f"{query}: the job was over before its TaskManager was killed")
        print(f"{query}: a TaskManager was killed after {before:,} results had been committed")
    return results, cluster.get(job)["duration"] / 1000


def snapshot_figures(query: str) -> list[float]:
    """Of one engine after all the rows: kB, and the milliseconds to save and to resume."""
    session = weir.Session(weir_sql(query))
    with open(FOLDER / "trades.csv") as trades, open(FOLDER / "quotes.csv") as quotes:
        for pair in zip(csv.reader(trades), csv.reader(quotes)):
            session._native.push_cells(list(zip(HEADERS, pair)))
    session.flush()
    session.take()
    started = time.perf_counter()
    snapshot = session.snapshot()
    saved = time.perf_counter()
    weir.Session.resume(snapshot)
    return [len(snapshot) / 1000, 1000 * (saved - started), 1000 * (time.perf_counter() - saved)]


def bench(cluster: Cluster, market: dict[str, Any]) -> None:
    # Each JVM compiles the code that it runs most, so the first jobs are not timed.
    for runner in ("weir", "flink"):
        shutil.rmtree(run(cluster, "window", runner, 2)[0])
    print("| Query | Weir, 1 worker | Weir, 2 | Flink SQL, 1 | Flink SQL, 2 | Snapshot, kB | Save, ms | Resume, ms |")
    for query in QUERIES:
        rows, rates = TRADES * (2 if query == "join" else 1), []
        for runner, workers in [("weir", 1), ("weir", 2), ("flink", 1), ("flink", 2)]:
            results, seconds = run(cluster, query, runner, workers)
            compare(query, results, market)
            rates.append(f"{rows / seconds:,.0f}")
        figures = [f"{figure:,.0f}" for figure in snapshot_figures(query)]
        print(f"| {' | '.join([query, *rates, *figures])} |", flush=True)


def main(task: str = "bargains", *queries: str) -> None:
    if task == "types":
        return types_job.main()
    if task not in ("bargains", "recover", "bench"):
        sys.exit("usage: scripts/cluster [recover [QUERY...] | types | bench]")
    # As the first process of its namespace, it would ignore the signal.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    market = make_up_market(BARGAIN_TRADES if task == "bargains" else TRADES)
    with Cluster(FOLDER, workers=2) as cluster:
        if task == "bench":
            return bench(cluster, market)
        for query in queries or ([*QUERIES, "untimed"] if task == "recover" else ["bargain_index"]):
            results, seconds = run(cluster, query, "weir", 2, kills=task == "recover")
            rows = compare(query, results, market)
            print(f"{query}: {rows:,} rows in {results}, after {seconds:.0f} s, as from one engine", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
