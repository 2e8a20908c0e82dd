//! The lanes within a pattern pipeline's loop.
//!
//! A key's next row waits for the loop, so it must be short. All that reads no register is hoisted out in front of it,
//! as in loop-invariant code motion.

use std::collections::BTreeSet;

use weir_sql::{Expr, Op, Program};

use super::program::MatchProgram;
use super::registers::Source;
use crate::ir::{Mask, NodeId, NodeKind, Operand, Recall, SlotConstraint, TokenClasses, Value, ValueId};
use crate::lower::builder::Builder;
use crate::lower::expression::{lower_expression, lower_expressions};
use crate::lower::relation::Relation;

/// Emits the [`Recall`] and the loop. Returns the copies of rows that go round it, the `Recall`, and the values of
/// [`MatchProgram::loop_expressions`].
pub fn lower_loop(
    builder: &mut Builder,
    rows: &Relation,
    table: Option<NodeId>,
    [starts, timers]: [Mask; 2],
    program: &MatchProgram,
    horizons: &[ValueId],
) -> (Relation, NodeId, Vec<Operand>) {
    let (registers, flat) = (program.registers.list.len(), Program::new(program.loop_expressions()));
    // Each operation as an expression, and whether it is in the loop. There, columns are the registers and then the
    // values that the row carries.
    let mut built: Vec<(Expr, bool)> = Vec::new();
    let mut carried: Vec<Expr> = Vec::new();
    let mut in_loop = |(expr, is_inside): &(Expr, bool)| {
        if *is_inside || matches!(expr.op(), Op::Constant(_) | Op::Parameter(_)) {
            return expr.clone();
        }
        carried.push(expr.clone());
        Expr::column(registers + carried.len() - 1, expr.span())
    };
    for &(op, span) in &flat.steps {
        built.push(match op {
            Op::Column(column) if let Source::Register(r) = program.registers.sources[column] => {
                (Expr::column(r, span), true)
            }
            _ if op.operands().any(|&step| built[step].1) => {
                (Expr::new(op.map(|&step| in_loop(&built[step])), span), true)
            }
            _ => (Expr::new(op.map(|&step| built[step].0.clone()), span), false),
        });
    }
    let results: Vec<Expr> = flat.results.iter().map(|&step| in_loop(&built[step])).collect();
    let carried = lower_expressions(builder, rows, &carried);

    // A constant needs a word too, and should get it outside the loop.
    let mut fixed = Vec::new();
    for (index, result) in results.iter().enumerate() {
        let value = match *result.op() {
            Op::Constant(Some(1)) if index < program.conditions.len() => None,
            Op::Column(column) if column >= registers => Some(carried[column - registers]),
            Op::Constant(_) | Op::Parameter(_) => Some(lower_expression(builder, rows, result)),
            _ => None,
        };
        fixed.push(value.map(|value| builder.in_slot(rows, value)));
    }
    let carries = carried.iter().filter_map(|operand| operand.value()).chain(fixed.iter().flatten().copied());
    let carries: BTreeSet<ValueId> = carries.chain(horizons.iter().copied()).collect();

    let classes = builder.graph.token_class();
    carries.iter().for_each(|&value| builder.graph.extend_classes(value, &classes));
    let shown: Vec<ValueId> = (0..registers).map(|_| register_value(builder, &classes, SlotConstraint::Any)).collect();
    let columns = shown.iter().copied().map(Operand::Value).chain(carried).collect();
    let (tag, carries) = (builder.new_tag(), carries.into_iter().collect());
    let recall = builder.add(NodeKind::Recall(Recall {
        table,
        rows: rows.rows.clone(),
        starts,
        timers,
        carries,
        steps: tag,
        shown,
    }));
    let steps = Relation::of(tag, classes, columns, None);
    let values = lower_expressions(builder, &steps, &results).into_iter().zip(fixed);
    let values = values.map(|(value, fixed)| fixed.map_or(value, Operand::Value)).collect();
    (steps, recall, values)
}

/// A register as a word that the next node puts into its tokens.
pub fn register_value(builder: &mut Builder, classes: &TokenClasses, constraint: SlotConstraint) -> ValueId {
    let producer = Some(builder.graph.next_node());
    builder.graph.value(Value { producer, classes: classes.clone(), constraint, may_fault: true })
}
