//! Constant folding. It never changes a result, a NULL or a fault.

use crate::{Binary, Expr, Op, Span, Unary, double, word_range};

impl Expr {
    /// The operation, or something simpler that always gives the same. An operation on constants that faults is kept,
    /// since it may never be evaluated.
    pub fn folded(op: Op<Expr>, span: Span, word_bits: u32) -> Expr {
        if op.operands().next().is_some() && op.operands().all(|operand| operand.as_constant().is_some()) {
            let constants = op.map(|operand| Ok(operand.as_constant().flatten()));
            if let Ok(word) = constants.apply(&[], &[], word_bits, span) {
                return Expr::constant(word, span);
            }
        }
        if let Op::Binary(Binary::Power, base, power) = &op
            && power.as_constant() == Some(double::word(2.0))
        {
            return Expr::new(Op::Binary(Binary::FloatMultiply, base.clone(), base.clone()), span);
        }
        simplified(&op, word_bits).cloned().unwrap_or_else(|| Expr::new(op, span))
    }
}

/// The operand that equals the whole operation, if there is one.
fn simplified(op: &Op<Expr>, word_bits: u32) -> Option<&Expr> {
    match op {
        Op::Binary(op, left, right) => binary(*op, left, right),
        Op::If(condition, then, otherwise) => {
            condition.as_constant().map(|word| if word.unwrap_or(0) == 0 { otherwise } else { then })
        }
        Op::Divide { dividend, factor, divisor, .. } => is(divisor, *factor).then_some(dividend),
        Op::CheckRange { value, low, high } => {
            let word = word_range(word_bits);
            (low <= word.start() && high >= word.end()).then_some(value)
        }
        Op::Unary(Unary::Try, value) => matches!(value.op(), Op::Unary(Unary::Try, _)).then_some(value),
        _ => None,
    }
}

fn binary<'a>(op: Binary, left: &'a Expr, right: &'a Expr) -> Option<&'a Expr> {
    let beside = |neutral| is(right, neutral).then_some(left).or(is(left, neutral).then_some(right));
    let either = |decisive| [left, right].into_iter().find(|side| is(side, decisive));
    match op {
        Binary::Add | Binary::WrappingAdd | Binary::BitOr | Binary::BitXor | Binary::FloatAdd => beside(0),
        Binary::FloatMultiply => beside(double::ONE),
        Binary::Multiply | Binary::WrappingMultiply => beside(1),
        Binary::BitAnd => beside(-1),
        Binary::Subtract
        | Binary::WrappingSubtract
        | Binary::ShiftLeft
        | Binary::ShiftRightArithmetic
        | Binary::ShiftRightLogical => is(right, 0).then_some(left),
        Binary::And => either(0).or(beside(1)),
        Binary::Or => either(1).or(beside(0)),
        Binary::Coalesce => match (left.as_constant(), right.as_constant()) {
            (Some(None), _) => Some(right),
            (Some(Some(_)), _) | (_, Some(None)) => Some(left),
            _ => None,
        },
        _ => None,
    }
}

fn is(expr: &Expr, word: i64) -> bool {
    expr.as_constant() == Some(Some(word))
}
