//! Which rows may start a match. The pipeline spends no cycle on starting one at any other.

use weir_bitstreams::Opcode;
use weir_sql::{Binary, Expr, Op, Program};

use super::program::MatchProgram;
use super::registers::Source;
use crate::ir::{Automaton, Mask, Operand};
use crate::lower::builder::Builder;
use crate::lower::expression::lower_expression;
use crate::lower::relation::Relation;

/// A condition that reads registers is also computed before the loop, to spare the rows that start no match, if that
/// takes at most so many operations.
const MAX_START_TEST_OPERATIONS: usize = 12;

/// The rows at which a match starts or a first condition faults, and unless they must be `exact` perhaps others.
pub fn start_rows(
    builder: &mut Builder,
    rows: &Relation,
    program: &MatchProgram,
    automaton: &Automaton,
    exact: bool,
) -> Mask {
    if automaton.start_accepts {
        return rows.rows.clone();
    }
    let blank = |column: usize, span| match program.registers.sources[column] {
        Source::Register(r) => Expr::constant(program.registers.list[r].0.is_zeroed().then_some(0), span),
        _ => Expr::column(column, span),
    };
    let is_scarce =
        |op: &Op<usize>| matches!(op, Op::Divide { .. } | Op::Binary(Binary::Multiply | Binary::Remainder, ..));
    let mut starts = Mask::new();
    for (_, condition) in program.conditions.iter().enumerate().filter(|(variable, _)| automaton.may_open(*variable)) {
        let test = condition.substitute(builder.plan.word_bits, blank);
        let steps = Program::new([&test]).steps;
        let is_costly = steps.len() > MAX_START_TEST_OPERATIONS || steps.iter().any(|(op, _)| is_scarce(op));
        if is_costly && !exact && !program.registers.read_by(condition).is_empty() {
            return rows.rows.clone();
        }
        let mut holds = lower_expression(builder, rows, &test);
        if builder.may_fault(holds) {
            holds = builder.compute(rows, Opcode::Coalesce, holds, Operand::Constant(0));
            holds = builder.compute(rows, Opcode::Try, holds, Operand::Null);
            holds = builder.compute(rows, Opcode::Coalesce, holds, Operand::Constant(1));
        }
        starts.extend(builder.filter(rows, holds).rows);
    }
    starts
}
