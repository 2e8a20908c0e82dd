//! A condition as the list of conditions that must all hold.

use crate::{Binary, Expr, Op};

/// A longer condition keeps some of its ANDs, which bounds the work on a graph that is exponential as a tree.
const MAX_CONJUNCTS: usize = 128;

/// The operands of the outermost ANDs, from left to right.
pub fn split(condition: &Expr) -> Vec<Expr> {
    let (mut parts, mut pending) = (Vec::new(), vec![condition]);
    while let Some(part) = pending.pop() {
        match part.op() {
            Op::Binary(Binary::And, left, right) if parts.len() + pending.len() < MAX_CONJUNCTS => {
                pending.extend([right, left])
            }
            Op::Constant(Some(1)) => {}
            _ => parts.push(part.clone()),
        }
    }
    parts
}

/// The AND of `parts`, as a shallow tree. `None` if there are none.
pub(crate) fn all(parts: &[Expr]) -> Option<Expr> {
    if parts.len() < 2 {
        return parts.first().cloned();
    }
    let (left, right) = parts.split_at(parts.len().div_ceil(2));
    let (left, right) = (all(left)?, all(right)?);
    let span = left.span();
    Some(Expr::new(Op::Binary(Binary::And, left, right), span))
}
