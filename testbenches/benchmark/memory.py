"""What a row costs as its keys outgrow the chip."""

import random
from collections.abc import Iterator

from benchmark import data, plots
from benchmark.report import Report, table
from benchmark.tools import query, run

KEYS = [1_000, 10_000, 30_000, 100_000, 1_000_000, 10_000_000]
LEAST_ROWS = 1_000_000


def payments(keys: int) -> data.Rows:
    def rows(rng: random.Random, count: int) -> Iterator[str]:
        yield "t,account,cents"
        for t in range(count):
            yield f"{t},{(t if t < keys else rng.randrange(keys)) * 7919},{rng.randrange(1, 10_000)}"

    rows.__name__ = f"payments-{keys}"
    return rows


def plot(cycles: list[float]) -> None:
    with plots.picture("keys") as axes:
        axes.semilogx(KEYS, cycles, marker="o")
        axes.set(xlabel="Keys", ylabel="Cycles a row", ylim=0)
        axes.minorticks_off()
        axes.set_xticks([1e3, 1e4, 1e5, 1e6, 1e7], ["1,000", "10,000", "100,000", "1 million", "10 million"])
        axes.grid(alpha=0.3)


def against_keys() -> Report:
    rows, cycles = [], []
    for keys in KEYS:
        stats = run(query("totals"), {"payments": data.file(payments(keys), max(2 * keys, LEAST_ROWS))})
        count, traffic = stats["rows_in"], stats["memory_read_bytes"] + stats["memory_written_bytes"]
        cycles.append(stats["cycles"] / count)
        each = [f"{cycles[-1]:.2f}", f"{stats['cache_misses'] / count:.2f}", f"{traffic / count:.0f}"]
        rows.append([f"{keys:,}", f"{count:,}", *each, f"{stats['memory_peak_bytes'] / 1e6:,.0f}"])
    plot(cycles)
    return Report(table(["Keys", "Rows", "Cycles a row", "Misses a row", "Bytes moved a row", "Memory, MB"], rows, 0))
