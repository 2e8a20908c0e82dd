//! `double` gives what binary64 gives, in integer arithmetic where that is provably the same.

use fastrand::Rng;

use super::{call, gcc, library, scalar};
use crate::{FaultKind, Program, Type};

#[test]
fn what_can_be_proved_is_integer_arithmetic() {
    assert_eq!(
        [[79, 100], [80, 100]].map(|row| call("bool f(int a, long b) { return a < 0.8 * b; }", &row)),
        [Ok(1), Ok(0)]
    );
    assert_eq!(call("int f(int a) { return a * 1.1; }", &[-50]), Ok(-55));
    assert_eq!(call("int f(int a) { a *= -1.5e0; return a; }", &[3]), Ok(-4));
    assert_eq!(call("int f(int a) { return (a > 0 ? .5 : 2) * 7 / 0.25; }", &[1]), Ok(14));
    assert_eq!(call("int f(int a) { return a * 1.5 + 0.5; }", &[3]), Ok(5));
    let share = "bool f(int a, int b) { return 100.0 * a / b > -33.4; }";
    assert_eq!([[1, -3], [2, -3]].map(|row| call(share, &row)), [Ok(1), Ok(0)]);
    assert_eq!(call(share, &[1, 0]), Err(FaultKind::OutOfRange));
}

#[test]
fn constants_are_folded_in_binary64() {
    assert_eq!(call("bool f() { return 0.1 + 0.2 == 0.3; }", &[]), Ok(0));
    assert_eq!(call("int f() { return 100 * 0.29; }", &[]), Ok(28));
    assert_eq!(call("long f() { return 9007199254740993L * 1.0; }", &[]), Ok(9_007_199_254_740_992));
}

#[test]
fn what_binary64_rounds_otherwise_takes_floating_point() {
    assert_eq!(call("int f(int a) { return a * 0.29; }", &[100]), Ok(28));
    let is_float = |text: &str| {
        let call = scalar(&library(text, 64).unwrap(), "f", &[Type::BigInt; 2]).unwrap();
        Program::new([&call]).steps.iter().any(|(op, _)| op.is_float())
    };
    assert!(!is_float("bool f(int a, int b) { return a < 0.8 * b; }"));
    for text in [
        "int f(int a, int b) { return a * 0.29; }",
        "bool f(int a, int b) { return a * 0.1 + 0.2 == 0.3; }",
        "bool f(int a, int b) { return a >= b * 1.1; }",
        "int f(int a, int b) { return a / 49.0 * 49; }",
        "long f(long a, long b) { return a * 0.5; }",
        "bool f(long a, long b) { return a < 0.5 * b; }",
        "long f(long a, int b) { return b ? a : 0.5; }",
    ] {
        assert!(is_float(text), "{text}");
    }
}

/// `L` is the trial's literal, `M` another, and `@` a comparison.
const FORMS: [&str; 22] = [
    "a * L",
    "a / L",
    "-(L * a)",
    "L * 100 / a",
    "a * L + M",
    "a * L * M",
    "a * (L + M)",
    "(a + 0.5) * L",
    "a * 1.0 / b",
    "a > b ? a * L : b",
    "std::abs(a * L)",
    "std::max(a * L, b * 0.5)",
    "b @ a * L",
    "-b @ -L * a",
    "a / L @ b",
    "b * 1.0 / a @ L",
    "100.0 * b / a @ L * 100",
    "b * M @ a * L * M",
    "b * M @ a * L",
    "a * L - b @ 0",
    "a * 0.25 + 0.5 @ b * L",
    "b @ (a < 0 ? a * L : a * M)",
];

fn trial(rng: &mut Rng) -> (String, Vec<[i64; 2]>) {
    let hundredths = if rng.u8(..4) == 0 { 25 * rng.i64(1..9) } else { rng.i64(1..300) };
    let literal = |hundredths: i64| format!("{}.{:02}", hundredths / 100, hundredths % 100);
    let body = FORMS[rng.usize(..FORMS.len())]
        .replace('L', &literal(hundredths))
        .replace('M', &literal([50, 10, 200, hundredths][rng.usize(..4)]))
        .replace('@', ["<", "<=", "==", "!=", ">=", ">"][rng.usize(..6)]);
    let types = [(); 2].map(|()| [("int", 31), ("unsigned", 31), ("long", 61)][rng.usize(..3)]);
    // Ties, and their neighbours, are where rounding shows.
    let row = |_| {
        let bits = rng.u32(1..types[0].1.min(types[1].1) - 8);
        let sign = if types.iter().all(|(name, _)| *name != "unsigned") && rng.bool() { -1 } else { 1 };
        let factor = sign * rng.i64(1..=1 << bits);
        let mut row = [100 * factor, hundredths * factor + [0, 0, 1, -1][rng.usize(..4)]];
        row.rotate_left(usize::from(rng.u8(..4) == 0));
        row
    };
    (format!("long f({} a, {} b) {{ return {body}; }}", types[0].0, types[1].0), (0..80).map(row).collect())
}

#[test]
#[ignore = "needs g++"]
fn random_expressions_agree_with_gcc() {
    let mut rng = Rng::with_seed(1);
    let tally = gcc::compare("#include <algorithm>\n#include <cmath>", (0..2000).map(|_| trial(&mut rng)));
    assert!(tally.agreed > 50_000 && tally.refused == 0 && tally.faults < tally.agreed / 50, "{tally:?}");
}
