//! Queries: WITH, UNION ALL and ORDER BY.

use super::relation::{Field, Relation};
use super::select::Selection;
use super::typed::Typed;
use super::{Binder, Result};

use crate::syntax::ast::{self, Branch, Kind as Syntax, Name};
use crate::{Operator, Span, names};

impl Binder<'_> {
    /// The fields of the relation are its node's columns, in order.
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        self.query_with_selections(query).map(|(relation, _)| relation)
    }

    /// Also gives what each of its SELECTs took from FROM.
    fn query_with_selections(&mut self, query: &ast::Query) -> Result<(Relation, Vec<Selection>)> {
        let outer = self.text.tables.len();
        self.distinct("a WITH query", query.with.iter().map(|view| &view.name))?;
        for view in &query.with {
            let relation = self.view(view)?;
            self.text.tables.push((view.name.text.clone(), relation));
        }
        let (mut branches, mut selections) = (Vec::new(), Vec::new());
        for branch in &query.branches {
            let ((relation, own), span) = match branch {
                Branch::Select(select) => {
                    (self.select(select).map(|(relation, own)| (relation, vec![own]))?, select.span)
                }
                Branch::Nested(query) => (self.query_with_selections(query)?, query.span),
            };
            branches.push((relation, span));
            selections.extend(own);
        }
        self.text.tables.truncate(outer);
        let mut relation = if branches.len() == 1 { branches.remove(0).0 } else { self.union(branches, query.span)? };
        if let Some(order) = &query.order {
            self.order_by(&mut relation, &selections, order)?;
        }
        Ok((relation, selections))
    }

    pub(super) fn view(&mut self, view: &ast::View) -> Result<Relation> {
        let mut relation = self.query(&view.query)?;
        self.rename(&mut relation, &view.columns).map(|()| relation)
    }

    /// A result cannot be sorted, but it can be in the order of its time column.
    fn order_by(&mut self, relation: &mut Relation, selections: &[Selection], order: &ast::Expr) -> Result<()> {
        let column = match &*order.kind {
            Syntax::Number(_) => {
                let number = self.integer(order, "a column's number", 1, relation.fields.len() as i64)?;
                Some(relation.fields[number as usize - 1].column)
            }
            Syntax::Column { table: None, name } if let Some(field) = self.find(&relation.fields, None, name)? => {
                Some(field.column)
            }
            Syntax::Column { table, name } => {
                self.selected(selections, table.as_ref(), name)?.map(|index| relation.fields[index].column)
            }
            _ => None,
        };
        relation.node = column.and_then(|column| self.graph.with_time(relation.node, column)).ok_or_else(|| {
            let message = format!(
                "a result can be ordered only by a time column that it selects, not by {}",
                self.quote(order.span)
            );
            self.error(order.span, message)
        })?;
        Ok(())
    }

    /// The value of the result that is this column of FROM, in the first SELECT that has such a one.
    fn selected(&self, selections: &[Selection], table: Option<&Name>, name: &Name) -> Result<Option<usize>> {
        let has_it = |own: &&Selection| own.from.iter().any(|field| field.is_in(table) && name.is(&field.name));
        let Selection { from, columns } = selections.iter().find(has_it).unwrap_or(&selections[0]);
        let column = self.field(from, table, name)?.column;
        Ok(columns.iter().position(|&selected| selected == Some(column)))
    }

    fn union(&mut self, branches: Vec<(Relation, Span)>, span: Span) -> Result<Relation> {
        let mut fields = branches[0].0.fields.clone();
        if let Some((odd, span)) = branches.iter().find(|(branch, _)| branch.fields.len() != fields.len()) {
            let message =
                format!("each branch of UNION ALL must have {} columns, not {}", fields.len(), odd.fields.len());
            return Err(self.error(*span, message));
        }
        let mut rows = vec![Vec::new(); branches.len()];
        let mut end = 0;
        for (index, field) in fields.iter_mut().enumerate() {
            let mut values: Vec<Typed> =
                branches.iter().map(|(branch, span)| branch.fields[index].value(*span)).collect();
            self.common_kind(&mut values).map_err(|_| {
                let kinds: Vec<String> = values.iter().map(|value| value.kind.to_string()).collect();
                let message =
                    format!("the column {} of UNION ALL is {}", names::quote(&field.name), kinds.join(", then "));
                self.error(span, message)
            })?;
            field.kind = self.unify(&mut values)?;
            field.column = end;
            end += field.kind.words();
            field.facts = values.iter().fold(values[0].facts, |all, value| all.or(value.facts));
            rows.iter_mut().zip(values).for_each(|(row, value)| row.push((field.name.clone(), value)));
        }
        let inputs =
            branches.iter().zip(rows).map(|((branch, span), row)| Ok(self.project(branch.node, row, *span)?.node));
        let inputs = inputs.collect::<Result<_>>()?;
        Ok(Relation {
            node: self.node(Operator::Union, inputs, fields.iter().flat_map(Field::made).collect(), span)?,
            fields,
        })
    }
}
