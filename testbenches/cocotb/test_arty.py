"""The Arty's own top under Icarus. cocotbext-eth is its PHY, and a loopback socket stands for the network."""

import os
import random
import socket
import struct
import subprocess
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import Timer, with_timeout
from cocotb.utils import get_sim_time
from cocotb_tools.runner import get_runner
from cocotbext.eth import GmiiFrame, MiiPhy

ROOT = Path(__file__).resolve().parents[2]
FILES = ROOT / "cli/tests/boards/files"
WEIR = os.environ.get("WEIR", ROOT / "target/debug/weir")
ENGINE = ["--engine", FILES / "tiny.toml"]
HOST_MAC, HOST_IP, BOARD_IP, PORT = bytes([2, 0, 0, 0, 0, 9]), bytes([10, 1, 2, 3]), bytes([10, 1, 2, 250]), 22341


def test_arty(tmp_path):
    package = [WEIR, "verilog", "-o", ".", "--board", "arty", "--ip", "10.1.2.250", *ENGINE]
    subprocess.run(package, cwd=tmp_path, check=True)
    runner = get_runner("icarus")
    sources = [*(tmp_path / f"weir_{name}.v" for name in ("top", "clock", "mii", "ethernet")), FILES / "xilinx.v"]
    runner.build(sources=sources, hdl_toplevel="weir_top", build_dir=tmp_path)
    patient = {"WEIR_DEVICE_TIMEOUT": "300"}
    runner.test(test_module="test_arty", hdl_toplevel="weir_top", build_dir=tmp_path, extra_env=patient)


def ones_sum(data):
    return int.from_bytes(data) % 0xFFFF


def arp(operation, mac, ip, target_mac, target_ip):
    return bytes.fromhex("0806 0001 0800 0604") + operation.to_bytes(2) + mac + ip + target_mac + target_ip


async def find_board(phy):
    """Only the last of these requests is undamaged and for the board."""
    frames = [b"\xff" * 6 + HOST_MAC + arp(1, HOST_MAC, HOST_IP, bytes(6), ip) for ip in (HOST_IP, BOARD_IP, BOARD_IP)]
    frames = [GmiiFrame.from_payload(frame) for frame in frames]
    frames[1].data[-1] ^= 1
    for frame in frames:
        await phy.rx.send(frame)
    reply = await with_timeout(phy.tx.recv(), 100, "us")
    payload = bytes(reply.get_payload())
    mac = payload[6:12]
    assert reply.check_fcs() and payload == HOST_MAC + mac + arp(2, mac, BOARD_IP, HOST_MAC, HOST_IP) + bytes(18)
    await Timer(20, "us")
    assert phy.tx.empty()
    return mac


class Network:
    """Loses and doubles a tenth of the packets each way."""

    def __init__(self, phy, mac):
        self.phy, self.mac, self.random, self.copies = phy, mac, random.Random(1), set()
        self.on_their_way = {}
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)

    def mishap(self):
        copies = self.random.choices([0, 1, 2], [1, 8, 1])[0]
        self.copies.add(copies)
        return range(copies)

    def carry(self):
        while not self.phy.tx.empty():
            frame = self.phy.tx.recv_nowait()
            data = bytes(frame.get_payload())
            source, port, length, _ = struct.unpack(">4H", data[34:42])
            assert frame.check_fcs() and data[:12] == HOST_MAC + self.mac and data[26:34] == BOARD_IP + HOST_IP
            assert ones_sum(data[14:34]) == 0 and int.from_bytes(data[16:18]) == 20 + length and source == PORT
            for _ in self.mishap():
                self.socket.sendto(data[42 : 34 + length], ("127.0.0.1", port))
        try:
            data, (_, port) = self.socket.recvfrom(2000)
        except BlockingIOError:
            return
        # The host's clock runs far ahead of the board's, so it repeats itself long before a reply can have come.
        now = get_sim_time("us")
        if now < self.on_their_way.get(data, 0):
            return
        ip = struct.pack(">5H", 0x4500, 28 + len(data), 0, 0x4000, 0x4011)
        ip += (0xFFFF - ones_sum(ip + HOST_IP + BOARD_IP)).to_bytes(2) + HOST_IP + BOARD_IP
        frame = self.mac + HOST_MAC + b"\x08\x00" + ip + struct.pack(">4H", port, PORT, 8 + len(data), 0) + data
        for _ in self.mishap():
            self.phy.rx.send_nowait(GmiiFrame.from_payload(frame))
            self.on_their_way[data] = now + 20 + self.phy.rx.queue_occupancy_bytes * 0.15


def start(query, *flags):
    command = [WEIR, "run", FILES / f"{query}.sql", *ENGINE, "--input", "s=s.csv", *flags]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


@cocotb.test()
async def three_queries_with_no_reset(dut):
    # The stand-in for the MMCM passes its clock on, and this one is no multiple of the PHY's.
    cocotb.start_soon(Clock(dut.clock, 30, "ns").start())
    dut.reset_n.value, dut.uart_rx.value = 1, 1
    pins = [dut.eth_txd, None, dut.eth_tx_en, dut.eth_tx_clk, dut.eth_rxd, dut.eth_rx_er, dut.eth_rx_dv, dut.eth_rx_clk]
    phy = MiiPhy(*pins, speed=100e6)
    for end in (phy.rx, phy.tx):
        end.log.setLevel("WARNING")
    await Timer(1, "us")
    network = Network(phy, await find_board(phy))
    Path("s.csv").write_text("t,k,n\n" + "".join(f"{t},{t % 3},{t * 37 % 100}\n" for t in range(30)))
    for query in ("filter", "window", "pattern"):
        expected = start(query, "--backend", "reference").communicate()[0]
        device = f"udp://127.0.0.1:{network.socket.getsockname()[1]}"
        with start(query, "--device", device) as host:
            while host.poll() is None:
                await Timer(1, "us")
                network.carry()
            assert host.returncode == 0 and host.stdout.read() == expected and expected.count(b"\n") > 2
    assert network.copies == {0, 1, 2}
