//! The joins that go by time: interval joins and ASOF joins.

use super::Side;
use super::pair::Pair;
use super::time_bounds::TimeBounds;
use crate::bind::typed::BIGINT;
use crate::bind::{Binder, Result};
use crate::graph::TimeOrder;
use crate::hint::Hint;
use crate::syntax::ast::{self, JoinKind};
use crate::{AsOf, Column, Diagnostic, Expr, Join, JoinWindow, NodeId, Operator, Span};

impl Binder<'_> {
    fn order(&self, side: &Side, column: usize) -> TimeOrder {
        self.graph.properties[side.node][column - side.columns.start].order
    }

    /// What each condition says of the distance between two columns that can be the sides' times.
    fn time_bounds(&self, conditions: &[Expr], left: &Side, right: &Side) -> Vec<Option<TimeBounds>> {
        let columns: Vec<Column> =
            [left, right].iter().flat_map(|side| self.graph.nodes[side.node].columns.clone()).collect();
        let can_be_times = |TimeBounds { columns: [a, b], .. }: &TimeBounds| {
            self.order(left, *a) != TimeOrder::None && self.order(right, *b) != TimeOrder::None
        };
        conditions.iter().map(|c| TimeBounds::of(c, &columns, right.columns.start).filter(can_be_times)).collect()
    }

    /// The two bounds on the distance between the sides' times.
    pub(super) fn interval_of(&self, conditions: &[Expr], left: &Side, right: &Side) -> Option<TimeBounds> {
        let mut pairs: Vec<TimeBounds> = Vec::new();
        for bound in self.time_bounds(conditions, left, right).into_iter().flatten() {
            match pairs.iter_mut().find(|pair| pair.columns == bound.columns) {
                Some(pair) => *pair = pair.and(bound),
                None => pairs.push(bound),
            }
        }
        pairs.retain(|pair| pair.low.is_some() && pair.high.is_some());
        let known = |pair: &TimeBounds| {
            [(left, 0), (right, 1)].map(|(side, i)| self.order(side, pair.columns[i]) == TimeOrder::Known)
        };
        // Of a window's bounds, its end is least behind the clock.
        let shift = |pair: &&TimeBounds| self.graph.properties[left.node][pair.columns[0]].edge.map(|edge| edge.shift);
        if let Some(pair) =
            pairs.iter().filter(|pair| known(pair) == [true; 2]).min_by_key(|pair| std::cmp::Reverse(shift(pair)))
        {
            return Some(*pair);
        }
        // With no WATERMARK to go by, equal integers are a key, and two bands leave it open which one is time.
        let is_time = |pair: &TimeBounds| self.graph.nodes[left.node].columns[pair.columns[0]].ty.is_time();
        let any_time = pairs.iter().any(is_time);
        pairs.retain(|pair| if any_time { is_time(pair) } else { pair.low != pair.high || known(pair) != [false; 2] });
        pairs.pop().filter(|_| pairs.is_empty())
    }

    /// An interval join, whose times become those of the `pair`, or else one with no window.
    pub(super) fn join_of(
        &mut self,
        sides: &[Side; 2],
        pair: &mut Pair,
        mut conditions: Vec<Expr>,
        span: Span,
    ) -> Result<Join> {
        let mut window = JoinWindow::Unbounded;
        if let Some(TimeBounds { columns, low: Some(low), high: Some(high) }) =
            self.interval_of(&conditions, &sides[0], &sides[1])
        {
            if low > high {
                let error = self.error(span, "no two rows can lie within this join's bounds on time");
                return Err(error.hint(Hint::SwapBounds));
            }
            let bounds = self.time_bounds(&conditions, &sides[0], &sides[1]);
            let others = conditions.into_iter().zip(bounds).filter(|(_, d)| d.is_none_or(|d| d.columns != columns));
            conditions = others.map(|(condition, _)| condition).collect();
            window =
                JoinWindow::Interval { low: self.bound_as_word(low, span)?, high: self.bound_as_word(high, span)? };
            self.set_times(pair, columns, span)?;
        }
        let is_never_true = conditions.iter().any(|condition| matches!(condition.as_constant(), Some(None | Some(0))));
        let keys = self.take_safe_keys(sides, &mut conditions);
        if window == JoinWindow::Unbounded && keys[0].is_empty() {
            if is_never_true {
                return Err(self.error(span, "this join's condition is never true"));
            }
            return Err(self
                .error(span, "a join needs an equality or a window, or it would have to try every pair of rows")
                .hint(Hint::BoundJoin));
        }
        Ok(Join { window, keys, conditions })
    }

    fn bound_as_word(&self, exact: i128, span: Span) -> Result<i64> {
        Ok(self.constant(exact, BIGINT, span)?.facts.low)
    }

    /// Whether it is an ASOF join whose left rows wait for later right ones.
    pub(super) fn looks_forward(&self, join: &ast::Join, conditions: &[Expr], left: &Side, right: &Side) -> bool {
        let is_forward = |bound: TimeBounds| bound.high.is_none();
        matches!(join.kind, JoinKind::AsOf { .. })
            && self.time_bounds(conditions, left, right).into_iter().flatten().any(is_forward)
    }

    pub(super) fn as_of(
        &mut self,
        sides: [Side; 2],
        mut conditions: Vec<Expr>,
        outer: bool,
        span: Span,
    ) -> Result<NodeId> {
        let mut keys = self.take_keys(&sides, &mut conditions);
        let bounds = self.time_bounds(&conditions, &sides[0], &sides[1]);
        let one_sided = |(index, bound): (usize, &Option<TimeBounds>)| {
            Some((index, bound.filter(|own| own.low.is_some() != own.high.is_some())?))
        };
        let Some((index, TimeBounds { columns, low, high })) = bounds.iter().enumerate().find_map(one_sided) else {
            return Err(
                self.error(span, "an ASOF join needs to compare the two sides' time columns, with >=, >, <= or <")
            );
        };
        conditions.remove(index);
        if let Some(other) = conditions.first() {
            return Err(self.stray_in_as_of(other, &sides, outer));
        }
        let keys = [keys.remove(0), keys.remove(0)];
        let mut pair = Pair::new(&sides);
        self.set_times(&mut pair, columns, span)?;
        let offset = self.bound_as_word(high.or(low.map(|low| low - 1)).unwrap_or(0), span)?;
        let as_of = AsOf { outer, offset: Some(offset), life: None, keys };
        if high.is_none() {
            return self.forward_as_of(&pair, as_of, span);
        }
        let joined = self.node(Operator::AsOf(as_of), pair.nodes.to_vec(), Vec::new(), span)?;
        self.original_columns(&pair, joined, span)
    }

    fn stray_in_as_of(&self, condition: &Expr, [left, right]: &[Side; 2], outer: bool) -> Diagnostic {
        // Anywhere else, a condition on both sides would no longer choose the right row.
        let in_where = (left.owns(condition) && !outer).then_some(Hint::MoveToWhere);
        let (hint, span) = (right.owns(condition).then_some(Hint::FilterRightSide).or(in_where), condition.span());
        let message =
            format!("an ASOF join takes equalities and one comparison of times, but not {}", self.quote(span));
        self.error(span, message).hint(hint)
    }
}
