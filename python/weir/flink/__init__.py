"""Weir as an operator in a Flink job. Rows are hashed to a fixed number of shards, each with an engine of its own."""

from collections.abc import Mapping
from typing import Any

import pyarrow
from pyflink.common import Types
from pyflink.datastream import DataStream, OutputTag

from .. import Error, Frame, Session, Table, Text
from ._routing import route, shard_of
from ._shards import Shards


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

    kinds = {is_calendar for _, _, _, is_calendar in declared} - {None}
    if len(kinds) > 1:
        raise Error("Flink has one watermark, so the streams' times must be all integers or all timestamps")
    batches, *more = (
        route(streams[name.lower()], start, shards, place, name, columns)
        for place, (name, columns, is_table, _) in enumerate(declared)
        if not is_table
    )
    first, *others = types
    tags = {name: OutputTag(name, types[name]) for name in others}
    operator = Shards(start, (10**6 if kinds.pop() else 1) if kinds else None, tags)
    keyed = (batches.union(*more) if more else batches).key_by(lambda row: shard_of(row[0]), Types.INT())
    main = keyed.process(operator, types[first]).name("Weir")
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
