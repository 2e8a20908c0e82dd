//! EMA, whose value on a row follows from that on the one before.

use std::sync::Arc;

use super::scope::{Clause, Scope, Slot};
use super::typed::{DOUBLE, Typed};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::symbolic::Sym;
use crate::syntax::ast::Call;
use crate::{Expr, Op, OverFunction, Recurrence, double};

impl Binder<'_> {
    pub(super) fn moving_average(&mut self, scope: &mut Scope, call: &Call) -> Result<Typed> {
        let (span, partition) = (call.span, self.row_partition(scope, call)?);
        self.arity(call, 2, 2)?;
        let clause = Clause { name: "a window function's argument", over: false, ..scope.clause };
        let arguments = scope.within(clause, |scope| self.exprs(scope, &call.arguments))?;
        let (value, alpha) = (self.to_double(&arguments[0], span)?, self.to_double(&arguments[1], span)?);
        if alpha.expr.as_constant().is_some_and(|word| word.is_none_or(|word| !(1..=double::ONE).contains(&word))) {
            let error = self.error(alpha.span, format!("{} must be above 0 and at most 1", self.quote(alpha.span)));
            return Err(error.hint((alpha.facts.high == 0).then_some(Hint::FractionWithPoint)));
        }
        // A NULL is as far out of range as 0 is.
        let alpha = Sym::new(&alpha.expr, span).coalesce(0).within(1, double::ONE);
        let [average, new, weight] = [0, 1, 2].map(|column| Sym::new(&Expr::column(column, span), span));
        let weight = if let Op::Constant(_) = alpha.expr.op() { alpha.clone() } else { weight };
        // Both signs are turned, so that what must be negated does not wait for the average.
        let moved = average.float_plus(average.float_minus(&new).float_times(weight.negated()));
        let next = moved.coalesce(new.coalesce(&average)).expr;
        let recurrence = Recurrence { is_zeroed: false, next: vec![next.clone()], result: next };
        let function = OverFunction::Recurrence(Arc::new(recurrence), vec![value.expr, alpha.expr]);
        self.slot(scope, Slot::Over(partition, function), Facts::within(double::RANGE), DOUBLE, span)
    }
}
