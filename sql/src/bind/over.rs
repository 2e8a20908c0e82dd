//! OVER: window specifications, their frames, and the functions that are no aggregates.

use super::scope::{Clause, Partition, Scope, Slot};
use super::typed::{BIGINT, BOOLEAN, DOUBLE, Typed};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::{self, Call, FrameStart, SortKey};
use crate::{Frame, Op, OverFunction, Rounding, Span, Type, limits};

/// The parts of a window specification, with those of the windows that it names.
#[derive(Default)]
struct Specification<'q> {
    partition: &'q [ast::Expr],
    order: &'q [SortKey],
    frame: Option<&'q ast::Frame>,
}

impl Binder<'_> {
    /// That of a function which takes no notice of a frame.
    pub(super) fn row_partition(&mut self, scope: &mut Scope, call: &Call) -> Result<Partition> {
        let name = call.name.text.to_ascii_uppercase();
        let Some(window) = &call.over else {
            let hint =
                if scope.pattern.is_none() { Some(Hint::AddOver) } else { (name == "LAG").then_some(Hint::UsePrev) };
            return Err(self.error(call.span, format!("{name} needs OVER")).hint(hint));
        };
        let specification = self.specification(scope.windows, window)?;
        let (partition, _) = self.partition(scope, &specification, call.span)?;
        self.check_unused_frame(specification.frame).map(|()| partition)
    }

    fn row_number(&mut self, scope: &mut Scope, call: &Call) -> Result<Typed> {
        self.arity(call, 0, 0)?;
        let specification = call.over.as_ref().map(|window| self.specification(scope.windows, window)).transpose()?;
        let slot = match specification.filter(|specification| !specification.order.is_empty()) {
            Some(specification) => {
                let (Partition { keys, .. }, _) =
                    self.partition(scope, &Specification { order: &[], ..specification }, call.span)?;
                self.check_unused_frame(specification.frame)?;
                Slot::Rank(self.ranking(scope, keys, specification.order, call.is_bounded)?)
            }
            None => Slot::Over(self.row_partition(scope, call)?, OverFunction::RowNumber),
        };
        let (_, facts) = self.count_column();
        self.slot(scope, slot, facts, BIGINT, call.span)
    }

    /// LAG, LEAD or ROW_NUMBER.
    pub(super) fn row_function(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Result<Typed> {
        if name == "ROW_NUMBER" {
            return self.row_number(scope, call);
        }
        let (span, partition) = (call.span, self.row_partition(scope, call)?);
        self.arity(call, 1, 3)?;
        let rows = call.arguments.get(1).map_or(Ok(1), |rows| self.rows(rows, 0))?;
        if name == "LEAD" {
            self.at_most(rows, limits::KEPT_ROWS, "rows that LEAD passes over", span)?;
        }
        let clause = Clause { name: "a window function's argument", over: false, ..scope.clause };
        let mut values = scope.within(clause, |scope| self.exprs(scope, call.arguments.iter().step_by(2)))?;
        values.resize(2, Typed::null(span));
        let originals = values.clone();
        self.unify(&mut values)?;
        values
            .iter_mut()
            .zip(originals)
            .for_each(|(value, original)| value.unrounded = original.unrounded.filter(|_| value.kind != DOUBLE));
        if rows == 0 {
            return Ok(values.swap_remove(0));
        }
        self.keep_digits_of_row(&values, |values| {
            let lag = |(value, default): (Typed, Typed)| {
                if name == "LEAD" {
                    return self.lead(scope, &partition, rows, [value, default], span);
                }
                let lag = OverFunction::Lag { value: value.expr, rows, default: default.expr };
                self.slot(scope, Slot::Over(partition.clone(), lag), value.facts.or(default.facts), value.kind, span)
            };
            let words = values[0].words().into_iter().zip(values[1].words()).map(lag).collect::<Result<Vec<_>>>()?;
            Ok(Typed::of_words(&words, values[0].kind, span))
        })
    }

    fn lead(
        &self,
        scope: &mut Scope,
        partition: &Partition,
        rows: usize,
        [value, default]: [Typed; 2],
        span: Span,
    ) -> Result<Typed> {
        let mut later = |value: &Typed| {
            let slot = Slot::Lead(partition.clone(), value.expr.clone(), rows);
            self.slot(scope, slot, Facts { nullable: true, faulty: false, ..value.facts }, value.kind, span)
        };
        let value = later(&value)?;
        if default.expr.as_constant() == Some(None) {
            return Ok(value);
        }
        let exists = later(&Typed::constant(Some(1), BOOLEAN, span))?;
        Ok(self.op(Op::If(&exists, &value, &default), value.kind, span))
    }

    /// Refuses a WINDOW clause that names what is not there, even if nothing uses it.
    pub(super) fn check_windows(&mut self, scope: &mut Scope) -> Result<()> {
        let windows = scope.windows;
        self.distinct("a window", windows.iter().map(|(name, _)| name))?;
        let slots = scope.slots.len();
        for (index, (name, window)) in windows.iter().enumerate() {
            self.at_most(index + 1, limits::AGGREGATES, "named windows", name.span)?;
            self.specification(&windows[..index], window)?;
            self.exprs(scope, window.partition.iter().chain(window.order.iter().map(|key| &key.value)))?;
            self.check_unused_frame(window.frame.as_ref())?;
        }
        scope.slots.truncate(slots);
        Ok(())
    }

    /// A frame that has no effect must still be a constant.
    fn check_unused_frame(&mut self, frame: Option<&ast::Frame>) -> Result<()> {
        match frame {
            Some(ast::Frame { start: FrameStart::Preceding(length), .. }) => self.constant_expr(length).map(drop),
            _ => Ok(()),
        }
    }

    fn specification<'q>(
        &self,
        mut named: &'q [(ast::Name, ast::Window)],
        mut window: &'q ast::Window,
    ) -> Result<Specification<'q>> {
        let mut whole = Specification::default();
        loop {
            whole.partition = if whole.partition.is_empty() { &window.partition } else { whole.partition };
            whole.order = if whole.order.is_empty() { &window.order } else { whole.order };
            whole.frame = whole.frame.or(window.frame.as_ref());
            let Some(name) = &window.base else { return Ok(whole) };
            let Some(index) = named.iter().position(|(known, _)| name.is(&known.text)) else {
                return Err(self.unknown("window", name, named.iter().map(|(known, _)| known.text.as_str())));
            };
            (window, named) = (&named[index].1, &named[..index]);
            if !whole.partition.is_empty() && !window.partition.is_empty()
                || !whole.order.is_empty() && !window.order.is_empty()
                || whole.frame.and(window.frame.as_ref()).is_some()
            {
                let message = format!("a window can add to {}, but not replace a part of it", self.quote(name.span));
                return Err(self.error(name.span, message).hint(Hint::WriteWindowOut));
            }
        }
    }

    /// Also gives the type of what it is ordered by.
    fn partition(
        &mut self,
        scope: &mut Scope,
        window: &Specification,
        span: Span,
    ) -> Result<(Partition, Option<Type>)> {
        if !scope.clause.over {
            let error = self.error(span, format!("OVER cannot stand in {}", scope.clause.name));
            return Err(error.hint(Hint::ComputeInSubquery));
        }
        let keys = self.keys(scope, window.partition)?.iter().flat_map(Typed::words).map(|key| key.expr).collect();
        let clause = Clause { name: "ORDER BY", over: false, ..scope.clause };
        SortKey::require_rising_time(window.order, &self.plan.sources)?;
        let order = scope.within(clause, |scope| self.exprs(scope, window.order.iter().map(|key| &key.value)))?.pop();
        if let Some(order) = &order {
            self.require(order, Type::suits_a_time_column, "the time column: a TIMESTAMP, a DATE or an integer")?;
        }
        let time = order.as_ref().map(|order| order.kind.ty());
        Ok((Partition { keys, order: order.map(|order| order.expr) }, time))
    }

    pub(super) fn frame(&mut self, scope: &mut Scope, window: &ast::Window, span: Span) -> Result<(Partition, Frame)> {
        let specification = self.specification(scope.windows, window)?;
        let (partition, time) = self.partition(scope, &specification, span)?;
        let ast::Frame { range, start } =
            specification.frame.unwrap_or(&ast::Frame { range: true, start: FrameStart::Unbounded });
        let frame = match (start, time) {
            (FrameStart::Unbounded, _) if !range => Frame::Unbounded,
            (FrameStart::Current, _) if !range => Frame::Rows(1),
            (FrameStart::Preceding(rows), _) if !range => Frame::Rows(self.rows(rows, 0)? + 1),
            (_, None) if specification.frame.is_some() => {
                return Err(self.error(span, "a RANGE frame needs ORDER BY").hint(Hint::AddOrderBy));
            }
            (_, None) => {
                let error =
                    self.error(span, "with neither ORDER BY nor ROWS, a frame is the whole stream, which has no end");
                return Err(error.hint(Hint::RunningFrame));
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
