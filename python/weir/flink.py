"""Weir as an operator in a Flink job.

Rows are hashed to a fixed number of shards, each a key of Flink's with an engine of its own. A shard holds its rows
back until the watermark has passed them, and then runs them in order of time.

PyFlink does not tell an operator of a checkpoint. So a shard's state is a snapshot and a log of all that has come
since, and it recovers by running that log again with its results thrown away.
"""

import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import pyarrow
from pyflink.common import Row, Types
from pyflink.common.time import Instant
from pyflink.datastream import DataStream, KeyedProcessFunction, MapFunction, OutputTag, RuntimeContext
from pyflink.datastream.state import ListStateDescriptor, ValueStateDescriptor

from . import Error, Frame, Session, Table, Text, _weir

# Flink's last watermark.
END = 2**63 - 1
# A shard saves a new snapshot once its log has so many entries.
LOG_ENTRIES = 50_000
# How long rows gather if the query has no time.
UNTIMED_MILLISECONDS = 100

# Its time, its stream's place in the query, that stream's name, and its cells.
Entry = tuple[float, int, str, list[str | None]]


def run(
    sql: Text,
    /,
    *,
    shards: int = 8,
    engine: Text | None = None,
    drop_late: bool = False,
    tables: Mapping[str, Frame] | None = None,
    **streams: DataStream,
) -> Any:
    """Gives a `DataStream` of named rows, or for several outputs a dict of them.

    Each stream is a keyword with a `DataStream` of named rows that has watermarks. `tables` has the lookup tables.
    """
    session = Session(sql, engine=engine, drop_late=drop_late)
    declared, tables = session._native.router(shards).streams, tables or {}
    given = {name.lower() for name in streams}, {name.lower() for name in tables}
    for name, _, is_table, _ in declared:
        if name.lower() not in given[is_table]:
            raise Error(f"{name} has no input; pass {'a frame in tables' if is_table else 'a DataStream'} by that name")
    for name, frame in tables.items():
        session.push(name, frame)
    types = {name: _row_type(table) for name, table in session.take().items()}
    start, streams = session.snapshot(), {name.lower(): stream for name, stream in streams.items()}

    routed = []
    for place, (name, columns, is_table, _) in enumerate(declared):
        if not is_table:
            stream = streams[name.lower()]
            # With any other parallelism Flink would deal the rows out, and so lose their order.
            parallelism = stream._j_data_stream.getParallelism()
            routed.append(stream.map(_Route(start, shards, place, name, columns)).set_parallelism(parallelism))
    kinds = {is_calendar for _, _, _, is_calendar in declared} - {None}
    if len(kinds) > 1:
        raise Error("Flink has one watermark, so the streams' times must be all integers or all timestamps")
    first, *others = types
    tags = {name: OutputTag(name, types[name]) for name in others}
    operator = _Shards(start, (10**6 if kinds.pop() else 1) if kinds else None, tags)
    rows = routed[0].union(*routed[1:]) if routed[1:] else routed[0]
    main = rows.key_by(lambda row: row[0], Types.INT()).process(operator, types[first]).name("Weir")
    return {first: main} | {name: main.get_side_output(tag) for name, tag in tags.items()} if others else main


def _row_type(table: Table) -> Any:
    def flink(arrow: Any) -> Any:
        if pyarrow.types.is_fixed_size_list(arrow):
            return Types.OBJECT_ARRAY(flink(arrow.value_type))
        kinds = {
            "boolean": Types.BOOLEAN,
            "integer": Types.LONG,
            "floating": Types.DOUBLE,
            "decimal": Types.BIG_DEC,
            "date": Types.SQL_DATE,
            "time": Types.SQL_TIME,
            "timestamp": Types.SQL_TIMESTAMP,
            "large_string": Types.STRING,
        }
        return next(made() for kind, made in kinds.items() if getattr(pyarrow.types, f"is_{kind}")(arrow))

    schema = pyarrow.table(table).schema
    return Types.ROW_NAMED(schema.names, [flink(arrow) for arrow in schema.types])


def _cell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, Instant):
        return f"{datetime.fromtimestamp(value.seconds, UTC):%Y-%m-%d %H:%M:%S}.{value.nanos:09}Z"
    if isinstance(value, list):
        return f"[{','.join(_cell(element) or 'null' for element in value)}]"
    return str(value)


class _Route(MapFunction):  # type: ignore[misc]
    def __init__(self, start: bytes, shards: int, place: int, name: str, columns: list[str]) -> None:
        self.start, self.shards, self.place, self.name, self.columns = start, shards, place, name, columns

    def open(self, context: RuntimeContext) -> None:
        self.router = _weir.Session.resume(self.start, []).router(self.shards)

    def map(self, row: Row) -> tuple[int | None, Entry]:
        values = {name.lower(): value for name, value in row.as_dict().items()}
        try:
            cells = [_cell(values[column.lower()]) for column in self.columns]
        except KeyError as column:
            raise Error(f"the rows of {self.name} lack the column {column}") from None
        shard, at = self.router.route(self.name, cells)
        return shard, (-float("inf") if at is None else at, self.place, self.name, cells)


class _Shard:
    """One engine, and the rows that wait for the watermark."""

    def __init__(self, snapshot: bytes, waiting: list[Entry], tick: int | None) -> None:
        self.session, self.waiting, self.tick = _weir.Session.resume(snapshot, []), waiting, tick
        self.log_entries = 0

    def take(self, entry: Entry | int) -> list[tuple[str, Table]]:
        """An entry of the log is a row or a watermark."""
        self.log_entries += 1
        if not isinstance(entry, int):
            self.waiting.append(entry)
            return []
        # Flink's SQL lets further rows have the very time of a watermark.
        limit = float("inf") if self.tick is None or entry == END else entry * self.tick
        due = sorted((row for row in self.waiting if row[0] < limit), key=lambda row: row[:2])
        self.waiting = [row for row in self.waiting if row[0] >= limit]
        self.session.push_cells([row[2:] for row in due])
        if entry == END:
            self.session.finish()
        else:
            if self.tick is not None:
                self.session.advance(entry * self.tick)
            self.session.flush()
        return self.session.take()


class _Shards(KeyedProcessFunction):  # type: ignore[misc]
    def __init__(self, start: bytes, tick: int | None, tags: Mapping[str, OutputTag]) -> None:
        """`tick` is a unit of Flink's watermark in those of `Session.advance`."""
        self.start, self.tick, self.tags = start, tick, tags

    def open(self, context: RuntimeContext) -> None:
        self.snapshot = context.get_state(ValueStateDescriptor("snapshot", Types.PICKLED_BYTE_ARRAY()))
        self.log = context.get_list_state(ListStateDescriptor("log", Types.PICKLED_BYTE_ARRAY()))
        self.shards: dict[int, _Shard] = {}

    def shard(self, number: int) -> _Shard:
        if number not in self.shards:
            snapshot, waiting = self.snapshot.value() or (self.start, [])
            self.shards[number] = _Shard(snapshot, list(waiting), self.tick)
            for entry in self.log.get():
                self.shards[number].take(entry)
        return self.shards[number]

    def process_element(self, row: tuple[int, Entry], context: Any) -> None:
        (number, entry), timers = row, context.timer_service()
        if number not in self.shards:
            timers.register_event_time_timer(END if self.tick is None else timers.current_watermark() + 1)
        shard = self.shard(number)
        if self.tick is None and not shard.waiting:
            timers.register_processing_time_timer(time.time_ns() // 10**6 + UNTIMED_MILLISECONDS)
        shard.take(entry)
        self.log.add(entry)

    def on_timer(self, _: int, context: Any) -> Iterator[Any]:
        number, timers = context.get_current_key(), context.timer_service()
        watermark = timers.current_watermark()
        if self.snapshot.value() == END:
            return
        shard = self.shard(number)
        for name, table in shard.take(watermark):
            for values in zip(*(column.to_pylist() for column in pyarrow.table(table).columns)):
                yield (self.tags[name], Row(*values)) if name in self.tags else Row(*values)
        if watermark == END:
            # A second timer may be due, and must find that the shard has ended.
            self.snapshot.update(END)
            self.log.clear()
            return
        if shard.log_entries < LOG_ENTRIES:
            self.log.add(watermark)
        else:
            self.snapshot.update((shard.session.snapshot(), list(shard.waiting)))
            self.log.clear()
            shard.log_entries = 0
        if self.tick is not None:
            timers.register_event_time_timer(watermark + 1)
