//! What names mean in an expression, and what an expression asks of the operators around it.

use super::c_call::States;
use super::navigation::Matching;
use super::table::Form;
use super::typed::{Kind, Typed};
use super::{Binder, Bound};
use crate::facts::Facts;
use crate::syntax::ast::{self, Name};
use crate::{Aggregate, Column, Expr, NodeId, Op, Operator, OverFunction, Span, Term, conjunct, limits, names};

/// A name for one column.
#[derive(Clone, Debug)]
pub struct Field {
    pub table: Option<String>,
    pub name: String,
    pub column: usize,
    pub facts: Facts,
    pub kind: Kind,
    /// USING has merged it with another, so that only `table.name` reaches it.
    pub merged: bool,
}

impl Field {
    pub fn new(name: &str, column: usize, facts: Facts, kind: Kind) -> Self {
        Field { table: None, name: name.to_owned(), column, facts, kind, merged: false }
    }

    pub fn value(&self, span: Span) -> Typed {
        Typed::column(self.column, self.facts, self.kind, span)
    }

    pub fn made(&self) -> (Column, Facts) {
        (Column { name: self.name.clone(), ty: self.kind.ty() }, self.facts)
    }

    /// Whether `table.name` can mean it, or with no table a bare name.
    pub fn is_in(&self, table: Option<&Name>) -> bool {
        table.map_or(!self.merged, |table| self.table.as_ref().is_some_and(|own| table.is(own)))
    }
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub node: NodeId,
    pub fields: Vec<Field>,
}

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
    pub windows: &'q [(Name, ast::Window)],
    pub form: Form,
    /// In DEFINE and MEASURES.
    pub matching: Option<Matching>,
    pub states: States,
}

impl Scope<'_> {
    pub fn new(fields: Vec<Field>, clause: &'static str) -> Self {
        let (slots, aliases) = (Vec::new(), Vec::new());
        Scope {
            fields,
            clause: Clause::plain(clause),
            slots,
            aliases,
            windows: &[],
            form: Form::Plain,
            matching: None,
            states: States::default(),
        }
    }

    pub fn has_column(&self, name: &Name) -> bool {
        self.fields.iter().any(|field| name.is(&field.name))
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
    pub(super) fn slot(&self, scope: &mut Scope, slot: Slot, facts: Facts, kind: Kind, span: Span) -> Bound<Typed> {
        let index = scope.slots.iter().position(|(known, ..)| *known == slot).unwrap_or(scope.slots.len());
        if index == scope.slots.len() {
            self.at_most(
                index + 1,
                limits::AGGREGATES,
                "aggregates, window functions and pattern terms in a SELECT",
                span,
            )?;
            scope.slots.push((slot, Field::new(&self.title(span), SLOTS + index, facts, kind), span));
        }
        Ok(Typed::column(SLOTS + index, facts, kind, span))
    }

    /// The name of a column that has no other: its text, on one line.
    pub(super) fn title(&self, span: Span) -> String {
        self.plan.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The field that a name means, if there is one.
    pub(super) fn find<'f>(&self, fields: &'f [Field], table: Option<&Name>, name: &Name) -> Bound<Option<&'f Field>> {
        let mut found = fields.iter().filter(|field| name.is(&field.name) && field.is_in(table));
        let (first, second) = (found.next(), found.next());
        if let (Some(first), Some(second)) = (first, second) {
            let error = self.error(name.span, format!("{} could mean two columns", names::shown(&name.text)));
            return Err(match (&first.table, &second.table) {
                (Some(a), Some(b)) if !names::same(a, b) => error.help(format!("write {a}.{0} or {b}.{0}", name.text)),
                _ => error.help("give the tables or the columns different aliases"),
            });
        }
        Ok(first)
    }

    pub(super) fn field<'f>(&self, fields: &'f [Field], table: Option<&Name>, name: &Name) -> Bound<&'f Field> {
        self.require_table(fields, table)?;
        let known = fields.iter().filter(|field| field.is_in(table)).map(|field| field.name.as_str());
        self.find(fields, table, name)?.ok_or_else(|| self.unknown("column", name, known))
    }

    pub(super) fn require_table(&self, fields: &[Field], table: Option<&Name>) -> Bound<()> {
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
    pub(super) fn name(&self, scope: &mut Scope, table: Option<&Name>, name: &Name, span: Span) -> Bound<Typed> {
        if table.is_some() || scope.has_column(name) {
            return match scope.matching {
                Some(_) => self.pattern_column(scope, table, name, span),
                None => Ok(self.field(&scope.fields, table, name)?.value(span)),
            };
        }
        let parameters = &self.plan.parameters;
        if let Some(index) = parameters.iter().position(|parameter| name.is(&parameter.name)) {
            let ty = parameters[index].ty;
            let (expr, facts) = (Expr::new(Op::Parameter(index), span), Facts::within(ty.range(self.bits())));
            return Ok(Typed { expr, facts, kind: Kind::Of(ty), span });
        }
        if let Some((_, value)) = scope.aliases.iter().find(|(alias, _)| name.is(alias))
            && scope.clause.aggregates
        {
            return Ok(Typed { span, ..value.clone() });
        }
        if scope.fields.is_empty() {
            let message = format!("{} cannot hold the name {}", scope.clause.name, self.shown(span));
            return Err(self.error(span, message).help("text goes in single quotes"));
        }
        let known = scope.fields.iter().map(|field| &field.name).chain(parameters.iter().map(|p| &p.name));
        let error = self.unknown("column", name, known.map(String::as_str));
        let quoted = self.plan.sources.text(span).starts_with('"');
        Err(if quoted { error.help("double quotes make a name; text goes in single quotes") } else { error })
    }

    pub(super) fn filter(&mut self, input: NodeId, conditions: &[Expr], span: Span) -> Bound<NodeId> {
        match conjunct::all(conditions) {
            Some(condition) => self.node(Operator::Filter(condition), vec![input], Vec::new(), span),
            None => Ok(input),
        }
    }

    pub(super) fn project(&mut self, input: NodeId, values: Vec<(String, Typed)>, span: Span) -> Bound<Relation> {
        let field =
            |(column, (name, value)): (usize, &(String, Typed))| Field::new(name, column, value.facts, value.kind);
        let fields: Vec<Field> = values.iter().enumerate().map(field).collect();
        let operator = Operator::Project(values.into_iter().map(|(_, value)| value.expr).collect());
        Ok(Relation { node: self.node(operator, vec![input], fields.iter().map(Field::made).collect(), span)?, fields })
    }

    /// A node's columns, by name, as values to project.
    pub(super) fn columns_of(&self, node: NodeId, span: Span) -> Vec<(String, Typed)> {
        let columns = self.graph.nodes[node].columns.iter().zip(&self.graph.traits[node]).enumerate();
        columns
            .map(|(index, (c, traits))| (c.name.clone(), Typed::column(index, traits.facts, Kind::Of(c.ty), span)))
            .collect()
    }
}
