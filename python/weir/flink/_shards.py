"""The keyed operator. Each key is a shard, which holds its rows until the watermark has passed them.

PyFlink does not tell an operator of a checkpoint. So a shard's state is a snapshot and a log of the batches and
watermarks since, and it recovers by running that log again with its results thrown away.
"""

import time
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any

import pyarrow
from pyflink.common import Row, Types
from pyflink.datastream import KeyedProcessFunction, OutputTag, RuntimeContext
from pyflink.datastream.state import ListStateDescriptor, ValueStateDescriptor

from .. import Table, _weir
from ._routing import Entry, entries_of

# Flink's last watermark.
END = 2**63 - 1
# A shard saves a new snapshot once its log has so many rows and watermarks.
LOG_LENGTH = 50_000
# How long rows gather if the query has no time.
UNTIMED_MILLISECONDS = 100


class _Shard:
    """One engine, and the rows that wait for the watermark."""

    def __init__(self, snapshot: bytes, waiting: list[Entry], tick: int | None) -> None:
        self.session, self.waiting, self.tick = _weir.Session.resume(snapshot, []), waiting, tick
        self.log_length = 0

    def hold(self, batch: bytes) -> None:
        entries = entries_of(batch)
        self.waiting += entries
        self.log_length += len(entries)

    def run_to(self, watermark: int) -> list[tuple[str, Table]]:
        self.log_length += 1
        # Flink's SQL lets further rows have the very time of a watermark.
        limit = float("inf") if self.tick is None or watermark == END else watermark * self.tick
        self.waiting.sort(key=itemgetter(0, 1))
        due = bisect_left(self.waiting, limit, key=itemgetter(0))
        self.session.push_cells([row for _, _, row in self.waiting[:due]])
        del self.waiting[:due]
        if watermark == END:
            self.session.finish()
        else:
            if self.tick is not None:
                self.session.advance(watermark * self.tick)
            self.session.flush()
        return self.session.take()


class Shards(KeyedProcessFunction):  # type: ignore[misc]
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
            shard = self.shards[number] = _Shard(snapshot, list(waiting), self.tick)
            for logged in self.log.get():
                if isinstance(logged, int):
                    shard.run_to(logged)
                else:
                    shard.hold(logged)
        return self.shards[number]

    def process_element(self, row: Row, context: Any) -> None:
        batch, number, timers = row[0], context.get_current_key(), context.timer_service()
        if number not in self.shards:
            timers.register_event_time_timer(END if self.tick is None else timers.current_watermark() + 1)
        shard = self.shard(number)
        if self.tick is None and not shard.waiting:
            timers.register_processing_time_timer(time.time_ns() // 10**6 + UNTIMED_MILLISECONDS)
        shard.hold(batch)
        self.log.add(batch)

    def on_timer(self, _: int, context: Any) -> Iterator[Any]:
        number, timers = context.get_current_key(), context.timer_service()
        watermark = timers.current_watermark()
        if self.snapshot.value() == END:
            return
        shard = self.shard(number)
        for name, table in shard.run_to(watermark):
            for values in zip(*(column.to_pylist() for column in pyarrow.table(table).columns)):
                yield (self.tags[name], Row(*values)) if name in self.tags else Row(*values)
        if watermark == END:
            # A second timer may be due, and must find that the shard has ended.
            self.snapshot.update(END)
            self.log.clear()
            return
        if shard.log_length < LOG_LENGTH:
            self.log.add(watermark)
        else:
            self.snapshot.update((shard.session.snapshot(), list(shard.waiting)))
            self.log.clear()
            shard.log_length = 0
        if self.tick is not None:
            timers.register_event_time_timer(watermark + 1)
