//! DOUBLE: how it lies in a word, and what its operations give, in the host's own arithmetic.
//!
//! The word is the binary64 magnitude, negated as an integer if the number is negative. So DOUBLEs compare, and change
//! their sign, as integers do. There is one zero, and no infinity or NaN.

mod elementary;
mod expansion;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::{Binary, Expr, FaultKind, Op, Program, Rounding, Span, Unary};

/// The words that are DOUBLEs.
pub const RANGE: RangeInclusive<i64> = -(f64::MAX.to_bits() as i64)..=f64::MAX.to_bits() as i64;
pub(crate) const ONE: i64 = 1f64.to_bits() as i64;

/// How far a logarithm, an exponential or a power may be from the true value, as a share of that.
pub const BOUND: f64 = 1e-12;

/// Below that of any other number.
const EXPONENT_OF_ZERO: i64 = -1130;

/// `None` for an infinity or a NaN.
pub fn word(value: f64) -> Option<i64> {
    value.is_finite().then(|| value.abs().to_bits() as i64 * if value < 0.0 { -1 } else { 1 })
}

pub fn value(word: i64) -> f64 {
    f64::from_bits(word.unsigned_abs()).copysign(word as f64)
}

fn checked(value: f64) -> Result<i64, FaultKind> {
    word(value).ok_or(if value.is_nan() { FaultKind::OutOfRange } else { FaultKind::Overflow })
}

pub(crate) fn unary(op: Unary, operand: i64) -> Result<i64, FaultKind> {
    let x = value(operand);
    let elementary = |host: f64| agreed(Op::Unary(op, operand), host);
    match op {
        Unary::Significand => Ok(parts(operand).0),
        Unary::Exponent => Ok(parts(operand).1),
        Unary::ToDouble { scale } => checked(format!("{operand}e-{scale}").parse().expect("that spells a number")),
        Unary::FromDouble { scale } => decimal(operand, scale).ok_or(FaultKind::OutOfRange),
        Unary::Whole(Rounding::Floor) => checked(x.floor()),
        Unary::Whole(Rounding::Ceiling) => checked(x.ceil()),
        Unary::Whole(Rounding::HalfAway) => checked(x.round()),
        Unary::Whole(_) => checked(x.trunc()),
        Unary::Sqrt => checked(x.sqrt()),
        Unary::Exp => elementary(x.exp()),
        _ if x <= 0.0 => Err(FaultKind::OutOfRange),
        Unary::Ln => elementary(x.ln()),
        Unary::Log10 => elementary(x.log10()),
        Unary::Log2 => elementary(x.log2()),
        _ => unreachable!("{op:?} is on integers"),
    }
}

pub(crate) fn binary(op: Binary, left: i64, right: i64) -> Result<i64, FaultKind> {
    let (a, b) = (value(left), value(right));
    match op {
        Binary::FloatAdd => checked(a + b),
        Binary::FloatMultiply => checked(a * b),
        Binary::FloatDivide | Binary::FloatRemainder if right == 0 => Err(FaultKind::DivisionByZero),
        Binary::FloatDivide => checked(a / b),
        Binary::FloatRemainder => checked(a % b),
        Binary::Power => agreed(Op::Binary(op, left, right), a.powf(b)),
        Binary::Scale => checked(scaled(left, right)),
        _ => unreachable!("{op:?} is on integers"),
    }
}

/// Libraries differ in the last bit of these functions, and a result must not depend on the backend. So where the engine's
/// value lies within [`BOUND`] of the host's, it stands for it. Where it does not, the host's shows the engine wrong.
fn agreed(op: Op<i64>, host: f64) -> Result<i64, FaultKind> {
    static PROGRAMS: LazyLock<Vec<(Op<()>, Program)>> = LazyLock::new(|| {
        let ops = [Unary::Ln, Unary::Log10, Unary::Log2, Unary::Exp].map(|op| Op::Unary(op, 0));
        let program = |op: Op<usize>| {
            let call = Expr::new(op.map(|&column| Expr::column(column, Span::default())), Span::default());
            (op.map(|_| ()), Program::new([&call]).expanded())
        };
        ops.into_iter().chain([Op::Binary(Binary::Power, 0, 1)]).map(program).collect()
    });
    let (_, program) = PROGRAMS.iter().find(|(known, _)| *known == op.map(|_| ())).expect("it is one of these");
    let row: Vec<_> = op.operands().map(|&word| Ok(Some(word))).collect();
    let engine = match program.evaluate(&row, &[], 64)[0] {
        Ok(Some(word)) => value(word),
        Err(fault) if fault.kind == FaultKind::Overflow => f64::INFINITY.copysign(host),
        _ => f64::NAN,
    };
    let [near, far] = [host, engine].map(|value| value.clamp(f64::MIN, f64::MAX));
    let is_close = (near - far).abs() <= BOUND * near.abs() + f64::from_bits(1);
    checked(if is_close { engine } else { host })
}

/// The significand and the exponent. A negative significand is from -2^53 to below -2^52.
fn parts(word: i64) -> (i64, i64) {
    if word == 0 {
        return (0, EXPONENT_OF_ZERO);
    }
    let field = (word.abs() >> 52).max(1);
    let significand = (word.abs() - ((field - 1) << 52)) * word.signum();
    let shift = i64::from((significand ^ significand >> 63).leading_zeros()) - 11;
    (significand << shift, field - 1075 - shift)
}

/// `integer × 2^power`, rounded once.
fn scaled(integer: i64, power: i64) -> f64 {
    let (power, magnitude) = (power.clamp(-1200, 1100) as i32, u128::from(integer.unsigned_abs()));
    let lost = -1074 - power;
    if lost > 0 && magnitude >> lost >> 53 == 0 {
        let units = (magnitude + (1 << (lost - 1)) - 1 + (magnitude >> lost & 1)) >> lost;
        return f64::from_bits(units as u64).copysign(integer as f64);
    }
    integer as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2)
}

/// The DOUBLE times 10^`scale`, rounded half away from zero.
fn decimal(word: i64, scale: u8) -> Option<i64> {
    let (significand, exponent) = parts(word.checked_abs()?);
    let product = i128::from(significand) * 10i128.pow(scale.into());
    let magnitude = match exponent {
        0.. => product.checked_mul(2i128.checked_pow(exponent as u32)?)?,
        _ => Rounding::HalfAway.divide(product, 1 << (-exponent).min(120)),
    };
    Some(i64::try_from(magnitude).ok()? * word.signum())
}
