//! The clauses of one SELECT.

use super::relation::{Field, Relation};
use super::scope::{Clause, SLOTS, Scope, Slot};
use super::stage::Stage;
use super::table::{FromWindow, Shape, WINDOW_COLUMNS};
use super::typed::Typed;
use super::window::group_window;
use super::{Binder, Result};
use crate::facts::Facts;
use crate::syntax::ast::{self, Kind as Syntax, Select, SortKey};
use crate::{Comparison, Expr, NodeId, Span, conjunct, limits, names, word_range};

/// What a SELECT took from FROM.
pub struct Selection {
    pub from: Vec<Field>,
    /// For each value of the result, the column of FROM that it repeats, if it is one.
    pub columns: Vec<Option<usize>>,
    /// For each key of ORDER BY, the value of the result that it is. The last `hidden` values are there for that alone.
    pub sorted: Vec<usize>,
    pub hidden: usize,
}

impl Binder<'_> {
    pub(super) fn select(&mut self, select: &Select, order: &[SortKey]) -> Result<(Relation, Selection)> {
        self.refuse_system_time(&select.from)?;
        let (input, from_window, filter) = match select.joins.is_empty() {
            true => {
                self.table(&select.from).map(|(input, from_window)| (input, from_window, select.filter.as_ref()))?
            }
            false => (self.joined(select)?, FromWindow::None, None),
        };
        let mut scope = Scope {
            windows: &select.windows,
            from_window,
            input: Some(input.node),
            ..Scope::new(input.fields, "GROUP BY")
        };
        self.window_in_group_by(&mut scope, &select.group)?;
        self.add_bounds(&mut scope);
        let input = scope.input.unwrap_or(input.node);
        self.select_from(select, order, scope, input, filter)
    }

    fn select_from(
        &mut self,
        select: &Select,
        order: &[SortKey],
        mut scope: Scope,
        input: NodeId,
        filter: Option<&ast::Expr>,
    ) -> Result<(Relation, Selection)> {
        let span = select.span;
        scope.clause = Clause::plain("WHERE");
        let mut filter = self.conjuncts(&mut scope, filter)?;
        let having = self.see_only(&mut scope, &mut filter, span)?;
        scope.clause = Clause::plain("GROUP BY");
        let group = self.group_by(&mut scope, select, input)?;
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

        scope.clause = Clause { name: "ORDER BY", aggregates: true, over: true };
        let shown = items.len();
        let sorted = order
            .iter()
            .map(|key| self.sorted_item(&mut scope, &key.value, &mut items, shown))
            .collect::<Result<_>>()?;
        let hidden = items.len() - shown;
        if let Some((_, key)) = items.get(shown).filter(|_| select.distinct) {
            return Err(self.error(key.span, "with SELECT DISTINCT, ORDER BY must name what is selected"));
        }

        let mut stage = self.aggregated(&scope, select, input, filter, group)?;
        for conditions in [having, conditions] {
            self.filter_stage(
                &scope,
                &mut stage,
                &conditions,
                select.having.as_ref().map_or(span, |having| having.span),
            )?;
        }
        self.count_rows_in_order(&mut scope, &stage)?;
        self.window_functions(&scope, &mut stage)?;
        self.waiting_functions(&scope, &mut stage)?;
        self.filter_stage(&scope, &mut stage, &qualify, span)?;
        let columns = items.iter().map(|(_, value)| value.expr.as_column()).collect();
        for (_, value) in &mut items {
            *value = value.map_words(|word| Ok(Typed { expr: self.resolve(&scope, &stage, &word.expr)?, ..word }))?;
        }
        let mut relation = self.project(stage.node, items, span)?;
        if select.distinct && !groups_by_items(select, &scope) {
            relation.node = self.first_of_equal_rows(relation.node, span)?;
        }
        Ok((relation, Selection { from: scope.fields, columns, sorted, hidden }))
    }

    /// Every row counts towards a window of rows or a session in FROM, and WHERE only hides it from the aggregates. Returns the
    /// condition that a window has seen a row.
    fn see_only(&mut self, scope: &mut Scope, filter: &mut Vec<Expr>, span: Span) -> Result<Vec<Expr>> {
        let seen = match &mut scope.from_window {
            FromWindow::Rows(window) => &mut window.seen,
            FromWindow::Time(window) => match &mut window.shape {
                Shape::Session { partition: Some(_), seen } => seen,
                _ => return Ok(Vec::new()),
            },
            FromWindow::None => return Ok(Vec::new()),
        };
        *seen = conjunct::all(&Vec::from_iter(
            filter.extract_if(.., |part| part.columns().iter().all(|&column| column < SLOTS)),
        ));
        if seen.is_none() {
            return Ok(Vec::new());
        }
        let count = self.count_window(scope, span)?;
        Ok(vec![self.compare(Comparison::Greater, &count, &Typed::constant(Some(0), count.kind, span), span)?.expr])
    }

    /// The item that a key of ORDER BY means, among the first `shown` or else added after them.
    fn sorted_item(
        &mut self,
        scope: &mut Scope,
        key: &ast::Expr,
        items: &mut Vec<(String, Typed)>,
        shown: usize,
    ) -> Result<usize> {
        let named = match &*key.kind {
            Syntax::Number(_) => return Ok(self.integer(key, "a column's number", 1, shown as i64)? as usize - 1),
            Syntax::Column { table: None, name } => {
                self.aliased(items[..shown].iter(), name, |(name, _)| Some(name))?.map(|(_, value)| value.clone())
            }
            _ => None,
        };
        let value = named.map_or_else(|| self.expr(scope, key), Ok)?.rounded();
        self.require_storable(&value)?;
        let words = |value: &Typed| Vec::from_iter(value.words().into_iter().map(|word| word.expr));
        Ok(items.iter().position(|(_, item)| item.kind == value.kind && words(item) == words(&value)).unwrap_or_else(
            || {
                items.push((self.text_as_name(key.span), value));
                items.len() - 1
            },
        ))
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

    /// Where FROM gives no window, the shortest period among the keys becomes one, or the window that they name again.
    fn group_by(&mut self, scope: &mut Scope, select: &Select, input: NodeId) -> Result<Vec<Typed>> {
        self.at_most(select.group.len(), limits::AGGREGATES, "keys", select.span)?;
        let (mut keys, mut windows) = (Vec::new(), Vec::new());
        let items = select.items.iter().map(|item| &item.value).filter(|_| groups_by_items(select, scope));
        for key in Vec::from_iter(select.group.iter().filter(|key| group_window(key).is_none()).chain(items)) {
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
            if matches!(scope.from_window, FromWindow::None) && !select.emits_changes {
                windows.extend(self.implied_window(scope, input, syntax, &key)?);
            }
            scope.rounded_keys.extend(key.has_digits().then(|| key.expr.clone()));
            keys.extend(key.words());
        }
        if matches!(scope.from_window, FromWindow::None) && !select.emits_changes && windows.is_empty() {
            let shared = self.shared_window(input, &Vec::from_iter(keys.iter().map(|key: &Typed| key.expr.clone())));
            windows.extend(shared.map(|shared| self.regrouping(&shared, input, select.group[0].span)));
        }
        if let Some(window) = windows.into_iter().min_by_key(|window| window.size) {
            scope.from_window = FromWindow::Time(Box::new(window));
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
        self.check_width(items.len(), span)
    }

    pub(super) fn column_name(&self, value: &ast::Expr, alias: Option<&ast::Name>) -> String {
        match (alias, &*value.kind) {
            (Some(name), _) | (None, Syntax::Column { name, .. }) => name.text.clone(),
            _ => self.text_as_name(value.span),
        }
    }
}

/// A SELECT DISTINCT of a time window's bounds and of plain columns is a grouping, which frees its keys as windows close.
fn groups_by_items(select: &Select, scope: &Scope) -> bool {
    let names = select
        .items
        .iter()
        .map(|item| if let Syntax::Column { name, .. } = &*item.value.kind { Some(name) } else { None });
    let names_window =
        |names: Vec<&ast::Name>| names.iter().any(|name| WINDOW_COLUMNS.iter().any(|bound| name.is(bound)));
    select.distinct
        && select.group.is_empty()
        && select.qualify.is_none()
        && matches!(scope.from_window, FromWindow::Time(_))
        && names.collect::<Option<_>>().is_some_and(names_window)
}
