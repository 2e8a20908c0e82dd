"""Queries of an online auction, of the kinds that Nexmark has, beside Flink."""

import json
import random
import sys
from collections.abc import Iterator
from statistics import median

from benchmark import data
from benchmark.report import Report, short, table
from benchmark.tools import RUNS, WEIR, call, run, written

BIDS, BIDS_AN_ITEM, BIDS_A_PERSON = 500_000, 15, 50
COLUMNS = {
    "bids": "ts TIMESTAMP(3), item BIGINT, buyer BIGINT, cents BIGINT, channel STRING, link STRING",
    "items": "ts TIMESTAMP(3), id BIGINT, seller BIGINT, category BIGINT, closes TIMESTAMP(3)",
    "people": "ts TIMESTAMP(3), id BIGINT, city STRING",
}
# Flink and Weir both read these.
QUERIES = {
    "top three": """SELECT * FROM (
        SELECT item, buyer, cents, ROW_NUMBER() OVER (PARTITION BY item ORDER BY cents DESC) AS n FROM bids
        ) WHERE n <= 3""",
    "busiest item": """WITH counts AS (
        SELECT window_start, window_end, item, COUNT(*) AS n
        FROM TABLE(HOP(TABLE bids, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
        GROUP BY window_start, window_end, item
        ) SELECT c.window_start, c.item, c.n FROM counts c
        JOIN (SELECT window_start, window_end, MAX(n) AS most FROM counts GROUP BY window_start, window_end) m
        ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.n >= m.most""",
    "latest bid": """SELECT item, buyer, cents FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY item, buyer ORDER BY ts DESC) AS n FROM bids) WHERE n = 1""",
    "sellers": "SELECT i.id, p.city FROM items i JOIN people p ON i.seller = p.id WHERE i.category < 3",
    "takings": """SELECT category, SUM(best) AS takings FROM (
        SELECT i.category, MAX(b.cents) AS best FROM items i JOIN bids b ON i.id = b.item
        WHERE b.ts BETWEEN i.ts AND i.closes GROUP BY i.id, i.category) GROUP BY category""",
    "links": "SELECT item, SPLIT_INDEX(link, '/', 1) AS shop, SPLIT_INDEX(link, '/', 2) AS page FROM bids",
    "channels": """SELECT channel, COUNT(*) AS n, COUNT(DISTINCT buyer) AS buyers,
        COUNT(DISTINCT item) FILTER (WHERE cents > 50000) AS dear FROM bids GROUP BY channel""",
}


def bids(rng: random.Random, count: int) -> Iterator[str]:
    """One a millisecond, for one of the latest hundred items."""
    for now in range(count):
        item, buyer = max(now // BIDS_AN_ITEM - rng.randrange(100), 0), rng.randrange(now // BIDS_A_PERSON + 1)
        channel, link = rng.choice(["app", "web", "phone"]), f"https:/shop{rng.randrange(50)}/page{rng.randrange(999)}"
        yield f"{data.spelt(now)},{item},{buyer},{rng.randrange(100_000)},{channel},{link}"


def items(rng: random.Random, count: int) -> Iterator[str]:
    for now in range(0, count, BIDS_AN_ITEM):
        seller, closes = rng.randrange(now // BIDS_A_PERSON + 1), data.spelt(now + rng.randint(500, 1500))
        yield f"{data.spelt(now)},{now // BIDS_AN_ITEM},{seller},{rng.randrange(10)},{closes}"


def people(rng: random.Random, count: int) -> Iterator[str]:
    for now in range(0, count, BIDS_A_PERSON):
        yield f"{data.spelt(now)},{now // BIDS_A_PERSON},Town {rng.randrange(200)}"


def declarations(count: int) -> list[str]:
    """Of the tables for so many bids."""
    return [
        f"CREATE TABLE {rows.__name__} ({COLUMNS[rows.__name__]}, WATERMARK FOR ts AS ts) "
        f"WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{data.file(rows, count)}')"
        for rows in (bids, items, people)
    ]


def beside_flink() -> Report:
    version, theirs = json.loads(call(sys.executable, "-m", "benchmark.on_flink", "auction").printed.splitlines()[-1])
    rows = []
    for name, select in QUERIES.items():
        sql = written("auction.sql", ";\n".join([*declarations(BIDS), select]))
        stats = run(sql, {})
        ours = median(call(WEIR, "run", sql, "--output=result=auction.csv").seconds for _ in range(RUNS))
        clocks = [clock for clock, _ in theirs[name]]
        # Flink's start-up is subtracted, and varies by more than a short job takes.
        ratio = f"{short(min(clocks) / ours)} to {short(max(clocks) / ours)}" if min(clocks) > 0 else "too short to time"
        rows.append([name, f"{stats['rows_in']:,}", short(stats["cycles"] / stats["rows_in"]), short(ours), ratio])
    return Report(table(["Query", "Rows in", "Cycles a row", "Weir, s", f"{version} over Weir"], rows))
