//! Builds the operators that fill a SELECT's slots: its window, then its window functions.

mod groups;

use super::relation::Field;
use super::scope::{Partition, SLOTS, Scope, Slot};
use super::table::{Extent, FromWindow, RowWindowSpec};
use super::typed::Typed;
use super::{Binder, Result};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::Select;
use crate::syntax::identifier;
use crate::{Aggregate, Column, Expr, NodeId, Operator, Over, OverFunction, RowWindow, Span};

/// The rows of a SELECT so far.
pub struct Stage {
    pub node: NodeId,
    /// Once rows are grouped, the input's columns are gone. These expressions of them are left, each with what gives it now.
    keys: Option<(Vec<Expr>, Vec<Expr>)>,
    /// What stands for each slot that is filled.
    filled: Vec<Option<Expr>>,
}

impl Stage {
    pub fn is_grouped(&self) -> bool {
        self.keys.is_some()
    }

    /// Notes that `slots` are the last columns of `node`.
    pub fn fill(&mut self, node: NodeId, width: usize, slots: &[&(Slot, Field, Span)]) {
        self.node = node;
        for ((_, field, span), column) in slots.iter().zip(width - slots.len()..) {
            self.filled[field.column - SLOTS] = Some(Expr::column(column, *span));
        }
    }
}

pub fn made(slots: &[&(Slot, Field, Span)]) -> Vec<(Column, Facts)> {
    slots.iter().flat_map(|(_, field, _)| field.made()).collect()
}

impl Binder<'_> {
    /// Rewrites an expression over the input's columns and the slots as one over the stage's columns.
    pub(super) fn resolve(&self, scope: &Scope, stage: &Stage, expr: &Expr) -> Result<Expr> {
        let column = |column: usize, span| match column.checked_sub(SLOTS) {
            Some(slot) => stage.filled[slot].clone(),
            None => stage.keys.is_none().then(|| Expr::column(column, span)),
        };
        let (keys, values) = stage.keys.as_ref().map(|(keys, values)| (&keys[..], &values[..])).unwrap_or_default();
        self.over_keys(expr, keys, values, column)?.map_err(|(column, span)| {
            let Some(field) =
                scope.fields.iter().find(|field| (field.column..field.column + field.kind.words()).contains(&column))
            else {
                let error =
                    self.error(span, format!("{} is not yet computed where its alias is used", self.quote(span)));
                return error.hint(Hint::ComputeInSubquery);
            };
            let error = self.error(span, format!("`{}` must be in GROUP BY or inside an aggregate", field.name));
            error.hint(Hint::LastInWindow(identifier(&field.name)))
        })
    }

    /// Applies WHERE and the window that FROM gives.
    pub(super) fn aggregated(
        &mut self,
        scope: &Scope,
        select: &Select,
        input: NodeId,
        filter: Vec<Expr>,
        group: Vec<Typed>,
    ) -> Result<Stage> {
        let mut stage = Stage { node: input, keys: None, filled: vec![None; scope.slots.len()] };
        let span = select.filter.as_ref().map_or(select.span, |filter| filter.span);
        match &scope.from_window {
            FromWindow::None => {
                stage.node = self.filter(input, &filter, span)?;
                if !select.group.is_empty() || select.having.is_some() || !aggregates(scope).0.is_empty() {
                    self.group_all_rows(scope, &mut stage, &group, select)?;
                }
            }
            _ if select.emits_changes && !aggregates(scope).0.is_empty() => {
                return Err(self
                    .error(select.span, "EMIT CHANGES with a window is not supported: its results come as it closes"));
            }
            FromWindow::Time(window) => self.time_window(scope, &mut stage, window, filter, group, span)?,
            FromWindow::Rows(window) => self.row_window(scope, &mut stage, window, &group)?,
        }
        Ok(stage)
    }

    fn row_window(&mut self, scope: &Scope, stage: &mut Stage, window: &RowWindowSpec, group: &[Typed]) -> Result<()> {
        if let Some(key) = group.iter().find(|key| !window.keys.contains(&key.expr)) {
            let error = self.error(key.span, format!("a window of rows cannot be grouped by {}", self.quote(key.span)));
            return Err(error.hint(Hint::PartitionRows));
        }
        let ((mut slots, aggregates), keys) = (aggregates(scope), window.keys.clone());
        let operator = match window.extent.clone() {
            Extent::Closing(extent) => Operator::RowWindow(RowWindow { keys, extent, aggregates }),
            Extent::Sliding(frame) => {
                let functions = aggregates.into_iter().map(|aggregate| OverFunction::Aggregate(aggregate, frame));
                let mut functions: Vec<_> = functions.collect();
                for entry in &scope.slots {
                    if let Slot::Sliding(function) = &entry.0 {
                        slots.push(entry);
                        functions.push(function.clone());
                    }
                }
                Operator::Over(Over { keys, ordered: false, functions })
            }
        };
        let node = self.node(operator, vec![stage.node], made(&slots), window.span)?;
        stage.fill(node, self.width(node), &slots);
        Ok(())
    }

    /// Adds an Over for each way in which the window functions partition and order their rows.
    pub(super) fn window_functions(&mut self, scope: &Scope, stage: &mut Stage) -> Result<()> {
        for (slot, field, span) in &scope.slots {
            let Slot::Over(partition, _) = slot else { continue };
            if stage.filled[field.column - SLOTS].is_none() {
                self.over(scope, stage, partition, *span)?;
            }
        }
        Ok(())
    }

    fn over(&mut self, scope: &Scope, stage: &mut Stage, partition: &Partition, span: Span) -> Result<()> {
        let resolve = |expr: &Expr| self.resolve(scope, stage, expr);
        let (mut slots, mut functions) = (Vec::new(), Vec::new());
        for entry in &scope.slots {
            let function = match &entry.0 {
                Slot::Over(own, function) if own == partition => function,
                _ => continue,
            };
            slots.push(entry);
            functions.push(match function {
                OverFunction::Aggregate(aggregate, frame) => {
                    let mut aggregate = aggregate.clone();
                    aggregate.expressions().try_for_each(|expr| resolve(expr).map(|resolved| *expr = resolved))?;
                    OverFunction::Aggregate(aggregate, *frame)
                }
                OverFunction::Lag { value, rows, default } => {
                    OverFunction::Lag { value: resolve(value)?, rows: *rows, default: resolve(default)? }
                }
                OverFunction::RowNumber => OverFunction::RowNumber,
                OverFunction::Recurrence(recurrence, arguments) => {
                    OverFunction::Recurrence(recurrence.clone(), arguments.iter().map(resolve).collect::<Result<_>>()?)
                }
            });
        }
        let keys = partition.keys.iter().map(resolve).collect::<Result<_>>()?;
        let order = partition.order.as_ref().map(|order| Ok((resolve(order)?, order.span()))).transpose()?;
        // Rows that are in order already need a time column only for a RANGE frame.
        let needs_time = |order: &Expr| {
            let is_in_order = self.graph.rises(stage.node, order) && !self.graph.may_be_time(stage.node, order);
            !is_in_order || functions.iter().any(OverFunction::is_range)
        };
        let order = order.filter(|(order, _)| needs_time(order));
        let input = match &order {
            Some((order, span)) => self.timed(stage.node, order.as_column(), *span)?,
            None => stage.node,
        };
        let operator = Operator::Over(Over { keys, ordered: order.is_some(), functions });
        let node = self.node(operator, vec![input], made(&slots), span)?;
        stage.fill(node, self.width(node), &slots);
        Ok(())
    }
}

/// The slots that the window in FROM fills, and their aggregates.
fn aggregates<'s>(scope: &'s Scope) -> (Vec<&'s (Slot, Field, Span)>, Vec<Aggregate>) {
    let aggregate = |entry: &'s (Slot, Field, Span)| match &entry.0 {
        Slot::Aggregate(aggregate) => Some((entry, aggregate.clone())),
        _ => None,
    };
    scope.slots.iter().filter_map(aggregate).unzip()
}
