//! Calls of C functions, and the state that pattern functions keep.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::scope::{Scope, Slot};
use super::table::{Counted, Extent, Form};
use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Bound, aggregate};
use crate::c::{Callee, Inlined, Past, Refusal, Signature, State};
use crate::facts::Facts;
use crate::syntax::ast::{self, Call, Name};
use crate::{
    Aggregate, AggregateKind, Binary, Comparison, Expr, Frame, Match, Op, OverFunction, Program, Span, Term, Type,
    word_range,
};

/// The state of one pattern's C functions.
#[derive(Default)]
pub struct States {
    /// Their structs, which take the state's words in this order, each with the variables that use it.
    structs: Vec<(State, Vec<usize>)>,
    /// The calls that must be true for the condition being bound to hold.
    required: Vec<Span>,
    /// The words that its calls so far have changed.
    changed: BTreeMap<usize, Typed>,
}

impl States {
    /// The first word of the struct with that index.
    fn start(&self, index: usize) -> usize {
        self.structs[..index].iter().map(|(state, _)| state.words()).sum()
    }

    /// Notes that `variable` uses a struct, and gives its first word.
    fn claim(&mut self, state: State, variable: usize) -> usize {
        let index = self.structs.iter().position(|(known, _)| *known == state).unwrap_or_else(|| {
            self.structs.push((state, Vec::new()));
            self.structs.len() - 1
        });
        self.structs[index].1.push(variable);
        self.start(index)
    }
}

fn required_calls(condition: &ast::Expr) -> Vec<Span> {
    match &*condition.kind {
        ast::Kind::Call(call) => vec![call.span],
        ast::Kind::And(parts) => parts.iter().flat_map(required_calls).collect(),
        _ => Vec::new(),
    }
}

fn range(value: &Typed) -> RangeInclusive<i64> {
    value.facts.low..=value.facts.high
}

/// A row's fields. One that cannot be read is an error only if the function reads it.
type Fields = Vec<Bound<Typed>>;

impl Binder<'_> {
    /// The C function that a call means. It hides a function of the language only if it is spelled exactly so, and
    /// never an aggregate.
    pub(super) fn c_function(&self, name: &Name, is_built_in: bool) -> Option<Callee> {
        let is_aggregate = aggregate::NAMES.iter().any(|aggregate| name.is(aggregate));
        self.c_functions
            .function(&name.text)
            .filter(|callee| !is_built_in || !is_aggregate && callee.name() == name.text)
    }

    pub(super) fn refused<T>(&self, outcome: Result<T, Refusal>) -> Bound<T> {
        outcome.map_err(|refusal| refusal.diagnostic(&self.plan.sources))
    }

    pub(super) fn c_call(&mut self, scope: &mut Scope, callee: &Callee, call: &Call) -> Bound<Typed> {
        if self.functions.iter().any(|function| call.name.is(&function.name)) {
            return Err(self.repeated("a SQL function", &call.name).help("rename it, or the C function"));
        }
        if call.over.is_some() || call.filter.is_some() {
            let error = self.error(call.span, "a C function takes neither OVER nor FILTER");
            return Err(error.help("call a window function over FROM s [ROWS n PRECEDING]"));
        }
        let signature = self.refused(callee.signature())?;
        let count = if let Signature::Scalar { arguments } = signature { arguments } else { 0 };
        self.arity(call, count, count)?;
        let value = match signature {
            Signature::Scalar { .. } => self.scalar_call(scope, callee, call),
            Signature::Window { fields, rows } => self.window_call(scope, callee, &fields, rows, call.span),
            Signature::Row { fields, state } => self.row_call(scope, callee, &fields, state, call.span),
        };
        // Code that unrolls to little can still take long to unroll.
        self.operations.set(self.operations.get() + callee.work() / 100);
        value
    }

    fn require_c_value(&self, value: &Typed) -> Bound<()> {
        let required =
            self.require(value, |ty| ty.is_integer() || ty == Type::Boolean, "an integer or a BOOLEAN, to enter C");
        required.map_err(|error| error.help("make an integer of it first, as in CAST(price * 100 AS BIGINT)"))
    }

    /// An expression from C, with `column` giving each column that it reads.
    fn adopt(&self, expr: &Expr, ty: Type, span: Span, mut column: impl FnMut(usize) -> Bound<Typed>) -> Bound<Typed> {
        let program = Program::new([expr]);
        let mut columns = vec![Typed::null(span); program.columns().max().map_or(0, |last| last + 1)];
        for index in program.columns() {
            columns[index] = column(index)?;
        }
        self.inline(&program, &columns, Kind::Of(ty), span)
    }

    fn scalar_call(&mut self, scope: &mut Scope, callee: &Callee, call: &Call) -> Bound<Typed> {
        let arguments = self.exprs(scope, &call.arguments)?;
        arguments.iter().try_for_each(|argument| self.require_c_value(argument))?;
        let Inlined { value, ty } =
            self.refused(callee.scalar(&arguments.iter().map(range).collect::<Vec<_>>(), call.span))?;
        self.adopt(&value, ty, call.span, |index| Ok(arguments[index].clone()))
    }

    /// The columns of these names, with 0 for NULL and where `seen` does not hold; and their ranges.
    fn c_fields(
        &self,
        scope: &mut Scope,
        names: &[String],
        seen: Option<&Expr>,
        span: Span,
    ) -> (Fields, Vec<RangeInclusive<i64>>) {
        let zero = Typed::constant(Some(0), BIGINT, span);
        let field = |text: &String| {
            let name = Name { text: text.clone(), span };
            let kind = self.field(&scope.fields, None, &name)?.kind;
            if !kind.is(|ty| ty.is_integer() || ty == Type::Boolean) {
                let error = self.error(
                    span,
                    format!("the column `{text}` must be an integer or a BOOLEAN, to enter C, not {kind}"),
                );
                return Err(error.help("CAST it in a subquery"));
            }
            let value = self.binary(Binary::Coalesce, &self.name(scope, None, &name, span)?, &zero, BIGINT, span);
            let seen = seen.map(|seen| Typed {
                expr: seen.clone(),
                facts: Facts { faulty: true, ..Facts::within(0..=1) },
                ..zero.clone()
            });
            Ok(seen.map_or(value.clone(), |seen| self.op(Op::If(&seen, &value, &zero), BIGINT, span)))
        };
        let fields: Fields = names.iter().map(field).collect();
        let ranges = fields.iter().map(|field| field.as_ref().map_or(word_range(self.bits()), range)).collect();
        (fields, ranges)
    }

    fn window_call(
        &self,
        scope: &mut Scope,
        callee: &Callee,
        names: &[String],
        rows: usize,
        span: Span,
    ) -> Bound<Typed> {
        let seen = match &scope.form {
            Form::Rows(Counted { extent: Extent::Sliding(Frame::Rows(size)), seen, .. })
                if *size == rows && scope.clause.aggregates =>
            {
                seen.clone()
            }
            _ => {
                let error = self.error(span, format!("{} takes a window of {rows} rows", callee.name()));
                return Err(
                    error.help(format!("call it in the select list or HAVING, with FROM s [ROWS {rows} PRECEDING]"))
                );
            }
        };
        let (fields, ranges) = self.c_fields(scope, names, seen.as_ref(), span);
        let (Inlined { value, ty }, past) = self.refused(callee.window(&ranges, span))?;
        let of_row = |value: &Expr| self.adopt(value, Type::BigInt, span, |field| fields[field].clone());
        self.adopt(&value, ty, span, |index| {
            let (function, facts) = match &past[index] {
                Past::Row { value, rows: 0, .. } => return of_row(value),
                Past::Row { value, rows, default } => {
                    let (Typed { expr, facts, .. }, default) =
                        (of_row(value)?, Typed::constant(*default, BIGINT, span));
                    (OverFunction::Lag { value: expr, rows: *rows, default: default.expr }, facts.or(default.facts))
                }
                Past::Sum { value, rows } => {
                    let Typed { expr: argument, facts, .. } = of_row(value)?;
                    let total =
                        Facts::of(Op::Binary(Binary::Multiply, facts, Facts::within(1..=*rows as i64)), self.bits());
                    let sum = Aggregate { kind: AggregateKind::Sum, argument, filter: None, span };
                    (OverFunction::Aggregate(sum, Frame::Rows(*rows)), total)
                }
            };
            self.slot(scope, Slot::Sliding(function), facts, BIGINT, span)
        })
    }

    fn row_call(
        &self,
        scope: &mut Scope,
        callee: &Callee,
        names: &[String],
        state: Option<State>,
        span: Span,
    ) -> Bound<Typed> {
        let start = match (state, scope.matching.as_ref().and_then(|matching| matching.defining)) {
            (None, _) => 0,
            (Some(state), Some(variable)) => {
                self.require_outermost(scope, span)?;
                scope.states.claim(state, variable)
            }
            (Some(_), None) => {
                let error = self.error(span, format!("{} keeps a state, and can stand only in DEFINE", callee.name()));
                return Err(error.help("in MEASURES, read its state as V.field"));
            }
        };
        let (fields, ranges) = self.c_fields(scope, names, None, span);
        let (Inlined { value, ty }, updates) = self.refused(callee.row(&ranges, span))?;
        let is_required = scope.states.required.contains(&span);
        let mut column = |index: usize| match index.checked_sub(fields.len()) {
            None => fields[index].clone(),
            Some(word) => match scope.states.changed.get(&(start + word)) {
                Some(changed) => Ok(changed.clone()),
                None => self.state_term(scope, Term::State(start + word), span),
            },
        };
        let result = self.adopt(&value, ty, span, &mut column)?;
        let holds = self.binary(
            Binary::Compare(Comparison::NotEqual),
            &result,
            &Typed::constant(Some(0), BIGINT, span),
            BIGINT,
            span,
        );
        let update = |(word, value): &(usize, Expr)| {
            let new = self.adopt(value, Type::BigInt, span, &mut column)?;
            let kept = if is_required {
                new
            } else {
                self.op(Op::If(&holds, &new, &column(fields.len() + word)?), BIGINT, span)
            };
            Ok((start + word, kept))
        };
        let changed = updates.iter().map(update).collect::<Bound<Vec<_>>>()?;
        scope.states.changed.extend(changed);
        Ok(result)
    }

    fn state_term(&self, scope: &mut Scope, term: Term, span: Span) -> Bound<Typed> {
        let facts = Facts { nullable: !matches!(term, Term::State(_)), ..Facts::within(word_range(self.bits())) };
        self.slot(scope, Slot::Term(term), facts, BIGINT, span)
    }

    /// A variable's condition, and the updates that its calls make, from left to right.
    pub(super) fn definition(&mut self, scope: &mut Scope, condition: &ast::Expr) -> Bound<(Expr, Vec<(usize, Expr)>)> {
        scope.states.required = required_calls(condition);
        let condition = self.condition(scope, condition)?.expr;
        let changed = std::mem::take(&mut scope.states.changed);
        Ok((condition, changed.into_iter().map(|(word, value)| (word, value.expr)).collect()))
    }

    /// `V.field` in MEASURES, if a state has that field. `ends` says that every match ends on a row of the variable.
    pub(super) fn state_field(
        &self,
        scope: &mut Scope,
        variable: usize,
        ends: bool,
        name: &Name,
        span: Span,
    ) -> Option<Bound<Typed>> {
        let candidates = scope.states.structs.iter().enumerate().filter_map(|(index, (state, users))| {
            Some((!users.contains(&variable), index, state.field(&name.text, self.bits(), span)?))
        });
        let (_, index, Inlined { value, ty }) = candidates.min_by_key(|(is_foreign, ..)| *is_foreign)?;
        let start = scope.states.start(index);
        Some(self.adopt(&value, ty, span, |word| {
            let field = start + word;
            self.state_term(scope, if ends { Term::State(field) } else { Term::StateAfter { variable, field } }, span)
        }))
    }
}

/// Keeps, and numbers from 0, only the words of state that a condition or a measure depends on.
pub fn compact_state(operator: &mut Match) {
    let Match { variables, terms, measures, state_fields, .. } = operator;
    let mut pending: Vec<&Expr> = variables.iter().map(|variable| &variable.condition).chain(&*measures).collect();
    let mut live = BTreeSet::new();
    while !pending.is_empty() {
        for term in Program::new(std::mem::take(&mut pending)).columns() {
            if let Term::State(field) | Term::StateAfter { field, .. } = terms[term]
                && live.insert(field)
            {
                let updates = variables.iter().flat_map(|variable| &variable.updates);
                pending.extend(updates.filter(|(word, _)| *word == field).map(|(_, value)| value));
            }
        }
    }
    let renumber = |word: &mut usize| *word = live.range(..*word).count();
    for variable in variables {
        variable.updates.retain(|(word, _)| live.contains(word));
        variable.updates.iter_mut().for_each(|(word, _)| renumber(word));
    }
    for term in terms {
        if let Term::State(field) | Term::StateAfter { field, .. } = term {
            renumber(field);
        }
    }
    *state_fields = live.len();
}
