//! Random state functions with `double`, through SQL, against g++.

use std::fmt::Write;
use std::path::Path;

use fastrand::Rng;

use super::gcc;
use crate::reference::Evaluator;
use crate::{Word, compile_with, double};

const HEAD: &str = "#include <algorithm>\n#include <cmath>
    struct Row { double x; int v; }; struct State { double a, b[2]; long n; unsigned char c; };\n";
const DOUBLES: [&str; 8] = ["ev.x", "s.a", "s.b[0]", "s.b[s.c % 2]", "0.29", "1e-3", "2.5", "-7.0"];
const INTEGERS: [&str; 4] = ["ev.v", "s.n", "s.c", "3"];

fn value(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return if rng.u8(..3) == 0 { rng.choice(INTEGERS) } else { rng.choice(DOUBLES) }.unwrap().into();
    }
    let [a, b] = [(); 2].map(|()| value(rng, depth - 1));
    match rng.u8(..10) {
        0..4 => format!("({a} {} {b})", rng.choice(['+', '-', '*']).unwrap()),
        4 => format!("({a} / (std::fabs({b}) + 0.1))"),
        5 => format!("std::sqrt(fabs({a}))"),
        6 => format!("({a} < {b} ? {} : {b})", value(rng, 0)),
        7 => format!("std::min(1.0 * {a}, (double){b})"),
        8 => format!("(long)({a} * 0.1)"),
        _ => format!("(!{a} + -{b})").replace("--", "- -"),
    }
}

fn function(rng: &mut Rng) -> String {
    let statement = |rng: &mut Rng| {
        let (target, op) =
            (rng.choice(["s.a", "s.b[0]", "s.b[ev.v & 1]", "s.n"]).unwrap(), rng.choice(["=", "+=", "-="]).unwrap());
        let guard = if rng.bool() { format!("if ({} > 1) ", value(rng, 1)) } else { String::new() };
        format!("{guard}{target} {op} {}; s.c += 77; ", value(rng, 2))
    };
    let body: String = (0..rng.usize(1..4)).map(|_| statement(rng)).collect();
    format!("double f(Row ev, State &s) {{ {body}return {}; }}", value(rng, 2))
}

#[test]
#[ignore = "needs g++"]
fn random_state_functions_agree_with_gcc() {
    let rng = &mut Rng::with_seed(1);
    let rows = Vec::from_iter((0..24).map(|_| (rng.i64(0..3), (rng.f64() - 0.4) * 9.0, rng.i64(-20..50))));
    let listed: String = rows.iter().map(|(key, x, v)| format!("{{{key}, {{{x:e}, {v}}}}},")).collect();
    let mut program = format!("#include <stdio.h>\n{HEAD}struct {{ int key; Row row; }} rows[] = {{{listed}}};\n");
    let sql =
        "INCLUDE 'f.c'; CREATE STREAM s (k INT, x DOUBLE, v INT); SELECT k, x, v, f() OVER (PARTITION BY k) FROM s";
    let (mut main, mut ours) = (String::new(), Vec::<(Word, String)>::new());
    for number in 0..400 {
        let (text, before) = (function(rng), ours.len());
        let plan = compile_with(Path::new("q.sql"), sql, 64, &mut |_| Ok(format!("{HEAD}{text}")));
        let plan = plan.unwrap_or_else(|error| panic!("{error}"));
        let (mut evaluator, sink) =
            (Evaluator::new(&plan, false), &mut |_, row: &[Word]| ours.push((row[3], text.clone())));
        // An overflow ends it, and g++ then gets the rows before.
        _ = rows.iter().try_for_each(|&(key, x, v)| evaluator.push(0, &[Some(key), double::word(x), Some(v)], sink));
        let (count, call) = (ours.len() - before, format!("n{number}::f(rows[i].row, s[rows[i].key])"));
        writeln!(program, "namespace n{number} {{ {text} }}").unwrap();
        writeln!(main, "{{ State s[3] = {{}}; for (int i = 0; i < {count}; i++) printf(\"%.17e\\n\", {call}); }}")
            .unwrap();
    }
    let printed = gcc::run(&format!("{program}int main() {{ {main} }}"));
    assert!(ours.len() > 9000 && printed.lines().count() == ours.len(), "{} rows", ours.len());
    for (line, (word, text)) in printed.lines().zip(ours) {
        assert_eq!(word.map(double::value), line.parse().ok(), "{text}");
    }
}
