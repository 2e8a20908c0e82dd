//! SELECT DISTINCT, and aggregates with DISTINCT in windows that overlap.

use super::typed::{BIGINT, Typed};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::{
    Aggregate, AggregateKind, Column, Comparison, Expr, NodeId, Operator, Over, OverFunction, Span, TimeExtent,
    TimeWindow, Type, word_range,
};

impl Binder<'_> {
    /// Each row comes out at once, unless an equal one has.
    pub(super) fn first_of_equal_rows(&mut self, input: NodeId, span: Span) -> Result<NodeId> {
        let words = self.words_of(input, span);
        let (numbered, number) = self.numbered(input, words.iter().map(|word| word.expr.clone()).collect(), span)?;
        let is_first = self.compare(Comparison::Equal, &number, &Typed::constant(Some(1), BIGINT, span), span)?;
        let first = self.filter(numbered, &[is_first.expr], span)?;
        self.project_words(first, words, span)
    }

    /// The rows with a last column that counts those of each key from 1, and that column.
    pub(super) fn numbered(&mut self, input: NodeId, keys: Vec<Expr>, span: Span) -> Result<(NodeId, Typed)> {
        let over = Over { keys, ordered: false, functions: vec![OverFunction::RowNumber] };
        let (made, width) = (self.count_column(), self.width(input));
        let node = self.node(Operator::Over(over), vec![input], vec![made.clone()], span)?;
        Ok((node, Typed::column(width, made.1, BIGINT, span)))
    }

    pub(super) fn count_column(&self) -> (Column, Facts) {
        (
            Column::new("number", Type::BigInt),
            Facts { nullable: false, ..Facts::within(1..=*word_range(self.bits()).end()) },
        )
    }

    /// A value may be first in one of two windows that overlap and not in the other. So each list of distinct words gets a window
    /// that has them as further keys. Its results are then grouped again, together with those of the other aggregates.
    pub(super) fn window_node(
        &mut self,
        window: TimeWindow,
        input: NodeId,
        columns: Vec<(Column, Facts)>,
        span: Span,
    ) -> Result<NodeId> {
        let has_distinct = window.aggregates.iter().any(|aggregate| !aggregate.distinct.is_empty());
        let (size, slide, offset) = match window.extent {
            TimeExtent::Fixed { size, slide, offset } if has_distinct && size != slide => (size, slide, offset),
            _ => return self.node(Operator::TimeWindow(window), vec![input], columns, span),
        };
        let first = 2 + window.keys.len();
        let mut lists: Vec<&[Expr]> = vec![&[]];
        for aggregate in &window.aggregates {
            lists.extend((!lists.contains(&&aggregate.distinct[..])).then_some(&aggregate.distinct[..]));
        }
        let mut branches = Vec::new();
        for list in lists {
            let of_list =
                window.aggregates.iter().zip(&columns[first..]).filter(|(aggregate, _)| aggregate.distinct == list);
            let (aggregates, made): (Vec<Aggregate>, Vec<_>) =
                of_list.map(|(aggregate, made)| (first_step(aggregate), made.clone())).unzip();
            let further =
                list.iter().map(|word| (Column::new("value", Type::BigInt), self.word_over(input, word).facts));
            let made = columns[..first].iter().cloned().chain(further).chain(made).collect();
            let own = TimeWindow { extent: window.extent, keys: [&window.keys[..], list].concat(), aggregates };
            let node = self.node(Operator::TimeWindow(own), vec![input], made, span)?;
            let words = self.words_of(node, span);
            let mut results = words[first + list.len()..].iter().cloned();
            let result = |(aggregate, (column, _)): (&Aggregate, &(Column, Facts))| {
                let own = if aggregate.distinct == list { results.next() } else { None };
                own.unwrap_or(Typed::constant(None, super::typed::Kind::Of(column.ty), span))
            };
            let row = words[1..first]
                .iter()
                .cloned()
                .chain(window.aggregates.iter().zip(&columns[first..]).map(result))
                .collect::<Vec<_>>();
            branches.push(self.project_words(node, row, span)?);
        }
        let both = self.union_of(branches, span)?;
        let both = self.timed(both, Some(0), span)?;
        let second_step = |(aggregate, column): (&Aggregate, usize)| {
            let kind = if aggregate.distinct.is_empty() { AggregateKind::Last } else { aggregate.kind };
            Aggregate { span: aggregate.span, ..Aggregate::of(kind, Expr::column(column, span)) }
        };
        let offset = ((i128::from(offset) + i128::from(size)) % i128::from(slide)) as i64;
        let again = TimeWindow {
            extent: TimeExtent::Fixed { size: 1, slide, offset },
            keys: (1..first - 1).map(|column| Expr::column(column, span)).collect(),
            aggregates: window.aggregates.iter().zip(first - 1..).map(second_step).collect(),
        };
        let node = self.node(Operator::TimeWindow(again), vec![both], columns, span)?;
        let mut words = self.words_of(node, span);
        (words[1], words[0]) = (words[0].clone(), self.moved(&words[0], -size, span)?);
        self.project_words(node, words, span)
    }
}

/// With DISTINCT, all rows of the finer group have one value, and any of them gives it.
fn first_step(aggregate: &Aggregate) -> Aggregate {
    let kind = if aggregate.distinct.is_empty() { aggregate.kind } else { AggregateKind::Last };
    Aggregate { kind, distinct: Vec::new(), ..aggregate.clone() }
}
