"""The compiled simulator beside the others, on the same hardware."""

from statistics import geometric_mean, median

from benchmark import data, workloads
from benchmark.report import Report, short, table
from benchmark.tools import RUNS, WEIR, WORK, Inputs, call, input_flags, query, run
from benchmark.workloads import Workload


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
    rows.append(["geometric mean", "", "", "", short(geometric_mean(ratios))])
    return Report(table(["Workload", "Cycles", "Simulator, k cycles/s", "Verilator, k cycles/s", "Ratio"], rows))


def on_rust_hdl(inputs: Inputs) -> tuple[int, float]:
    sql, engine = query("q1"), "--engine=small"
    call(WEIR, "compile", sql, engine, "--format=hex", "--output=words.hex")
    call(WEIR, "encode", sql, engine, *input_flags(inputs), "--output=in.hex")
    program = WEIR.parent / "examples/rust_hdl"
    runs = [call(program, "small", "words.hex", "in.hex", "out.hex").printed.split() for _ in range(RUNS)]
    rows = call(WEIR, "decode", sql, engine, WORK / "out.hex", "--dictionary=in.hex.dictionary.json").printed
    if rows != call(WEIR, "run", sql, engine, *input_flags(inputs), "--backend=reference").printed:
        raise SystemExit("rust-hdl's simulator must give the rows of the reference evaluator")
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
        "rust-hdl's": on_rust_hdl(trades(100)),
    }
    rows = [
        [name, f"{cycles:,}", short(rate), short(rates["Weir's"][1] / rate)] for name, (cycles, rate) in rates.items()
    ]
    return Report(table(["Simulator", "Cycles", "Cycles/s", "Weir's is faster by"], rows))
