"""Measures the sections that are named, or all, and writes the page from the latest measurement of each."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from string import Template

from benchmark import area, auction, cycles, joins, memory, peers, published, routed, simulators
from benchmark.report import Report, machine
from benchmark.tools import HERE, ROOT, WORK

SECTIONS: dict[str, Callable[[], Report]] = {
    # First, while this process is small.
    "scale": peers.ten_times_the_rows,
    "verilator": simulators.beside_verilator,
    "same_circuit": simulators.on_the_same_circuit,
    "simulators": simulators.beside_the_others,
    "peers": peers.from_file_to_file,
    "auction": auction.beside_flink,
    "cycles": cycles.measure,
    "memory": memory.against_keys,
    "presets": area.presets,
    "plain": area.plain,
    "routed": routed.on_ecp5,
    "keys": area.keys,
    "frozen": area.frozen,
    "mapping": area.mapping_beside_yosys,
    "fit": area.fitted,
    "lanes": joins.compare_lanes,
    "ways": joins.multiway,
}
TIMED = ["verilator", "same_circuit", "simulators", "peers", "auction", "scale", "mapping"]


def write_page() -> None:
    missing = [name for name in SECTIONS if not (WORK / f"{name}.json").exists()]
    if missing:
        sys.exit(f"the page was not written, as these have yet to be measured: {' '.join(missing)}")
    reports = {name: Report(**json.loads((WORK / f"{name}.json").read_text())) for name in SECTIONS}
    figures = {name: figure for report in reports.values() for name, figure in report.figures.items()}
    texts = {name: report.text for name, report in reports.items()}
    page = Template((HERE / "page.md").read_text())
    load = max(reports[name].figures["load"] for name in TIMED)
    text = page.substitute(texts, machine=machine(), load=f"{load:.1f}", published=published.compare(figures))
    (ROOT / "docs/performance.md").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}, or `page` for none")
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(names) - {"page", *SECTIONS}:
        parser.error(f"there is no section {' or '.join(sorted(unknown))}")
    WORK.mkdir(parents=True, exist_ok=True)
    for name in filter(SECTIONS.__contains__, names):
        report = SECTIONS[name]()
        report.figures["load"] = os.getloadavg()[1]
        print(f"\n{name}\n{report.text}", flush=True)
        (WORK / f"{name}.json").write_text(json.dumps(asdict(report)))
    write_page()


if __name__ == "__main__":
    main()
