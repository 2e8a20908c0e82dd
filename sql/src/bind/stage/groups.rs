//! GROUP BY: in time windows, or over all rows.

use super::{Stage, aggregates, made};
use crate::bind::period::Period;
use crate::bind::relation::Field;
use crate::bind::scope::{SLOTS, Scope, Slot};
use crate::bind::table::{Shape, TimeWindowSpec, WINDOW_COLUMNS};
use crate::bind::typed::{BIGINT, Typed};
use crate::bind::{Binder, Result};
use crate::facts::Facts;
use crate::graph::TimeShift;
use crate::hint::Hint;
use crate::syntax::ast::Select;
use crate::{
    Aggregate, Column, Comparison, Expr, Frame, Operator, Over, OverFunction, Rounding, Span, TimeExtent, TimeWindow,
};

/// Where a time window's keys start, after `window_start` and `window_end`.
const FIRST_KEY: usize = 2;

fn is_bound(column: usize) -> bool {
    column >= SLOTS
}

fn is_of_window(expr: &Expr) -> bool {
    expr.columns().into_iter().min().is_some_and(is_bound)
}

fn exprs(values: &[Typed]) -> Vec<Expr> {
    values.iter().map(|value| value.expr.clone()).collect()
}

fn without_repeats(keys: impl IntoIterator<Item = Typed>) -> Vec<Typed> {
    let mut distinct: Vec<Typed> = Vec::new();
    for key in keys {
        distinct.extend(distinct.iter().all(|known| known.expr != key.expr).then_some(key));
    }
    distinct
}

/// A key that stands for a window, and its distance from the window's start.
type WindowBound = (Expr, i64);

impl Binder<'_> {
    /// The results come at the end of the input, or with EMIT CHANGES at each row.
    pub(super) fn group_all_rows(
        &mut self,
        scope: &Scope,
        stage: &mut Stage,
        group: &[Typed],
        select: &Select,
    ) -> Result<()> {
        let ((slots, aggregates), group) = (aggregates(scope), without_repeats(group.iter().cloned()));
        let first = select.group.first().map(|first| first.span.to(select.group[select.group.len() - 1].span));
        let (keys, span) = (exprs(&group), first.or(slots.first().map(|(.., span)| *span)).unwrap_or(select.span));
        let (node, values);
        if select.emits_changes {
            if let Some((.., span)) = scope.slots.iter().find(|(slot, ..)| matches!(slot, Slot::Rank(_))) {
                return Err(self.error(*span, "ROW_NUMBER with EMIT CHANGES is not supported"));
            }
            let functions =
                aggregates.into_iter().map(|aggregate| OverFunction::Aggregate(aggregate, Frame::Unbounded)).collect();
            let (width, wide) = (self.width(stage.node), self.appended(stage.node, group, span)?);
            values = Vec::from_iter((width..self.width(wide)).map(|column| Expr::column(column, span)));
            node = self.node(
                Operator::Over(Over { keys: values.clone(), ordered: false, functions }),
                vec![wide],
                made(&slots),
                span,
            )?;
        } else {
            let bounds = WINDOW_COLUMNS.map(|name| Field::new(name, 0, Facts::constant(None), BIGINT).made()).concat();
            let columns = [bounds, self.key_columns(&group), made(&slots)].concat();
            let window = TimeWindow { extent: TimeExtent::Whole, keys: keys.clone(), aggregates };
            node = self.node(Operator::TimeWindow(window), vec![stage.node], columns, span)?;
            values = exprs(&self.words_of(node, span)[FIRST_KEY..][..keys.len()]);
        }
        stage.fill(node, self.width(node), &slots);
        stage.keys = Some((keys, values));
        Ok(())
    }

    fn key_columns(&self, keys: &[Typed]) -> Vec<(Column, Facts)> {
        keys.iter().flat_map(|key| Field::new(&self.text_as_name(key.span), 0, key.facts, key.kind).made()).collect()
    }

    pub(super) fn time_window(
        &mut self,
        scope: &Scope,
        stage: &mut Stage,
        window: &TimeWindowSpec,
        mut filter: Vec<Expr>,
        group: Vec<Typed>,
        filter_span: Span,
    ) -> Result<()> {
        let (slots, mut aggregates) = aggregates(scope);
        if window.bracket.is_none() && group.is_empty() && slots.is_empty() {
            self.fill_bounds_by_row(
                stage,
                window,
                filter.iter().find(|part| part.columns().into_iter().any(is_bound)).map_or(window.span, Expr::span),
            )?;
            let filter = filter.iter().map(|part| self.resolve(scope, stage, part)).collect::<Result<Vec<_>>>()?;
            stage.node = self.filter(stage.node, &filter, filter_span)?;
            return Ok(());
        }
        let later: Vec<Expr> = filter.extract_if(.., |part| is_of_window(part)).collect();
        let (distinct, bounds) = self.window_keys(stage, window, group)?;

        // Before the window, its bounds can only be computed from each row's time.
        let mut keys = exprs(&distinct);
        for expr in filter.iter_mut().chain(&mut keys).chain(aggregates.iter_mut().flat_map(Aggregate::expressions)) {
            if expr.columns().into_iter().any(is_bound) {
                self.fill_bounds_by_row(stage, window, expr.span())?;
                *expr = self.resolve(scope, stage, expr)?;
            }
        }
        stage.node = self.filter(stage.node, &filter, filter_span)?;
        let input = self.timed(stage.node, window.time.expr.as_column(), window.time.span)?;
        let columns = [made(&[&scope.slots[0], &scope.slots[1]]), self.key_columns(&distinct), made(&slots)].concat();
        let node =
            self.window_node(TimeWindow { extent: window.extent(), keys, aggregates }, input, columns, window.span)?;
        stage.fill(node, 2, &[&scope.slots[0], &scope.slots[1]]);
        stage.fill(node, self.width(node), &slots);
        self.name_groups(stage, window, exprs(&distinct), bounds)?;
        let later = later.iter().map(|part| self.resolve(scope, stage, part)).collect::<Result<Vec<_>>>()?;
        stage.node = self.filter(stage.node, &later, filter_span)?;
        Ok(())
    }

    /// The keys that the window needs, and those of GROUP BY that lie some distance from its start.
    fn window_keys(
        &self,
        stage: &Stage,
        window: &TimeWindowSpec,
        mut group: Vec<Typed>,
    ) -> Result<(Vec<Typed>, Vec<WindowBound>)> {
        let names_window =
            |key: &mut Typed| is_of_window(&key.expr) && TimeShift::of(&key.expr).base.as_column().is_some();
        if group.extract_if(.., names_window).count() == 0 && window.bracket.is_none() {
            let error = self.error(group.first().map_or(window.span, |key| key.span), "GROUP BY must name the window");
            return Err(error.hint(Hint::GroupByWindow));
        }
        let (mut period, mut bounds) = (Vec::new(), Vec::new());
        match (&window.shape, window.uneven(), window.key.as_ref().filter(|_| window.calendar.is_none())) {
            (_, Some(calendar), _) => {
                let [start, end] = self.period_of_row(window, calendar, window.span)?;
                period = vec![window.key.clone().unwrap_or(start), end];
            }
            (&Shape::Cumulating { origin }, ..) => {
                period.push(self.period_start(
                    Period::Ticks { length: window.size, origin },
                    &window.time,
                    window.span,
                )?);
            }
            (Shape::Session { partition: Some(partition), .. }, ..) => {
                let keys = exprs(&group);
                if !keys.iter().all(|key| partition.contains(key)) || !partition.iter().all(|key| keys.contains(key)) {
                    return Err(
                        self.error(window.span, "GROUP BY must name the session's PARTITION BY, and no other key")
                    );
                }
            }
            (.., Some(time)) if let Some(shared) = self.shared_window(stage.node, std::slice::from_ref(&time.expr)) => {
                bounds.extend(
                    group
                        .iter()
                        .filter_map(|key| Some((key.expr.clone(), self.distance(&shared, stage.node, &key.expr)?))),
                );
            }
            _ => {}
        }
        let is_own = |key: &Typed| {
            let mut known =
                period.iter().chain(&window.key).map(|known| &known.expr).chain(bounds.iter().map(|(bound, _)| bound));
            key.expr.as_constant().is_none() && known.all(|known| *known != key.expr)
        };
        let keys = without_repeats(window.bracket.iter().flatten().cloned().chain(group).filter(is_own));
        Ok(([period, keys].concat(), bounds))
    }

    /// Notes what gives each key on the window's rows, and keeps those rows that end a period.
    fn name_groups(
        &mut self,
        stage: &mut Stage,
        window: &TimeWindowSpec,
        mut keys: Vec<Expr>,
        bounds: Vec<(Expr, i64)>,
    ) -> Result<()> {
        let (node, span) = (stage.node, window.span);
        let columns = self.words_of(node, span);
        let mut values = exprs(&columns[FIRST_KEY..][..keys.len()]);
        let is_kept = match (&window.shape, window.uneven()) {
            (_, Some(_)) => Some(self.compare(Comparison::Equal, &columns[1], &columns[FIRST_KEY + 1], span)?),
            (Shape::Cumulating { .. }, _) => {
                Some(self.compare(Comparison::LessOrEqual, &columns[0], &columns[FIRST_KEY], span)?)
            }
            _ => None,
        };
        if let Some(is_kept) = is_kept {
            self.graph.properties[node][FIRST_KEY].rises = true;
            stage.filled[0] = Some(values[0].clone());
            stage.node = self.filter(node, &[is_kept.expr], span)?;
        } else if let Some((key, calendar)) = window.key.as_ref().zip(window.calendar.as_ref()) {
            let start = self.moved(&columns[0], calendar.shift, key.span)?;
            keys.push(key.expr.clone());
            values.push(self.rescale(&start, key.kind, Rounding::Floor, key.span)?.expr);
        }
        for (key, distance) in bounds {
            keys.push(key);
            values.push(self.moved(&columns[0], distance, span)?.expr);
        }
        stage.keys = Some((keys, values));
        Ok(())
    }

    fn fill_bounds_by_row(&self, stage: &mut Stage, window: &TimeWindowSpec, span: Span) -> Result<()> {
        stage
            .filled
            .iter_mut()
            .zip(self.bounds_of_row(window, span)?)
            .for_each(|(slot, bound)| *slot = Some(bound.expr));
        Ok(())
    }
}
