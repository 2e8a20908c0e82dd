//! Calls of C functions.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::scope::{Scope, Slot};
use super::table::{Extent, FromWindow, RowWindowSpec};
use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Result, aggregate};
use crate::c::{Callee, Inlined, Input, Refusal, Signature, State, WindowInput};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::{Call, Name};
use crate::{
    Aggregate, AggregateKind, Binary, Comparison, Expr, Frame, Op, OverFunction, Program, Recurrence, Span, Term, Type,
    word_range,
};

fn range(value: &Typed) -> RangeInclusive<i64> {
    value.facts.low..=value.facts.high
}

/// How a value of this kind can enter C.
fn scaling(kind: Kind) -> Option<Hint> {
    kind.is(|ty| matches!(ty, Type::Decimal { scale: ..=18, .. }))
        .then(|| Hint::ScaleForC(10u64.pow(kind.ty().scale().into())))
}

/// A row's fields. One that cannot be read is an error only if the function reads it.
type Fields = Vec<Result<Typed>>;

impl Binder<'_> {
    /// The C function that a call means. It hides a function of the language only if it is spelled exactly so, and
    /// never an aggregate.
    pub(super) fn c_function(&self, name: &Name, is_built_in: bool) -> Option<Callee> {
        let is_aggregate = aggregate::NAMES.iter().any(|aggregate| name.is(aggregate));
        self.text
            .c_functions
            .function(&name.text)
            .filter(|callee| !is_built_in || !is_aggregate && callee.name() == name.text)
    }

    pub(super) fn refused<T>(&self, outcome: Result<T, Refusal>) -> Result<T> {
        outcome.map_err(|refusal| refusal.diagnostic(&self.plan.sources))
    }

    pub(super) fn c_call(&mut self, scope: &mut Scope, callee: &Callee, call: &Call) -> Result<Typed> {
        if self.text.function(&call.name).is_some() {
            return Err(self.repeated("a SQL function", &call.name).hint(Hint::Rename));
        }
        let signature = self.refused(callee.signature())?;
        let keeps_state = matches!(signature, Signature::Row { state: Some(_), .. });
        if call.filter.is_some() || call.over.is_some() && !keeps_state {
            let error = self.error(call.span, "a C function takes no FILTER, and OVER only if it keeps a state");
            return Err(error.hint(match signature {
                Signature::Window { rows, .. } if call.filter.is_none() => Some(Hint::CallOverRows(rows)),
                _ => None,
            }));
        }
        call.require_plain(keeps_state, &self.plan.sources)?;

        let count = if let Signature::Scalar { arguments } = &signature { arguments.len() } else { 0 };
        self.arity(call, count, count)?;
        let value = match signature {
            Signature::Scalar { arguments } => self.scalar_call(scope, callee, &arguments, call),
            Signature::Window { fields, rows } => self.window_call(scope, callee, &fields, rows, call.span),
            Signature::Row { fields, state: Some(state) } if call.over.is_some() => {
                self.state_call(scope, callee, &fields, state.words(), call)
            }
            Signature::Row { fields, state } => self.row_call(scope, callee, &fields, state, call.span),
        };
        // Code that unrolls to little can still take long to unroll.
        self.operations.set(self.operations.get() + callee.work() / 100);
        value
    }

    fn c_value(&self, value: &Typed, input: &Input) -> Result<Typed> {
        if input.is_double {
            return self.to_double(value, value.span);
        }
        let required =
            self.require(value, |ty| ty.is_integer() || ty == Type::Boolean, "an integer or a BOOLEAN, to enter C");
        required.map(|()| value.clone()).map_err(|error| error.hint(scaling(value.kind)))
    }

    /// An expression from C, with `column` giving each column that it reads.
    pub(super) fn inline_c(
        &self,
        expr: &Expr,
        ty: Type,
        span: Span,
        mut column: impl FnMut(usize) -> Result<Typed>,
    ) -> Result<Typed> {
        let program = Program::new([expr]);
        let mut columns = vec![Typed::null(span); program.columns().max().map_or(0, |last| last + 1)];
        for index in program.columns() {
            columns[index] = column(index)?;
        }
        self.inline(&program, &columns, Kind::Of(ty), span)
    }

    fn scalar_call(&mut self, scope: &mut Scope, callee: &Callee, inputs: &[Input], call: &Call) -> Result<Typed> {
        let arguments = self.exprs(scope, &call.arguments)?;
        let arguments = arguments
            .iter()
            .zip(inputs)
            .map(|(value, input)| self.c_value(value, input))
            .collect::<Result<Vec<_>>>()?;
        let Inlined { value, ty } =
            self.refused(callee.scalar(&arguments.iter().map(range).collect::<Vec<_>>(), call.span))?;
        self.inline_c(&value, ty, call.span, |index| Ok(arguments[index].clone()))
    }

    /// The columns of these names, with 0 for NULL and where `seen` does not hold; and their ranges.
    fn c_fields(
        &self,
        scope: &mut Scope,
        names: &[Input],
        seen: Option<&Expr>,
        span: Span,
    ) -> (Fields, Vec<RangeInclusive<i64>>) {
        let zero = Typed::constant(Some(0), BIGINT, span);
        let field = |input @ Input { name: text, .. }: &Input| {
            let name = Name { text: text.clone(), span };
            let kind = self.field(&scope.fields, None, &name)?.kind;
            if !input.is_double && !kind.is(|ty| ty.is_integer() || ty == Type::Boolean) {
                let error = self.error(
                    span,
                    format!("the column `{text}` must be an integer or a BOOLEAN, to enter C, not {kind}"),
                );
                return Err(error.hint(scaling(kind)));
            }
            let value = self.c_value(&self.name(scope, None, &name, span)?, input)?;
            let value = self.binary(Binary::Coalesce, &value, &zero, BIGINT, span);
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
        names: &[Input],
        rows: usize,
        span: Span,
    ) -> Result<Typed> {
        let seen = match &scope.from_window {
            FromWindow::Rows(RowWindowSpec { extent: Extent::Sliding(Frame::Rows(size)), seen, .. })
                if *size == rows && scope.clause.aggregates =>
            {
                seen.clone()
            }
            _ => {
                let error = self.error(span, format!("{} takes a window of {rows} rows", callee.name()));
                return Err(error.hint(Hint::CallOverRows(rows)));
            }
        };
        let (fields, ranges) = self.c_fields(scope, names, seen.as_ref(), span);
        let (Inlined { value, ty }, past) = self.refused(callee.window(&ranges, span))?;
        let of_row = |value: &Expr| self.inline_c(value, Type::BigInt, span, |field| fields[field].clone());
        self.inline_c(&value, ty, span, |index| {
            let (function, facts) = match &past[index] {
                WindowInput::Row { value, rows: 0, .. } => return of_row(value),
                WindowInput::Row { value, rows, default } => {
                    let (Typed { expr, facts, .. }, default) =
                        (of_row(value)?, Typed::constant(*default, BIGINT, span));
                    (OverFunction::Lag { value: expr, rows: *rows, default: default.expr }, facts.or(default.facts))
                }
                WindowInput::Sum { value, rows } => {
                    let Typed { expr: argument, facts, .. } = of_row(value)?;
                    let total =
                        Facts::of(Op::Binary(Binary::Multiply, facts, Facts::within(1..=*rows as i64)), self.bits());
                    let sum = Aggregate { span, ..Aggregate::of(AggregateKind::Sum, argument) };
                    (OverFunction::Aggregate(sum, Frame::Rows(*rows)), total)
                }
            };
            self.slot(scope, Slot::Sliding(function), facts, BIGINT, span)
        })
    }

    /// A function of a row and of so many `words` that its key keeps.
    fn state_call(
        &mut self,
        scope: &mut Scope,
        callee: &Callee,
        names: &[Input],
        words: usize,
        call: &Call,
    ) -> Result<Typed> {
        let (span, partition) = (call.span, self.row_partition(scope, call)?);
        let (fields, ranges) = self.c_fields(scope, names, None, span);
        let (Inlined { value, ty }, updates) = self.refused(callee.row(&ranges, false, span))?;
        let stored = |word| {
            Typed::column(word, Facts { nullable: false, ..Facts::within(word_range(self.bits())) }, BIGINT, span)
        };
        let mut arguments = vec![Expr::constant(None, span); fields.len()];
        let mut column = |index: usize| match index.checked_sub(fields.len()) {
            Some(word) => Ok(stored(word)),
            None => fields[index].clone().map(|field| {
                arguments[index] = field.expr;
                Typed::column(words + index, field.facts, BIGINT, span)
            }),
        };
        let result = self.inline_c(&value, ty, span, &mut column)?;
        let mut next: Vec<Expr> = (0..words).map(|word| stored(word).expr).collect();
        for (word, value) in updates {
            next[word] = self.inline_c(&value, Type::BigInt, span, &mut column)?.expr;
        }
        let function =
            OverFunction::Recurrence(Arc::new(Recurrence { is_zeroed: true, next, result: result.expr }), arguments);
        self.slot(scope, Slot::Over(partition, function), result.facts, result.kind, span)
    }

    fn row_call(
        &self,
        scope: &mut Scope,
        callee: &Callee,
        names: &[Input],
        state: Option<State>,
        span: Span,
    ) -> Result<Typed> {
        let start = match (state, scope.pattern.as_ref().and_then(|pattern| pattern.defining)) {
            (None, _) => 0,
            (Some(state), Some(variable)) => {
                self.require_outermost(scope, span)?;
                scope.states.claim(state, variable)
            }
            (Some(_), None) => {
                let error = self.error(span, format!("{} keeps a state, and needs OVER outside DEFINE", callee.name()));
                return Err(error.hint(Hint::ReadState));
            }
        };
        let (fields, ranges) = self.c_fields(scope, names, None, span);
        let (Inlined { value, ty }, updates) = self.refused(callee.row(&ranges, true, span))?;
        let is_required = scope.states.required.contains(&span);
        let mut column = |index: usize| match index.checked_sub(fields.len()) {
            None => fields[index].clone(),
            Some(word) => match scope.states.changed.get(&(start + word)) {
                Some(changed) => Ok(changed.clone()),
                None => self.state_term(scope, Term::State(start + word), span),
            },
        };
        let result = self.inline_c(&value, ty, span, &mut column)?;
        let holds = self.binary(
            Binary::Compare(Comparison::NotEqual),
            &result,
            &Typed::constant(Some(0), BIGINT, span),
            BIGINT,
            span,
        );
        let update = |(word, value): &(usize, Expr)| {
            let new = self.inline_c(value, Type::BigInt, span, &mut column)?;
            let kept = if is_required {
                new
            } else {
                self.op(Op::If(&holds, &new, &column(fields.len() + word)?), BIGINT, span)
            };
            Ok((start + word, kept))
        };
        let changed = updates.iter().map(update).collect::<Result<Vec<_>>>()?;
        scope.states.changed.extend(changed);
        Ok(result)
    }
}
