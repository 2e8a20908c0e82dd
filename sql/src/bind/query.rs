//! Queries: WITH and UNION.

use super::relation::{Field, Relation};
use super::select::Selection;
use super::sort::HostSort;
use super::typed::Typed;
use super::{Binder, Result};
use crate::syntax::ast::{self, Branch, Kind as Syntax, Name};
use crate::{Operator, Span, names};

impl Binder<'_> {
    /// The fields of the relation are its node's columns, in order.
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        self.query_with_selections(query, false).map(|(relation, ..)| relation)
    }

    /// Also gives what each of its SELECTs took from FROM. If it `is_last`, it may leave its ORDER BY to the host.
    pub(super) fn query_with_selections(
        &mut self,
        query: &ast::Query,
        is_last: bool,
    ) -> Result<(Relation, Vec<Selection>, Option<HostSort>)> {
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
                    let order = if query.branches.len() == 1 { &query.order[..] } else { &[] };
                    (self.select(select, order).map(|(relation, own)| (relation, vec![own]))?, select.span)
                }
                Branch::Nested(query) => {
                    (self.query_with_selections(query, false).map(|(relation, own, _)| (relation, own))?, query.span)
                }
            };
            branches.push((relation, span));
            selections.extend(own);
        }
        self.text.tables.truncate(outer);
        if query.distinct > 0 {
            let mut first = self.union(branches.drain(..query.distinct).collect(), query.span)?;
            first.node = self.first_of_equal_rows(first.node, query.span)?;
            branches.insert(0, (first, query.span));
        }
        let mut relation = if branches.len() == 1 { branches.remove(0).0 } else { self.union(branches, query.span)? };
        let (sorted, hidden) = match &query.branches[..] {
            [Branch::Select(_)] => (selections[0].sorted.clone(), selections[0].hidden),
            _ => (
                query
                    .order
                    .iter()
                    .map(|key| self.sorted_field(&relation, &selections, &key.value))
                    .collect::<Result<_>>()?,
                0,
            ),
        };
        let sort = self.sort_and_limit(&mut relation, query, &sorted, hidden, is_last)?;
        Ok((relation, selections, sort))
    }

    pub(super) fn view(&mut self, view: &ast::View) -> Result<Relation> {
        let mut relation = self.query(&view.query)?;
        self.rename(&mut relation, &view.columns).map(|()| relation)
    }

    /// The field of a union that a key of its ORDER BY names.
    fn sorted_field(&mut self, relation: &Relation, selections: &[Selection], key: &ast::Expr) -> Result<usize> {
        let index = match &*key.kind {
            Syntax::Number(_) => {
                Some(self.integer(key, "a column's number", 1, relation.fields.len() as i64)? as usize - 1)
            }
            Syntax::Column { table: None, name } if let Some(field) = self.find(&relation.fields, None, name)? => {
                relation.fields.iter().position(|own| own.column == field.column)
            }
            Syntax::Column { table, name } => {
                self.selected(selections, table.as_ref(), name)?.filter(|&index| index < relation.fields.len())
            }
            _ => None,
        };
        index.ok_or_else(|| {
            self.error(
                key.span,
                format!("here ORDER BY must name a column of the result, not {}", self.quote(key.span)),
            )
        })
    }

    /// The value of the result that is this column of FROM, in the first SELECT that has such a one.
    fn selected(&self, selections: &[Selection], table: Option<&Name>, name: &Name) -> Result<Option<usize>> {
        let has_it = |own: &&Selection| own.from.iter().any(|field| field.is_in(table) && name.is(&field.name));
        let Selection { from, columns, .. } = selections.iter().find(has_it).unwrap_or(&selections[0]);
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
