//! Finds the keys of GROUP BY in an expression, so that it can be computed once the input's columns are gone.
//!
//! Binding does not keep an expression's form: `NOT (x > 1)` becomes `x <= 1`, and a run of ANDs or ORs becomes a
//! balanced tree. So a key is also found by its negation, and among the operands of a longer run.

use std::collections::{BTreeSet, HashMap};

use super::{Binder, Result};
use crate::{Binary, Expr, Op, Program, Span, Unary};

/// An expression, or a column that it needs and cannot reach.
pub type Rewritten = Result<Expr, (usize, Span)>;

impl Binder<'_> {
    /// `expr` over the `values` of `keys`, and over what `column` gives for any other column.
    pub(super) fn over_keys(
        &self,
        expr: &Expr,
        keys: &[Expr],
        values: &[Expr],
        column: impl Fn(usize, Span) -> Option<Expr>,
    ) -> Result<Rewritten> {
        let negations = negations(keys);
        let program = Program::new([expr].into_iter().chain(keys).chain(&negations));
        let (&root, known) = program.results.split_first().expect("there is at least `expr`");
        self.charge(root / 2, expr.span())?;
        let read = |index: usize, span| match index.checked_sub(keys.len()) {
            None => Expr::new(values[index].op().clone(), span),
            Some(key) => Expr::new(Op::Unary(Unary::Not, values[key].clone()), span),
        };
        let index_of_step: HashMap<usize, usize> = known.iter().copied().zip(0..known.len()).rev().collect();
        let mut steps: Vec<Rewritten> = Vec::new();
        for (step, &(op, span)) in program.steps[..=root].iter().enumerate() {
            let plain = match op {
                Op::Column(index) => column(index, span).ok_or((index, span)),
                _ => match op.operands().find_map(|&operand| steps[operand].as_ref().err()) {
                    Some(&lost) => Err(lost),
                    None => Ok(Expr::new(op.map(|&operand| steps[operand].clone().expect("none is lost")), span)),
                },
            };
            steps.push(match (op, index_of_step.get(&step), plain) {
                (Op::Constant(_), _, plain) => plain,
                (_, Some(&index), plain) if index < keys.len() || plain.is_err() => Ok(read(index, span)),
                (Op::Binary(op @ (Binary::And | Binary::Or), ..), _, Err(lost)) => {
                    let runs = known.iter().enumerate().filter(|(_, key)| is_run(&program, **key, op));
                    let runs: Vec<(usize, Expr)> = runs.map(|(index, &key)| (key, read(index, span))).collect();
                    self.run_over_keys(&program, step, op, &runs, &steps)?.ok_or(lost)
                }
                (.., plain) => plain,
            });
        }
        Ok(steps.swap_remove(root))
    }

    /// The run of `op` at `step`, from the keys that are parts of it, and from its other operands.
    fn run_over_keys(
        &self,
        program: &Program,
        step: usize,
        op: Binary,
        keys: &[(usize, Expr)],
        steps: &[Rewritten],
    ) -> Result<Option<Expr>> {
        if keys.is_empty() {
            return Ok(None);
        }
        let span = program.steps[step].1;
        let operands = |run: usize| {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![run]);
            while let Some(part) = pending.pop() {
                if seen.insert(part) && is_run(program, part, op) {
                    pending.extend(program.steps[part].0.operands());
                }
            }
            self.charge(seen.len() / 16, span)?;
            seen.retain(|&part| !is_run(program, part, op));
            Ok(seen)
        };
        let all = operands(step)?;
        let (mut left, mut parts) = (all.clone(), Vec::new());
        for (key, value) in keys {
            let own = operands(*key)?;
            if own.is_subset(&all) {
                left.retain(|operand| !own.contains(operand));
                parts.push(Some(value.clone()));
            }
        }
        parts.extend(left.into_iter().map(|operand| steps[operand].clone().ok()));
        let parts: Option<Vec<Expr>> = parts.into_iter().collect();
        Ok(parts.and_then(|parts| parts.into_iter().reduce(|a, b| Expr::new(Op::Binary(op, a, b), span))))
    }
}

fn is_run(program: &Program, step: usize, op: Binary) -> bool {
    matches!(program.steps[step].0, Op::Binary(own, ..) if own == op)
}

/// Each condition's negation, in the form that NOT, NOT BETWEEN and NOT IN give it. Of any other value it is a NOT,
/// which no expression has.
fn negations(keys: &[Expr]) -> Vec<Expr> {
    let program = Program::new(keys);
    let (mut plain, mut negated): (Vec<Expr>, Vec<Expr>) = Default::default();
    for &(op, span) in &program.steps {
        let own = Expr::new(op.map(|&step| plain[step].clone()), span);
        let binary = |op, parts: &[Expr], a: usize, b: usize| {
            Expr::new(Op::Binary(op, parts[a].clone(), parts[b].clone()), span)
        };
        negated.push(match op {
            Op::Binary(Binary::Compare(comparison), a, b) => {
                binary(Binary::Compare(comparison.negated()), &plain, a, b)
            }
            Op::Binary(Binary::And, a, b) => binary(Binary::Or, &negated, a, b),
            Op::Binary(Binary::Or, a, b) => binary(Binary::And, &negated, a, b),
            Op::Unary(Unary::Not, condition) => plain[condition].clone(),
            _ => Expr::new(Op::Unary(Unary::Not, own.clone()), span),
        });
        plain.push(own);
    }
    program.results.iter().map(|&step| negated[step].clone()).collect()
}
