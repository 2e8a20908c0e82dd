//! Aggregates and window functions. Each becomes a slot, which an operator later fills.

use super::arithmetic::{QUOTIENT_SCALE, computed};
use super::scope::{Clause, Partition, Scope, Slot};
use super::table::Form;
use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Bound};
use crate::facts::Facts;
use crate::syntax::ast::{self, Call, FrameStart};
use crate::{
    Aggregate, AggregateKind, Binary, Diagnostic, Expr, Frame, Op, OverFunction, Rounding, Span, Term, Type, conjunct,
    limits, word_range,
};

pub const NAMES: [&str; 7] = ["COUNT", "SUM", "MIN", "MAX", "AVG", "FIRST_VALUE", "LAST_VALUE"];

/// The rows that an aggregate sees.
#[derive(Clone)]
enum Rows {
    Window,
    Frame(Partition, Frame),
    Variable(Option<usize>),
}

/// The parts of a window specification, with those of the windows that it names.
#[derive(Default)]
struct Specification<'q> {
    partition: &'q [ast::Expr],
    order: Option<&'q ast::Expr>,
    frame: Option<&'q ast::Frame>,
}

impl Binder<'_> {
    pub(super) fn aggregate(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Bound<Typed> {
        self.arity(call, 1, 1)?;
        let span = call.span;
        let ((argument, filter), rows) = if let Some(window) = &call.over {
            let (partition, frame) = self.frame(scope, window, name, span)?;
            let clause = Clause { name: "a window function's argument", over: false, ..scope.clause };
            (scope.within(clause, |scope| self.operands(scope, name, call))?, Rows::Frame(partition, frame))
        } else if scope.matching.is_some() {
            let (operands, variable) =
                self.on_one_row(scope, span, |binder, scope| binder.operands(scope, name, call))?;
            (operands, Rows::Variable(variable))
        } else if !scope.clause.aggregates {
            let error = self.error(span, format!("an aggregate cannot stand in {}", scope.clause.name));
            return Err(error.help("use HAVING, or compute it in a subquery"));
        } else if let Form::Plain = scope.form {
            return Err(self.needs_window(name, span));
        } else {
            let clause = Clause::plain("an aggregate's argument");
            (scope.within(clause, |scope| self.operands(scope, name, call))?, Rows::Window)
        };
        let mut of = |kind| self.aggregate_slot(scope, kind, &argument, filter.clone(), rows.clone(), span);
        match name {
            "COUNT" => of(AggregateKind::Count),
            "SUM" => of(AggregateKind::Sum),
            "MIN" => of(AggregateKind::Min),
            "MAX" => of(AggregateKind::Max),
            "FIRST_VALUE" => of(AggregateKind::First),
            "LAST_VALUE" => of(AggregateKind::Last),
            _ => {
                let kind = Kind::decimal(QUOTIENT_SCALE.max(argument.kind.ty().scale()));
                let (total, count) = (of(AggregateKind::Sum)?, of(AggregateKind::Count)?);
                let mean = self.divide(&total, &count, kind, Rounding::HalfAway, span)?;
                let Facts { low, high, .. } = self.rescale(&argument, kind, Rounding::HalfAway, span)?.facts;
                Ok(Typed { facts: Facts { low, high, ..mean.facts }, ..mean })
            }
        }
    }

    pub(super) fn needs_window(&self, what: &str, span: Span) -> Diagnostic {
        self.error(span, format!("{what} needs a window, since a stream has no end")).help(
            "write FROM s [SIZE 60 ADVANCE 60 TIME], TUMBLE or HOP in this SELECT, or for a running total \
             OVER (ROWS UNBOUNDED PRECEDING)",
        )
    }

    /// An aggregate's argument and its FILTER.
    fn operands(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Bound<(Typed, Option<Expr>)> {
        let argument = match &*call.arguments[0].kind {
            ast::Kind::Star(variable) if name == "COUNT" && (variable.is_none() || scope.matching.is_some()) => {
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
    pub(super) fn count_window(&self, scope: &mut Scope, span: Span) -> Bound<Typed> {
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
    ) -> Bound<Typed> {
        let mut most = *word_range(self.bits()).end();
        match (&rows, &scope.form) {
            (Rows::Frame(_, Frame::Rows(count)), _) => most = *count as i64,
            (Rows::Window, Form::Rows(window)) => {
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

    /// LAG or ROW_NUMBER, which take no notice of a frame.
    pub(super) fn row_function(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Bound<Typed> {
        let span = call.span;
        let Some(window) = &call.over else {
            let help = if scope.matching.is_some() {
                "in a pattern, use PREV"
            } else {
                "add OVER (PARTITION BY k ORDER BY ts)"
            };
            return Err(self.error(span, format!("{name} needs OVER")).help(help));
        };
        let specification = self.specification(scope.windows, window)?;
        let (partition, _) = self.partition(scope, &specification, span)?;
        if name == "ROW_NUMBER" {
            self.arity(call, 0, 0)?;
            let facts = Facts { nullable: false, ..Facts::within(1..=*word_range(self.bits()).end()) };
            return self.slot(scope, Slot::Over(partition, OverFunction::RowNumber), facts, BIGINT, span);
        }
        self.arity(call, 1, 3)?;
        let rows = call.arguments.get(1).map_or(Ok(1), |rows| self.rows(rows, 0))?;
        let clause = Clause { name: "a window function's argument", over: false, ..scope.clause };
        let mut values = scope.within(clause, |scope| self.exprs(scope, call.arguments.iter().step_by(2)))?;
        values.resize(2, Typed::null(span));
        let kind = self.unify(&mut values)?;
        if rows == 0 {
            return Ok(values.swap_remove(0));
        }
        let lag = OverFunction::Lag { value: values[0].expr.clone(), rows, default: values[1].expr.clone() };
        self.slot(scope, Slot::Over(partition, lag), values[0].facts.or(values[1].facts), kind, span)
    }

    /// Refuses a WINDOW clause that names what is not there, even if nothing uses it.
    pub(super) fn check_windows(&mut self, scope: &mut Scope) -> Bound<()> {
        let windows = scope.windows;
        self.distinct("a window", windows.iter().map(|(name, _)| name))?;
        let slots = scope.slots.len();
        for (index, (name, window)) in windows.iter().enumerate() {
            self.at_most(index + 1, limits::AGGREGATES, "named windows", name.span)?;
            self.specification(&windows[..index], window)?;
            self.exprs(scope, window.partition.iter().chain(&window.order))?;
        }
        scope.slots.truncate(slots);
        Ok(())
    }

    fn specification<'q>(
        &self,
        mut named: &'q [(ast::Name, ast::Window)],
        mut window: &'q ast::Window,
    ) -> Bound<Specification<'q>> {
        let mut whole = Specification::default();
        loop {
            whole.partition = if whole.partition.is_empty() { &window.partition } else { whole.partition };
            whole.order = whole.order.or(window.order.as_ref());
            whole.frame = whole.frame.or(window.frame.as_ref());
            let Some(name) = &window.base else { return Ok(whole) };
            let Some(index) = named.iter().position(|(known, _)| name.is(&known.text)) else {
                return Err(self.unknown("window", name, named.iter().map(|(known, _)| known.text.as_str())));
            };
            (window, named) = (&named[index].1, &named[..index]);
            if !whole.partition.is_empty() && !window.partition.is_empty()
                || whole.order.and(window.order.as_ref()).is_some()
                || whole.frame.and(window.frame.as_ref()).is_some()
            {
                let message = format!("a window can add to {}, but not replace a part of it", self.shown(name.span));
                return Err(self.error(name.span, message).help("write the window out in full"));
            }
        }
    }

    /// Also gives the type of what it is ordered by.
    fn partition(&mut self, scope: &mut Scope, window: &Specification, span: Span) -> Bound<(Partition, Option<Type>)> {
        if !scope.clause.over {
            let error = self.error(span, format!("OVER cannot stand in {}", scope.clause.name));
            return Err(error.help("compute it in a subquery, and use its column"));
        }
        let keys = self.keys(scope, window.partition)?.into_iter().map(|key| key.expr).collect();
        let clause = Clause { name: "ORDER BY", over: false, ..scope.clause };
        let order = scope.within(clause, |scope| self.exprs(scope, window.order))?.pop();
        if let Some(order) = &order {
            self.require(
                order,
                |ty| ty.is_time() || ty.is_integer(),
                "the time column: a TIMESTAMP, a DATE or an integer",
            )?;
        }
        let time = order.as_ref().map(|order| order.kind.ty());
        Ok((Partition { keys, order: order.map(|order| order.expr) }, time))
    }

    fn frame(&mut self, scope: &mut Scope, window: &ast::Window, name: &str, span: Span) -> Bound<(Partition, Frame)> {
        let specification = self.specification(scope.windows, window)?;
        let (partition, time) = self.partition(scope, &specification, span)?;
        let ast::Frame { range, start } =
            specification.frame.unwrap_or(&ast::Frame { range: true, start: FrameStart::Unbounded });
        let by_rows = "write ROWS BETWEEN n PRECEDING AND CURRENT ROW, or ROWS UNBOUNDED PRECEDING";
        let frame = match (start, time) {
            (FrameStart::Unbounded, _) if !range => Frame::Unbounded,
            (FrameStart::Current, _) if !range => Frame::Rows(1),
            (FrameStart::Preceding(rows), _) if !range => Frame::Rows(self.rows(rows, 0)? + 1),
            (_, None) if specification.frame.is_some() => {
                return Err(self.error(span, "a RANGE frame needs ORDER BY").help("add ORDER BY and the time column"));
            }
            (_, None) => {
                let error =
                    self.error(span, "with neither ORDER BY nor ROWS, a frame is the whole stream, which has no end");
                return Err(error.help(by_rows));
            }
            _ if !["COUNT", "SUM", "AVG"].contains(&name) => {
                let default = if specification.frame.is_none() { ", which is SQL's default" } else { "" };
                let message = format!("only COUNT, SUM and AVG take a RANGE frame{default}; {name} does not");
                return Err(self.error(span, message).help(by_rows));
            }
            (FrameStart::Unbounded, _) => Frame::RangeUnbounded,
            (FrameStart::Current, _) => Frame::Range(0),
            (FrameStart::Preceding(length), Some(time)) => {
                Frame::Range(self.duration(length, time, Some(Rounding::Floor))?)
            }
        };
        Ok((partition, frame))
    }
}
