//! The operations on DOUBLEs that the engine has no instruction for, in terms of those that it has. Each gives exactly what
//! the host does.

use super::{RANGE, decimal, elementary};
use crate::symbolic::Sym;
use crate::{Binary, Expr, Op, Program, Rounding, Unary};

impl Program {
    /// With no operation on DOUBLEs but FloatAdd, FloatMultiply, Scale, Significand and Exponent.
    pub fn expanded(self) -> Program {
        if !self.steps.iter().any(|(op, _)| op.is_float()) {
            return self;
        }
        let mut built: Vec<Expr> = Vec::with_capacity(self.steps.len());
        for &(op, span) in &self.steps {
            let whole = || Expr::new(op.map(|&step| built[step].clone()), span);
            built.push(expansion(op.map(|&step| Sym::new(&built[step], span))).map_or_else(whole, |word| word.expr));
        }
        Program::new(self.results.iter().map(|&step| &built[step]))
    }
}

fn expansion(op: Op<Sym>) -> Option<Sym> {
    Some(match &op {
        Op::Unary(Unary::ToDouble { scale }, x) => to_double(x, *scale),
        Op::Unary(Unary::FromDouble { scale }, x) => from_double(x, *scale),
        Op::Unary(Unary::Whole(rounding), x) => whole(x, *rounding),
        Op::Unary(Unary::Sqrt, x) => square_root(x),
        Op::Unary(Unary::Exp, x) => elementary::exp(x),
        Op::Unary(base @ (Unary::Ln | Unary::Log10 | Unary::Log2), x) => elementary::log(*base, x),
        Op::Binary(Binary::FloatDivide, a, b) => quotient(a, b),
        Op::Binary(Binary::FloatRemainder, a, b) => remainder(a, b),
        Op::Binary(Binary::Power, a, b) => elementary::power(a, b),
        _ => return None,
    })
}

/// The quotient of the significands has at least 55 bits, so rounding it to odd first changes nothing.
fn quotient(a: &Sym, b: &Sym) -> Sym {
    let ([dividend, above], [divisor, below]) = (a.parts(), b.parts());
    dividend.over(1 << 56, divisor, Rounding::Odd).scale(above.minus(below.plus(56)))
}

/// Likewise, once the word has been shifted up to 61 bits.
fn to_double(word: &Sym, scale: u8) -> Sym {
    let divisor = 5i64.pow(scale.into());
    let (extra, shift) =
        (i64::from(divisor.ilog2()) - 1, word.of(9).minus(word.scale(0).unary(Unary::Exponent)).max(0));
    word.shl(&shift).over(1 << extra, divisor, Rounding::Odd).scale(word.of(-extra - i64::from(scale)).minus(shift))
}

fn from_double(x: &Sym, scale: u8) -> Sym {
    let with_bit = |word: i64, bit: u32| Some(word | 1 << bit).filter(|&word| decimal(word, scale).is_some());
    let most = (0..63).rev().fold(0, |word, bit| with_bit(word, bit).unwrap_or(word));
    let [significand, exponent] = x.within(-most, most).unary(Unary::Abs).parts();
    let count = exponent.plus(i64::from(scale) + 1);
    let twice = match scale {
        0 => significand.shifted(&count),
        _ => significand.shifted_product(&x.of(5i64.pow(scale.into())), &count),
    };
    twice.shr(1).plus(twice.and(1)).times(x.sign())
}

fn whole(x: &Sym, rounding: Rounding) -> Sym {
    let [significand, exponent] = x.parts();
    let count = exponent.negated().max(0).min(62);
    let fraction = x.of(1).shl(&count).minus(1);
    let bias = match rounding {
        Rounding::Floor => x.of(0),
        Rounding::Ceiling => fraction,
        Rounding::HalfAway => fraction.plus(significand.greater(0)).shr(1),
        _ => fraction.and(significand.sar(63)),
    };
    significand.plus(bias).sar(count).scale(exponent.max(0))
}

/// Newton's method finds the reciprocal root to 40 bits. One step on an exact remainder then gives the nearest root of 54
/// bits, and the sign of its own remainder says on which side the true one lies.
fn square_root(x: &Sym) -> Sym {
    let [significand, exponent] = x.within(0, *RANGE.end()).parts();
    let is_odd = exponent.and(1);
    // From a quarter to below 1, with 62 bits after the point. The reciprocal root has 61.
    let radicand = significand.shl(is_odd.plus(8));
    let [intercept, slope] = [(1.7877, 61), (0.81, 62)].map(|(coefficient, bits)| {
        let [odd, even] = [1.0, 2f64.sqrt()].map(|factor| (coefficient * factor * 2f64.powi(bits)) as i64);
        is_odd.select(odd, even)
    });
    let mut reciprocal = intercept.minus(significand.shl(10).high(slope));
    for _ in 0..3 {
        let factor = x.of(3 << 56).minus(radicand.high(reciprocal.high(&reciprocal)));
        reciprocal = reciprocal.high(factor.shl(5)).shl(2);
    }
    let upper = radicand.high(&reciprocal).shr(28);
    let correction = radicand.minus(upper.times(&upper)).high(&reciprocal).plus(32).sar(6);
    let root = upper.shl(23).plus(correction);
    let left = radicand.shl(46).minus(root.times(&root));
    root.shl(1).plus(left.sign()).scale(exponent.sar(1).minus(28))
}

/// The dividend's significand times a power of two, modulo the divisor's. Barrett's method reduces each product.
fn remainder(a: &Sym, b: &Sym) -> Sym {
    let ([dividend, above], [modulus, below]) = (a.unary(Unary::Abs).parts(), b.unary(Unary::Abs).parts());
    // A NULL dividend must hide a division by zero.
    let reciprocal = dividend.and(0).or(1 << 52).over(1 << 62, &modulus, Rounding::TowardZero);
    let reduced = |word: Sym| word.less(&modulus).select(&word, word.minus(&modulus));
    let product = |a: &Sym, b: &Sym| {
        let times = a.shl(10).high(b.shl(10)).high(&reciprocal).sar(6);
        reduced(a.times(b).minus(times.times(&modulus)))
    };
    let distance = above.minus(&below);
    let square = |power: Sym, bit: i64| reduced(product(&power, &power).shl(distance.sar(bit).and(1)));
    let power = (0..6).rev().fold(a.of(1).shl(distance.sar(6)), square);
    distance.less(0).select(a, product(&reduced(dividend), &power).times(a.sign()).scale(below))
}
