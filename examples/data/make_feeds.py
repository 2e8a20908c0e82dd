"""Writes itch.pcap and iex_tops.pcapng beside this file: made-up orders and quotes of four made-up shares."""

import random
import struct
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
CENTS = {"ACME": 4210, "BOLT": 1875, "CORE": 13050, "DYNE": 760}
MIDNIGHT_NS = 1_767_571_200 * 10**9
OPENING_NS = 34_200 * 10**9
SOURCE, GROUP, PORT = bytes([192, 0, 2, 1]), bytes([233, 252, 0, 1]), 26477


def checksum(data: bytes) -> bytes:
    total = int.from_bytes(data + bytes(len(data) % 2)) % 0xFFFF
    return (0xFFFF - total).to_bytes(2)


def frame(payload: bytes) -> bytes:
    udp = struct.pack(">3H", PORT, PORT, 8 + len(payload))
    udp += checksum(SOURCE + GROUP + struct.pack(">2H", 17, 8 + len(payload)) + udp + payload) + payload
    ip = struct.pack(">5H", 0x4500, 20 + len(udp), 0, 0x4000, 0x1011)
    return bytes.fromhex("01005e7c0001 020000000001 0800") + ip + checksum(ip + SOURCE + GROUP) + SOURCE + GROUP + udp


def batches(rng: random.Random, messages: list[bytes]) -> Iterator[tuple[int, list[bytes]]]:
    """Each with its first sequence number."""
    first = 0
    while batch := messages[first : first + rng.choice([1, 1, 2, 5, 12])]:
        yield first + 1, batch
        first += len(batch)


def itch(rng: random.Random) -> bytes:
    messages, now = list[bytes](), OPENING_NS
    orders: dict[int, int] = {}
    for ref in range(1, 401):
        now += rng.randrange(10**8)
        head = bytes(4) + now.to_bytes(6)
        if len(orders) < 5 or rng.random() < 0.5:
            stock, orders[ref] = rng.choice(list(CENTS)), 100 * rng.randint(1, 9)
            side, price = rng.choice([b"B", b"S"]), 100 * (CENTS[stock] + rng.randint(-5, 5))
            messages.append(b"A" + head + struct.pack(">QcI8sI", ref, side, orders[ref], f"{stock:8}".encode(), price))
        else:
            shares = orders.pop(old := rng.choice(list(orders)))
            fill, delete = b"E" + head + struct.pack(">QIQ", old, shares, ref), b"D" + head + old.to_bytes(8)
            messages.append(fill if rng.random() < 0.3 else delete)
    payloads = [
        struct.pack(">10sQH", b"20260105AA", first, len(batch)) + b"".join(len(own).to_bytes(2) + own for own in batch)
        for first, batch in batches(rng, messages)
    ]
    frames = map(frame, [*payloads, struct.pack(">10sQH", b"20260105AA", len(messages) + 1, 0xFFFF)])
    packets = (struct.pack("<4I", MIDNIGHT_NS // 10**9, at, len(own), len(own)) + own for at, own in enumerate(frames))
    return struct.pack("<I2H4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1) + b"".join(packets)


def block(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 4)
    return struct.pack("<2I", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)


def iex_tops(rng: random.Random) -> bytes:
    messages, now = [], MIDNIGHT_NS + OPENING_NS
    for number in range(200):
        now += rng.randrange(10**8)
        symbol = rng.choice(list(CENTS))
        bid, size = 100 * (CENTS[symbol] + rng.randint(-5, 5)), 100 * rng.randint(1, 9)
        start = struct.pack("<Bq8sIq", 0, now, f"{symbol:8}".encode(), size, bid)
        quote = b"Q" + start + struct.pack("<qI", bid + 100 * rng.randint(1, 4), 100 * rng.randint(1, 9))
        messages.append(quote if rng.random() < 0.8 else b"T" + start + struct.pack("<q", number))
    blocks, offset = [block(0x0A0D0D0A, struct.pack("<I2Hq", 0x1A2B3C4D, 1, 0, -1))], 0
    blocks.append(block(1, struct.pack("<2HI", 1, 0, 65535)))
    for first, batch in batches(rng, messages):
        body = b"".join(len(own).to_bytes(2, "little") + own for own in batch)
        own = frame(struct.pack("<2BH2I2H3q", 1, 0, 0x8003, 1, 7, len(body), len(batch), offset, first, now) + body)
        blocks.append(block(6, struct.pack("<5I", 0, 0, first, len(own), len(own)) + own))
        offset += len(body)
    return b"".join(blocks)


if __name__ == "__main__":
    (HERE / "itch.pcap").write_bytes(itch(random.Random(1)))
    (HERE / "iex_tops.pcapng").write_bytes(iex_tops(random.Random(2)))
