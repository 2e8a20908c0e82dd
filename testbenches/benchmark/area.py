"""Yosys's estimates of area and logic delay."""

from collections.abc import Mapping
from statistics import median

from benchmark import data, workloads
from benchmark.report import Report, short, table
from benchmark.tools import RUNS, WEIR, call, engine_file, input_flags, query, read_json, run, synth

HEADER = ["LUTs", "Registers", "RAMB36", "DSP48"]
PARTS = {"standard": "XC7VX690T", "small": "XC7A100T"}
XC7VX690T_LUTS = 433_200
LUTS_IN = {"INV": 1, "SRL16E": 1, "SRLC32E": 1, "RAM32X1D": 2, "RAM64X1D": 2, "RAM32M": 4, "RAM64M": 4, "RAM128X1D": 4}
LUTS_IN |= {"RAM32X1S": 1, "RAM64X1S": 1, "RAM128X1S": 2, "RAM256X1S": 4}
FITTED = ["filter", "candles", "sweeps"]


def cells(area: Mapping[str, float]) -> list[str]:
    return [f"{area[key]:,g}" for key in ["luts", "registers", "ramb36", "dsp48"]]


def presets() -> Report:
    rows = []
    figures: dict[str, float] = {}
    for name in ["standard", "medium", "small", "paper"]:
        area = synth(f"--engine={name}")
        rows.append([f"`{name}`", *cells(area), f"{area['logic_delay_ns']:.2f}"])
        if part := PARTS.get(name):
            rows.append([f"% of an {part}", *cells(area["percent_of"][part]), ""])
        figures |= {f"{name} {key}": area[key] for key in ["luts", "registers"]}
    for name in ["standard", "medium"]:
        area = synth(f"--engine={name}", "--feed")
        rows.append([f"The feed decoder for `{name}`", *cells(area), f"{area['logic_delay_ns']:.2f}"])
    return Report(table(["Engine", *HEADER, "Logic delay, ns"], rows), figures)


def plain_luts(engine: str) -> int:
    call(WEIR, "verilog", f"--engine={engine}", "--output=plain")
    flow = "read_verilog plain/weir_engine.v; synth_xilinx -family xc7 -top weir_engine"
    call("yosys", "-q", "-p", f"{flow}; tee -o plain/stat.json stat -json")
    counts: dict[str, int] = read_json("plain/stat.json")["design"]["num_cells_by_type"]
    return sum(count * (1 if cell.startswith("LUT") else LUTS_IN.get(cell, 0)) for cell, count in counts.items())


def plain() -> Report:
    luts = plain_luts("standard")
    row = ["`standard`", f"{luts:,}", f"{100 * luts / XC7VX690T_LUTS:.1f}"]
    return Report(table(["Engine", "LUTs by the plain flow", "% of an XC7VX690T"], [row]))


def keys() -> Report:
    areas = {
        count: synth("--engine", engine_file(base="small", keys=count), "--no-delay") for count in [1024, 4096, 16384]
    }
    rows = [[f"{count:,}", *cells(area), f"{area['luts'] / areas[1024]['luts']:.3f}"] for count, area in areas.items()]
    return Report(table(["Keys", *HEADER, "LUTs over the first"], rows, text_columns=0))


def frozen() -> Report:
    rows = []
    figures: dict[str, float] = {}
    for name in workloads.ON_WIRES:
        area = synth("--engine=paper", "--freeze", query(name))
        rows.append([name.upper(), *cells(area), f"{area['logic_delay_ns']:.2f}"])
        figures[f"{name} luts"] = area["luts"]
    return Report(table(["Frozen query", *HEADER, "Logic delay, ns"], rows), figures)


def mapping_beside_yosys() -> Report:
    rows = []
    for name in FITTED:
        runs = [run(query(name), {"trades": data.file(data.trades, 10_000)}) for _ in range(RUNS)]
        mapping, loading = (median(stats[key] for stats in runs) for key in ["mapping_seconds", "load_seconds"])
        call(WEIR, "verilog", "--output=frozen", "--freeze", query(name))
        script = "read_verilog frozen/weir_engine.v; proc; zinit; synth_xilinx -flatten -abc9 -noiopad -top weir_engine"
        yosys = call("yosys", "-q", "-p", script).seconds
        rows.append(
            [name, short(1e3 * mapping), short(1e3 * loading), short(yosys), short(yosys / (mapping + loading))]
        )
    return Report(table(["Query", "Mapping, ms", "Loading, ms", "Yosys, s", "Yosys over both"], rows))


def fitted() -> Report:
    rows, whole = [], synth("--no-delay")["luts"]
    for name in FITTED:
        workload = workloads.nine()[name]
        call(WEIR, "fit", workload.sql, *input_flags(workload.inputs), "--output=fitted.toml")
        units = run(workload.sql, workload.inputs, "--engine=fitted.toml")["units_total"]
        area = synth("--engine=fitted.toml", "--no-delay")
        rows.append([name, str(units), *cells(area), f"{100 * area['luts'] / whole:.1f}"])
    return Report(table(["Fitted to", "Units", *HEADER, "% of `standard`'s LUTs"], rows))
