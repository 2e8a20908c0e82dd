"""cocotbext-axi drives weir_engine and weir_dma under Icarus, with idling, back-pressure and a reset in mid-stream.

Only the tests of the memory port connect it.
"""

import os
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotb_tools.runner import get_runner
from cocotbext.axi import (
    AxiBus,
    AxiLiteBus,
    AxiLiteMaster,
    AxiRam,
    AxiResp,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSink,
    AxiStreamSource,
)

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MEMORY_BYTES = 262144
FILES = ROOT / "cli/tests/boards/files"
ROWS = [(t, t * 37 % 100) for t in range(1, 61)]
WANTED = [(t, n) for t, n in ROWS if n > 40]


@pytest.mark.parametrize(
    ("top", "tests", "query", "engine", "memory"),
    [
        ("weir_engine", "weir_engine_rows", FILES / "filter.sql", FILES / "plain.toml", 0),
        ("weir_dma", "weir_dma", FILES / "filter.sql", FILES / "plain.toml", 0),
        ("weir_engine", "weir_engine_rows", FILES / "filter.sql", HERE / "spilling.toml", 0),
        *(
            ("weir_engine", f"spilling_{name}", HERE / f"{name}.sql", HERE / "spilling.toml", MEMORY_BYTES)
            for name in ("frame", "window", "sliding", "sorter")
        ),
        ("weir_engine", "spilling_pattern", HERE / "pattern.sql", HERE / "spilling_pattern.toml", MEMORY_BYTES),
        *(
            ("weir_engine", f"spilling_{name}", HERE / f"{name}.sql", HERE / "spilling_join.toml", MEMORY_BYTES)
            for name in ("hash_join", "band_join")
        ),
    ],
)
def test_axi(top, tests, query, engine, memory, tmp_path):
    weir = os.environ.get("WEIR", ROOT / "target/debug/weir")
    words = ["compile", query, "--memory", str(memory), "--format", "hex", "-o", "words.hex"]
    for arguments in (["verilog", "-o", "."], words):
        subprocess.run([weir, *arguments, "--engine", engine], cwd=tmp_path, check=True)
    runner = get_runner("icarus")
    runner.build(sources=[tmp_path / f"{top}.v"], hdl_toplevel=top, build_dir=tmp_path)
    runner.test(test_module="test_axi", hdl_toplevel=top, build_dir=tmp_path, test_filter=tests)


def pauses(seed):
    rng = random.Random(seed)
    while True:
        yield rng.random() < 0.4


class Bench:
    """A top's ports, and the constants of its C header."""

    def __init__(self, dut, **lanes):
        self.dut = dut
        header = re.findall(r"#define WEIR_(\w+) (0x[0-9a-f]+)u", Path("weir_engine.h").read_text())
        self.c = {name: int(value, 16) for name, value in header}
        self.end = self.c["KIND_END"] << self.c["IN_KIND_OFFSET"]
        self.words = [int(line, 16) for line in Path("words.hex").read_text().split()]
        self.timing = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
        dut.aresetn.value = 0
        cocotb.start_soon(Clock(dut.aclk, 10, "ns").start(start_high=False))
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), **self.timing, **lanes)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), **self.timing, **lanes)
        self.lite = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), **self.timing)
        write, read = self.lite.write_if, self.lite.read_if
        channels = [write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel]
        for seed, channel in enumerate([self.source, self.sink, *channels]):
            channel.set_pause_generator(pauses(seed))

    async def reset(self):
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        await FallingEdge(self.dut.aclk)
        for name in ("s_axis_tready", "s_axis_cfg_tready", "m_axis_tvalid", "s_axil_awready", "s_axil_arready"):
            assert not hasattr(self.dut, name) or not getattr(self.dut, name).value, name
        await RisingEdge(self.dut.aclk)
        self.source.clear()
        self.sink.clear()
        self.dut.aresetn.value = 1
        await ClockCycles(self.dut.aclk, 2)

    async def read(self, name):
        return await self.lite.read_dword(self.c[f"REG_{name}"])

    async def write(self, name, value):
        await self.lite.write_dword(self.c[f"REG_{name}"], value)

    async def load(self):
        for left, word in zip(reversed(range(len(self.words))), self.words):
            await self.write("WORD_LOW", word & 0xFFFFFFFF)
            await self.write("WORD_HIGH" if left else "LAST_WORD_HIGH", word >> 32)

    async def reset_in_mid_stream(self, frame):
        await self.source.send(frame)
        while await self.read("BEATS_OUT") < 3:
            pass
        assert await self.read("BEATS_IN") < len(ROWS)
        await self.reset()
        assert await self.read("STATUS") == 0
        assert not self.dut.m_axis_tvalid.value


@cocotb.test(timeout_time=100, timeout_unit="us")
async def weir_engine_rows(dut):
    bench = Bench(dut, byte_lanes=1)
    config = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_cfg"), **bench.timing, byte_lanes=1)
    config.set_pause_generator(pauses(9))
    beats = AxiStreamFrame([t | n << 32 for t, n in ROWS] + [0], tuser=[0] * len(ROWS) + [bench.end])
    await bench.reset()
    assert await bench.read("FINGERPRINT_HIGH") << 32 | await bench.read("FINGERPRINT_LOW") == bench.c["FINGERPRINT"]
    assert (await bench.lite.write(bench.c["REG_WORD_HIGH"], b"\1")).resp == AxiResp.SLVERR
    assert await bench.lite.read_dword(0x800) == 0

    await bench.load()
    await bench.reset_in_mid_stream(beats)
    await config.send(bench.words)
    await bench.source.send(beats)
    assert list((await bench.sink.recv()).tdata) == [t | n << 32 for t, n in WANTED] + [bench.c["CAUSE_END"]]
    assert await bench.read("STATUS") == bench.c["STATUS_RUNNING"] | bench.c["STATUS_ENDED"]
    assert [await bench.read(name) for name in ("BEATS_IN", "BEATS_OUT")] == [len(ROWS) + 1, len(WANTED) + 1]

    await config.send(bench.words[:-1])
    await bench.sink.recv()
    assert [await bench.read(name) for name in ("STATUS", "ERROR")] == [0, bench.c["CAUSE_BAD_LOAD"]]


async def watch_memory(dut, bursts):
    """Holds every burst to the memory's bounds, and no read to an address whose write is unanswered."""
    unanswered = []
    while True:
        await RisingEdge(dut.aclk)
        for channel in ("ar", "aw"):
            if getattr(dut, f"m_axi_{channel}valid").value and getattr(dut, f"m_axi_{channel}ready").value:
                first = int(getattr(dut, f"m_axi_{channel}addr").value)
                beats = int(getattr(dut, f"m_axi_{channel}len").value) + 1
                last = first + (beats << int(getattr(dut, f"m_axi_{channel}size").value)) - 1
                assert last < MEMORY_BYTES and first // 4096 == last // 4096
                assert channel == "aw" or all(last < start or end < first for start, end in unanswered)
                unanswered += [(first, last)] if channel == "aw" else []
                bursts.append(channel)
        if dut.m_axi_bvalid.value and dut.m_axi_bready.value:
            unanswered.pop(0)


async def run_with_memory(dut, rows, wanted):
    """Gives the channel of each burst."""
    bench = Bench(dut, byte_lanes=1)
    config = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_cfg"), **bench.timing, byte_lanes=1)
    ram = AxiRam(AxiBus.from_prefix(dut, "m_axi"), **bench.timing, size=MEMORY_BYTES)
    ram.write(0, random.Random(1).randbytes(MEMORY_BYTES))
    write, read = ram.write_if, ram.read_if
    channels = [write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel]
    for seed, channel in enumerate(channels):
        channel.set_pause_generator(pauses(20 + seed))
    await bench.reset()
    bursts = []
    cocotb.start_soon(watch_memory(dut, bursts))
    await config.send(bench.words)
    await bench.source.send(AxiStreamFrame([t | n << 32 for t, n in rows] + [0], tuser=[0] * len(rows) + [bench.end]))
    assert list((await bench.sink.recv()).tdata) == [*(a | b << 32 for a, b in wanted), bench.c["CAUSE_END"]]
    return bursts


@cocotb.test(timeout_time=200, timeout_unit="us")
async def spilling_frame(dut):
    rows = [(t, t * 37 % 100) for t in range(1, 201)]
    totals = [(t, sum(n for earlier, n in rows if t - 45 <= earlier <= t)) for t, _ in rows]
    bursts = await run_with_memory(dut, rows, totals)
    assert bursts.count("aw") == bursts.count("ar") > 150


@cocotb.test(timeout_time=200, timeout_unit="us")
async def spilling_window(dut):
    rows, totals = [(t, t * 37 % 60) for t in range(200)], Counter()
    for t, n in rows:
        totals[t // 150, n] += t
    bursts = await run_with_memory(dut, rows, [(n, total) for (_, n), total in totals.items()])
    assert min(bursts.count("aw"), bursts.count("ar")) > 150


@cocotb.test(timeout_time=200, timeout_unit="us")
async def spilling_sliding(dut):
    rows = [(t, t % 5) for t in range(100)]
    wanted = []
    for end in range(10, 180, 10):
        wanted += [(key, sum(t for t, n in rows if n == key and end - 80 <= t < end)) for key in range(5)]
    bursts = await run_with_memory(dut, rows, wanted)
    assert min(bursts.count("aw"), bursts.count("ar")) > 40


@cocotb.test(timeout_time=400, timeout_unit="us")
async def spilling_pattern(dut):
    # Each row of a rise starts a partial match, and the 99 ends them all.
    rows = [(t, 99 if t % 31 == 30 else t % 31) for t in range(62)]
    bursts = await run_with_memory(dut, rows, [(t, t - n + 30) for t, n in rows if n < 29])
    assert min(bursts.count("aw"), bursts.count("ar")) > 100


async def run_join(dut, are_partners):
    rows = [(t, t * 37 % 23 * 2 + t % 2) for t in range(100)]
    wanted = [(a, b) for b, m in rows for a, n in rows if 1 <= b - a <= 60 and are_partners(n, m)]
    bursts = await run_with_memory(dut, rows, wanted)
    assert min(bursts.count("aw"), bursts.count("ar")) > 20


@cocotb.test(timeout_time=400, timeout_unit="us")
async def spilling_hash_join(dut):
    await run_join(dut, lambda n, m: n == m)


@cocotb.test(timeout_time=400, timeout_unit="us")
async def spilling_band_join(dut):
    await run_join(dut, lambda n, m: abs(n - m) <= 1)


@cocotb.test(timeout_time=200, timeout_unit="us")
async def spilling_sorter(dut):
    rows = [(n + n * 37 % 61, n) for n in range(120)]
    bursts = await run_with_memory(dut, rows, sorted(rows))
    assert bursts.count("aw") > 100


def packet(bench, records):
    head = bench.c["RECORD_MARKER"] << bench.c["RECORD_MARKER_OFFSET"]
    return b"".join(word.to_bytes(4, "little") for body in records for word in [head | len(body), *body])


async def results(bench):
    """The length in words of the next packet, and the first two words of each record's tdata."""
    data = bytes((await bench.sink.recv()).tdata)
    words, rows = [int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4)], []
    while words != [0]:
        count = words[0] & 0xFF
        rows.append(tuple((words[1 : count + 1] + [0] * 4)[2:4]))
        words = words[count + 1 :]
    return len(data) // 4, rows


@cocotb.test(timeout_time=100, timeout_unit="us")
async def weir_dma_rows(dut):
    bench = Bench(dut)
    rows = packet(bench, [[0, 0, t, n] for t, n in ROWS])
    await bench.reset()
    await bench.load()
    await bench.reset_in_mid_stream(rows)

    await bench.load()
    await bench.write("PACKET_WORDS", 32)
    await bench.write("IDLE_CYCLES", 100)
    await bench.source.send(rows)
    found = []
    while len(found) < len(WANTED):
        length, more = await results(bench)
        assert length <= 32
        found += more
    assert found == WANTED
    await bench.source.send(packet(bench, [[bench.end]]))
    assert (await results(bench))[1] == [(bench.c["CAUSE_END"], 0)]


@cocotb.test(timeout_time=100, timeout_unit="us")
async def weir_dma_bad_records(dut):
    bench = Bench(dut)
    await bench.reset()
    whole = packet(bench, [[0, 0, 1, 99]])
    for bad in (whole[:-4], whole[:-1], whole[:4], b"text", packet(bench, [[0] * 40])):
        await bench.load()
        await bench.source.send(bad)
        # Above the cause lies the number of the stream that the bad beat named.
        causes = [signal % (1 << bench.c["CAUSE_BITS"]) for signal, _ in (await results(bench))[1]]
        assert causes == [bench.c["CAUSE_BAD_BEAT"]]
