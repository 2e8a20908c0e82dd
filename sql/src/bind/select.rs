//! The clauses of one SELECT.

use super::relation::{Field, Relation};
use super::scope::{Clause, SLOTS, Scope, Slot};
use super::stage::Stage;
use super::table::{FromWindow, WINDOW_COLUMNS};
use super::typed::Typed;
use super::{Binder, Result};
use crate::facts::Facts;
use crate::syntax::ast::{self, Kind as Syntax, Select};
use crate::{Comparison, Expr, NodeId, Span, conjunct, limits, names, word_range};

/// What a SELECT took from FROM.
pub struct Selection {
    pub from: Vec<Field>,
    /// For each value of the result, the column of FROM that it repeats, if it is one.
    pub columns: Vec<Option<usize>>,
}

impl Binder<'_> {
    pub(super) fn select(&mut self, select: &Select) -> Result<(Relation, Selection)> {
        if select.joins.is_empty() {
            let (input, from_window) = self.table(&select.from)?;
            self.select_from(select, input, from_window, select.filter.as_ref())
        } else {
            let input = self.joined(select)?;
            self.select_from(select, input, FromWindow::None, None)
        }
    }

    fn select_from(
        &mut self,
        select: &Select,
        input: Relation,
        from_window: FromWindow,
        filter: Option<&ast::Expr>,
    ) -> Result<(Relation, Selection)> {
        let span = select.span;
        let mut scope = Scope { windows: &select.windows, from_window, ..Scope::new(input.fields, "WHERE") };
        self.add_bounds(&mut scope);
        let mut filter = self.conjuncts(&mut scope, filter)?;
        let mut having = Vec::new();
        if let FromWindow::Rows(window) = &mut scope.from_window {
            window.seen = conjunct::all(&std::mem::take(&mut filter));
            if window.seen.is_some() {
                let count = self.count_window(&mut scope, span)?;
                having.push(
                    self.compare(Comparison::Greater, &count, &Typed::constant(Some(0), count.kind, span), span)?.expr,
                );
            }
        }
        scope.clause = Clause::plain("GROUP BY");
        let group = self.group_by(&mut scope, select, input.node)?;
        scope.clause = Clause { name: "the select list", aggregates: true, over: true };
        self.check_windows(&mut scope)?;
        let mut items = Vec::new();
        for item in &select.items {
            self.item(&mut scope, item, &mut items)?;
        }
        scope.clause = Clause { name: "HAVING", aggregates: true, over: false };
        let conditions = self.conjuncts(&mut scope, select.having.as_ref())?;
        scope.clause = Clause { name: "QUALIFY", aggregates: true, over: true };
        let qualify = self.conjuncts(&mut scope, select.qualify.as_ref())?;

        let mut stage = self.aggregated(&scope, select, input.node, filter, group)?;
        for conditions in [having, conditions] {
            self.filter_stage(
                &scope,
                &mut stage,
                &conditions,
                select.having.as_ref().map_or(span, |having| having.span),
            )?;
        }
        self.window_functions(&scope, &mut stage)?;
        self.filter_stage(&scope, &mut stage, &qualify, span)?;
        let columns = items.iter().map(|(_, value)| value.expr.as_column()).collect();
        for (_, value) in &mut items {
            *value = value.map_words(|word| Ok(Typed { expr: self.resolve(&scope, &stage, &word.expr)?, ..word }))?;
        }
        Ok((self.project(stage.node, items, span)?, Selection { from: scope.fields, columns }))
    }

    fn filter_stage(&mut self, scope: &Scope, stage: &mut Stage, conditions: &[Expr], span: Span) -> Result<()> {
        let Some(condition) = conjunct::all(conditions) else { return Ok(()) };
        stage.node = self.filter(stage.node, &[self.resolve(scope, stage, &condition)?], span)?;
        Ok(())
    }

    pub(super) fn conjuncts(&mut self, scope: &mut Scope, condition: Option<&ast::Expr>) -> Result<Vec<Expr>> {
        condition.map_or(Ok(Vec::new()), |condition| Ok(conjunct::split(&self.condition(scope, condition)?.expr)))
    }

    /// Makes a time window's start and end the first two slots. Where FROM gives the window, they hide the input's columns
    /// of their names.
    fn add_bounds(&self, scope: &mut Scope) {
        let FromWindow::Time(window) = scope.from_window.clone() else { return };
        let table = scope.fields.first().and_then(|field| field.table.clone());
        for (index, (slot, name)) in [Slot::WindowStart, Slot::WindowEnd].into_iter().zip(WINDOW_COLUMNS).enumerate() {
            let facts = Facts { faulty: true, ..Facts::within(word_range(self.bits())) };
            let field = Field { table: table.clone(), ..Field::new(name, SLOTS + index, facts, window.kind()) };
            if window.key.is_none() {
                scope.fields.retain(|field| !names::same(&field.name, name));
                scope.fields.push(field.clone());
            }
            scope.slots.push((slot, field, window.span));
        }
    }

    /// Where FROM gives no window, the shortest period among the keys becomes one.
    fn group_by(&mut self, scope: &mut Scope, select: &Select, input: NodeId) -> Result<Vec<Typed>> {
        self.at_most(select.group.len(), limits::AGGREGATES, "keys", select.span)?;
        let (mut keys, mut windows) = (Vec::new(), Vec::new());
        for key in &select.group {
            let item = match &*key.kind {
                Syntax::Number(_) => {
                    select.items.get(self.integer(key, "a column's number", 1, select.items.len() as i64)? as usize - 1)
                }
                Syntax::Column { table: None, name } if !scope.has_column(name) => {
                    self.aliased(select.items.iter(), name, |item| item.alias.as_ref().map(|alias| &alias.text))?
                }
                _ => None,
            };
            let syntax = item.map_or(key, |item| &item.value);
            let key = self.expr(scope, syntax)?;
            if let FromWindow::None = scope.from_window {
                windows.extend(self.implied_window(scope, input, syntax, &key)?);
            }
            scope.rounded_keys.extend(key.has_digits().then(|| key.expr.clone()));
            keys.extend(key.words());
        }
        if let Some(window) = windows.into_iter().min_by_key(|window| window.size) {
            scope.from_window = FromWindow::Time(window);
            self.add_bounds(scope);
        }
        Ok(keys)
    }

    fn item(&mut self, scope: &mut Scope, item: &ast::Item, items: &mut Vec<(String, Typed)>) -> Result<()> {
        let span = item.value.span;
        if let (Syntax::Star(table), None) = (&*item.value.kind, &item.alias) {
            self.require_table(&scope.fields, table.as_ref())?;
            let fields = scope.fields.iter().filter(|field| field.is_in(table.as_ref()));
            items.extend(fields.map(|field| (field.name.clone(), field.value(span))));
        } else {
            let value = self.expr(scope, &item.value)?.rounded();
            self.require_storable(&value)?;
            scope.aliases.extend(item.alias.iter().map(|alias| (alias.text.clone(), value.clone())));
            items.push((self.column_name(&item.value, item.alias.as_ref()), value));
        }
        self.at_most(items.len(), limits::COLUMNS, "columns in a row", span)
    }

    pub(super) fn column_name(&self, value: &ast::Expr, alias: Option<&ast::Name>) -> String {
        match (alias, &*value.kind) {
            (Some(name), _) | (None, Syntax::Column { name, .. }) => name.text.clone(),
            _ => self.text_as_name(value.span),
        }
    }
}
