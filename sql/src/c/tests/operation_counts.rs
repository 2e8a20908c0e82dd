//! Each operation takes a unit of the engine, so these count them.

use super::{library, scalar};
use crate::c::WindowInput;
use crate::{Expr, Op, Program, Span, Type, Value};

fn operations<'a>(expressions: impl IntoIterator<Item = &'a Expr>) -> usize {
    Program::new(expressions).steps.iter().filter(|(op, _)| op.operands().next().is_some()).count()
}

#[test]
fn scalar_functions() {
    for (body, expected) in [
        ("return (long)a * b;", 1),
        ("return a + b;", 2),
        ("return a < b ? a : b;", 1),
        ("if (a > b) return a; else return b;", 1),
        ("long d = (long)a - b; if (d < 0) d = -d; return d;", 2),
        ("return a > b ? (long)a - b : (long)b - a;", 2),
        ("if (a >= b) return true; return false;", 1),
        ("return (a & 255) / 16 + (b & 255) % 16;", 5),
        ("return (unsigned)a * 31 + (unsigned)b;", 3),
        ("long s = 0; for (int i = 0; i < 4; i++) if (i % 2) s += i == 1 ? a : b; return s;", 1),
    ] {
        let library = library(&format!("long f(int a, int b) {{ {body} }}"), 64).unwrap();
        assert_eq!(operations([&scalar(&library, "f", &[Type::Int; 2]).unwrap()]), expected, "{body}");
    }
}

#[test]
fn updates_assume_that_the_condition_holds() {
    let text = "struct Row { int v; }; struct State { long kept, best, misses; };
        bool f(Row row, State &s) {
            if (row.v < 0) { s.misses++; return false; }
            if (row.v > s.best) { s.best = row.v; return true; }
            return false;
        }";
    let (_, updates) =
        library(text, 64).unwrap().function("f").unwrap().row(&[Type::Int.range(64)], true, Span::default()).unwrap();
    let updates: Vec<_> = updates.iter().map(|(word, value)| (*word, *value.op() == Op::Column(0))).collect();
    assert_eq!(updates, [(1, true)]);
}

#[test]
fn window_functions_work_on_each_row_once() {
    let rows: Vec<[Value; 2]> = [[3, 5], [-2, 7], [4, 1]].map(|row| row.map(|value| Ok(Some(value)))).into();
    let on = |value: &Expr, row: &[Value]| Program::new([value]).evaluate(row, &[], 64)[0].unwrap();
    for (statement, values_from_the_past, expected) in [
        ("s += (long)w[i].p * w[i].q;", 1, 5),
        ("t += w[7 - i].p;", 1, 5),
        ("s += w[i].p + 1L;", 8, 13),
        ("s += (long)w[i].p * w[i].q * (i < 2 ? i + 1 : 0);", 2, -13),
        ("if (w[i].q) s += w[i].p / w[i].q;", 16, 4),
    ] {
        let text = format!(
            "struct Row {{ int p, q; }};
            long f(const Row w[8]) {{ long s = 0; int t = 0; for (int i = 0; i < 8; i++) {statement} return s + t; }}"
        );
        let library = library(&text, 64).unwrap();
        let (result, past) =
            library.function("f").unwrap().window(&vec![Type::Int.range(64); 2], Span::default()).unwrap();
        let value = |past: &WindowInput| match past {
            WindowInput::Row { value, rows: back, default } => {
                Ok(rows.get(*back).map_or(*default, |row| on(value, row)))
            }
            WindowInput::Sum { value, rows: count } => Ok(rows.iter().take(*count).map(|row| on(value, row)).sum()),
        };
        let values: Vec<Value> = past.iter().map(value).collect();
        assert_eq!((values.len(), on(&result.value, &values)), (values_from_the_past, Some(expected)), "{statement}");
    }
}
