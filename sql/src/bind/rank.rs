//! The window functions whose rows wait, and so come out in another order: top-N and LEAD.

use super::relation::Field;
use super::scope::{Clause, SLOTS, Scope, Slot};
use super::stage::{Stage, made};
use super::table::FromWindow;
use super::typed::{BOOLEAN, Typed};
use super::{Binder, Result};
use crate::graph::TimeOrder;
use crate::syntax::ast::SortKey;
use crate::{Expr, Lead, Operator, OverFunction, Span, TimeExtent, Top, Type, Unary, limits};

/// The window of a ROW_NUMBER that has an ORDER BY.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranking {
    keys: Vec<Expr>,
    /// As [`Top::order`].
    order: Vec<Expr>,
    /// The one rising key of ORDER BY, if it has a time column's type.
    rising: Option<Expr>,
    is_bounded: bool,
}

impl Binder<'_> {
    pub(super) fn ranking(
        &mut self,
        scope: &mut Scope,
        keys: Vec<Expr>,
        order: &[SortKey],
        is_bounded: bool,
    ) -> Result<Ranking> {
        self.at_most(order.len(), limits::AGGREGATES, "keys", order[0].value.span)?;
        let clause = Clause { name: "ORDER BY", over: false, ..scope.clause };
        let values = scope.within(clause, |scope| self.exprs(scope, order.iter().map(|key| &key.value)))?;
        let is_time =
            |value: &&Typed| order.len() == 1 && !order[0].descending && value.kind.is(Type::suits_a_time_column);
        let rising = values.first().filter(is_time).map(|value| value.expr.clone());
        Ok(Ranking { keys, order: self.rank_words(scope, order.iter().zip(values))?, rising, is_bounded })
    }

    /// Words that are greater for the row that ORDER BY puts first.
    pub(super) fn rank_words<'k>(
        &mut self,
        scope: &mut Scope,
        keys: impl Iterator<Item = (&'k SortKey, Typed)>,
    ) -> Result<Vec<Expr>> {
        let mut order = Vec::new();
        for (key, value) in keys {
            let (span, is_text) = (value.span, value.kind.is(Type::is_text));
            let value = if value.unrounded.is_some() { self.digits_as_wide(&value)? } else { value };
            let words = if is_text {
                self.sort_words(scope, &value)?
            } else {
                self.require_ordered(value.kind, span).map(|()| value.words())?
            };
            order.extend(key.nulls_first.then(|| self.unary(Unary::IsNull, &words[0], BOOLEAN, span).expr));
            for (index, word) in words.iter().enumerate() {
                order.push(self.ordered_word(word, index > 0 && !is_text, !key.descending, span).expr);
            }
        }
        Ok(order)
    }

    /// A ROW_NUMBER in the order in which the rows come only counts them. Where a stream has no time column yet, one that
    /// nothing bounds names it, like any other window function.
    pub(super) fn count_rows_in_order(&self, scope: &mut Scope, stage: &Stage) -> Result<()> {
        for index in 0..scope.slots.len() {
            let Slot::Rank(Ranking { keys, rising: Some(time), is_bounded, .. }) = &scope.slots[index].0 else {
                continue;
            };
            let is_named = |(slot, ..): &(Slot, Field, Span)| matches!(slot, Slot::Over(other, _) if other.order.as_ref() == Some(time));
            let resolved = self.resolve(scope, stage, time)?;
            let is_in_order = match self.graph.order_of(stage.node, &resolved) {
                TimeOrder::Known => true,
                TimeOrder::Possible => !is_bounded || scope.slots.iter().any(is_named),
                TimeOrder::None => self.graph.rises(stage.node, &resolved),
            };
            if is_in_order {
                let partition = super::scope::Partition { keys: keys.clone(), order: Some(time.clone()) };
                scope.slots[index].0 = Slot::Over(partition, OverFunction::RowNumber);
            }
        }
        Ok(())
    }

    /// Fills the slots of a SELECT's top-N, or of its LEADs.
    pub(super) fn waiting_functions(&mut self, scope: &Scope, stage: &mut Stage) -> Result<()> {
        let slots: Vec<_> =
            scope.slots.iter().filter(|(slot, ..)| matches!(slot, Slot::Lead(..) | Slot::Rank(_))).collect();
        let Some((first, _, span)) = slots.first() else { return Ok(()) };
        let clashes = |(slot, ..): &&&(Slot, Field, Span)| match (first, slot) {
            (Slot::Lead(one, ..), Slot::Lead(other, ..)) => one != other,
            (Slot::Rank(one), Slot::Rank(other)) => (&one.keys, &one.order) != (&other.keys, &other.order),
            _ => true,
        };
        if let Some((.., other)) = slots.iter().find(clashes) {
            let [one, two] = [span, other].map(|span| self.quote(*span));
            return Err(self.error(
                *other,
                format!("{one} changes the order of the rows, so {two} in the same SELECT is not supported"),
            ));
        }
        match first {
            Slot::Rank(ranking) => {
                self.top(scope, stage, ranking, slots[0])?;
                slots.iter().for_each(|slot| stage.fill(stage.node, self.width(stage.node), &[slot]));
                Ok(())
            }
            _ => self.leads(scope, stage, &slots),
        }
    }

    fn leads(&mut self, scope: &Scope, stage: &mut Stage, slots: &[&(Slot, Field, Span)]) -> Result<()> {
        let (Slot::Lead(partition, ..), _, span) = slots[0] else { unreachable!("they are all LEADs") };
        let (resolve, mut values) = (|expr: &Expr| self.resolve(scope, stage, expr), Vec::new());
        for (slot, ..) in slots {
            if let Slot::Lead(_, value, rows) = slot {
                values.push((resolve(value)?, *rows));
            }
        }
        let keys = partition.keys.iter().map(resolve).collect::<Result<_>>()?;
        let input = match &partition.order {
            Some(order) if !self.graph.rises(stage.node, &resolve(order)?) => {
                let time = resolve(order)?.as_column();
                self.timed(stage.node, time, order.span())?
            }
            _ => stage.node,
        };
        let rows = values.iter().map(|(_, rows)| *rows).max().unwrap_or(1);
        let node = self.node(Operator::Lead(Lead { keys, rows, values }), vec![input], made(slots), *span)?;
        stage.fill(node, self.width(node), slots);
        Ok(())
    }

    /// If its keys name a window, it closes with that one.
    fn top(&mut self, scope: &Scope, stage: &mut Stage, ranking: &Ranking, slot: &(Slot, Field, Span)) -> Result<()> {
        let resolve =
            |exprs: &[Expr]| exprs.iter().map(|expr| self.resolve(scope, stage, expr)).collect::<Result<Vec<_>>>();
        let (mut keys, order, span) = (resolve(&ranking.keys)?, resolve(&ranking.order)?, slot.2);
        let is_bound = |key: &Expr| matches!(key.as_column(), Some(column) if column == SLOTS || column == SLOTS + 1);
        let (mut input, mut extent) = (stage.node, TimeExtent::Whole);
        let shared = self.shared_window(input, &keys);
        if let Some(shared) = &shared {
            keys.retain(|key| self.distance(shared, input, key).is_none());
            (input, extent) = (self.timed(input, Some(shared.time), span)?, shared.extent());
        } else if let FromWindow::Time(window) = &scope.from_window
            && !stage.is_grouped()
            && window.uneven().is_none()
            && ranking.keys.iter().any(is_bound)
        {
            keys = keys.into_iter().zip(&ranking.keys).filter(|(_, own)| !is_bound(own)).map(|(key, _)| key).collect();
            (input, extent) = (self.timed(input, window.time.expr.as_column(), span)?, window.extent());
        }
        stage.node =
            self.node(Operator::Top(Top { extent, keys, order, limit: 0 }), vec![input], made(&[slot]), span)?;
        if let Some(shared) = shared {
            // The window's other bounds follow from its time, and need no room.
            let mut words = self.words_of(stage.node, span);
            let time = words[shared.time].clone();
            for word in &mut words {
                if let Some(distance) = self.distance(&shared, input, &word.expr) {
                    *word = self.moved(&time, distance, span)?;
                }
            }
            stage.node = self.project_words(stage.node, words, span)?;
        }
        Ok(())
    }
}
