//! Joins. Conditions are bound over the columns of all tables side by side, and then sorted into keys, bounds on time
//! and the rest.

mod keys;
mod time;
mod time_bounds;

use std::ops::Range;

use super::relation::{Field, Relation};
use super::scope::Scope;
use super::table::{Extent, FromWindow, RowWindowSpec};
use super::{Binder, Result};
use crate::facts::Facts;

use crate::syntax::ast::{self, JoinKind, Select};
use crate::{Comparison, Expr, Frame, Join, JoinWindow, NodeId, Operator, Span, limits};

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
        self.at_most(end, limits::COLUMNS, "columns in a row", table.span)?;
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
    ) -> Result<NodeId> {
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
            return Err(self.error(side.span, "a window of rows can be joined only to other windows of rows, by JOIN"));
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
