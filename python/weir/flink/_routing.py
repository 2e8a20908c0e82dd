"""Turns a stream of rows into a stream of batches, each for one shard.

PyFlink is slow to hand rows to Python one at a time. Only a vectorised function gets many at once, and Flink makes it
finish them before a watermark or a checkpoint passes. So the rows go through the Table API.
"""

import pickle
from collections import defaultdict
from typing import Any

import pandas
from pyflink.common import Types
from pyflink.common.typeinfo import RowTypeInfo
from pyflink.datastream import DataStream
from pyflink.java_gateway import get_gateway
from pyflink.table import DataTypes, Schema, StreamTableEnvironment
from pyflink.table.types import LocalZonedTimestampType
from pyflink.table.udf import ScalarFunction, udf

from .. import Error, _weir

# A row's time, its stream's place in the query, and that stream's name with the cells.
Entry = tuple[float, int, tuple[str, tuple[str | None, ...]]]
# A batch is its shard's number in so many bytes, and then its pickled entries.
SHARD_BYTES = 4
# Flink keeps a stream's watermarks in a table only if a column is declared to have them.
TIME = "weir$time"


def shard_of(batch: bytes) -> int:
    return int.from_bytes(batch[:SHARD_BYTES])


def entries_of(batch: bytes) -> list[Entry]:
    entries: list[Entry] = pickle.loads(batch[SHARD_BYTES:])
    return entries


def route(stream: DataStream, start: bytes, shards: int, place: int, name: str, columns: list[str]) -> DataStream:
    """`start` is a snapshot of the query. Each row of the result has one field, a batch."""
    tables = StreamTableEnvironment.create(stream.get_execution_environment())
    tables.get_config().set_local_timezone("UTC")
    table = tables.from_data_stream(stream, _schema(stream))
    fields = {field.get_name().lower(): field for field in table.get_resolved_schema().get_columns()}

    def cell(column: str) -> str:
        if not (field := fields.get(column.lower())):
            raise Error(f"the rows of {name} lack the column {column}")
        zone = " || 'Z'" if isinstance(field.get_data_type(), LocalZonedTimestampType) else ""
        return f"CAST(`{field.get_name().replace('`', '``')}` AS STRING){zone}"

    batches = DataTypes.ARRAY(DataTypes.BYTES())
    function = udf(_Route(start, shards, place, name), result_type=batches, func_type="pandas")
    tables.create_temporary_system_function("route", function)
    tables.create_temporary_view("stream", table)
    routed = f"SELECT route({', '.join(map(cell, columns))}) AS batches FROM `stream`"
    return tables.to_data_stream(tables.sql_query(f"SELECT batch FROM ({routed}), UNNEST(batches) AS own(batch)"))


def _schema(stream: DataStream) -> Schema:
    schema, row, java = Schema.new_builder(), stream.get_type(), get_gateway().jvm
    if isinstance(row, RowTypeInfo):
        for name, kind in zip(row.get_field_names(), row.get_field_types()):
            exact = java.DataTypes.of(kind.get_java_type_info())
            # By default a table would round these to 18 decimals, and to seconds.
            if kind == Types.BIG_DEC():
                exact = java.DataTypes.RAW(java.java.math.BigDecimal._java_lang_class)
            elif kind == Types.SQL_TIME():
                exact = java.DataTypes.TIME(3).bridgedTo(java.java.sql.Time._java_lang_class)
            schema._j_builder.column(name, exact)
    return schema.column_by_expression(TIME, "CAST(NULL AS TIMESTAMP(3))").watermark(TIME, "SOURCE_WATERMARK()").build()


class _Route(ScalarFunction):  # type: ignore[misc]
    def __init__(self, start: bytes, shards: int, place: int, name: str) -> None:
        self.start, self.shards, self.place, self.name = start, shards, place, name

    def open(self, _: object) -> None:
        self.router = _weir.Session.resume(self.start, []).router(self.shards)

    def is_deterministic(self) -> bool:
        return False

    def eval(self, *columns: Any) -> Any:
        """Each row must have a result. The first's is all the batches."""
        entries, route, name = defaultdict[int | None, list[Entry]](list), self.router.route, self.name
        for cells in zip(*(column.tolist() for column in columns)):
            shard, time = route(name, cells)
            entries[shard].append((-float("inf") if time is None else time, self.place, (name, cells)))
        batches = [(shard or 0).to_bytes(SHARD_BYTES) + pickle.dumps(own) for shard, own in entries.items()]
        return pandas.Series([batches] + [None] * (len(columns[0]) - 1))
