//! What names mean in an expression, and what an expression asks of the operators around it.

use super::c_state::PatternState;
use super::navigation::PatternScope;
use super::rank::Ranking;
use super::relation::Field;
use super::table::FromWindow;
use super::typed::{Kind, Typed};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::{self, Name};
use crate::syntax::identifier;
use crate::{Aggregate, Expr, NodeId, Op, OverFunction, Span, Term, limits, names};

/// Until the operator that computes slot n is built, expressions read it as the column `SLOTS + n`.
pub const SLOTS: usize = 1 << 20;

/// A value that an operator has yet to compute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Slot {
    WindowStart,
    WindowEnd,
    /// Over the window that FROM gives, or with `[ROWS n PRECEDING]` the bracket's frame.
    Aggregate(Aggregate),
    /// Over the rows of `[ROWS n PRECEDING]`, for a C function.
    Sliding(OverFunction),
    Over(Partition, OverFunction),
    /// On the key's row that comes so many later.
    Lead(Partition, Expr, usize),
    /// A ROW_NUMBER that may be a top-N.
    Rank(Ranking),
    Term(Term),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    pub keys: Vec<Expr>,
    pub order: Option<Expr>,
}

/// What may stand in the clause that is being bound.
#[derive(Clone, Copy, Debug)]
pub struct Clause {
    /// How messages name it.
    pub name: &'static str,
    pub aggregates: bool,
    pub over: bool,
}

impl Clause {
    pub fn plain(name: &'static str) -> Self {
        Clause { name, aggregates: false, over: false }
    }
}

pub struct Scope<'q> {
    pub fields: Vec<Field>,
    pub clause: Clause,
    /// Each with the field that it will be, and its text.
    pub slots: Vec<(Slot, Field, Span)>,
    /// The select list's aliases, where they may be used.
    pub aliases: Vec<(String, Typed)>,
    /// Those of GROUP BY that are quotients. Each has become a column.
    pub rounded_keys: Vec<Expr>,
    pub windows: &'q [(Name, ast::Window)],
    pub from_window: FromWindow,
    /// The rows of FROM, in a SELECT.
    pub input: Option<NodeId>,
    /// In a declaration, where PROCTIME() is the time at which the host reads a row.
    pub has_wall_clock: bool,
    /// In DEFINE and MEASURES.
    pub pattern: Option<PatternScope>,
    pub states: PatternState,
}

impl Scope<'_> {
    pub fn new(fields: Vec<Field>, clause: &'static str) -> Self {
        let (slots, aliases) = (Vec::new(), Vec::new());
        Scope {
            fields,
            clause: Clause::plain(clause),
            slots,
            aliases,
            rounded_keys: Vec::new(),
            windows: &[],
            from_window: FromWindow::None,
            input: None,
            has_wall_clock: false,
            pattern: None,
            states: PatternState::default(),
        }
    }

    pub fn of_declaration(fields: Vec<Field>, clause: &'static str) -> Self {
        Scope { has_wall_clock: true, ..Scope::new(fields, clause) }
    }

    pub fn has_column(&self, name: &Name) -> bool {
        self.fields.iter().any(|field| name.is(&field.name))
    }

    pub fn round_if_key(&self, value: Typed) -> Typed {
        let is_key = value.has_digits() && self.clause.aggregates && self.rounded_keys.contains(&value.expr);
        if is_key { value.rounded() } else { value }
    }

    /// Runs `bind` with another clause in force.
    pub fn within<T>(&mut self, clause: Clause, bind: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.clause, clause);
        let bound = bind(self);
        self.clause = outer;
        bound
    }
}

impl Binder<'_> {
    /// The value of a slot, which is added unless an equal one is there.
    pub(super) fn slot(&self, scope: &mut Scope, slot: Slot, facts: Facts, kind: Kind, span: Span) -> Result<Typed> {
        let index = scope.slots.iter().position(|(known, ..)| *known == slot).unwrap_or(scope.slots.len());
        if index == scope.slots.len() {
            self.at_most(
                index + 1,
                limits::AGGREGATES,
                "aggregates, window functions and pattern terms in a SELECT",
                span,
            )?;
            scope.slots.push((slot, Field::new(&self.text_as_name(span), SLOTS + index, facts, kind), span));
        }
        Ok(Typed::column(SLOTS + index, facts, kind, span))
    }

    /// The name of a column that has no other: its text, on one line.
    pub(super) fn text_as_name(&self, span: Span) -> String {
        self.plan.sources.on_one_line(span)
    }

    /// The field that a name means, if there is one.
    pub(super) fn find<'f>(&self, fields: &'f [Field], table: Option<&Name>, name: &Name) -> Result<Option<&'f Field>> {
        let mut found = fields.iter().filter(|field| name.is(&field.name) && field.is_in(table));
        let (first, second) = (found.next(), found.next());
        if let (Some(first), Some(second)) = (first, second) {
            let error = self.error(name.span, format!("{} could mean two columns", names::quote(&name.text)));
            let qualified = |table| format!("{}.{}", identifier(table), identifier(&name.text));
            return Err(match (&first.table, &second.table) {
                (Some(a), Some(b)) if !names::same(a, b) => error.hint(Hint::Qualify(qualified(a), qualified(b))),
                _ => error.hint(Hint::DifferentAliases),
            });
        }
        Ok(first)
    }

    pub(super) fn field<'f>(&self, fields: &'f [Field], table: Option<&Name>, name: &Name) -> Result<&'f Field> {
        self.require_table(fields, table)?;
        let known = fields.iter().filter(|field| field.is_in(table)).map(|field| field.name.as_str());
        self.find(fields, table, name)?.ok_or_else(|| self.unknown("column", name, known))
    }

    pub(super) fn require_table(&self, fields: &[Field], table: Option<&Name>) -> Result<()> {
        match table {
            Some(name) if !fields.iter().any(|field| field.is_in(table)) => {
                let mut tables: Vec<&str> = fields.iter().filter_map(|field| field.table.as_deref()).collect();
                tables.dedup();
                Err(self.unknown("table or alias", name, tables))
            }
            _ => Ok(()),
        }
    }

    /// A name in an expression: a column, or failing that a parameter, or an alias.
    pub(super) fn name(&self, scope: &mut Scope, table: Option<&Name>, name: &Name, span: Span) -> Result<Typed> {
        if name.is("window_time")
            && !scope.has_column(name)
            && !self
                .plan
                .parameters
                .iter()
                .map(|p| &p.name)
                .chain(scope.aliases.iter().map(|(alias, _)| alias))
                .any(|own| name.is(own))
            && let Some(end) = scope.fields.iter().find(|field| field.column == SLOTS + 1 && field.is_in(table))
        {
            return self.window_time(end.value(span), span);
        }
        // The field of a ROW column.
        if let Some(row) = table.filter(|_| self.find(&scope.fields, table, name).is_ok_and(|field| field.is_none())) {
            let whole = Name { text: format!("{}.{}", row.text, name.text), span };
            if scope.has_column(&whole) {
                return self.name(scope, None, &whole, span);
            }
        }
        if table.is_some() || scope.has_column(name) {
            return match scope.pattern {
                Some(_) => self.pattern_column(scope, table, name, span),
                None => Ok(self.field(&scope.fields, table, name)?.value(span)),
            };
        }
        let parameters = &self.plan.parameters;
        if let Some(index) = parameters.iter().position(|parameter| name.is(&parameter.name)) {
            let ty = parameters[index].ty;
            let (expr, facts) = (Expr::new(Op::Parameter(index), span), Facts::within(ty.range(self.bits())));
            return Ok(Typed::new(expr, facts, Kind::Of(ty), span));
        }
        if scope.clause.aggregates
            && let Some((_, value)) = self.aliased(scope.aliases.iter(), name, |(alias, _)| Some(alias))?
        {
            return Ok(Typed { span, ..value.clone() });
        }
        let error = if scope.fields.is_empty() {
            self.error(span, format!("{} cannot hold the name {}", scope.clause.name, self.quote(span)))
        } else {
            let known = scope.fields.iter().filter(|field| field.is_in(None)).map(|field| &field.name);
            self.unknown("column", name, known.chain(parameters.iter().map(|p| &p.name)).map(String::as_str))
        };
        let is_misspelt = names::nearest(&name.text, scope.fields.iter().map(|field| field.name.as_str())).is_some();
        Err(error.hint((self.plan.sources.text(span).starts_with('"') && !is_misspelt).then_some(Hint::SingleQuotes)))
    }

    /// The item of a select list whose alias is `name`, if there is one.
    pub(super) fn aliased<'i, T>(
        &self,
        items: impl Iterator<Item = &'i T>,
        name: &Name,
        alias: impl Fn(&'i T) -> Option<&'i String>,
    ) -> Result<Option<&'i T>> {
        let mut found = items.filter(|item| alias(item).is_some_and(|alias| name.is(alias)));
        match (found.next(), found.next()) {
            (first, None) => Ok(first),
            _ => {
                let error = self.error(name.span, format!("{} is the alias of two columns", names::quote(&name.text)));
                Err(error.hint(Hint::DifferentAliases))
            }
        }
    }
}
