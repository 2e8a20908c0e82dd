"""Turns a stream of rows into a stream of batches, each for one shard.

PyFlink is slow to hand rows to Python one at a time. Only a vectorised function gets many at once, and Flink makes it
finish them before a watermark or a checkpoint passes. So the rows go through the Table API.
"""

import pickle
from collections import defaultdict
from typing import Any

import pandas
from pyflink.datastream import DataStream
from pyflink.table import DataTypes, StreamTableEnvironment
from pyflink.table.udf import ScalarFunction, udf
from pyflink.util.java_utils import get_j_env_configuration

from .. import _weir
from ._cells import cell, schema

# A row's time, its stream's place in the query, and that stream's name with the cells.
Entry = tuple[float, int, tuple[str, tuple[str | None, ...]]]
# A batch is its shard's number in so many bytes, and then its pickled entries.
SHARD_BYTES = 4
# Mini-batches would put watermarks of their own in place of the stream's.
SETTINGS = {"table.local-time-zone": "UTC", "table.exec.mini-batch.enabled": "false"}


def shard_of(batch: bytes) -> int:
    return int.from_bytes(batch[:SHARD_BYTES])


def entries_of(batch: bytes) -> list[Entry]:
    entries: list[Entry] = pickle.loads(batch[SHARD_BYTES:])
    return entries


def route(stream: DataStream, start: bytes, shards: int, place: int, name: str, columns: list[str]) -> DataStream:
    """`start` is a snapshot of the query. Each row of the result has one field, a batch."""
    environment = stream.get_execution_environment()
    tables = StreamTableEnvironment.create(environment)
    for key, value in SETTINGS.items():
        tables.get_config().set(key, value)
    table = tables.from_data_stream(stream, schema(stream))
    batches = DataTypes.ARRAY(DataTypes.BYTES())
    function = udf(_Route(start, shards, place, name), result_type=batches, func_type="pandas")
    tables.create_temporary_system_function("route", function)
    tables.create_temporary_view("stream", table)
    routed = f"SELECT route({', '.join(cell(table, name, column) for column in columns)}) AS batches FROM `stream`"

    # Planning copies the settings to the whole job, which must keep its own.
    job = get_j_env_configuration(environment._j_stream_execution_environment)
    own = {key: job.getString(key, None) for key in SETTINGS}
    result = tables.to_data_stream(tables.sql_query(f"SELECT batch FROM ({routed}), UNNEST(batches) AS own(batch)"))
    for key, value in own.items():
        if value is None:
            job.removeKey(key)
        else:
            job.setString(key, value)
    return result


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
