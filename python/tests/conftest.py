"""Puts the package together from its source and the library that `scripts/test` has built, unless one is installed."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

if getattr(importlib.util.find_spec("weir"), "origin", None) is None:
    site = ROOT / "target/site"
    shutil.rmtree(site, ignore_errors=True)
    shutil.copytree(ROOT / "python/weir", site / "weir")
    shutil.copy(ROOT / "target/debug/lib_weir.so", site / "weir/_weir.abi3.so")
    sys.path.insert(0, str(site))
    os.environ["PYTHONPATH"] = str(site)
