"""Random expressions over the columns of `streams.py`. None can overflow or divide by zero."""

from random import Random

from dialects import Sql, sql

Form = str | tuple[str, str]

LEAVES = {
    "integer": ["i", "i", "i", "k", "k", "0", "3", "(-7)"],
    "decimal": ["d", "d", "e", "e", "0.5", "(-2.25)"],
    "condition": ["b", "(i > 0)", "(d < 1.5)", "(k IS NULL)"],
    "text": ["x", "x", "'a'", "'a text too long to pack'"],
    "time": ["ts", "ts", "TIMESTAMP '1970-01-01 00:00:01.250'"],
}

# In a form, {i}, {d}, {c}, {x} and {t} are any expressions of the kinds above, and {j}, {e}, {b}, {y} and {u} others.
# {m} is an integer leaf and {n} a decimal one, which keep products small.
OPERANDS = {
    **dict.fromkeys("ijm", "integer"),
    **dict.fromkeys("den", "decimal"),
    **dict.fromkeys("cb", "condition"),
    **dict.fromkeys("xy", "text"),
    **dict.fromkeys("tu", "time"),
}


def extreme(function: str, a: str, b: str) -> Form:
    return f"{function}({a}, {b})", f"CASE WHEN {a} IS NOT NULL AND {b} IS NOT NULL THEN {function}({a}, {b}) END"


FORMS: dict[str, list[Form]] = {
    "integer": [
        *["({i} + {j})", "({i} - {j})", "({i} * {m})", "(- {i})", "ABS({i})", "CAST(SIGN({d}) AS BIGINT)"],
        ("({i} / NULLIF({j}, 0))", "({i} // NULLIF({j}, 0))"),
        ("CASE WHEN {j} <> 0 THEN {i} / {j} ELSE 1 END", "CASE WHEN {j} <> 0 THEN {i} // {j} ELSE 1 END"),
        ("({i} / -4)", "({i} // -4)"),
        *["({i} % NULLIF({j}, 0))", "MOD({i}, -7)", "({i} % 8)", "ROUND({i}, -1)"],
        *[extreme(function, "{i}", "{j}") for function in ("GREATEST", "LEAST")],
        *["COALESCE({i}, {j})", "IFNULL({i}, 0)", "NULLIF({i}, {j})", "IF({c}, {i}, {j})"],
        *["CASE WHEN {c} THEN {i} END", "CASE WHEN {c} THEN {i} WHEN {b} THEN NULL ELSE {j} END"],
        *["CASE {i} WHEN 1 THEN {j} WHEN {m} THEN 5 ELSE 6 END", "CASE {x} WHEN 'a' THEN {i} ELSE {j} END"],
        *["CAST({d} AS BIGINT)", "CAST({c} AS BIGINT)", "CAST(TRY_CAST({i} * 9 AS TINYINT) AS BIGINT)"],
        *[f"EXTRACT({unit} FROM {{t}})" for unit in ("HOUR", "MINUTE", "SECOND")],
        *[(f"TIMESTAMPDIFF({unit}, {{t}}, {{u}})", f"date_sub('{unit}', {{t}}, {{u}})") for unit in ("MINUTE", "HOUR")],
    ],
    "decimal": [
        *["({d} + {e})", "({d} - {i})", "({d} * {m})", "(d * {n})", "(- {d})", "ABS({d})", "({d} % 0.75)"],
        ("ROUND({n} / NULLIF({m}, 0), 6)", "quotient({n}, NULLIF({m}, 0))"),
        ("ROUND({i} / NULLIF({n}, 0), 6)", "quotient({i}, NULLIF({n}, 0))"),
        ("ROUND({d} / -3.2, 6)", "quotient({d}, -3.2)"),
        *["ROUND({d})", "ROUND({d}, 1)", "ROUND({d}, -1)", "TRUNC({d})", "TRUNC({d}, 1)", "FLOOR({d})", "CEIL({d})"],
        *[extreme(function, "{d}", "{e}") for function in ("GREATEST", "LEAST")],
        *["COALESCE({d}, {i})", "NULLIF({d}, {e})", "CASE WHEN {c} THEN {d} ELSE {e} END"],
        *["CAST({i} AS DECIMAL(18, 2))", "CAST({d} AS DECIMAL(18, 1))", "TRY_CAST({d} AS DECIMAL(2, 1))"],
    ],
    "condition": [
        *[f"({{i}} {operator} {{j}})" for operator in ("<", ">=", "=", "<>", "IS DISTINCT FROM")],
        *["({d} > {e})", "({d} <= {i})", "({d} = {e})", "({d} IS NOT DISTINCT FROM {i})", "({d} >= 0.125)"],
        *["({x} = {y})", "({x} NOT IN ('a', 'IBM'))", "({t} < {u})", "({t} >= '1970-01-01 00:30:00')"],
        *[
            "({i} BETWEEN -5 AND {j})",
            "({d} NOT BETWEEN {m} AND 4.5)",
            "({i} IN (1, 2, NULL))",
            "({i} NOT IN (3, {j}))",
        ],
        *["({i} IS NULL)", "({d} IS NOT NULL)", "({c} IS TRUE)", "({c} IS NOT FALSE)", "({c} = {b})"],
        *["({c} AND {b})", "({c} OR {b})", "(NOT {c})", "({c} AND NOT {b})", "({c} OR NULL)", "CAST({i} AS BOOLEAN)"],
    ],
    "text": ["COALESCE({x}, {y})", "CASE WHEN {c} THEN {x} ELSE {y} END", "NULLIF({x}, 'IBM')"],
    "time": [
        *["({t} + INTERVAL '90' MINUTE)", "({t} - INTERVAL '1' SECOND * {m})", "COALESCE({t}, {u})"],
        *["DATE_TRUNC('minute', {t})", "DATE_TRUNC('hour', {t})", "CAST(CAST({t} AS DATE) AS TIMESTAMP)"],
        ("FLOOR({t} TO SECOND)", "DATE_TRUNC('second', {t})"),
        extreme("GREATEST", "{t}", "{u}"),
    ],
}


def expression(random: Random, kind: str, depth: int) -> Sql:
    if depth == 0:
        leaf = random.choice(LEAVES[kind])
        # DuckDB would compute with a small literal in 32 bits.
        return Sql(leaf, f"{leaf}::BIGINT" if kind == "integer" else leaf)
    form = random.choice(FORMS[kind])
    operands = {
        name: expression(random, own, 0 if name in "mn" else random.randrange(depth))
        for name, own in OPERANDS.items()
        if f"{{{name}}}" in "".join(form)
    }
    return sql(form, **operands)
