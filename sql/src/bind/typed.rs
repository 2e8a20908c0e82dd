//! Expressions with their types, and the one place where operations are built.

use std::fmt;

use super::quotient::Digits;
use super::{Binder, Result};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::{Binary, Expr, Op, Program, Span, Type, Unary, Word, limits, word_range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The literal NULL, which takes any type.
    Null,
    Of(Type),
    /// A length of time, in the ticks of this DATE or TIMESTAMP.
    Interval(Type),
    /// A length of time in months.
    Months,
}

pub const BOOLEAN: Kind = Kind::Of(Type::Boolean);
pub const BIGINT: Kind = Kind::Of(Type::BigInt);

impl Kind {
    pub fn decimal(scale: u8) -> Self {
        Kind::Of(Type::Decimal { precision: limits::DIGITS, scale })
    }

    /// The type of a column that holds it.
    pub fn ty(self) -> Type {
        match self {
            Kind::Null | Kind::Months => Type::Int,
            Kind::Of(ty) | Kind::Interval(ty) => ty,
        }
    }

    pub fn is(self, test: fn(Type) -> bool) -> bool {
        matches!(self, Kind::Of(ty) if test(ty))
    }

    /// What a 1 in the word stands for, in a measure that all numbers share, and all times.
    pub fn unit(self) -> i128 {
        let ty = self.ty();
        if ty.has_ticks() { ty.tick().into() } else { 10i128.pow((limits::DIGITS - ty.scale()).into()) }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Kind::Null => f.write_str("NULL"),
            Kind::Of(ty) => ty.fmt(f),
            Kind::Interval(_) => f.write_str("INTERVAL"),
            Kind::Months => f.write_str("INTERVAL MONTH"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: Expr,
    pub facts: Facts,
    pub kind: Kind,
    /// Its text, which folding may have taken from `expr`.
    pub span: Span,
    /// If a quotient goes into it: the value before it was rounded to its scale.
    pub unrounded: Digits,
}

impl Typed {
    pub fn new(expr: Expr, facts: Facts, kind: Kind, span: Span) -> Self {
        Typed { expr, facts, kind, span, unrounded: None }
    }

    pub fn constant(word: Word, kind: Kind, span: Span) -> Self {
        Typed::new(Expr::constant(word, span), Facts::constant(word), kind, span)
    }

    pub fn column(index: usize, facts: Facts, kind: Kind, span: Span) -> Self {
        Typed::new(Expr::column(index, span), facts, kind, span)
    }

    pub fn null(span: Span) -> Self {
        Typed::constant(None, Kind::Null, span)
    }

    /// The word, if it is a constant and not NULL.
    pub fn word(&self) -> Option<i64> {
        self.expr.as_constant().flatten()
    }

    pub fn of_kind(self, kind: Kind) -> Self {
        Typed { kind, ..self }
    }

    /// With bounds that the facts of its operations do not show.
    pub fn within(self, low: i64, high: i64) -> Self {
        let facts =
            Facts { low: self.facts.low.clamp(low, high), high: self.facts.high.clamp(low, high), ..self.facts };
        Typed { facts, ..self }
    }
}

impl Binder<'_> {
    /// The operation, or something simpler that the facts show to give the same.
    pub(super) fn op(&self, op: Op<&Typed>, kind: Kind, span: Span) -> Typed {
        self.operations.set(self.operations.get() + 1);
        let facts = Facts::of(op.map(|operand| operand.facts), self.bits());
        let folded = |op| Expr::folded(op, span, self.bits());
        let expr = match op {
            _ if facts.low == facts.high && !facts.nullable && !facts.faulty => Expr::constant(Some(facts.low), span),
            Op::CheckRange { value, low, high } if value.facts.low >= low && value.facts.high <= high => {
                value.expr.clone()
            }
            Op::Unary(Unary::Try, value) if !value.facts.faulty => value.expr.clone(),
            Op::Unary(Unary::Abs, value) if value.facts.low >= 0 => value.expr.clone(),
            Op::Binary(Binary::Coalesce, value, _) if !value.facts.nullable => value.expr.clone(),
            Op::Unary(Unary::IsNull, value) if !value.facts.nullable && !value.facts.faulty => {
                Expr::constant(Some(0), span)
            }
            Op::Unary(Unary::Not, value) if let Op::Binary(Binary::Compare(comparison), a, b) = value.expr.op() => {
                folded(Op::Binary(Binary::Compare(comparison.negated()), a.clone(), b.clone()))
            }
            _ => folded(op.map(|operand| operand.expr.clone())),
        };
        let facts = expr.as_constant().map_or(facts, Facts::constant);
        Typed::new(expr, facts, kind, span)
    }

    pub(super) fn unary(&self, op: Unary, value: &Typed, kind: Kind, span: Span) -> Typed {
        self.op(Op::Unary(op, value), kind, span)
    }

    pub(super) fn binary(&self, op: Binary, left: &Typed, right: &Typed, kind: Kind, span: Span) -> Typed {
        self.op(Op::Binary(op, left, right), kind, span)
    }

    /// An associative operation on one or more values, as a shallow tree.
    pub(super) fn reduce(&self, op: Binary, values: &[Typed], kind: Kind, span: Span) -> Typed {
        if let [value] = values {
            return Typed { kind, span, ..value.clone() };
        }
        let (left, right) = values.split_at(values.len().div_ceil(2));
        self.binary(op, &self.reduce(op, left, kind, span), &self.reduce(op, right, kind, span), kind, span)
    }

    /// The first result of `program`, with `arguments` in place of its columns.
    pub(super) fn inline(&self, program: &Program, arguments: &[Typed], kind: Kind, span: Span) -> Result<Typed> {
        let mut values: Vec<Typed> = Vec::with_capacity(program.steps.len());
        for &(op, span) in &program.steps {
            values.push(match op {
                Op::Column(index) => arguments[index].clone(),
                _ => self.op(op.map(|&step| &values[step]), kind, span),
            });
        }
        self.check_size(span)?;
        Ok(Typed { kind, span, ..values.swap_remove(program.results[0]) })
    }

    /// Counts work towards the limit on operations.
    pub(super) fn charge(&self, operations: usize, span: Span) -> Result<()> {
        self.operations.set(self.operations.get() + operations);
        self.check_size(span)
    }

    pub(super) fn check_size(&self, span: Span) -> Result<()> {
        let what = "operations in a query, with every call of a function written out";
        self.at_most(self.operations.get(), limits::OPERATIONS, what, span)
    }

    pub(super) fn as_word(&self, exact: i128) -> Option<i64> {
        i64::try_from(exact).ok().filter(|word| word_range(self.bits()).contains(word))
    }

    /// A constant that the text at `span` needs.
    pub(super) fn constant(&self, exact: i128, kind: Kind, span: Span) -> Result<Typed> {
        self.as_word(exact).map(|word| Typed::constant(Some(word), kind, span)).ok_or_else(|| {
            let message =
                format!("{} needs the number {exact}, which does not fit {} bits", self.quote(span), self.bits());
            self.error(span, message)
                .hint((self.bits() < 64 && i64::try_from(exact).is_ok()).then_some(Hint::WiderEngine))
        })
    }
}
