"""The compiled simulator beside the others, on the same hardware."""

from statistics import geometric_mean, median

from benchmark import data, plots, workloads
from benchmark.report import Report, short, table
from benchmark.tools import RUNS, WEIR, WORK, Inputs, call, input_flags, query, run
from benchmark.workloads import Workload

FROZEN = ["arithmetic", "candles", "sweeps", "as-of join"]


def beside(rows: list[list[str]], ratios: list[float]) -> Report:
    header = ["Workload", "Cycles", "Simulator, k cycles/s", "Verilator, k cycles/s", "Ratio"]
    return Report(table(header, [*rows, ["geometric mean", "", "", "", short(geometric_mean(ratios))]]))


def cycles_a_second(workload: Workload, *flags: str) -> tuple[int, float]:
    runs = [run(workload.sql, workload.inputs, *flags) for _ in range(RUNS)]
    return runs[0]["cycles"], runs[0]["cycles"] / median(stats["simulation_seconds"] for stats in runs)


def beside_verilator() -> Report:
    rows, ratios = [], []
    for name, workload in workloads.nine().items():
        (cycles, ours), (counted, theirs) = (cycles_a_second(workload, f"--backend={b}") for b in ["sim", "verilator"])
        if cycles != counted:
            raise SystemExit(f"{name} took {cycles} cycles on the simulator, and {counted} on Verilator")
        ratios.append(ours / theirs)
        rows.append([name, f"{cycles:,}", short(ours / 1e3), short(theirs / 1e3), short(ratios[-1])])
    return beside(rows, ratios)


def on_the_same_circuit() -> Report:
    rows, ratios, millions = [], [], []
    for name, workload in workloads.nine().items():
        if name in FROZEN:
            call(WEIR, "encode", workload.sql, *input_flags(workload.inputs), "--output=in.hex")
            printed = call(WEIR.parent / "examples/frozen", workload.sql, "in.hex", str(RUNS)).printed
            cycles, ours, theirs = (median(map(float, runs)) for runs in zip(*map(str.split, printed.splitlines())))
            ratios.append(theirs / ours)
            rates = [short(cycles / seconds / 1e3) for seconds in [ours, theirs]]
            rows.append([name, f"{cycles:,.0f}", *rates, short(ratios[-1])])
            millions.append([cycles / seconds / 1e6 for seconds in [ours, theirs]])
    names = ["Weir", " ".join(call("verilator", "--version").printed.split()[:2])]
    plots.bars("verilator", "Million cycles a second", FROZEN, dict(zip(names, zip(*millions))), "linear")
    return beside(rows, ratios)


def on_rust_hdl(inputs: Inputs) -> tuple[int, float]:
    sql, engine = query("q1"), "--engine=small"
    call(WEIR, "compile", sql, engine, "--format=hex", "--output=words.hex")
    call(WEIR, "encode", sql, engine, *input_flags(inputs), "--output=in.hex")
    program = WEIR.parent / "examples/rust_hdl"
    runs = [call(program, "small", "words.hex", "in.hex", "out.hex").printed.split() for _ in range(RUNS)]
    rows = call(WEIR, "decode", sql, engine, WORK / "out.hex", "--dictionary=in.hex.dictionary.json").printed
    if rows != call(WEIR, "run", sql, engine, *input_flags(inputs), "--backend=reference").printed:
        raise SystemExit("the `update` methods must give the rows of the reference evaluator")
    return int(runs[0][0]), median(int(cycles) / float(seconds) for cycles, seconds in runs)


def beside_the_others() -> Report:
    def trades(count: int) -> Inputs:
        return {"trades": data.file(data.whole_trades, count)}

    def on(backend: str, count: int) -> tuple[int, float]:
        return cycles_a_second(Workload(query("q1"), trades(count)), "--engine=small", f"--backend={backend}")

    rates = {
        "Weir's": on("sim", 1_000_000),
        "Verilator": on("verilator", 100_000),
        "Icarus Verilog": on("icarus", 2000),
        "The `update` methods, run as Rust": on_rust_hdl(trades(100)),
    }
    rows = [
        [name, f"{cycles:,}", short(rate), short(rates["Weir's"][1] / rate)] for name, (cycles, rate) in rates.items()
    ]
    return Report(table(["Simulator", "Cycles", "Cycles/s", "Weir's is faster by"], rows))
