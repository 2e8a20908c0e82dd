//! Typed batches in and out of a session.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use weir::{Engine, Query, Session};

fn session(sql: &str) -> Session {
    let engine: Engine = "base = 'small'\nword_bits = 64\nlanes = 1\npatterns = 0\nsorters = 0".parse().unwrap();
    Session::simulate(&Query::new(sql), &engine).unwrap()
}

fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true))).unwrap()
}

#[test]
fn every_type_comes_back_as_it_went_in() {
    let mut session = session(
        "CREATE STREAM s (b BOOLEAN, i TINYINT, j INT, k BIGINT, p DECIMAL(9,3), d DATE, t TIMESTAMP(5), v VARCHAR);
         SELECT * FROM s",
    );
    let prices = Decimal128Array::from(vec![Some(-999_999_999), None, Some(1)]).with_precision_and_scale(9, 3).unwrap();
    let rows = batch([
        ("b", Arc::new(BooleanArray::from(vec![Some(true), None, Some(false)]))),
        ("i", Arc::new(Int8Array::from(vec![Some(i8::MIN), None, Some(7)]))),
        ("j", Arc::new(Int32Array::from(vec![Some(i32::MAX), None, Some(0)]))),
        ("k", Arc::new(Int64Array::from(vec![Some(i64::MIN), None, Some(i64::MAX)]))),
        ("p", Arc::new(prices)),
        ("d", Arc::new(Date32Array::from(vec![Some(-1), None, Some(20_000)]))),
        ("t", Arc::new(TimestampMicrosecondArray::from(vec![Some(-10), None, Some(1_700_000_000_123_450)]))),
        ("v", Arc::new(LargeStringArray::from(vec![Some(""), None, Some("NULL, at length é")]))),
    ]);
    session.push_batch("s", &rows).unwrap();
    session.finish().unwrap();
    assert_eq!(session.take_batches().unwrap(), [(0, rows.clone())]);
    assert_eq!(session.take_batches().unwrap(), [(0, rows.slice(0, 0))]);
}

#[test]
fn other_types_convert_and_a_bad_batch_sends_no_row() {
    let mut session = session("CREATE STREAM s (p DECIMAL(6,2), n SMALLINT, v VARCHAR); SELECT * FROM s");
    let with_counts = |counts: ArrayRef| {
        batch([
            ("V", Arc::new(DictionaryArray::<Int8Type>::from_iter([Some("x"), Some("y"), None]).slice(1, 2))),
            ("unused", Arc::new(BinaryArray::from_vec(vec![b"", b""]))),
            ("n", counts),
            ("p", Arc::new(Float64Array::from(vec![0.1, 12.5]))),
        ])
    };
    for (bad, words) in [
        (with_counts(Arc::new(UInt64Array::from(vec![1, u64::MAX]))), "row 2 of the batch: column n must"),
        (with_counts(Arc::new(Float32Array::from(vec![1.0, 2.5]))), "row 2 of the batch: column n must"),
        (with_counts(Arc::new(BinaryArray::from_vec(vec![b"", b""]))), "column n must hold numbers"),
        (batch([("p", Arc::new(NullArray::new(1)))]), "must have one column n, not 0"),
    ] {
        let said = session.push_batch("s", &bad).unwrap_err().to_string();
        assert!(said.contains(words), "{said}");
    }
    session.push_batch("s", &with_counts(Arc::new(StringViewArray::from(vec!["3", "-4"])))).unwrap();
    session.flush().unwrap();
    let rows: Vec<_> = session.take().into_iter().map(|row| format!("{:?}", row.cells)).collect();
    assert_eq!(rows, [r#"[Some("0.10"), Some("3"), Some("y")]"#, r#"[Some("12.50"), Some("-4"), None]"#]);
}
