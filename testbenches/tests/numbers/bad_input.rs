//! What is out of range names its place, and a 32-bit engine names one that is wide enough.

use weir::{Query, Session};
use weir_bitstreams::Engine;

use crate::run;

#[test]
fn a_value_out_of_range_names_its_place() {
    for (value, row, words) in [
        ("LN(x - 1)", ["1", "[1,2]"], "`LN(x - 1)` is out of range: a logarithm takes a number above 0"),
        ("SQRT(-x)", ["1", "[1,2]"], "`SQRT(-x)` is out of range: a square root takes no negative number"),
        ("POWER(-x, 0.5)", ["2", "[1,2]"], "only whole powers"),
        ("EXP(x)", ["710", "[1,2]"], "overflow in `EXP(x)`"),
        ("x * x", ["1e200", "[1,2]"], "overflow in `x * x`"),
        ("1 / x", ["0", "[1,2]"], "division by zero in `1 / x`"),
        ("CAST(x AS INT)", ["3e9", "[1,2]"], "`CAST(x AS INT)`"),
        ("EMA(1, x) OVER ()", ["1.5", "[1,2]"], "alpha must be above 0 and at most 1"),
        ("x", ["-inf", "[1,2]"], "must be a finite number"),
        ("a[3]", ["1", "[1,2]"], "from 1 to 2"),
        ("a[1]", ["1", "[1,2,3]"], "must have 2 elements, not 3"),
        ("a + ARRAY[1, 2, 3]", ["1", "[1,2]"], "2 and 3"),
    ] {
        let sql = format!("CREATE STREAM s (x DOUBLE, a INT[2]); SELECT {value} FROM s");
        let error = run(&sql, &[row.map(String::from).to_vec()]).expect_err(value);
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_statistic_whose_exact_sums_overflow_offers_a_way_that_works() {
    let query = |x: &str| format!("CREATE STREAM s (x BIGINT); SELECT STDDEV_POP({x}) FROM s [SIZE 2 TUPLES]");
    let rows = [7i64 << 60, (7 << 60) + 4096].map(|x| vec![x.to_string()]);
    assert!(run(&query("x"), &rows).unwrap_err().contains("CAST its arguments to DOUBLE"));
    assert_eq!(run(&query("CAST(x AS DOUBLE)"), &rows).unwrap(), [["2048.0"]]);
}

#[test]
fn a_32_bit_engine_names_a_preset_that_has_what_it_lacks() {
    for value in ["x", "w", "SQRT(n)", "STDDEV(n) OVER (ROWS 3 PRECEDING)", "EMA(n, 0.5) OVER ()"] {
        let query = Query::new(&format!("CREATE STREAM s (x DOUBLE, w DECIMAL(30,2), n INT); SELECT {value} FROM s"));
        let error = Session::simulate(&query, &Engine::SMALL).err().expect(value).to_string();
        assert!(error.contains("`medium`"), "{error}");
        assert!(Session::simulate(&query, &Engine::MEDIUM).is_ok(), "{value}");
    }
}
