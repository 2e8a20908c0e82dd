use std::path::Path;

use weir_sql::reference::Evaluator;
use weir_sql::{Word, compile_with};

use super::Trial;

const SEEDS: u64 = 300;

/// Every seed compiles; most run to the end and give rows, and some stop, if `may_stop`.
fn check(family: fn(u64) -> Trial, may_stop: bool) {
    let (mut fruitful, mut stopped) = (0, 0);
    for seed in 0..SEEDS {
        let Trial { sql, c, rows } = family(seed);
        let plan = compile_with(Path::new("trial.sql"), &sql, 64, &mut |_| Ok(c.clone().unwrap()));
        let plan = plan.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{sql}"));
        let (mut evaluator, mut results) = (Evaluator::new(&plan, false), 0);
        let sink = &mut |_, _: &[Word]| results += 1;
        let pushed = rows.iter().filter(|(stream, _)| plan.streams[*stream].read).try_for_each(|(stream, row)| {
            let used: Vec<Word> = plan.streams[*stream].used.iter().map(|&column| row[column]).collect();
            evaluator.push(*stream, &used, sink)
        });
        match pushed.and_then(|()| evaluator.finish(sink)) {
            Ok(()) => fruitful += u64::from(results > 0),
            Err(_) => stopped += 1,
        }
    }
    println!("{fruitful} gave rows and {stopped} stopped");
    assert!(fruitful > SEEDS * 7 / 10);
    assert_eq!(stopped > 0, may_stop);
}

#[test]
fn filter() {
    check(super::filter, true);
}

#[test]
fn window() {
    check(super::window, true);
}

#[test]
fn pattern() {
    check(super::pattern, true);
}

#[test]
fn join() {
    check(super::join, false);
}

#[test]
fn dataflow() {
    check(super::dataflow, true);
}
