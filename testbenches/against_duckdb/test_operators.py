"""Grouping, ranking, joins and text against DuckDB, on seeded random rows with NULLs, ties and equal times.

A query is written once where both read the same SQL. `i` numbers the rows as they come, and `/*then i*/` breaks DuckDB's
ties as Weir does.
"""

import csv
import os
from collections import Counter
from random import Random

import duckdb
import pytest
from command import cells_of, run_weir

COLUMNS = "t INT, i INT, k INT, g VARCHAR, v INT"
TEXTS = ["a", "B", "ab", "a/b/c", " pad ", "née/Ångström", "a longer text/9", "100%", "a_b"]
DECLARATIONS = f"""
CREATE STREAM a ({COLUMNS}, WATERMARK FOR t AS t) WITH ('path' = 'a.csv');
CREATE STREAM b ({COLUMNS}, WATERMARK FOR t AS t) WITH ('path' = 'b.csv');
CREATE TABLE r (k INT PRIMARY KEY, name VARCHAR, w INT) WITH ('path' = 'r.csv');
"""


def windows(function, slide, size):
    """A table of windows, for Weir and for DuckDB."""
    start, condition = f"e - {size}", ""
    if function == "CUMULATE":
        start, condition = f"t // {size} * {size}", f" AND e <= window_start + {size}"
    ends = f"SELECT a.*, {start} AS window_start, e AS window_end FROM a, range(0, 400, {slide}) r(e)"
    lengths = size if function == "TUMBLE" else f"{slide}, {size}"
    return (
        f"TABLE({function}(TABLE a, DESCRIPTOR(t), {lengths}))",
        f"({ends} WHERE t < e AND e <= t + {size}{condition})",
    )


SESSIONS = (
    "TABLE(SESSION(TABLE a PARTITION BY k, DESCRIPTOR(t), 4))",
    """(SELECT *, MIN(t) OVER s AS window_start, MAX(t) OVER s + 4 AS window_end FROM (
        SELECT *, SUM(starts) OVER (PARTITION BY k ORDER BY i) AS n FROM (
        SELECT *, COALESCE(t - LAG(t) OVER (PARTITION BY k ORDER BY i) > 4, TRUE)::INT AS starts FROM a))
        WINDOW s AS (PARTITION BY k, n))""",
)
WINDOWS = [windows("TUMBLE", 10, 10), windows("HOP", 4, 12), windows("CUMULATE", 5, 20), SESSIONS]
AGGREGATES = "COUNT(*) AS n, COUNT(DISTINCT g) AS d, SUM(DISTINCT v) FILTER (WHERE i % 3 > 0) AS s, MAX(v) AS m"
GROUPED = f"SELECT window_start, window_end, k, {AGGREGATES} FROM $W WHERE v <> 3 GROUP BY window_start, window_end, k"
OF_WINDOWS = [
    GROUPED,
    f"SELECT window_end, MAX(n), COUNT(DISTINCT m) FROM ({GROUPED}) GROUP BY window_start, window_end",
    f"SELECT *, ROW_NUMBER() OVER (PARTITION BY window_end ORDER BY n DESC, k) AS p FROM ({GROUPED}) QUALIFY p < 3",
    f"SELECT k, SUM(d) FROM ({GROUPED}) GROUP BY k",
]
ORDERS = ["v DESC", "v NULLS FIRST", "t DESC", "g DESC, v", "v % 2, g NULLS FIRST"]
INTERVALS = ["b.t BETWEEN a.t AND a.t + 3", "b.t BETWEEN a.t - 4 AND a.t - 1 AND a.v > 2 AND b.v < 7", "a.v < b.v"]
# DuckDB leaves it open which right row of equal time an ASOF join takes. Weir takes the last, or forwards the first.
ONE_OF_EACH_TIME = "(SELECT * FROM b QUALIFY ROW_NUMBER() OVER (PARTITION BY k, t ORDER BY i {}) = 1)"
AS_OF = {"a.t + 3 >= b.t": "DESC", "a.t - 2 > b.t": "DESC", "a.t <= b.t": "", "a.t < b.t": "", "a.t + 2 <= b.t": ""}
OF_TEXT = [
    *["LOWER(g)", "UPPER(g)", "LENGTH(g)", "SUBSTRING(g,2,3)", "SUBSTRING(g,v-3,k)", "SUBSTR(g,-2)", "TRIM(g)"],
    *["LTRIM(g,'a')", "g||'-'||g", "SPLIT_PART(g,'/',2)", "SPLIT_PART(g,'/',-1)", "REPLACE(g,'a','xy')"],
    "NULLIF(REGEXP_EXTRACT(g,'([a-z]+)/(.)',2),'')",
]
SAME = [
    f"SELECT k, {AGGREGATES} FROM a GROUP BY k HAVING COUNT(*) > 1",
    f"SELECT {AGGREGATES} FROM a WHERE k = 1",
    "SELECT COUNT(*), SUM(v) FROM a WHERE v > 99",
    "SELECT n, COUNT(*) FROM (SELECT k, g, COUNT(*) AS n FROM a GROUP BY k, g) GROUP BY n",
    "SELECT DISTINCT k, g FROM a",
    "SELECT k, v FROM a UNION SELECT k, v FROM b UNION ALL SELECT k, w FROM r",
    "SELECT i, COUNT(DISTINCT v) OVER (PARTITION BY k ORDER BY t) FROM a",
    *(
        f"SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY {o} /*then i*/) AS p FROM a QUALIFY p <= 3"
        for o in ORDERS
    ),
    *(f"SELECT i FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY {o} /*then i*/) = 1" for o in ORDERS),
    "SELECT SUM(i) FROM (SELECT * FROM a ORDER BY v DESC /*then i*/ LIMIT 4 OFFSET 2)",
    "SELECT i, LEAD(g) OVER w, LEAD(v, 3, k) OVER w, LAG(v) OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY t /*then i*/)",
    "SELECT i, MIN(v) OVER w, MAX(v) OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY t RANGE 9 PRECEDING)",
    "SELECT i, name FROM a JOIN r USING (k) WHERE v > w",
    "SELECT i, name, w FROM a LEFT JOIN r ON a.k = r.k AND v > w",
    "SELECT i, name FROM r LEFT JOIN a ON a.v = r.w",
    "SELECT UPPER(name), COUNT(*) FROM r RIGHT JOIN a ON a.k = r.k GROUP BY UPPER(name)",
    *(
        f"SELECT a.i, b.i, b.g FROM a {kind} JOIN b ON a.k = b.k AND {on} WHERE a.g IS DISTINCT FROM 'B'"
        for kind in ["", "LEFT", "RIGHT", "FULL"]
        for on in INTERVALS
    ),
    "SELECT a.*, b.*, a.t + 1 FROM a, b WHERE a.k = b.k AND b.t BETWEEN a.t AND a.t + a.v",
    "SELECT a.i, b.i, c.i FROM a JOIN b ON a.v = b.v JOIN a c ON c.v = b.v AND c.k < a.k",
    "SELECT * FROM (SELECT *, v AS x, g AS y, i AS z FROM a) a JOIN (SELECT *, t AS x, g AS y FROM b) b ON a.v = b.k + 1",
    *(f"SELECT i, {call} FROM a" for call in OF_TEXT),
    *(f"SELECT COUNT(*), MIN(i) FROM a GROUP BY {call}" for call in OF_TEXT),
    "SELECT i FROM a WHERE g LIKE 'a_b%' OR g NOT LIKE '%/%' AND g ILIKE '_' OR g LIKE '%!%' ESCAPE '!'",
    "SELECT g, COUNT(*) FROM a GROUP BY g HAVING LENGTH(g) > 2 OR COUNT(*) > 7",
    "SELECT a.g || b.g FROM a JOIN b ON LOWER(a.g) = LOWER(b.g) AND a.k = b.k AND b.t BETWEEN a.t AND a.t + 9",
    "SELECT k, g FROM a ORDER BY g DESC NULLS FIRST, v /*then i*/ LIMIT 20 OFFSET 3",
    "SELECT k FROM a GROUP BY k ORDER BY SUM(v) DESC, k",
    "SELECT i FROM a ORDER BY t /*then i*/ LIMIT 7",
]
QUERIES = [
    *((query, query.replace("/*then i*/", ", i")) for query in SAME),
    *(tuple(query.replace("$W", table) for table in tables) for query in OF_WINDOWS for tables in WINDOWS),
    *(
        tuple(
            f"SELECT a.i, b.i FROM a ASOF {kind} JOIN {b} b ON a.k = b.k AND {on}"
            for b in ["b", ONE_OF_EACH_TIME.format(end)]
        )
        for kind in ["", "LEFT"]
        for on, end in AS_OF.items()
    ),
    (
        f"SELECT k, {AGGREGATES} FROM a GROUP BY k EMIT CHANGES",
        f"SELECT k, {AGGREGATES.replace(' AS ', ' OVER w AS ')} FROM a WINDOW w AS (PARTITION BY k ORDER BY i)",
    ),
]


def write_tables(random, folder):
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})

    def sometimes(value):
        return value if random.random() < 0.88 else None

    tables = {"r": ("k INT, name VARCHAR, w INT", [(k, random.choice(TEXTS), sometimes(k + 1)) for k in [3, 0, 2]])}
    for name in "ab":
        times = sorted(random.randrange(90) for _ in range(70))
        values = ((random.randrange(5), random.choice(TEXTS), random.randrange(9)) for _ in times)
        tables[name] = (
            COLUMNS,
            [(t, i, *map(sometimes, row)) for i, (t, row) in enumerate(zip(times, values, strict=True))],
        )
    for name, (columns, rows) in tables.items():
        connection.execute(f"CREATE TABLE {name} ({columns})")
        connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        with (folder / f"{name}.csv").open("w", newline="") as file:
            lines = csv.writer(file, quoting=csv.QUOTE_ALL)
            lines.writerows([[column.split()[0] for column in columns.split(", ")], *rows])
    return connection


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEIR_SEEDS", "4"))))
def test_agrees(seed, tmp_path):
    connection = write_tables(Random(seed), tmp_path)
    for number, (own, theirs) in enumerate(QUERIES):
        run = run_weir(tmp_path, DECLARATIONS + own, "sim" if number % 16 == seed else "reference")
        assert run.returncode == 0, f"{own}\n{run.stderr}"
        got = [tuple(row) for row in cells_of(run)]
        wanted = [
            tuple("" if cell is None else str(cell) for cell in row) for row in connection.execute(theirs).fetchall()
        ]
        is_sorted = own.rfind("ORDER BY") > own.rfind("FROM") and not own.endswith((")", "= 1", "<= 3", "< 3"))
        assert wanted and (got == wanted if is_sorted else Counter(got) == Counter(wanted)), own
