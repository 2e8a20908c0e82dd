//! ORDER BY and LIMIT of a query.

use super::relation::{Field, Relation};
use super::scope::Scope;
use super::typed::{BIGINT, Typed};
use super::{Binder, Result};
use crate::graph::TimeOrder;
use crate::syntax::ast;
use crate::{Comparison, NodeId, Operator, Sort, SortKey, Span, TimeExtent, Top, limits, word_range};

/// A last ORDER BY that is left to the host.
pub struct HostSort {
    /// Each key's `value` is a field of the relation, and stands for all its words.
    sort: Sort,
    /// So many of the last fields are there only to sort by.
    pub hidden: usize,
}

impl HostSort {
    /// Over the words of these fields.
    pub fn over(self, fields: &[Field]) -> Sort {
        let words = |key: &SortKey| {
            let (field, key) = (&fields[key.value], key.clone());
            (field.column..).zip(field.made()).map(move |(value, (column, _))| SortKey { value, column, ..key.clone() })
        };
        Sort { keys: self.sort.keys.iter().flat_map(words).collect(), ..self.sort }
    }
}

impl Binder<'_> {
    /// The keys of ORDER BY are the `sorted` fields. The last `hidden` fields go, unless the host needs them.
    pub(super) fn sort_and_limit(
        &mut self,
        relation: &mut Relation,
        query: &ast::Query,
        sorted: &[usize],
        hidden: usize,
        is_last: bool,
    ) -> Result<Option<HostSort>> {
        let most = *word_range(self.bits()).end() / 2;
        let mut count = |count: &Option<ast::Expr>| {
            count.as_ref().map(|count| self.integer(count, "a number of rows", 0, most)).transpose()
        };
        let (limit, skipped) = (count(&query.limit)?, count(&query.offset)?.unwrap_or(0));
        let (last, bounds) = (limit.map(|limit| skipped + limit), [&query.limit, &query.offset]);
        let span = query
            .order
            .iter()
            .map(|key| &key.value)
            .chain(bounds.into_iter().flatten())
            .map(|part| part.span)
            .reduce(Span::to);
        let Some(span) = span else { return Ok(None) };
        let keys: Vec<Typed> =
            sorted.iter().zip(&query.order).map(|(&field, key)| relation.fields[field].value(key.value.span)).collect();
        let node = if let Some(node) = self.in_order(relation.node, query, &keys, !is_last && limit.is_none()) {
            if last.is_some() || skipped > 0 { self.numbered(node, Vec::new(), span)?.0 } else { node }
        } else if is_last {
            keys.iter()
                .filter(|key| key.kind.length().is_some())
                .try_for_each(|key| self.require_ordered(key.kind, key.span))?;
            let key = |(&value, key): (&usize, &ast::SortKey)| SortKey {
                value,
                column: relation.fields[value].made().swap_remove(0).0,
                descending: key.descending,
                nulls_first: key.nulls_first,
            };
            let (keys, rows) = (
                sorted.iter().zip(&query.order).map(key).collect(),
                skipped as usize..last.map_or(usize::MAX, |last| last as usize),
            );
            return Ok(Some(HostSort { sort: Sort { keys, rows, span }, hidden }));
        } else if let Some(last) = last {
            self.at_most(last as usize, limits::KEPT_ROWS, "rows that a subquery's ORDER BY and LIMIT keep", span)?;
            let order = self.rank_words(&mut Scope::new(Vec::new(), "ORDER BY"), query.order.iter().zip(keys))?;
            let top = Top { extent: TimeExtent::Whole, keys: Vec::new(), order, limit: last.max(1) as usize };
            self.node(Operator::Top(top), vec![relation.node], vec![self.count_column()], span)?
        } else {
            let message = format!(
                "with no LIMIT, a subquery can be ordered only by its time column, not by {}",
                self.quote(span)
            );
            return Err(self.error(span, message));
        };
        let number = self.words_of(node, span).pop().expect("a row has a column");
        let bounds = [(Comparison::Greater, Some(skipped).filter(|&rows| rows > 0)), (Comparison::LessOrEqual, last)];
        let test = |(comparison, bound): (_, Option<i64>)| {
            Some(self.compare(comparison, &number, &Typed::constant(Some(bound?), BIGINT, span), span))
        };
        let tests = bounds.into_iter().filter_map(test).map(|test| Ok(test?.expr)).collect::<Result<Vec<_>>>()?;
        let kept = self.filter(node, &tests, span)?;
        relation.fields.truncate(relation.fields.len() - hidden);
        relation.node = kept;
        if hidden > 0 || !tests.is_empty() {
            *relation = self.project(
                kept,
                relation.fields.iter().map(|field| (field.name.clone(), field.value(span))).collect(),
                span,
            )?;
        }
        Ok(None)
    }

    /// The node, if its rows come in the order that the query asks for. With `names_time`, a stream that has no time column gets one.
    fn in_order(&mut self, node: NodeId, query: &ast::Query, keys: &[Typed], names_time: bool) -> Option<NodeId> {
        let [time] = keys else { return keys.is_empty().then_some(node) };
        match self.graph.order_of(node, &time.expr) {
            _ if query.order[0].descending => None,
            TimeOrder::None => self.graph.rises(node, &time.expr).then_some(node),
            TimeOrder::Possible if !names_time => None,
            _ => self.graph.with_time(node, time.expr.as_column()?),
        }
    }
}
