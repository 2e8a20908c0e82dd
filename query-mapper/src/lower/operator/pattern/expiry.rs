//! When a pattern no longer needs a key.
//!
//! After WITHIN, all of a key's partial matches are too old for any row, and after a row that none can take there is none.
//! Its context can then go to another key. That shows only if the key had other state, or a result that was still waiting
//! in its list. Timers let such results out first.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::settings::Update;
use weir_sql::{Binary, Comparison, Expr, Op, Program, Unary, conjuncts};

use super::program::MatchProgram;
use super::registers::{Register, Source};
use crate::ir::{Automaton, Mask};
use crate::lower::builder::Builder;
use crate::lower::expression::lower_expression;
use crate::lower::relation::Relation;

/// A longer list of values is not followed.
const MAX_VALUES: usize = 16;

/// For some columns of the row, the only values with which a condition can hold.
type Values = BTreeMap<usize, BTreeSet<i64>>;

/// Whether a match depends on no row before its first.
pub fn forgets_earlier_rows(program: &MatchProgram, automaton: &Automaton) -> bool {
    let is_within_match = |variable: usize| {
        let operands = program.updates[variable].iter().filter_map(|(_, operand)| operand.as_ref());
        let columns = Program::new(operands.chain([&program.conditions[variable]])).columns().collect::<Vec<_>>();
        columns.into_iter().all(|column| match program.registers.sources[column] {
            Source::Earlier(_, rows) => rows <= automaton.rows_before(variable),
            _ => true,
        })
    };
    (0..program.conditions.len()).all(is_within_match)
        && !program.registers.sources.iter().any(|source| matches!(source, Source::MatchNumber))
}

/// Whether a match or a failure may wait in its key's list for a later row.
pub fn may_wait(program: &MatchProgram, automaton: &Automaton) -> bool {
    let ends_at_once = automaton.states.iter().flatten().all(|way| way.accepts == (way.target == 0));
    let has_one_outcome = has_one_length(automaton) || has_one_partial_match(program, automaton);
    automaton.start_accepts || !ends_at_once || may_fail(program) || !has_one_outcome
}

/// The rows whose own columns show that no partial match is left after them, and that condition.
pub fn closing_rows(
    builder: &mut Builder,
    input: &Relation,
    program: &MatchProgram,
    automaton: &Automaton,
) -> Option<(Mask, Expr)> {
    let (sources, span) = (&program.registers.sources, builder.span);
    let column = |column: usize| if let Source::Input(column) = sources[column] { Some(column) } else { None };
    let is_of_row = |part: &Expr| part.columns().into_iter().all(|source| column(source).is_some());
    let join = |binary, a: Expr, b: Expr| Expr::new(Op::Binary(binary, a.clone(), b), a.span());
    let going_on = (0..program.conditions.len()).filter(|&variable| automaton.may_go_on(variable)).map(|variable| {
        let parts = conjuncts(&program.conditions[variable]).into_iter().filter(is_of_row);
        parts.reduce(|a, b| join(Binary::And, a, b))
    });
    let [no, yes] = [0, 1].map(|truth| Expr::constant(Some(truth), span));
    let condition = match going_on.collect::<Option<Vec<Expr>>>()?.into_iter().reduce(|a, b| join(Binary::Or, a, b)) {
        Some(test) => {
            let of_input = |source, span| Expr::column(column(source).expect("the test is of the row"), span);
            let goes_on = join(Binary::Coalesce, test.substitute(builder.plan.word_bits, of_input), no.clone());
            join(Binary::Compare(Comparison::Equal), goes_on, no)
        }
        None => yes,
    };
    let closes = lower_expression(builder, input, &condition);
    Some((builder.filter(input, closes).rows, condition))
}

fn may_fail(program: &MatchProgram) -> bool {
    let is_copy = |register: usize| match &program.registers.list[register].0 {
        Register::Track { update: Update::Open | Update::Replace, operand: Some(operand), .. } => {
            operand.as_column().is_some()
        }
        _ => false,
    };
    let is_safe = |op: &Op<usize>| match op {
        Op::Column(_) | Op::Constant(_) | Op::Parameter(_) | Op::If(..) | Op::Unary(Unary::Not | Unary::IsNull, _) => {
            true
        }
        Op::Binary(binary, ..) => matches!(binary, Binary::And | Binary::Or | Binary::Compare(_)),
        _ => false,
    };
    !program.deciding().into_iter().all(is_copy)
        || !Program::new(&program.conditions).steps.iter().all(|(op, _)| is_safe(op))
}

/// All that could be preferred to a match has then ended by its last row.
fn has_one_length(automaton: &Automaton) -> bool {
    let (mut depths, mut pending) = (BTreeMap::from([(automaton.start, 0)]), vec![automaton.start]);
    while let Some(state) = pending.pop() {
        for way in &automaton.states[state] {
            let depth = depths[&state] + 1;
            match depths.insert(way.target, depth) {
                None => pending.push(way.target),
                Some(other) if other != depth => return false,
                Some(_) => {}
            }
        }
    }
    true
}

/// A row can take at most one way, and one that starts a partial match ends the one before.
fn has_one_partial_match(program: &MatchProgram, automaton: &Automaton) -> bool {
    let values: Vec<Values> = program.conditions.iter().map(|condition| values(program, condition)).collect();
    let exclude = |a: usize, b: usize| {
        values[a].iter().any(|(column, own)| values[b].get(column).is_some_and(|other| own.is_disjoint(other)))
    };
    let variables = 0..values.len();
    let is_deterministic = automaton.states.iter().all(|ways| {
        ways.iter()
            .enumerate()
            .all(|(index, way)| ways[..index].iter().all(|other| exclude(way.variable, other.variable)))
    });
    let continuing: Vec<usize> = variables.clone().filter(|&variable| automaton.may_continue(variable)).collect();
    let mut opening = variables.filter(|&variable| automaton.may_open(variable));
    is_deterministic && opening.all(|opens| continuing.iter().all(|&continues| exclude(opens, continues)))
}

fn values(program: &MatchProgram, condition: &Expr) -> Values {
    let (flat, mut found) = (Program::new([condition]), Vec::<Values>::new());
    for &(op, _) in &flat.steps {
        found.push(match op {
            Op::Binary(Binary::Compare(Comparison::Equal), a, b) => match (flat.steps[a].0, flat.steps[b].0) {
                (Op::Column(column), Op::Constant(Some(value)))
                    if matches!(program.registers.sources[column], Source::Input(_)) =>
                {
                    Values::from([(column, BTreeSet::from([value]))])
                }
                _ => Values::new(),
            },
            Op::Binary(Binary::And, a, b) => found[a].clone().into_iter().chain(found[b].clone()).collect(),
            Op::Binary(Binary::Or, a, b) => {
                let either = |(column, own): (&usize, &BTreeSet<i64>)| Some((*column, own | found[b].get(column)?));
                found[a].iter().filter_map(either).filter(|(_, values)| values.len() <= MAX_VALUES).collect()
            }
            _ => Values::new(),
        });
    }
    found.swap_remove(flat.results[0])
}
