"""The published figures of other systems, beside Weir's."""

from collections.abc import Mapping

from benchmark.data import STOCKS
from benchmark.report import short, table

MHZ = 156
"""NEC's clock, which no board has confirmed for Weir."""
COMPARED_BYTES = 8


def compare(ours: Mapping[str, float]) -> str:
    def of_queries(key: str) -> str:
        return "; ".join(f"{ours[f'q{number} {key}']:,}" for number in range(1, 5))

    def verdict(our_cost: float, their_cost: float) -> str:
        return "wins" if our_cost < their_cost else "ties" if our_cost == their_cost else "**loses**"

    load = max(ours[f"q{number} config_cycles"] for number in range(1, 5)) / MHZ
    units = max(ours[f"q{number} units_used"] / theirs for number, theirs in enumerate([2, 4, 11, 15], 1))
    frozen = max(ours[f"q{number} luts"] / theirs for number, theirs in enumerate([966, 1932, 5313, 7254], 1))
    luts, registers, trend = ours["paper luts"], ours["paper registers"], ours["trend in C cycles"]
    rate, latency = MHZ / ours["filter cycles"], ours["filter latency"] / MHZ
    bargains, scanned = MHZ / ours["bargain index cycles"], ours["comparisons"] * COMPARED_BYTES * MHZ / 1e3
    narrow, wide = ours["bytes 32"], ours["bytes 64"]
    counted = [
        ["DR-SPE", "Units for Q1 to Q4", "2; 4; 11; 15", of_queries("units_used"), verdict(units, 1)],
        ["NEC", "Cycles an event", "1", f"{trend:.2f}", verdict(trend, 1)],
        ["NEC", "Interleaved streams", "over 16,000", f"{STOCKS:,}", "ties"],
        ["OptAMJoin", "Bytes a row, with 32-bit words", "about 52", f"{narrow:.1f}", verdict(narrow, 52)],
        ["OptAMJoin", "The same with 64-bit words", "about 52", f"{wide:.1f}", verdict(wide, 52)],
    ]
    estimated = [
        ["DR-SPE", "LUTs of 100 units and all round them", "88,421", f"{luts:,}", verdict(luts, 88_421)],
        ["DR-SPE", "Their registers", "20,038", f"{registers:,}", verdict(registers, 20_038)],
        ["DR-SPE", "LUTs of the units of Q1 to Q4", "966; 1,932; 5,313; 7,254", of_queries("luts"), verdict(frozen, 1)],
        ["Streams on Wires", "LUTs of Q1 to Q4", "8; 10; 272; 283", of_queries("luts"), verdict(ours["q1 luts"], 8)],
    ]
    clocked = [
        ["DR-SPE", "Configuration, µs", "85", short(load), verdict(load, 85)],
        ["CQPH", "Configuration, µs", "a few", short(load), verdict(load, 2)],
        ["CQPH", "Million rows a second", "over 150", short(rate), "ties" if rate > 150 else "**loses**"],
        ["CQPH", "Latency, µs", "under 1", short(latency), "ties" if latency < 1 else "**loses**"],
        ["NEC", "Million events a second", str(MHZ), short(MHZ / trend), verdict(trend, 1)],
        ["CellJoin", f"GB/s scanned, on {ours['lanes']} lanes", "13.4", short(scanned), verdict(13.4, scanned)],
        ["SPADE", "Bargain index, million rows a second", "1.6", short(bargains), verdict(1.6, bargains)],
    ]
    kinds = {"Counted": counted, "Estimated by Yosys": estimated, f"At an assumed {MHZ} MHz": clocked}
    tables = (table(["System", kind, "Published", "Weir", ""], rows, text_columns=5) for kind, rows in kinds.items())
    return "\n\n".join(tables)
