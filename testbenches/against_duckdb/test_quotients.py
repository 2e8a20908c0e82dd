"""Expressions with quotients against Python's exact fractions."""

import math
import os
from fractions import Fraction
from random import Random

import pytest
from command import cells_of, run_weir

# The declared digits decide whether Weir keeps a fraction or 18 decimals, so each seed has its own.
SCALES = {"a": 2, "b": 4, "c": 0, "d": 1}
PLACES = 5


def strict(function):
    return lambda *values: None if None in values else function(*values)


def nearest(value, places):
    return Fraction(math.floor(abs(value) * 10**places + Fraction(1, 2)), 10**places) * (1 if value > 0 else -1)


FORMS = {
    "({} + {})": strict(lambda x, y: x + y),
    "({} - {})": strict(lambda x, y: x - y),
    "({} * {})": strict(lambda x, y: x * y),
    "({} * -2500)": strict(lambda x: x * -2500),
    "(1.02 * {})": strict(lambda x: x * Fraction("1.02")),
    "({} / 0.7)": strict(lambda x: x / Fraction("0.7")),
    "({} / (ABS({}) + 0.5))": strict(lambda x, y: x / (abs(y) + Fraction(1, 2))),
    "({} / NULLIF(-d, 0))": None,
    "TRY({} / d)": None,
    "(-{})": strict(lambda x: -x),
    "COALESCE({}, {})": lambda x, y: y if x is None else x,
    "GREATEST({}, {})": strict(max),
    "LEAST({}, 3, {})": strict(lambda x, y: min(x, 3, y)),
    "CASE WHEN c > 0 THEN {} ELSE {} END": None,
}


def expression(random, depth):
    """Its SQL, and its value on a row."""
    if depth == 0:
        name = random.choice(list(SCALES))
        return name, lambda row: row[name]
    form = random.choice(list(FORMS))
    texts, parts = zip(*(expression(random, random.randrange(depth)) for _ in range(form.count("{}"))), strict=True)

    def value(row):
        values = [part(row) for part in parts]
        if form.startswith("CASE"):
            return values[0 if (row["c"] or 0) > 0 else 1]
        if FORMS[form] is None:
            return strict(lambda x, y: x / y if "TRY" in form else -x / y)(values[0], row["d"] or None)
        return FORMS[form](*values)

    return form.format(*(f" {text}" for text in texts)), value


def run(folder, random, query, backend):
    """Random rows, and the query's results on them."""

    def cell(scale):
        size = 10 ** random.randint(0, scale + 2)
        return None if random.random() < 0.05 else Fraction(random.randint(-size + 1, size - 1), 10**scale)

    rows = [{"t": t, **{name: cell(scale) for name, scale in SCALES.items()}} for t in range(60)]
    lines = [",".join("" if x is None else f"{float(x):.4f}" for x in row.values()) for row in rows]
    (folder / "s.csv").write_text("\n".join(["t,a,b,c,d", *lines]) + "\n")
    columns = ", ".join(f"{name} DECIMAL({random.choice([scale + 2, 18])}, {scale})" for name, scale in SCALES.items())
    stream = f"CREATE STREAM s (t INT, {columns}, WATERMARK FOR t AS t) WITH ('path' = 's.csv');"
    done = run_weir(folder, stream + query, backend)
    if "a product's scale must be at most" in done.stderr:
        return rows, None
    return rows, [[Fraction(x) if x else None for x in line] for line in cells_of(done)]


def assert_rounded(found, exact, where):
    """Only a value within 18 decimals of a tie, and what a product makes of those, may go either way."""
    slack = Fraction(1, 10**11)
    allowed = [None] if exact is None else [nearest(exact + step, PLACES) for step in (-slack, slack)]
    assert found in allowed, (where, exact and float(exact))


@pytest.mark.parametrize(("backend", "seeds"), [("reference", 400), ("sim", 8)])
def test_expressions_and_their_totals(backend, seeds, tmp_path):
    seeds, compared = int(os.environ.get("WEIR_SEEDS", seeds)), 0
    for seed in range(seeds):
        random = Random(seed)
        (x, left), (y, right) = expression(random, 3), expression(random, 2)
        frame = "OVER (ORDER BY t ROWS 3 PRECEDING)"
        items = [x, f"SUM({y}) {frame} * 1000", f"AVG({y}) {frame} - AVG(a) {frame}"]
        casts = ", ".join(f"CAST({item} AS DECIMAL(18, {PLACES})) AS c{index}" for index, item in enumerate(items))
        query = f"SELECT {casts}, SIGN({x}), CAST({x} < {y} AS INT), CAST({y} >= b AS INT), FLOOR({y}) FROM s"
        rows, results = run(tmp_path, random, query, backend)
        for index, (row, result) in enumerate(zip(rows, results, strict=True) if results else []):
            p, q, window = left(row), right(row), rows[max(0, index - 3) : index + 1]
            ys, plain = ([v for v in map(f, window) if v is not None] for f in (right, lambda row: row["a"]))
            means = sum(ys) / len(ys) - sum(plain) / len(plain) if ys and plain else None
            for found, exact in zip(result, [p, sum(ys) * 1000 if ys else None, means], strict=False):
                assert_rounded(found, exact, (query, row))
            decisions = [
                (strict(lambda p: (p > 0) - (p < 0))(p), p == 0),
                (strict(lambda p, q: p < q)(p, q), p == q),
                (strict(lambda q, b: q >= b)(q, row["b"]), q == row["b"]),
                (strict(math.floor)(q), q is not None and q == round(q)),
            ]
            for found, (exact, is_tie) in zip(result[3:], decisions, strict=True):
                assert found == exact or is_tie and found is not None, (query, row)
            compared += 1
    assert compared > 50 * seeds
