"""Outside tools read each board's package. WEIR_ENGINE= checks each with its own engine, and not a tiny one."""

import os
import re
import subprocess
from pathlib import Path

import pyslang
import pytest

ROOT = Path(__file__).resolve().parents[2]
FILES = ROOT / "cli/tests/boards/files"
ENGINE = os.environ.get("WEIR_ENGINE", str(FILES / "tiny.toml"))
# What the boards' own device trees give.
TREES = {
    "zc706": """/ { #address-cells = <1>; #size-cells = <1>; clkc: clocks { #clock-cells = <1>; };
        intc: interrupts { interrupt-controller; #interrupt-cells = <3>; #address-cells = <0>; }; };""",
    "kv260": "/ { #address-cells = <2>; #size-cells = <2>; };",
}


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stderr


def write(folder, *flags):
    engine = ["--engine", ENGINE] if ENGINE else []
    run(folder, os.environ.get("WEIR", ROOT / "target/debug/weir"), "verilog", "-o", ".", *engine, *flags)


def check(folder, top, files):
    run(folder, "verilator", "--lint-only", "-Wno-lint", "-Wno-style", "-Wwarn-WIDTH", "-Wwarn-LATCH", "--top", top, *files)
    driver = pyslang.driver.Driver()
    driver.addStandardArgs()
    assert driver.parseCommandLine(f"slang --top {top} " + " ".join(f'"{folder / file}"' for file in files))
    assert driver.processOptions() and driver.parseAllSources() and driver.runFullCompilation(quiet=True)


@pytest.mark.parametrize("flags", [[], ["--freeze", FILES / "filter.sql"]], ids=["any", "frozen"])
@pytest.mark.parametrize("board", ["arty", "vc709", "zc706", "kv260"])
def test_the_sources_of_each_script_pass_both_linters(board, flags, tmp_path):
    write(tmp_path, "--board", board, *flags)
    files = re.search(r"foreach name \{(.*)\}", (tmp_path / "build.tcl").read_text())[1].split()
    check(tmp_path, "weir_soc" if board in TREES else "weir_top", [*files, FILES / "xilinx.v"])
    check(tmp_path, "weir_feed", ["weir_feed.v"])


@pytest.mark.parametrize("board", TREES)
def test_the_device_tree_compiles_with_no_warning(board, tmp_path):
    write(tmp_path, "--board", board)
    (tmp_path / "board.dts").write_text(f'/dts-v1/;\n{TREES[board]}\n/include/ "weir.dtsi"\n')
    for source in ["board.dts", *(path.name for path in tmp_path.glob("*.dtso"))]:
        assert run(tmp_path, "dtc", "-@", "-I", "dts", "-o", "out.dtb", source) == ""


def test_fusesoc_lints_the_core_and_the_other_tops_pass_too(tmp_path):
    write(tmp_path)
    (tmp_path / "fusesoc.conf").write_text(f"[main]\ncache_root = {tmp_path / 'cache'}\n")
    run(tmp_path, "fusesoc", "--config", "fusesoc.conf", "--cores-root", ".", "run", "--target", "lint", "::weir")
    for top in ["weir_engine", "weir_dma"]:
        check(tmp_path, top, [f"{top}.v"])
