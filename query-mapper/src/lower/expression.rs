//! Instruction selection: scalar expressions as the opcodes of units.

use weir_bitstreams::Opcode;
use weir_sql::{Binary, Comparison, Expr, Op, Program, Rounding, Unary, word_range};

use super::builder::Builder;
use super::membership;
use super::relation::Relation;
use super::step_function::StepFunction;
use crate::ir::Operand;

pub fn lower_expression(builder: &mut Builder, on: &Relation, expression: &Expr) -> Operand {
    lower_expressions(builder, on, [expression])[0]
}

/// The expressions over the relation's columns.
pub fn lower_expressions<'e>(
    builder: &mut Builder,
    on: &Relation,
    expressions: impl IntoIterator<Item = &'e Expr>,
) -> Vec<Operand> {
    let program = Program::new(expressions).expanded();
    let (merged, step_functions) = (merged_into_user(&program), StepFunction::find(builder, &program));
    // A step's value, or for a merged step the operands that its user has yet to combine.
    let mut steps: Vec<Vec<Operand>> = Vec::with_capacity(program.steps.len());
    for (index, &(op, span)) in program.steps.iter().enumerate() {
        let step = builder.at(span, |builder| match op {
            Op::Binary(binary, left, right) if is_associative(binary) => {
                let mut take =
                    |step: usize| if merged[step] { std::mem::take(&mut steps[step]) } else { steps[step].clone() };
                let mut operands = take(left);
                operands.extend(take(right));
                if merged[index] {
                    return operands;
                }
                let operands = match binary {
                    Binary::Or => membership::gather(builder, on, Opcode::Equal, &operands),
                    Binary::And => membership::gather(builder, on, Opcode::NotEqual, &operands),
                    _ => operands,
                };
                vec![balanced_tree(builder, on, binary, &operands)]
            }
            Op::If(condition, then, _) if let Some(function) = &step_functions[index] => {
                let otherwise = function.lower(builder, on, steps[function.x][0]);
                vec![builder.select(on, steps[condition][0], steps[then][0], otherwise)]
            }
            _ => vec![lower_op(builder, on, op.map(|&step| steps[step][0]))],
        });
        steps.push(step);
    }
    program.results.iter().map(|&step| steps[step][0]).collect()
}

/// Reassociates `a op b op c op d`, because a tree takes fewer columns of a lane than a chain does.
fn balanced_tree(builder: &mut Builder, on: &Relation, binary: Binary, operands: &[Operand]) -> Operand {
    if let [only] = operands {
        return *only;
    }
    let (left, right) = operands.split_at(operands.len().div_ceil(2));
    let (left, right) = (balanced_tree(builder, on, binary, left), balanced_tree(builder, on, binary, right));
    lower_op(builder, on, Op::Binary(binary, left, right))
}

fn lower_op(builder: &mut Builder, on: &Relation, op: Op<Operand>) -> Operand {
    let zero = Operand::Constant(0);
    match op {
        Op::Column(index) => on.columns[index],
        Op::Constant(word) => word.map_or(Operand::Null, Operand::Constant),
        Op::Parameter(index) => Operand::Parameter(index),
        Op::Unary(Unary::Negate, value) => builder.compute(on, Opcode::Subtract, zero, value),
        Op::Unary(Unary::Abs, value) => builder.compute(on, Opcode::Abs, zero, value),
        Op::Unary(Unary::Not, value) => builder.compute(on, Opcode::Equal, value, zero),
        Op::Unary(Unary::IsNull, value) => builder.compute(on, Opcode::IsNull, value, Operand::Null),
        Op::Unary(Unary::Try, value) => builder.compute(on, Opcode::Try, value, Operand::Null),
        Op::Unary(Unary::Significand, value) => builder.compute(on, Opcode::Significand, value, zero),
        Op::Unary(Unary::Exponent, value) => builder.compute(on, Opcode::Exponent, value, zero),
        Op::Unary(unary, _) => unreachable!("{unary:?} has been expanded"),
        Op::Binary(Binary::Remainder, a, b) => builder.divide(on, Opcode::Remainder, a, 1, b),
        Op::Binary(binary, a, b) => match opcode(binary) {
            (opcode, false) => builder.compute(on, opcode, a, b),
            (opcode, true) => builder.compute(on, opcode, b, a),
        },
        Op::Divide { dividend, factor, divisor, rounding } => {
            let opcode = match rounding {
                Rounding::TowardZero => Opcode::Divide,
                Rounding::HalfAway => Opcode::DivideHalfAway,
                Rounding::Floor => Opcode::DivideFloor,
                Rounding::Ceiling => Opcode::DivideCeiling,
                Rounding::Odd => Opcode::DivideOdd,
            };
            builder.divide(on, opcode, dividend, factor, divisor)
        }
        Op::If(condition, then, otherwise) => builder.select(on, condition, then, otherwise),
        Op::Text(function, ..) => unreachable!("the host computes {function:?}"),
        Op::CheckRange { mut value, low, high } => {
            let word = word_range(builder.plan.word_bits);
            if low > *word.start() {
                value = builder.compute(on, Opcode::AtLeast, value, Operand::Constant(low));
            }
            if high < *word.end() {
                value = builder.compute(on, Opcode::AtMost, value, Operand::Constant(high));
            }
            value
        }
    }
}

/// Regrouping these changes no value, no NULL and no fault.
fn is_associative(binary: Binary) -> bool {
    use Binary::{And, BitAnd, BitOr, BitXor, Coalesce, Or, WrappingAdd};
    matches!(binary, And | Or | Coalesce | BitAnd | BitOr | BitXor | WrappingAdd | Binary::Min | Binary::Max)
}

/// For each step, whether its one user is the same associative operation.
fn merged_into_user(program: &Program) -> Vec<bool> {
    let mut users = vec![0; program.steps.len()];
    let mut merged = vec![false; program.steps.len()];
    program.steps.iter().flat_map(|(op, _)| op.operands()).chain(&program.results).for_each(|&step| users[step] += 1);
    for (op, _) in &program.steps {
        if let Op::Binary(binary, left, right) = *op {
            for step in [left, right] {
                let is_same = matches!(program.steps[step].0, Op::Binary(inner, ..) if inner == binary);
                merged[step] = is_same && is_associative(binary) && users[step] == 1;
            }
        }
    }
    merged
}

/// The opcode, and whether its operands change places.
fn opcode(binary: Binary) -> (Opcode, bool) {
    let ordering = |comparison, less, less_or_equal| match comparison {
        Comparison::Equal => (Opcode::Equal, false),
        Comparison::NotEqual => (Opcode::NotEqual, false),
        Comparison::Less => (less, false),
        Comparison::LessOrEqual => (less_or_equal, false),
        Comparison::Greater => (less, true),
        Comparison::GreaterOrEqual => (less_or_equal, true),
    };
    let opcode = match binary {
        Binary::Compare(comparison) => return ordering(comparison, Opcode::Less, Opcode::LessOrEqual),
        Binary::CompareUnsigned(comparison) => return ordering(comparison, Opcode::Below, Opcode::BelowOrEqual),
        Binary::Add => Opcode::Add,
        Binary::Subtract => Opcode::Subtract,
        Binary::Multiply => Opcode::Multiply,
        Binary::Remainder => Opcode::Remainder,
        Binary::And => Opcode::And,
        Binary::Or => Opcode::Or,
        Binary::Coalesce => Opcode::Coalesce,
        Binary::Min => Opcode::Min,
        Binary::Max => Opcode::Max,
        Binary::BitAnd => Opcode::BitAnd,
        Binary::BitOr => Opcode::BitOr,
        Binary::BitXor => Opcode::BitXor,
        Binary::WrappingAdd => Opcode::WrappingAdd,
        Binary::WrappingSubtract => Opcode::WrappingSubtract,
        Binary::WrappingMultiply => Opcode::WrappingMultiply,
        Binary::ShiftLeft => Opcode::ShiftLeft,
        Binary::ShiftRightArithmetic => Opcode::ShiftRight,
        Binary::ShiftRightLogical => Opcode::ShiftRightLogical,
        Binary::MultiplyHigh => Opcode::MultiplyHigh,
        Binary::FloatAdd => Opcode::FloatAdd,
        Binary::FloatMultiply => Opcode::FloatMultiply,
        Binary::Scale => Opcode::Scale,
        Binary::FloatDivide | Binary::FloatRemainder | Binary::Power => unreachable!("{binary:?} has been expanded"),
    };
    (opcode, false)
}
