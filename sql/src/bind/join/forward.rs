//! The ASOF join that looks forward. A left row's partner follows the last right row that is too early for it. So both have
//! that row's time as their key in a join with no window.

use super::pair::Pair;
use crate::bind::typed::{BIGINT, BOOLEAN, Typed};
use crate::bind::{Binder, Result};
use crate::{
    AsOf, Binary, Column, Comparison, Expr, Join, JoinWindow, NodeId, Operator, Over, OverFunction, Span, word_range,
};

impl Binder<'_> {
    /// `too_early` would find the last right row that is too early.
    pub(super) fn forward_as_of(&mut self, pair: &Pair, too_early: AsOf, span: Span) -> Result<NodeId> {
        let ([left, right], keys, outer) = (pair.nodes, too_early.keys.clone(), too_early.outer);
        let time = self.words_of(right, span).swap_remove(pair.times.expect("an ASOF join has times")[1]);
        let never = Typed::constant(Some(*word_range(self.bits()).start()), BIGINT, span);
        let or_never = |binder: &Self, time: &Typed| binder.binary(Binary::Coalesce, time, &never, BIGINT, span);

        let waiting =
            self.node(Operator::AsOf(AsOf { outer: true, ..too_early }), vec![left, right], Vec::new(), span)?;
        let words = self.words_of(waiting, span);
        let since = or_never(self, &words[self.width(left) + time.expr.as_column().expect("a time is a column")]);
        let row = [&words[..pair.widths[0]], &self.key_words(left, &keys[0]), &[since]].concat();
        let waiting = self.project_words(waiting, row, span)?;

        let lag = OverFunction::Lag { value: time.expr.clone(), rows: 1, default: Expr::constant(None, span) };
        let over = Operator::Over(Over { keys: keys[1].clone(), ordered: false, functions: vec![lag] });
        let facts = crate::facts::Facts { nullable: true, faulty: false, ..time.facts };
        let lagged = self.node(over, vec![right], vec![(Column::new("earlier", BIGINT.ty()), facts)], span)?;
        let words = self.words_of(lagged, span);
        let since = or_never(self, &words[words.len() - 1]);
        let is_first_of_its_time = self.compare(Comparison::NotEqual, &since, &time.clone().of_kind(BIGINT), span)?;
        let first = self.filter(lagged, &[is_first_of_its_time.expr], span)?;
        let own = &words[..pair.widths[1]];
        let mut partners =
            self.project_words(first, [own, &self.key_words(right, &keys[1]), &[since]].concat(), span)?;

        if outer {
            // At the end of the input, each key gets a last right row of NULLs.
            let mut branches = Vec::new();
            for (node, keys, time) in [(left, &keys[0], time.nulled()), (right, &keys[1], time)] {
                let row = [self.key_words(node, keys), vec![time]].concat();
                branches.push(self.project_words(node, row, span)?);
            }
            let (both, count) = (self.union_of(branches, span)?, keys[0].len().max(1));
            let last = self.last_of_each_key(both, count, span)?;
            let words = self.words_of(last, span);
            let row = own
                .iter()
                .map(Typed::nulled)
                .chain(words[2..][..count].iter().cloned())
                .chain([or_never(self, &words[2 + count])]);
            let padding = self.project_words(last, Vec::from_iter(row), span)?;
            partners = self.union_of(vec![partners, padding], span)?;
        }

        let wide = Pair { nodes: [waiting, partners], widths: pair.widths, times: None };
        let of_side = |side: usize| {
            Vec::from_iter((pair.widths[side]..self.width(wide.nodes[side])).map(|column| Expr::column(column, span)))
        };
        let join = Join { window: JoinWindow::Unbounded, keys: [0, 1].map(of_side).to_vec(), conditions: Vec::new() };
        let joined = self.join_pair(&wide, join, span)?;
        let joined = self.original_columns(&wide, joined, span)?;

        // A key with a NULL in it joins nothing.
        let nulls = Vec::from_iter(self.key_words(left, &keys[0]).iter().map(|key| self.is_null(key, span)));
        let has_null = self.reduce(Binary::Or, &nulls, BOOLEAN, span);
        if !outer || has_null.word() == Some(0) {
            return Ok(joined);
        }
        let (alone, words) = (self.filter(left, &[has_null.expr], span)?, self.words_of(left, span));
        let padded = self.padded(pair, 0, alone, &words, span)?;
        self.union_of(vec![joined, padded], span)
    }

    /// With no keys, all rows have the same.
    fn key_words(&self, node: NodeId, keys: &[Expr]) -> Vec<Typed> {
        let same = keys.is_empty().then(|| Expr::constant(Some(0), self.graph.nodes[node].span));
        keys.iter().chain(&same).map(|key| self.word_over(node, key)).collect()
    }
}
