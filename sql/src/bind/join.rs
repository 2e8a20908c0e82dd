//! Joins. Conditions are bound over the columns of all tables side by side, and then sorted into keys, bounds on time
//! and the rest.

use std::ops::Range;

use super::scope::{Field, Relation, Scope};
use super::table::{Counted, Extent, Form};
use super::time_bounds::Distance;
use super::typed::{BIGINT, Kind};
use super::{Binder, Bound};
use crate::facts::Facts;
use crate::graph::Order;
use crate::syntax::ast::{self, JoinKind, Select};
use crate::{
    AsOf, Binary, Column, Comparison, Diagnostic, Expr, Frame, Join, JoinWindow, NodeId, Op, Operator, Rounding, Span,
    limits,
};

/// One input of a join.
#[derive(Clone)]
struct Side {
    node: NodeId,
    /// Its place among the columns of all tables.
    columns: Range<usize>,
    /// The size of its `[ROWS n]`.
    rows: Option<usize>,
    span: Span,
}

impl Side {
    /// Whether `expr` reads this side and no other.
    fn owns(&self, expr: &Expr) -> bool {
        let columns = expr.columns();
        !columns.is_empty() && columns.iter().all(|column| self.columns.contains(column))
    }
}

/// Expressions that must be equal: one for each side, where there is one.
type Key = Vec<Option<Expr>>;

impl Binder<'_> {
    /// The rows of FROM that pass WHERE.
    pub(super) fn joined(&mut self, select: &Select) -> Bound<Relation> {
        let mut scope = Scope::new(Vec::new(), "ON");
        let (first, fields) = self.side(&select.from, 0, false)?;
        scope.fields = fields;
        let (mut sides, mut conditions) = (vec![first], Vec::new());
        for join in &select.joins {
            let start = sides[sides.len() - 1].columns.end;
            let (side, fields) = self.side(&join.table, start, join.kind == JoinKind::AsOf { outer: true })?;
            sides.push(side);
            let using = self.using(&mut scope.fields, fields, join)?;
            conditions.push([using, self.conjuncts(&mut scope, join.on.as_ref())?].concat());
        }
        scope.clause.name = "WHERE";
        let mut filter = self.conjuncts(&mut scope, select.filter.as_ref())?;
        let node = self.join_all(&select.joins, &sides, conditions, &mut filter)?;
        let span = select.filter.as_ref().map_or(select.span, |filter| filter.span);
        Ok(Relation { node: self.filter(node, &filter, span)?, fields: scope.fields })
    }

    fn side(&mut self, table: &ast::Table, start: usize, outer: bool) -> Bound<(Side, Vec<Field>)> {
        let (Relation { node, mut fields }, rows) = match self.table(table)? {
            (relation, Form::Rows(Counted { keys, extent: Extent::Sliding(Frame::Rows(rows)), .. }))
                if keys.is_empty() =>
            {
                (relation, Some(rows))
            }
            (relation, form) => (self.unwindowed(relation, form)?, None),
        };
        self.at_most(start + fields.len(), limits::COLUMNS, "columns in a row", table.span)?;
        for field in &mut fields {
            field.column += start;
            field.facts = Facts { nullable: field.facts.nullable || outer, faulty: false, ..field.facts };
        }
        Ok((Side { node, columns: start..start + fields.len(), rows, span: table.span }, fields))
    }

    /// Adds the right side's fields to `fields`, and returns the conditions that USING stands for.
    fn using(&self, fields: &mut Vec<Field>, mut right: Vec<Field>, join: &ast::Join) -> Bound<Vec<Expr>> {
        self.distinct("a column", &join.using)?;
        let (mut shared, mut conditions) = (Vec::new(), Vec::new());
        for (index, name) in join.using.iter().enumerate() {
            let (a, b) = (self.field(fields, None, name)?.clone(), self.field(&right, None, name)?.clone());
            let is_time = matches!(join.kind, JoinKind::AsOf { .. }) && index + 1 == join.using.len();
            let comparison = if is_time { Comparison::GreaterOrEqual } else { Comparison::Equal };
            conditions.push(self.compare(comparison, &a.value(name.span), &b.value(name.span), name.span)?.expr);
            fields
                .iter_mut()
                .chain(&mut right)
                .for_each(|field| field.merged |= [a.column, b.column].contains(&field.column));
            shared.push(Field { table: None, ..a });
        }
        *fields = [shared, std::mem::take(fields), right].concat();
        Ok(conditions)
    }

    /// Takes from `filter` the conditions that a join cannot do without.
    fn join_all(
        &mut self,
        joins: &[ast::Join],
        sides: &[Side],
        mut on: Vec<Vec<Expr>>,
        filter: &mut Vec<Expr>,
    ) -> Bound<NodeId> {
        // WHERE may act before a later join only if that join does not count rows.
        let mut borrow = |step: usize, conditions: &mut Vec<Expr>| {
            let columns = &sides[step + 1].columns;
            let is_known = |part: &mut Expr| part.columns().iter().all(|&column| column < columns.end);
            if joins[step..].iter().all(|join| join.kind != JoinKind::Positional) {
                conditions.extend(filter.extract_if(.., is_known));
            }
        };
        let counted = sides.iter().take_while(|side| side.rows.is_some()).count();
        let counted = counted.min(1 + joins.iter().take_while(|join| join.kind == JoinKind::Inner).count());
        let counted = if counted > 1 { counted } else { 0 };
        if let Some(side) = sides[counted..].iter().find(|side| side.rows.is_some()) {
            let error = self.error(side.span, "a window of rows can be joined only to other windows of rows, by JOIN");
            return Err(error.help("write [ROWS n] on every side, or on none"));
        }
        let mut left = sides[0].clone();
        for (step, (join, right)) in joins.iter().zip(&sides[1..]).enumerate() {
            let bare = join.kind == JoinKind::Inner && join.on.is_none() && join.using.is_empty();
            let unbounded = |binder: &Self| binder.interval_of(&on[step], &left, right).is_none();
            if bare || join.kind == JoinKind::Inner && step + 1 >= counted && unbounded(self) {
                borrow(step, &mut on[step]);
            }
            let (conditions, span) = (on[step].clone(), left.span.to(join.span));
            let node = match join.kind {
                _ if step + 2 < counted => continue,
                _ if step + 2 == counted => self.rows_join(&sides[..counted], on[..=step].concat(), span)?,
                JoinKind::Inner => self.interval_join([left, right.clone()], conditions, join.span)?,
                JoinKind::AsOf { outer } => self.as_of([left, right.clone()], conditions, outer, join.span)?,
                JoinKind::Positional => {
                    self.node(Operator::Positional, vec![left.node, right.node], Vec::new(), span)?
                }
            };
            left = Side { node, columns: 0..right.columns.end, rows: None, span };
        }
        Ok(left.node)
    }

    /// Takes the equalities that tie all sides together out of `conditions`, and returns each side's keys.
    fn take_keys(&self, sides: &[Side], conditions: &mut Vec<Expr>) -> Vec<Vec<Expr>> {
        let owner = |expr: &Expr| sides.iter().position(|side| side.owns(expr));
        let equality = |condition: &Expr| match condition.op() {
            Op::Binary(Binary::Compare(Comparison::Equal), a, b) => {
                Some([(owner(a)?, a.clone()), (owner(b)?, b.clone())]).filter(|[a, b]| a.0 != b.0)
            }
            _ => None,
        };
        let mut equalities: Vec<_> = conditions.iter().map(equality).collect();
        let (mut keys, mut taken) = (vec![Vec::new(); sides.len()], vec![false; conditions.len()]);
        for seed in 0..equalities.len() {
            let Some([(side, first), _]) = equalities[seed].clone() else { continue };
            let (mut key, mut used): (Key, _) = (vec![None; sides.len()], Vec::new());
            key[side] = Some(first);
            // Each equality ties one more side to the key.
            let extends = |key: &Key, [a, b]: &[(usize, Expr); 2]| {
                let tie = |(from, to): (&(usize, Expr), &(usize, Expr))| {
                    (key[to.0].is_none() && key[from.0].as_ref() == Some(&from.1)).then(|| to.clone())
                };
                tie((a, b)).or_else(|| tie((b, a)))
            };
            while let Some((index, (side, expr))) =
                (seed..equalities.len()).find_map(|index| Some((index, extends(&key, equalities[index].as_ref()?)?)))
            {
                (key[side], equalities[index]) = (Some(expr), None);
                used.push(index);
            }
            if let Some(key) = key.into_iter().collect::<Option<Vec<Expr>>>() {
                used.into_iter().for_each(|index| taken[index] = true);
                keys.iter_mut().zip(key).zip(sides).for_each(|((keys, expr), side)| keys.push(self.own(side, &expr)));
            }
        }
        let mut taken = taken.into_iter();
        conditions.retain(|_| taken.next() == Some(false));
        keys
    }

    /// The same for two sides, but an equality that may fault stays behind a condition that may be its guard.
    fn take_safe_keys(&self, sides: &[Side], conditions: &mut Vec<Expr>) -> Vec<Vec<Expr>> {
        let is_guarded = |value: &Expr, conditions: &[Expr]| {
            sides.iter().any(|side| {
                let facts = |column: usize| self.graph.traits[side.node][column - side.columns.start].facts;
                side.owns(value)
                    && Facts::of_expr(value, |column| Facts { faulty: false, ..facts(column) }, self.bits()).faulty
                    && conditions.iter().any(|condition| side.owns(condition))
            })
        };
        let risky = |condition: &Expr| sides.len() == 2 && condition.op().operands().any(|v| is_guarded(v, conditions));
        let (kept, mut others): (Vec<Expr>, Vec<Expr>) = conditions.iter().cloned().partition(risky);
        let keys = self.take_keys(sides, &mut others);
        *conditions = [others, kept].concat();
        keys
    }

    /// An expression of one side, over that side's own columns.
    fn own(&self, side: &Side, expr: &Expr) -> Expr {
        expr.substitute(self.bits(), |column, span| Expr::column(column - side.columns.start, span))
    }

    fn rows_join(&mut self, sides: &[Side], mut conditions: Vec<Expr>, span: Span) -> Bound<NodeId> {
        let keys = self.take_safe_keys(sides, &mut conditions);
        if sides.len() > 2 && keys[0].is_empty() {
            let error = self.error(span, "a join of three or more windows of rows needs one key that all share");
            return Err(error.help("write ON a.k = b.k, ON b.k = c.k and so on, or join two of them in a subquery"));
        }
        let window = JoinWindow::Rows(sides.iter().filter_map(|side| side.rows).collect());
        let inputs = sides.iter().map(|side| side.node).collect();
        self.node(Operator::Join(Join { window, keys, conditions }), inputs, Vec::new(), span)
    }

    fn order(&self, side: &Side, column: usize) -> Order {
        self.graph.traits[side.node][column - side.columns.start].order
    }

    /// What each condition says of the distance between two columns that can be the sides' times.
    fn distances(&self, conditions: &[Expr], left: &Side, right: &Side) -> Vec<Option<Distance>> {
        let columns: Vec<Column> =
            [left, right].iter().flat_map(|side| self.graph.nodes[side.node].columns.clone()).collect();
        let can_be_times = |Distance { columns: [a, b], .. }: &Distance| {
            self.order(left, *a) != Order::None && self.order(right, *b) != Order::None
        };
        conditions.iter().map(|c| Distance::of(c, &columns, right.columns.start).filter(can_be_times)).collect()
    }

    /// The two bounds on the distance between the sides' times.
    fn interval_of(&self, conditions: &[Expr], left: &Side, right: &Side) -> Option<Distance> {
        let mut pairs: Vec<Distance> = Vec::new();
        for distance in self.distances(conditions, left, right).into_iter().flatten() {
            match pairs.iter_mut().find(|pair| pair.columns == distance.columns) {
                Some(pair) => *pair = pair.and(distance),
                None => pairs.push(distance),
            }
        }
        pairs.retain(|pair| pair.low.is_some() && pair.high.is_some());
        let known = |pair: &Distance| {
            [(left, 0), (right, 1)].map(|(side, i)| self.order(side, pair.columns[i]) == Order::Known)
        };
        if let Some(pair) = pairs.iter().find(|pair| known(pair) == [true; 2]) {
            return Some(*pair);
        }
        // With no WATERMARK to go by, equal integers are a key, and two bands leave it open which one is time.
        let is_time = |pair: &Distance| self.graph.nodes[left.node].columns[pair.columns[0]].ty.is_time();
        let any_time = pairs.iter().any(is_time);
        pairs.retain(|pair| if any_time { is_time(pair) } else { pair.low != pair.high || known(pair) != [false; 2] });
        pairs.pop().filter(|_| pairs.is_empty())
    }

    fn interval_join(&mut self, sides: [Side; 2], conditions: Vec<Expr>, span: Span) -> Bound<NodeId> {
        let Some(Distance { columns, low: Some(low), high: Some(high) }) =
            self.interval_of(&conditions, &sides[0], &sides[1])
        else {
            return Err(self.error(span, "a join needs a window, or it would have to remember every row").help(
                "bound one WATERMARK column by the other, as in b.ts BETWEEN a.ts - INTERVAL '1' SECOND AND a.ts; \
                 or write [ROWS n] after each side; or use ASOF JOIN",
            ));
        };
        if low > high {
            let error = self.error(span, "no two rows can lie within this join's bounds on time");
            return Err(error.help("in BETWEEN, the earlier bound comes first"));
        }
        let distances = self.distances(&conditions, &sides[0], &sides[1]);
        let others = conditions.into_iter().zip(distances).filter(|(_, d)| d.is_none_or(|d| d.columns != columns));
        let mut conditions: Vec<Expr> = others.map(|(condition, _)| condition).collect();
        let keys = self.take_safe_keys(&sides, &mut conditions);
        let (low, high) = (self.constant(low, BIGINT, span)?.facts.low, self.constant(high, BIGINT, span)?.facts.low);
        let join = Join { window: JoinWindow::Interval { low, high }, keys, conditions };
        self.timed_join(Operator::Join(join), &sides, columns, span)
    }

    fn as_of(&mut self, sides: [Side; 2], mut conditions: Vec<Expr>, outer: bool, span: Span) -> Bound<NodeId> {
        let mut keys = self.take_keys(&sides, &mut conditions);
        let distances = self.distances(&conditions, &sides[0], &sides[1]);
        let time = distances.iter().enumerate().find_map(|(index, distance)| match distance {
            Some(Distance { columns, low: None, high: Some(high @ -1..=0) }) => Some((index, *columns, *high < 0)),
            _ => None,
        });
        let Some((index, columns, strict)) = time else {
            let error =
                self.error(span, "an ASOF join needs the left side's time column to be >= or > the right side's");
            return Err(error.help("write ON a.k = b.k AND a.ts >= b.ts, where WATERMARK names each ts"));
        };
        conditions.remove(index);
        if let Some(other) = conditions.first() {
            return Err(self.stray_in_as_of(other.span()));
        }
        let keys = [keys.remove(0), keys.remove(0)];
        self.timed_join(Operator::AsOf(AsOf { outer, strict, keys }), &sides, columns, span)
    }

    fn stray_in_as_of(&self, span: Span) -> Diagnostic {
        let message =
            format!("an ASOF join takes equalities and one comparison of times, but not {}", self.shown(span));
        self.error(span, message).help("filter a side in a subquery, or the result in WHERE")
    }

    /// Adds a join whose inputs have the time `columns`. A side with coarser ticks gets a finer copy for the join.
    fn timed_join(
        &mut self,
        mut operator: Operator,
        sides: &[Side; 2],
        columns: [usize; 2],
        span: Span,
    ) -> Bound<NodeId> {
        let times = [0, 1].map(|side| columns[side] - sides[side].columns.start);
        let types = [0, 1].map(|side| self.graph.nodes[sides[side].node].columns[times[side]].ty);
        let finer = if types[0].tick() <= types[1].tick() { types[0] } else { types[1] };
        let (mut inputs, mut copy) = (Vec::new(), None);
        for (side, mut time) in sides.iter().zip(times) {
            let (mut node, mut values) = (side.node, self.columns_of(side.node, span));
            if values[time].1.kind.ty().tick() != finer.tick() {
                let fine = self.rescale(&values[time].1, Kind::Of(finer), Rounding::Floor, span)?;
                values.push((values[time].0.clone(), fine));
                (time, copy) = (values.len() - 1, Some(side.columns.end));
                node = self.project(node, values, span)?.node;
            }
            inputs.push(self.graph.with_time(node, time).ok_or_else(|| {
                let error = self.error(span, "this join needs another time column than its stream already has");
                error.help("a stream has one time column; name it with WATERMARK")
            })?);
        }
        let Some(copy) = copy else { return self.node(operator, inputs, Vec::new(), span) };
        if let Operator::Join(join) = &mut operator {
            let moved = |column, span| Expr::column(column + usize::from(column >= copy), span);
            join.conditions.iter_mut().for_each(|condition| *condition = condition.substitute(self.bits(), moved));
        }
        let join = self.node(operator, inputs, Vec::new(), span)?;
        let mut values = self.columns_of(join, span);
        values.remove(copy);
        Ok(self.project(join, values, span)?.node)
    }
}
