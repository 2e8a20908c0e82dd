"""The published figures of other systems, beside Weir's."""

from collections.abc import Mapping, Sequence

from benchmark.data import STOCKS
from benchmark.report import short, table
from benchmark.workloads import ON_WIRES

COMPARED_BYTES = 8
CELLJOIN_MB_A_SECOND = 13.4e3


def compare(ours: Mapping[str, float]) -> str:
    def verdict(our_cost: float, their_cost: float) -> str:
        return "wins" if our_cost < their_cost else "ties" if our_cost == their_cost else "**loses**"

    def of_queries(key: str, theirs: Sequence[float]) -> list[str]:
        """Their costs for Q1 to Q4, Weir's, and the verdict on its worst."""
        own = [ours[f"{name} {key}"] for name in ON_WIRES]
        worst = max(cost / their_cost for cost, their_cost in zip(own, theirs, strict=True))
        return [*("; ".join(f"{cost:,}" for cost in costs) for costs in [theirs, own]), verdict(worst, 1)]

    load = max(ours[f"{name} config_cycles"] for name in ON_WIRES)
    luts, registers, trend = ours["paper luts"], ours["paper registers"], ours["trend in C cycles"]
    bargains, scanned = ours["bargain index cycles"], ours["comparisons"] * COMPARED_BYTES
    on_the_chip = f"{scanned:.0f} bytes a cycle, on the chip with {ours['lanes']} lanes"
    narrow, wide = ours["bytes 32"], ours["bytes 64"]
    counted = [
        ["DR-SPE", "Units for Q1 to Q4", *of_queries("units_used", [2, 4, 11, 15])],
        ["NEC", "Cycles an event", "1", f"{trend:.2f}", verdict(trend, 1)],
        ["NEC", "Interleaved streams", "over 16,000", f"{STOCKS:,}", "ties"],
        ["OptAMJoin", "Bytes a row of 256 streams, 32-bit words", "about 52", f"{narrow:.1f}", verdict(narrow, 52)],
        ["OptAMJoin", "The same with 64-bit words", "about 52", f"{wide:.1f}", verdict(wide, 52)],
    ]
    estimated = [
        ["DR-SPE", "LUTs of 100 units and all round them", "88,421", f"{luts:,}", verdict(luts, 88_421)],
        ["DR-SPE", "Their registers", "20,038", f"{registers:,}", verdict(registers, 20_038)],
        ["DR-SPE", "LUTs of the units of Q1 to Q4", *of_queries("luts", [966, 1932, 5313, 7254])],
        ["Streams on Wires", "LUTs of Q1 to Q4", *of_queries("luts", [8, 10, 272, 283])],
    ]
    # A published time or rate, Weir's cycles for the same work, and the clock in MHz at which the two are equal.
    clocked = [
        ("DR-SPE", "configured in 85 µs", f"{load} cycles to load", load / 85),
        ("CQPH", "150 million rows a second", f"{ours['filter cycles']:.2f} cycles a row", 150 * ours["filter cycles"]),
        ("CQPH", "a latency of 1 µs", f"{ours['filter latency']} cycles", ours["filter latency"]),
        ("NEC", "156 million events a second", f"{trend:.2f} cycles an event", 156 * trend),
        ("CellJoin", "13.4 GB/s scanned", on_the_chip, CELLJOIN_MB_A_SECOND / scanned),
        ("SPADE", "1.6 million rows a second", f"{bargains:.2f} cycles a row", 1.6 * bargains),
    ]
    kinds = {"Counted": counted, "Estimated by Yosys": estimated}
    tables = [table(["System", kind, "Published", "Weir", ""], rows, text_columns=5) for kind, rows in kinds.items()]
    needed = [[system, theirs, cycles, short(clock)] for system, theirs, cycles, clock in clocked]
    return "\n\n".join([*tables, table(["System", "Published", "Weir", "MHz needed to match"], needed, text_columns=3)])
