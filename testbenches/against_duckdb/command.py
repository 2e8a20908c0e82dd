"""Runs the `weir` command. `WEIR` names another than the debug build."""

import csv
import os
import subprocess
from pathlib import Path

WEIR = os.environ.get("WEIR", Path(__file__).resolve().parents[2] / "target/debug/weir")


def run_weir(folder: Path, sql: str, backend: str) -> subprocess.CompletedProcess[str]:
    (folder / "query.sql").write_text(sql)
    command = [WEIR, "run", "query.sql", "--backend", backend]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def cells_of(run: subprocess.CompletedProcess[str]) -> list[list[str]]:
    """The rows of a run that must have succeeded."""
    assert run.returncode == 0, run.stderr
    return list(csv.reader(run.stdout.splitlines()))[1:]
