"""Frames in and out of `weir.run`."""

import datetime as dt
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import weir

NOON = dt.datetime(2026, 3, 8, 12, 0, 1)
TEXTS = ["", "NULL", " a long text, é "]
VALUES = {
    pa.bool_(): [True, False],
    **{pa.type_for_alias(f"int{bits}"): [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] for bits in (8, 16, 32, 64)},
    **{pa.type_for_alias(f"uint{bits}"): [0, 2**bits - 1] for bits in (8, 16, 32, 64)},
    pa.float32(): [0.1, -3e38],
    pa.float64(): [0.1, 5e-324, -1.7e308],
    pa.decimal128(10, 2): [Decimal("-0.01")],
    pa.decimal128(18, 4): [Decimal("99999999999999.9999")],
    pa.decimal128(38, 10): [Decimal("-1234567890123456789012345678.0123456789")],
    pa.date32(): [dt.date(1900, 1, 1)],
    pa.date64(): [NOON.date()],
    pa.time32("s"): [NOON.time()],
    pa.time32("ms"): [NOON.time()],
    pa.time64("ns"): [86_399_999_999_999],
    pa.timestamp("s"): [NOON],
    pa.timestamp("ms", "UTC"): [NOON],
    pa.timestamp("us", "America/New_York"): [NOON],
    pa.timestamp("ns", "+05:30"): [1_700_000_000_123_456_789],
    pa.string(): TEXTS,
    pa.large_string(): TEXTS,
    pa.string_view(): TEXTS,
    pa.dictionary(pa.int8(), pa.string()): TEXTS,
    pa.list_(pa.float64(), 2): [[1.5, None]],
    pa.null(): [],
}


@pytest.mark.parametrize("types", [list(VALUES)[start::4] for start in range(4)])
def test_every_type_comes_back_as_it_went_in(types):
    columns = {f"c{at}": pa.array([*VALUES[own], None, None, None, None][:4], own) for at, own in enumerate(types)}
    table = pa.table(columns)
    assert pa.table(weir.run("SELECT * FROM t;", t=table)) == table


def trades():
    times = pd.date_range("2026-03-08 01:58", periods=6, freq="40s", tz="America/New_York")
    sizes = pd.array([1, None, 3, 4, 5, 6], dtype="Int32")
    return pd.DataFrame({"ts": times, "symbol": pd.Categorical(list("ababab")), "price": [1.5] * 6, "size": sizes})


def test_pandas_polars_duckdb_and_files_give_the_same(tmp_path):
    sql = """SELECT symbol, window_start, MAX(ts) AS latest, MAX("size") AS largest, SUM(price) AS total
        FROM TABLE(TUMBLE(TABLE trades, DESCRIPTOR(ts), INTERVAL '2' MINUTE))
        GROUP BY symbol, window_start, window_end;"""
    frame = trades()
    found = pd.DataFrame.from_arrow(weir.run(sql, trades=frame))
    assert found.window_start.dtype == found.latest.dtype == frame.ts.dtype and found.symbol.dtype == "category"
    assert list(map(str, found.window_start[1:3])) == ["2026-03-08 01:58:00-05:00", "2026-03-08 03:00:00-04:00"]
    assert list(found.total) == [3.0, 1.5, 3.0, 1.5]
    pq.write_table(pa.table(frame), tmp_path / "trades.parquet")
    for other in (pl.from_pandas(frame), duckdb.from_df(frame), tmp_path / "trades.parquet"):
        theirs = pa.table(weir.run(sql, trades=other))
        assert theirs["total"].to_pylist() == list(found.total)
        assert theirs["latest"].cast(pa.int64()).to_pylist() == list(found.latest.astype("int64"))


def test_a_pandas_and_a_polars_frame_come_back_whole():
    frame = trades()
    pd.testing.assert_frame_equal(pd.DataFrame.from_arrow(weir.run("SELECT * FROM t;", t=frame)), frame)
    frame = pl.from_pandas(frame).with_columns(side=pl.lit("buy", pl.Enum(["sell", "buy"])), note=pl.lit("x"))
    found = pl.DataFrame(weir.run("SELECT * FROM t;", t=frame))
    assert found.schema == frame.schema and found.equals(frame)


def test_a_computed_time_has_no_zone():
    sql = "SELECT ts AT TIME ZONE 'Asia/Tokyo' AS tokyo FROM t;"
    assert pa.table(weir.run(sql, t=trades()))["tokyo"][0].as_py() == dt.datetime(2026, 3, 8, 15, 58)


def test_streams_are_merged_by_time_and_several_outputs_come_as_a_dict():
    sql = """CREATE PARAMETER least INT DEFAULT 0;
        INSERT INTO pairs SELECT a.t, b.t AS u FROM a JOIN b ON a.k = b.k AND b.t BETWEEN a.t AND a.t + 1;
        INSERT INTO late SELECT t FROM a WHERE t >= least;"""
    frame = pa.table({"t": range(100_000), "k": [f"the long key {t // 2}" for t in range(100_000)]})
    found = weir.run(sql, {"a": frame.to_reader(3000)}, b=frame[::-1], sort=True, parameters={"least": 99_999})
    assert len(found["pairs"]) == 150_000 and pa.table(found["late"]).to_pydict() == {"t": [99_999]}
    assert found["late"].statistics["rows_in"] == 200_000
    assert pa.table(weir.run("SELECT k, t, t + 1 AS u FROM a;", a=frame))["k"] == frame["k"]


def test_a_foreign_column_matters_only_if_it_is_used():
    frame = pa.table({"v": [1], "blob": [b"x"], "odd": [float("nan")], "span": [dt.timedelta(1)]})
    assert len(weir.run("SELECT v FROM t;", t=frame)) == 1
    for sql, said in [("*", "blob of t is of the type Binary"), ("span + 1", "span of t is of the type Duration")]:
        with pytest.raises(weir.Error, match=said):
            weir.run(f"SELECT {sql} FROM t;", t=frame)


def test_errors_have_their_place():
    frame = pa.table({"v": [1] * 5000 + [300]})
    with pytest.raises(weir.Error, match="nope") as error:
        weir.run("SELECT v,\n  nope FROM t;", t=frame)
    assert (error.value.line, error.value.column) == (2, 3)
    for sql, inputs, said in [
        ("CREATE STREAM t (v TINYINT); SELECT v FROM t;", {"t": frame}, "t, row 5001: column v"),
        ("CREATE STREAM t (w INT); SELECT w FROM t;", {"t": frame[:0]}, "one column w"),
        ("SELECT 1 / (v - 300) FROM t;", {"t": frame}, "t, row 5001: .*zero"),
        ("CREATE STREAM t (v INT); SELECT v FROM t;", {}, "pass a frame or a path as t="),
        ("SELECT v FROM t;", {"t": frame, "other": frame}, "no stream named other"),
        ("SELECT v FROM t;", {"t": [1]}, "__arrow_c_stream__"),
        ("SELECT v FROM t;", {"t": frame["v"]}, "as a table"),
    ]:
        with pytest.raises(weir.Error, match=said):
            weir.run(sql, **inputs)
