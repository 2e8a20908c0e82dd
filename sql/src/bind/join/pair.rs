//! The two inputs of a join, which may gain columns for the join's own sake.

use super::Side;
use crate::bind::typed::{Kind, Typed};
use crate::bind::{Binder, Result};
use crate::{Expr, Join, NodeId, Operator, Rounding, Span};

pub struct Pair {
    pub nodes: [NodeId; 2],
    /// Each one's own columns, which come first.
    pub widths: [usize; 2],
    /// Each one's time column, if the join goes by time. They have equal ticks.
    pub times: Option<[usize; 2]>,
}

impl Pair {
    pub(super) fn new(sides: &[Side; 2]) -> Self {
        Pair {
            nodes: sides.each_ref().map(|side| side.node),
            widths: sides.each_ref().map(|side| side.columns.len()),
            times: None,
        }
    }
}

impl Binder<'_> {
    /// The `columns` are among those of both sides. A side with coarser ticks gets a finer copy.
    pub(super) fn set_times(&mut self, pair: &mut Pair, columns: [usize; 2], span: Span) -> Result<()> {
        let mut times = [columns[0], columns[1] - pair.widths[0]];
        let words = [0, 1].map(|side| self.words_of(pair.nodes[side], span).swap_remove(times[side]));
        let finer = words.iter().map(|word| word.kind.ty()).min_by_key(|ty| ty.tick()).expect("there are two");
        for ((node, time), word) in pair.nodes.iter_mut().zip(&mut times).zip(words) {
            if word.kind.ty().tick() != finer.tick() {
                let fine = self.rescale(&word, Kind::Of(finer), Rounding::Floor, span)?;
                (*time, *node) = (self.width(*node), self.appended(*node, [fine], span)?);
            }
            let timed = self.graph.with_time(*node, *time);
            *node = timed
                .ok_or_else(|| self.error(span, "this join needs another time column than its stream already has"))?;
        }
        pair.times = Some(times);
        Ok(())
    }

    /// The join's conditions are over the sides' own columns.
    pub(super) fn join_pair(&mut self, pair: &Pair, mut join: Join, span: Span) -> Result<NodeId> {
        let gained = self.width(pair.nodes[0]) - pair.widths[0];
        let moved = |column, span| Expr::column(if column < pair.widths[0] { column } else { column + gained }, span);
        join.conditions.iter_mut().for_each(|condition| *condition = condition.substitute(self.bits(), moved));
        let mut inputs = pair.nodes;
        for (input, time) in inputs.iter_mut().zip(pair.times.into_iter().flatten()) {
            *input = self.timed(*input, Some(time), span)?;
        }
        self.node(Operator::Join(join), inputs.to_vec(), Vec::new(), span)
    }

    /// The sides' own columns, of a node that has all their columns side by side.
    pub(super) fn original_columns(&mut self, pair: &Pair, joined: NodeId, span: Span) -> Result<NodeId> {
        if self.width(joined) == pair.widths[0] + pair.widths[1] {
            return Ok(joined);
        }
        let (words, right) = (self.words_of(joined, span), self.width(pair.nodes[0]));
        self.project_words(joined, [&words[..pair.widths[0]], &words[right..][..pair.widths[1]]].concat(), span)
    }

    /// The `words` of one side's rows, which are over `node`, beside NULLs for the other side.
    pub(super) fn padded(
        &mut self,
        pair: &Pair,
        side: usize,
        node: NodeId,
        words: &[Typed],
        span: Span,
    ) -> Result<NodeId> {
        let of_side = |own: usize| match own == side {
            true => words[..pair.widths[own]].to_vec(),
            false => self.words_of(pair.nodes[own], span)[..pair.widths[own]].iter().map(Typed::nulled).collect(),
        };
        let row = [0, 1].map(of_side).concat();
        self.project_words(node, row, span)
    }
}
