//! Aggregates. Each becomes a slot, which an operator later fills.

use super::arithmetic::{QUOTIENT_SCALE, computed};
use super::scope::{Clause, Partition, Scope, Slot};
use super::table::FromWindow;
use super::typed::{BIGINT, BOOLEAN, Kind, Typed};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::{self, Arithmetic, Call};
use crate::{
    Aggregate, AggregateKind, Binary, Diagnostic, Expr, Frame, Op, OverFunction, Rounding, Span, Term, Type, Unary,
    conjunct, word_range,
};

pub const NAMES: [&str; 7] = ["COUNT", "SUM", "MIN", "MAX", "AVG", "FIRST_VALUE", "LAST_VALUE"];

/// The rows that an aggregate sees.
#[derive(Clone)]
enum Rows {
    Window,
    Frame(Partition, Frame),
    Variable(Option<usize>),
}

impl Binder<'_> {
    pub(super) fn aggregate(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Result<Typed> {
        self.arity(call, 1, 1)?;
        let span = call.span;
        let ((argument, filter), rows) = if let Some(window) = &call.over {
            let (partition, frame) = self.frame(scope, window, name, span)?;
            let clause = Clause { name: "a window function's argument", over: false, ..scope.clause };
            (scope.within(clause, |scope| self.operands(scope, name, call))?, Rows::Frame(partition, frame))
        } else if scope.pattern.is_some() {
            let (operands, variable) =
                self.on_one_row(scope, span, |binder, scope| binder.operands(scope, name, call))?;
            (operands, Rows::Variable(variable))
        } else if !scope.clause.aggregates {
            let error = self.error(span, format!("an aggregate cannot stand in {}", scope.clause.name));
            return Err(error.hint((scope.clause.name == "WHERE").then_some(Hint::UseHaving)));
        } else if let FromWindow::None = scope.from_window {
            return Err(self.needs_window(name, span));
        } else {
            let clause = Clause::plain("an aggregate's argument");
            (scope.within(clause, |scope| self.operands(scope, name, call))?, Rows::Window)
        };
        let mut over =
            |kind, argument: &Typed| self.aggregate_slot(scope, kind, argument, filter.clone(), rows.clone(), span);
        if call.respects_nulls {
            let kind = if name == "FIRST_VALUE" { AggregateKind::First } else { AggregateKind::Last };
            let is_null = over(kind, &self.unary(Unary::IsNull, &argument, BOOLEAN, span))?;
            return self.choose(&[is_null], vec![Typed::null(span), over(kind, &argument)?], span);
        }
        if argument.unrounded.is_some() && ["SUM", "AVG"].contains(&name) {
            let total = self.sum_of_quotient(&argument, |part| over(AggregateKind::Sum, part), span)?;
            if name == "SUM" {
                return Ok(total);
            }
            return self.arithmetic(Arithmetic::Divide, total, over(AggregateKind::Count, &argument)?, span);
        }
        let mut of = |kind| over(kind, &argument);
        match name {
            "COUNT" => of(AggregateKind::Count),
            "SUM" => of(AggregateKind::Sum),
            "MIN" => of(AggregateKind::Min),
            "MAX" => of(AggregateKind::Max),
            "FIRST_VALUE" => of(AggregateKind::First),
            "LAST_VALUE" => of(AggregateKind::Last),
            "AVG" => {
                let kind = Kind::decimal(QUOTIENT_SCALE.max(argument.kind.ty().scale()));
                let (total, count) = (of(AggregateKind::Sum)?, of(AggregateKind::Count)?);
                let mean = self.divide(&total, &count, kind, Rounding::HalfAway, span)?;
                let Facts { low, high, .. } = self.rescale(&argument, kind, Rounding::HalfAway, span)?.facts;
                Ok(self.keep_digits(Typed { facts: Facts { low, high, ..mean.facts }, span, ..mean }, &total, &count))
            }
            _ => unreachable!("{name} is among the aggregates' names, and has no meaning"),
        }
    }

    pub(super) fn needs_window(&self, what: &str, span: Span) -> Diagnostic {
        self.error(span, format!("{what} needs a window, since a stream has no end")).hint(Hint::AddWindow)
    }

    /// An aggregate's argument and its FILTER.
    fn operands(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Result<(Typed, Option<Expr>)> {
        let argument = match &*call.arguments[0].kind {
            ast::Kind::Star(variable) if name == "COUNT" && (variable.is_none() || scope.pattern.is_some()) => {
                variable.iter().try_for_each(|variable| self.count_rows_of(scope, variable))?;
                Typed::constant(Some(1), BIGINT, call.span)
            }
            _ => self.expr(scope, &call.arguments[0])?,
        };
        match name {
            "SUM" | "AVG" => self.require(&argument, Type::is_number, "a number")?,
            "MIN" | "MAX" => self.require_ordered(argument.kind, call.span)?,
            _ => {}
        }
        let filter = call.filter.as_ref().map(|filter| self.condition(scope, filter)).transpose()?;
        Ok((argument, filter.map(|filter| filter.expr)))
    }

    /// How many rows of the window that FROM gives pass WHERE.
    pub(super) fn count_window(&self, scope: &mut Scope, span: Span) -> Result<Typed> {
        self.aggregate_slot(
            scope,
            AggregateKind::Count,
            &Typed::constant(Some(1), BIGINT, span),
            None,
            Rows::Window,
            span,
        )
    }

    fn aggregate_slot(
        &self,
        scope: &mut Scope,
        kind: AggregateKind,
        argument: &Typed,
        mut filter: Option<Expr>,
        rows: Rows,
        span: Span,
    ) -> Result<Typed> {
        let mut most = *word_range(self.bits()).end();
        match (&rows, &scope.from_window) {
            (Rows::Frame(_, Frame::Rows(count)), _) => most = *count as i64,
            (Rows::Window, FromWindow::Rows(window)) => {
                most = window.extent.size().map_or(most, |size| size as i64);
                filter = conjunct::all(&window.seen.iter().cloned().chain(filter).collect::<Vec<_>>());
            }
            _ => {}
        }
        let count = Facts { nullable: false, faulty: argument.facts.faulty, ..Facts::within(0..=most) };
        let (facts, result) = match kind {
            AggregateKind::Count => (count, BIGINT),
            AggregateKind::Sum => {
                let total = Facts::of(Op::Binary(Binary::Multiply, argument.facts, count), self.bits());
                (Facts { nullable: true, ..total }, computed(argument.kind))
            }
            _ => (Facts { nullable: true, ..argument.facts }, argument.kind),
        };
        let counts_rows = kind == AggregateKind::Count && !argument.facts.nullable && !argument.facts.faulty;
        let argument = if counts_rows { Expr::constant(Some(1), span) } else { argument.expr.clone() };
        let aggregate = Aggregate { kind, argument, filter, span };
        // In a pattern, a fault of the filter becomes the aggregate's value.
        let facts =
            Facts { faulty: facts.faulty || matches!(rows, Rows::Variable(_)) && aggregate.filter.is_some(), ..facts };
        let slot = match rows {
            Rows::Window => Slot::Aggregate(aggregate),
            Rows::Frame(partition, frame) => Slot::Over(partition, OverFunction::Aggregate(aggregate, frame)),
            Rows::Variable(variable) => Slot::Term(Term::Aggregate { variable, aggregate }),
        };
        self.slot(scope, slot, facts, result, span)
    }
}
