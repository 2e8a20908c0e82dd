//! Joins. Conditions are bound over the columns of all tables side by side, and then sorted into keys, bounds on time
//! and the rest.

mod forward;
mod keys;
mod lookup;
mod outer;
mod pair;
mod time;
mod time_bounds;

use std::ops::Range;

use super::join::pair::Pair;
use super::relation::{Field, Relation};
use super::scope::Scope;
use super::table::{Extent, FromWindow, RowWindowSpec};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::syntax::ast::{self, JoinKind, Select};
use crate::{Comparison, Expr, Frame, Join, JoinWindow, NodeId, Operator, Program, Span};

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

impl Binder<'_> {
    /// The rows of FROM that pass WHERE.
    pub(super) fn joined(&mut self, select: &Select) -> Result<Relation> {
        let mut scope = Scope::new(Vec::new(), "ON");
        let (first, fields) = self.side(&select.from, 0, false)?;
        scope.fields = fields;
        let (mut sides, mut conditions) = (vec![first], Vec::new());
        for join in &select.joins {
            let start = sides[sides.len() - 1].columns.end;
            let padded = match join.kind {
                JoinKind::Outer([left, right]) => [right, left],
                kind => [false, kind == JoinKind::AsOf { outer: true }],
            };
            let (side, fields) = self.side(&join.table, start, padded[1])?;
            scope.fields.iter_mut().for_each(|field| field.facts.nullable |= padded[0]);
            let mut on = self.using(&mut scope.fields, fields, join)?;
            for condition in &join.on {
                on.extend(self.conjuncts(&mut scope, Some(condition))?);
            }
            if let Some(time) = &join.table.as_of
                && let Some(version) = self.system_time(&mut scope, time, &side, &on)?
            {
                if side.rows.is_some() || matches!(join.kind, JoinKind::Outer([_, true]) | JoinKind::Positional) {
                    let message =
                        "FOR SYSTEM_TIME AS OF picks a version only in JOIN and LEFT JOIN, with no window of rows";
                    return Err(self.error(time.span, message));
                }
                on.push(version);
            }
            sides.push(side);
            conditions.push(on);
        }
        scope.clause.name = "WHERE";
        let mut filter = self.conjuncts(&mut scope, select.filter.as_ref())?;
        let node = self.join_all(&select.joins, &sides, conditions, &mut filter)?;
        let span = select.filter.as_ref().map_or(select.span, |filter| filter.span);
        Ok(Relation { node: self.filter(node, &filter, span)?, fields: scope.fields })
    }

    fn side(&mut self, table: &ast::Table, start: usize, outer: bool) -> Result<(Side, Vec<Field>)> {
        let (Relation { node, mut fields }, rows) = match self.table(table)? {
            (relation, FromWindow::Rows(RowWindowSpec { keys, extent: Extent::Sliding(Frame::Rows(rows)), .. }))
                if keys.is_empty() =>
            {
                (relation, Some(rows))
            }
            (relation, from_window) => (self.unwindowed(relation, from_window)?, None),
        };
        let end = start + self.width(node);
        self.check_width(end, table.span)?;
        for field in &mut fields {
            field.column += start;
            field.facts = Facts { nullable: field.facts.nullable || outer, faulty: false, ..field.facts };
        }
        Ok((Side { node, columns: start..end, rows, span: table.span }, fields))
    }

    /// Adds the right side's fields to `fields`, and returns the conditions that USING stands for.
    fn using(&self, fields: &mut Vec<Field>, mut right: Vec<Field>, join: &ast::Join) -> Result<Vec<Expr>> {
        self.distinct("a column", &join.using)?;
        let (mut shared, mut conditions) = (Vec::new(), Vec::new());
        for (index, name) in join.using.iter().enumerate() {
            let (a, b) = (self.field(fields, None, name)?.clone(), self.field(&right, None, name)?.clone());
            let is_time =
                matches!(join.kind, JoinKind::AsOf { .. }) && join.on.is_empty() && index + 1 == join.using.len();
            let comparison = if is_time { Comparison::GreaterOrEqual } else { Comparison::Equal };
            conditions.push(self.compare(comparison, &a.value(name.span), &b.value(name.span), name.span)?.expr);
            fields
                .iter_mut()
                .chain(&mut right)
                .for_each(|field| field.merged |= [a.column, b.column].contains(&field.column));
            shared.push(Field {
                table: None,
                ..match join.kind {
                    JoinKind::Outer([true, true]) => {
                        return Err(self.error(
                            name.span,
                            "USING in a FULL JOIN is not supported; write ON, and COALESCE the columns",
                        ));
                    }
                    JoinKind::Outer([false, true]) => b,
                    _ => a,
                }
            });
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
    ) -> Result<NodeId> {
        // WHERE may act before a later join only if that join neither counts the rows nor pads for their lack.
        let may_move = |step: usize| {
            joins[step..].iter().all(|join| !matches!(join.kind, JoinKind::Positional | JoinKind::Outer([_, true])))
        };
        let counted = sides.iter().take_while(|side| side.rows.is_some()).count();
        let counted = counted.min(1 + joins.iter().take_while(|join| join.kind == JoinKind::Inner).count());
        let counted = if counted > 1 { counted } else { 0 };
        if let Some(side) = sides[counted..].iter().find(|side| side.rows.is_some()) {
            return Err(self.error(side.span, "a window of rows can be joined only to other windows of rows, by JOIN"));
        }
        let conditions_within = |filter: &mut Vec<Expr>, right: &Side| -> Vec<Expr> {
            filter.extract_if(.., |part| part.columns().iter().all(|&column| column < right.columns.end)).collect()
        };
        let mut left = sides[0].clone();
        // The sides that `left` is made of, and their conditions, while they may yet be one join of many ways.
        let (mut ways, mut shared) = (vec![left.clone()], Vec::new());
        for (step, (join, right)) in joins.iter().zip(&sides[1..]).enumerate() {
            let (is_inner, bare) = (join.kind == JoinKind::Inner, join.on.is_empty() && join.using.is_empty());
            let (by_rows, mut conditions) = (step + 1 < counted, std::mem::take(&mut on[step]));
            if is_inner
                && may_move(step)
                && (bare || !by_rows && !self.is_bounded(&conditions, &left, right) && join.table.as_of.is_none())
            {
                conditions.extend(conditions_within(filter, right));
            }
            shared.extend(conditions.iter().cloned());
            let span = left.span.to(join.span);
            if by_rows {
                if step + 2 == counted {
                    let node = self.rows_join(&sides[..counted], shared.clone(), span)?;
                    left = Side { node, columns: 0..right.columns.end, rows: None, span };
                }
                ways.clear();
                continue;
            }
            let is_versioned = join.table.as_of.is_some() && !self.is_table(right.node);
            let is_bounded = self.is_bounded(&conditions, &left, right) || self.is_lookup(&conditions, right, &left);
            if is_inner && !is_bounded && !is_versioned && !ways.is_empty() {
                ways.push(right.clone());
            } else {
                ways.clear();
            }
            if may_move(step)
                && (join.kind == JoinKind::Outer([true, false]) || self.looks_forward(join, &conditions, &left, right))
            {
                left.node = self.filter_first(&left, filter)?;
            }
            let both = [left, right.clone()];
            let node = match join.kind {
                JoinKind::Inner | JoinKind::Outer([true, false]) if is_versioned => {
                    self.as_of(both, conditions, !is_inner, join.span)?
                }
                JoinKind::Inner if let Some(join) = self.multiway(&ways, shared.clone()) => {
                    self.node(Operator::Join(join), ways.iter().map(|side| side.node).collect(), Vec::new(), span)?
                }
                JoinKind::Inner => self.binary_join(both, conditions, [false; 2], join.span)?,
                JoinKind::Outer(kept) => self.binary_join(both, conditions, kept, join.span)?,
                JoinKind::AsOf { outer } => self.as_of(both, conditions, outer, join.span)?,
                JoinKind::Positional => {
                    self.node(Operator::Positional, vec![both[0].node, right.node], Vec::new(), span)?
                }
            };
            left = Side { node, columns: 0..right.columns.end, rows: None, span };
        }
        Ok(left.node)
    }

    /// Whether time, or a table's key, limits the right rows that a left row can meet.
    fn is_bounded(&self, conditions: &[Expr], left: &Side, right: &Side) -> bool {
        self.interval_of(conditions, left, right).is_some() || self.is_lookup(conditions, left, right)
    }

    /// Takes from `filter` what reads the first side alone and cannot fail or change, and applies it there.
    fn filter_first(&mut self, first: &Side, filter: &mut Vec<Expr>) -> Result<NodeId> {
        let is_steady = |part: &mut Expr| {
            let has_parameter = Program::new([&*part]).reads_a_parameter();
            first.owns(part) && !has_parameter && !self.word_over(first.node, part).facts.faulty
        };
        let own: Vec<Expr> = filter.extract_if(.., is_steady).collect();
        self.filter(first.node, &own, first.span)
    }

    /// A join of three or more sides with no window, if all share a key.
    fn multiway(&self, sides: &[Side], mut conditions: Vec<Expr>) -> Option<Join> {
        let keys = self.take_keys(sides.get(..sides.len().max(3))?, &mut conditions);
        (!keys[0].is_empty()).then_some(Join { window: JoinWindow::Unbounded, keys, conditions })
    }

    /// `kept` says whose rows come out even with no partner.
    fn binary_join(&mut self, sides: [Side; 2], conditions: Vec<Expr>, kept: [bool; 2], span: Span) -> Result<NodeId> {
        for (stream, table) in [(0, 1), (1, 0)] {
            if !kept[table] && self.is_lookup(&conditions, &sides[stream], &sides[table]) {
                return self.lookup(&sides, table, conditions, kept[stream], span);
            }
        }
        let mut pair = Pair::new(&sides);
        let join = self.join_of(&sides, &mut pair, conditions, span)?;
        if kept != [false; 2] {
            return self.outer_join(pair, join, kept, span);
        }
        let joined = self.join_pair(&pair, join, span)?;
        self.original_columns(&pair, joined, span)
    }

    fn rows_join(&mut self, sides: &[Side], mut conditions: Vec<Expr>, span: Span) -> Result<NodeId> {
        let keys = self.take_safe_keys(sides, &mut conditions);
        if sides.len() > 2 && keys[0].is_empty() {
            return Err(self.error(span, "a join of three or more windows of rows needs one key that all share"));
        }
        let window = JoinWindow::Rows(sides.iter().filter_map(|side| side.rows).collect());
        let inputs = sides.iter().map(|side| side.node).collect();
        self.node(Operator::Join(Join { window, keys, conditions }), inputs, Vec::new(), span)
    }
}
