"""Sessions, signals, and what the package gives beside results."""

import datetime as dt
import json
import os
import re
import runpy
import signal
import threading
from pathlib import Path

import pyarrow as pa
import pytest

import weir

ROOT = Path(__file__).resolve().parents[2]
SQL = """CREATE PARAMETER least INT DEFAULT 0;
    INSERT INTO counts SELECT window_start, COUNT(*) AS n
    FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) WHERE v >= least
    GROUP BY window_start, window_end;"""


def at(second):
    return dt.datetime.fromtimestamp(second, dt.UTC)


def rows(*seconds):
    return pa.table({"ts": pa.array(map(at, seconds), pa.timestamp("ms", "UTC")), "v": pa.array(seconds, pa.int32())})


def taken(session):
    session.flush()
    return {name: pa.table(table).to_pylist() for name, table in session.take().items()}


def test_a_session_changes_and_resumes():
    session = weir.Session(SQL, engine="medium", s=rows())
    session.push("s", rows(1, 2))
    session.set("least", 5)
    session.add("INSERT INTO every SELECT v FROM s;")
    session.push("s", rows(3, 6))
    session = weir.Session.resume(session.snapshot(), s=rows())
    assert taken(session) == {"counts": [], "every": [{"v": 3}, {"v": 6}]}
    session.drop("every")
    session.advance(at(60))
    assert taken(session) == {"counts": [{"window_start": at(0), "n": 3}]}
    with pytest.raises(weir.Error, match="damaged"):
        weir.Session.resume(session.snapshot()[:-9])
    with pytest.raises(weir.Error, match="this keeps the query from being sharded"):
        weir.Session(SQL, engine="medium", s=rows())._native.router(2)


def test_a_dropped_output_keeps_its_rows_when_its_name_is_taken():
    session = weir.Session("INSERT INTO x SELECT v FROM s;", engine="medium", s=rows())
    session.push("s", rows(1))
    session.drop("x")
    session.add("INSERT INTO x SELECT ts FROM s;")
    session.push("s", rows(2))
    assert taken(session) == {"x (dropped)": [{"v": 1}], "x": [{"ts": at(2)}]}


def test_ctrl_c_stops_a_run_while_other_threads_go_on():
    batch, is_running = pa.record_batch({"v": range(1000)}), threading.Event()

    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    counts = iter(range(50_000))

    def batches():
        for count in counts:
            if count == 50:
                is_running.set()
            yield batch

    threading.Thread(target=lambda: is_running.wait() and os.kill(os.getpid(), signal.SIGINT), daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        weir.run("SELECT v FROM s WHERE v < 0;", s=pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert len(list(counts)) > 0


def test_explain_verilog_and_words():
    explanation = weir.explain("SELECT v FROM s WHERE v < 7;", engine="medium", s=rows())
    assert "split in any way" in str(explanation) and "<svg" in explanation._repr_html_()
    assert "v &lt; 7" in explanation._repr_html_()
    words = weir.configuration("SELECT v FROM s WHERE v < 7;", engine="medium", s=rows())
    assert f"configuration: {len(words)} words" in explanation.text
    assert "module weir_engine" in weir.verilog("small")["weir_engine.v"]


def run_program(text, folder):
    (folder / "program.py").write_text(text)
    return runpy.run_path(str(folder / "program.py"))


def test_the_manual_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = run_program("".join(blocks), tmp_path)
    assert list(names["totals"].volume) == [1000, 50] and len(names["large"]) == 3


def test_the_notebook_runs(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT / "examples")
    monkeypatch.setenv("MPLBACKEND", "agg")
    cells = [cell for cell in json.loads(Path("bars.ipynb").read_text())["cells"] if cell["cell_type"] == "code"]
    names = run_program("\n".join("".join(cell["source"]) for cell in cells), tmp_path)
    assert names["bars"].volume.sum() == names["trades"].volume.sum() and len(names["axes"].patches) > 1
