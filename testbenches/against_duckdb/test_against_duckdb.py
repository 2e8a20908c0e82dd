"""The `weir` command against DuckDB, on seeded random queries and rows.

The engine and the reference evaluator share one binder and optimiser, so only a peer can find a fault in those. Every
query runs on the reference evaluator, and a few of each family on the simulator too. `WEIR_SEEDS` sets how many there
are.
"""

import os
from collections import Counter
from datetime import datetime
from decimal import Decimal
from random import Random

import duckdb
import pytest
import queries
import streams
from command import cells_of, run_weir
from dialects import MACROS, sql

SIMULATED = 2
FAMILIES = {
    queries.expressions: 250,
    queries.failing_casts: 30,
    queries.unions: 50,
    queries.time_windows: 70,
    queries.frames: 80,
    queries.interval_joins: 50,
    queries.as_of_joins: 50,
}


def parse(cell, duckdb_type):
    if cell == "":
        return None
    if duckdb_type == "VARCHAR":
        return cell
    if duckdb_type == "BOOLEAN":
        return {"true": True, "false": False}[cell]
    return datetime.fromisoformat(cell) if duckdb_type.startswith("TIMESTAMP") else Decimal(cell)


def rows_of(run, types):
    return Counter(tuple(parse(*cell) for cell in zip(line, types, strict=True)) for line in cells_of(run))


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_agrees(family, tmp_path):
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    connection.execute(MACROS)
    seeds, with_rows, failed, simulated = int(os.environ.get("WEIR_SEEDS", FAMILIES[family])), 0, 0, 0
    for seed in range(seeds):
        random = Random(seed)
        time = streams.Time(is_timestamp=random.random() < 0.5, delay=random.choice([0, 0, 3]))
        query = sql("{}{};", streams.create(random, time, tmp_path), family(random, time))
        which = f"seed {seed}\n{query.weir}\n{query.duckdb}"
        run = run_weir(tmp_path, query.weir, "reference")
        try:
            result = connection.execute(query.duckdb)
            types, expected = [str(column[1]) for column in result.description], Counter(result.fetchall())
        except duckdb.ConversionException:
            assert run.returncode == 1 and "out of range" in run.stderr, which
            failed += 1
            continue
        assert rows_of(run, types) == expected, which
        with_rows += bool(expected)
        if expected and simulated < SIMULATED:
            run = run_weir(tmp_path, query.weir, "sim")
            if "too large for the engine" not in run.stderr:
                assert rows_of(run, types) == expected, which
                simulated += 1
    assert simulated == SIMULATED
    assert (failed > 0) == (family is queries.failing_casts)
    assert with_rows > 0.7 * (seeds - failed) and failed < 0.7 * seeds
