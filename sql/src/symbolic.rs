//! Arithmetic on 64-bit words that builds an expression, written briefly. Integers wrap round.

use crate::{Binary, Comparison, Expr, Op, Rounding, Span, Unary, double};

/// A word that is not known yet, and the text that the operations on it stand for.
#[derive(Clone, Debug)]
pub struct Sym {
    pub expr: Expr,
    span: Span,
}

/// Another word, an integer, or a DOUBLE.
pub trait Operand {
    fn expr(self, span: Span) -> Expr;
}

impl Operand for Sym {
    fn expr(self, _: Span) -> Expr {
        self.expr
    }
}

impl Operand for &Sym {
    fn expr(self, _: Span) -> Expr {
        self.expr.clone()
    }
}

impl Operand for i64 {
    fn expr(self, span: Span) -> Expr {
        Expr::constant(Some(self), span)
    }
}

impl Operand for f64 {
    fn expr(self, span: Span) -> Expr {
        Expr::constant(double::word(self), span)
    }
}

macro_rules! operations {
    ($($name:ident: $op:expr;)*) => {$(
        pub fn $name(&self, other: impl Operand) -> Sym {
            self.binary($op, other)
        }
    )*};
}

impl Sym {
    pub fn new(expr: &Expr, span: Span) -> Self {
        Sym { expr: expr.clone(), span }
    }

    /// For the same text.
    pub fn of(&self, value: impl Operand) -> Sym {
        Sym { expr: value.expr(self.span), span: self.span }
    }

    pub fn null(&self) -> Sym {
        Sym::new(&Expr::constant(None, self.span), self.span)
    }

    pub fn is(&self, word: i64) -> bool {
        self.expr.as_constant() == Some(Some(word))
    }

    fn op(&self, op: Op<Expr>) -> Sym {
        Sym { expr: Expr::folded(op, self.span, 64), span: self.span }
    }

    pub fn unary(&self, op: Unary) -> Sym {
        self.op(Op::Unary(op, self.expr.clone()))
    }

    pub fn binary(&self, op: Binary, other: impl Operand) -> Sym {
        self.op(Op::Binary(op, self.expr.clone(), other.expr(self.span)))
    }

    operations! {
        plus: Binary::WrappingAdd;
        minus: Binary::WrappingSubtract;
        times: Binary::WrappingMultiply;
        high: Binary::MultiplyHigh;
        and: Binary::BitAnd;
        or: Binary::BitOr;
        xor: Binary::BitXor;
        shl: Binary::ShiftLeft;
        sar: Binary::ShiftRightArithmetic;
        shr: Binary::ShiftRightLogical;
        min: Binary::Min;
        max: Binary::Max;
        coalesce: Binary::Coalesce;
        equals: Binary::Compare(Comparison::Equal);
        differs: Binary::Compare(Comparison::NotEqual);
        less: Binary::Compare(Comparison::Less);
        greater: Binary::Compare(Comparison::Greater);
        below: Binary::CompareUnsigned(Comparison::Less);
        float_plus: Binary::FloatAdd;
        float_times: Binary::FloatMultiply;
        float_over: Binary::FloatDivide;
        scale: Binary::Scale;
    }

    /// Of an integer or of a DOUBLE.
    pub fn negated(&self) -> Sym {
        self.of(0).minus(self)
    }

    pub fn float_minus(&self, other: &Sym) -> Sym {
        self.float_plus(other.negated())
    }

    pub fn is_null(&self) -> Sym {
        self.unary(Unary::IsNull)
    }

    /// -1, 0 or 1.
    pub fn sign(&self) -> Sym {
        self.min(1).max(-1)
    }

    /// The significand and the exponent of a DOUBLE.
    pub fn parts(&self) -> [Sym; 2] {
        [Unary::Significand, Unary::Exponent].map(|op| self.unary(op))
    }

    /// `self × factor ÷ divisor`.
    pub fn over(&self, factor: i64, divisor: impl Operand, rounding: Rounding) -> Sym {
        self.op(Op::Divide { dividend: self.expr.clone(), factor, divisor: divisor.expr(self.span), rounding })
    }

    /// `self` is the condition.
    pub fn select(&self, then: impl Operand, otherwise: impl Operand) -> Sym {
        self.op(Op::If(self.expr.clone(), then.expr(self.span), otherwise.expr(self.span)))
    }

    /// Out of range unless it lies between these.
    pub fn within(&self, low: i64, high: i64) -> Sym {
        self.op(Op::CheckRange { value: self.expr.clone(), low, high })
    }

    /// An overflow where the condition holds.
    pub fn overflows_if(&self, condition: &Sym) -> Sym {
        condition.binary(Binary::Add, i64::MAX).select(self, self)
    }

    /// The low word of `self × 2^count`, rounded down. `count` is below 64.
    pub fn shifted(&self, count: &Sym) -> Sym {
        self.sar(count.negated().max(0).min(63)).shl(count.max(0))
    }

    /// The same for the whole product with `factor`, and any count.
    pub fn shifted_product(&self, factor: &Sym, count: &Sym) -> Sym {
        let (high, low, right) = (self.high(factor), self.times(factor), count.negated().max(0).min(127));
        let straddling = low.shr(&right).or(high.shl(1).shl(right.xor(63)));
        count.greater(63).select(0, right.less(64).select(straddling, high.sar(&right)).shl(count.max(0)))
    }
}
