//! Aggregates.

use std::collections::BTreeSet;

use super::context::Context;
use super::row::{Key, Row};
use crate::word::fit;
use crate::{Aggregate, AggregateKind, Expr, Fault, Program, Span, Value, Word};

/// An aggregate of some rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Total {
    #[default]
    Empty,
    /// However large.
    Exact(i128),
    /// Those of a monoid.
    Words(Vec<Word>),
    /// Of an aggregate with DISTINCT: the values that it has seen, and the total of the first row with each.
    Distinct(BTreeSet<Key>, Box<Total>),
}

pub struct Accumulator {
    kind: AggregateKind,
    arguments: Program,
    filter: Option<Program>,
    distinct: Option<Program>,
    /// Over the older words and the newer, if it is a monoid.
    combine: Option<Program>,
    span: Span,
}

impl Accumulator {
    pub fn new(aggregate: &Aggregate) -> Self {
        let Aggregate { kind, span, .. } = *aggregate;
        let words: Vec<Expr> = (0..2 * kind.words()).map(|column| Expr::column(column, span)).collect();
        let (older, newer) = words.split_at(kind.words());
        let combine = (!kind.is_plain()).then(|| Program::new(&kind.combine(older, newer, span)));
        let filter = aggregate.filter.as_ref().map(|filter| Program::new([filter]));
        let distinct = (!aggregate.distinct.is_empty()).then(|| Program::new(&aggregate.distinct));
        Accumulator { kind, arguments: Program::new(aggregate.arguments()), filter, distinct, combine, span }
    }

    /// Whether its value depends on how its rows are grouped as they are combined.
    pub fn rounds(&self) -> bool {
        matches!(self.kind, AggregateKind::FloatSum | AggregateKind::Moments { .. })
    }

    /// The aggregate of this row alone.
    pub fn of_row(&self, row: &Row, context: &Context) -> Result<Total, Fault> {
        if let Some(filter) = &self.filter
            && !context.holds(filter, &row.values)?
        {
            return Ok(Total::Empty);
        }
        let words: Vec<Word> = context.values(&self.arguments, &row.values).into_iter().collect::<Result<_, _>>()?;
        let total = match words[0] {
            None => return Ok(Total::Empty),
            Some(_) if self.kind == AggregateKind::Count => Total::Exact(1),
            Some(word) if self.combine.is_none() => Total::Exact(word.into()),
            Some(_) => Total::Words(words),
        };
        let Some(distinct) = &self.distinct else { return Ok(total) };
        Ok(Total::Distinct([context.key(distinct, row)?].into(), Box::new(total)))
    }

    /// With DISTINCT, `newer` must be of one row, unless `total` is empty.
    pub fn add(&self, total: &mut Total, newer: &Total) -> Result<(), Fault> {
        match (total, newer) {
            (Total::Distinct(seen, _), Total::Distinct(values, _)) if values.is_subset(seen) => {}
            (Total::Distinct(seen, total), Total::Distinct(values, newer)) => {
                seen.extend(values.iter().cloned());
                self.add(total, newer)?;
            }
            (total, _) => *total = self.combine(total, newer)?,
        }
        Ok(())
    }

    pub fn combine(&self, older: &Total, newer: &Total) -> Result<Total, Fault> {
        Ok(match (older, newer, &self.combine) {
            (&Total::Exact(old), &Total::Exact(new), _) => Total::Exact(match self.kind {
                AggregateKind::Min => old.min(new),
                AggregateKind::Max => old.max(new),
                AggregateKind::First => old,
                AggregateKind::Last => new,
                _ => old + new,
            }),
            (Total::Words(old), Total::Words(new), Some(program)) => {
                let row: Vec<Value> = old.iter().chain(new).copied().map(Ok).collect();
                Total::Words(program.evaluate(&row, &[], 64).into_iter().collect::<Result<_, _>>()?)
            }
            (Total::Empty, total, _) | (total, ..) => total.clone(),
        })
    }

    /// Of some runs of rows, one after another.
    pub fn in_order<'t>(&self, totals: impl IntoIterator<Item = &'t Total>) -> Result<Total, Fault> {
        totals.into_iter().try_fold(Total::Empty, |older, newer| self.combine(&older, newer))
    }

    /// Of the latest `size` of these runs: an even number of them in two halves, and of an odd number the last one apart.
    pub fn in_halves(&self, totals: &[Total], size: usize) -> Result<Total, Fault> {
        if !self.rounds() || size == 1 || totals.is_empty() {
            return self.in_order(&totals[totals.len().saturating_sub(size)..]);
        }
        let newer = if size.is_multiple_of(2) { size / 2 } else { 1 };
        let older = self.in_halves(&totals[..totals.len().saturating_sub(newer)], size - newer)?;
        self.combine(&older, &self.in_halves(totals, newer)?)
    }

    pub fn result(&self, total: &Total, context: &Context) -> Value {
        match total {
            Total::Empty => Ok((self.kind == AggregateKind::Count).then_some(0)),
            Total::Exact(total) => fit(*total, context.word_bits, self.span),
            Total::Words(words) => Ok(words[self.kind.word()]),
            Total::Distinct(_, total) => self.result(total, context),
        }
    }
}

/// The aggregates of one window operator.
pub struct Accumulators(pub Vec<Accumulator>);

impl Accumulators {
    pub fn new(aggregates: &[Aggregate]) -> Self {
        Accumulators(aggregates.iter().map(Accumulator::new).collect())
    }

    pub fn empty(&self) -> Vec<Total> {
        vec![Total::Empty; self.0.len()]
    }

    pub fn of_row(&self, row: &Row, context: &Context) -> Result<Vec<Total>, Fault> {
        self.0.iter().map(|accumulator| accumulator.of_row(row, context)).collect()
    }

    pub fn add(&self, totals: &mut [Total], newer: &[Total]) -> Result<(), Fault> {
        for ((accumulator, total), newer) in self.0.iter().zip(totals).zip(newer) {
            accumulator.add(total, newer)?;
        }
        Ok(())
    }

    pub fn results(&self, totals: Vec<Total>, context: &Context) -> impl Iterator<Item = Value> {
        self.0.iter().zip(totals).map(|(accumulator, total)| accumulator.result(&total, context))
    }
}
