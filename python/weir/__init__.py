"""Streaming SQL on a simulated FPGA engine. Frames go in and out through Arrow's C stream."""

import html
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol, Self

from . import _weir
from ._weir import Error, Table

__all__ = ["Error", "Explanation", "Frame", "Session", "Table", "configuration", "explain", "run", "verilog"]


class Frame(Protocol):
    """A pandas or Polars DataFrame, a pyarrow Table, a DuckDB relation, and so on."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


# As the query, a `str` is SQL and a path is a .sql or .weir file. As an engine, either is a preset or a file.
Text = str | os.PathLike[str]
Input = Frame | Text


def _job(sql: Text, engine: Text | None, drop_late: bool, inputs: Mapping[str, Input]) -> _weir.Job:
    return _weir.Job(sql, None if engine is None else os.fspath(engine), drop_late, list(inputs.items()))


def _spelt(value: object) -> str:
    return "NULL" if value is None else str(value)


def run(
    sql: Text,
    inputs: Mapping[str, Input] | None = None,
    /,
    *,
    engine: Text | None = None,
    parameters: Mapping[str, object] | None = None,
    sort: bool = False,
    drop_late: bool = False,
    **streams: Input,
) -> Any:
    """Runs a query to the end of its inputs. Gives a `Table`, or for several outputs a dict of them.

    Each stream is a keyword with a frame or a path. `inputs` takes those whose names cannot be keywords.
    """
    settings = [(name, _spelt(value)) for name, value in (parameters or {}).items()]
    tables, notes = _job(sql, engine, drop_late, {**(inputs or {}), **streams}).run(settings, sort)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return tables[0][1] if len(tables) == 1 else dict(tables)


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `weir explain` prints and draws. A notebook shows both."""

    text: str
    svg: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"{self.svg}<pre>{html.escape(self.text)}</pre>"


def explain(sql: Text, /, *, engine: Text | None = None, **streams: Input) -> Explanation:
    """Only the columns of the frames count, and only where the query has no CREATE STREAM."""
    return Explanation(*_job(sql, engine, False, streams).explain())


def configuration(sql: Text, /, *, engine: Text | None = None, memory: int = 0, **streams: Input) -> list[int]:
    """The 64-bit words that load the query, for an engine with `memory` bytes behind it. The last goes with tlast."""
    return _job(sql, engine, False, streams).configuration(memory)


def verilog(engine: Text = "standard") -> dict[str, str]:
    """The text of each file that `weir verilog` writes, by its name."""
    return dict(_weir.verilog(os.fspath(engine)))


class Session:
    """An engine that takes frames one after another, and changes between them.

    A frame that is given here sends no rows. It declares its stream if the query does not, and results take its types.
    """

    def __init__(self, sql: Text, /, *, engine: Text | None = None, drop_late: bool = False, **streams: Input) -> None:
        self._native = _weir.Session(_job(sql, engine, drop_late, streams))

    @classmethod
    def resume(cls, snapshot: bytes, /, **streams: Frame) -> Self:
        """Goes on from a snapshot that this release has made. Results take the types of these frames."""
        session = cls.__new__(cls)
        session._native = _weir.Session.resume(snapshot, list(streams.items()))
        return session

    def push(self, stream: str, frame: Frame) -> None:
        """Sends a frame's rows. If a value is refused, none is sent."""
        self._native.push(stream, frame)

    def advance(self, time: datetime | int) -> None:
        """Promises that no later row is earlier. A naive datetime is in UTC, and an int counts nanoseconds."""
        if isinstance(time, datetime):
            since = time.replace(tzinfo=time.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
            time = since // timedelta(microseconds=1) * 1000
        self._native.advance(time)

    def flush(self) -> None:
        """Waits for every result that the rows so far have made certain."""
        self._native.flush()

    def finish(self) -> None:
        """Ends the input, which closes open windows and matches."""
        self._native.finish()

    def take(self) -> dict[str, Table]:
        """Each output's new rows. Flush or finish first to have them all.

        If a dropped output's name has been given to another, its last rows are under `NAME (dropped)`.
        """
        return dict(self._native.take())

    def set(self, parameter: str, value: object) -> None:
        """Sets a parameter from the next row on."""
        self._native.set(parameter, _spelt(value))

    def add(self, sql: Text) -> None:
        """Starts another query on the same streams, from the next row on."""
        self._native.add(sql)

    def drop(self, output: str) -> None:
        """Ends an output after the rows so far."""
        self._native.drop(output)

    def snapshot(self) -> bytes:
        """All the state, with the results that have not been taken. The session goes on."""
        return self._native.snapshot()
