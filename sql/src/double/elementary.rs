//! Logarithms, EXP and POWER, as series in fixed point. "Q62" means 62 bits after the point.
//!
//! Before it is rounded to 53 bits a result has about 58 right, so one that a DOUBLE can hold, such as LOG10(1000), is exact.
//! POWER loses a bit for each doubling of its result's exponent.

use std::f64::consts::{LOG2_E, SQRT_2};

use super::RANGE;
use crate::symbolic::Sym;
use crate::{Rounding, Unary};

/// In Q64.
const LN_2: u64 = 0xb172_17f7_d1cf_79ac;
const LOG10_2: i64 = 0x4d10_4d42_7de7_fbcc;
/// 2 ÷ ln 2, in Q61.
const TWICE_LOG2_E: i64 = 0x5c55_1d94_ae0b_f85e;

/// Estrin's scheme, whose products do not wait for one another. `x` is in Q64, and the sum is as the `coefficients` are.
fn polynomial(x: &Sym, coefficients: impl Iterator<Item = i64>) -> Sym {
    let (mut terms, mut power): (Vec<Sym>, _) =
        (coefficients.map(|coefficient| x.of(coefficient)).collect(), x.clone());
    while terms.len() > 1 {
        let pair = |pair: &[Sym]| pair.get(1).map_or(pair[0].clone(), |upper| power.high(upper).plus(&pair[0]));
        terms = terms.chunks(2).map(pair).collect();
        power = power.high(&power);
    }
    terms.swap_remove(0)
}

/// The integer that is nearest to a small DOUBLE.
fn nearest(x: &Sym) -> Sym {
    let shifter = x.of(1.5 * 2f64.powi(52));
    x.float_plus(&shifter).minus(shifter)
}

fn clamped(x: &Sym, most: f64) -> Sym {
    x.min(most).max(-most)
}

/// `e^rest × 2^power`, with `rest` in Q64 and at most ln 2 ÷ 2.
fn exponential(rest: &Sym, power: &Sym) -> Sym {
    polynomial(rest, (0..14).map(|degree| (1 << 62) / (1..=degree).product::<i64>())).scale(power.minus(62))
}

pub fn exp(x: &Sym) -> Sym {
    let x = clamped(x, 800.0);
    let ([significand, exponent], power) = (x.parts(), nearest(&x.float_times(LOG2_E)));
    exponential(&significand.shifted(&exponent.plus(64)).minus(power.times(LN_2 as i64)), &power)
}

/// `whole + fraction × 2^exponent`. The second part is at most a half, and has 61 bits however small it is.
struct Log2 {
    whole: Sym,
    fraction: Sym,
    exponent: Sym,
}

impl Log2 {
    /// For m from √½ to √2, and s = (m - 1) ÷ (m + 1), ln m is 2s(1 + s²/3 + s⁴/5 + …).
    fn of(x: &Sym) -> Self {
        let [significand, exponent] = x.parts();
        let is_low = significand.less((SQRT_2 * 2f64.powi(52)) as i64);
        let m = significand.shl(&is_low);
        let (excess, reciprocal) = (m.minus(1 << 53), x.of(1 << 54).over(1 << 62, m.plus(1 << 53), Rounding::HalfAway));
        let s = excess.shl(11).high(&reciprocal).shl(1);
        let series = polynomial(&s.high(&s), (0..11).map(|degree| TWICE_LOG2_E / (2 * degree + 1)));
        let [excess, shift] = excess.scale(0).parts();
        let fraction = excess.shl(10).high(series.high(reciprocal).shl(2));
        Log2 { whole: exponent.plus(53).minus(is_low), fraction, exponent: shift.minus(61) }
    }
}

pub fn log(base: Unary, x: &Sym) -> Sym {
    let Log2 { whole, fraction, exponent } = Log2::of(&x.within(1, *RANGE.end()));
    // The bits after the point that leave room for the whole part.
    let point = x.of(10).minus(whole.unary(Unary::Abs).scale(0).unary(Unary::Exponent));
    let sum = whole.shl(&point).plus(fraction.sar(exponent.plus(&point).negated().min(63)));
    let is_small = whole.equals(0);
    let (digits, exponent) = (is_small.select(fraction, sum), is_small.select(exponent, point.negated()));
    match base {
        Unary::Ln => digits.high((LN_2 >> 1) as i64).scale(exponent.plus(1)),
        Unary::Log10 => digits.high(LOG10_2).scale(exponent),
        _ => digits.scale(exponent),
    }
}

/// `y × log2 |x|` is estimated as a DOUBLE for its whole part, and worked out modulo 2 for its fraction.
pub fn power(x: &Sym, y: &Sym) -> Sym {
    let Log2 { whole, fraction, exponent } = Log2::of(&x.unary(Unary::Abs).max(1));
    let y = clamped(y, 2f64.powi(70));
    let [factor, shift] = y.parts();
    let estimate = y.float_times(whole.scale(0).float_plus(fraction.scale(&exponent)));
    let power = nearest(&clamped(&estimate, 1200.0));
    let count = shift.plus(63);
    let product = factor.shifted_product(&whole, &count).plus(factor.shifted_product(&fraction, &count.plus(exponent)));
    let rest = product.minus(power.shl(63)).high((LN_2 >> 1) as i64).shl(2);

    // A negative base takes only a whole power, and keeps its sign under an odd one.
    let (is_negative, decimals) = (x.less(0), shift.negated().max(0).min(63));
    let has_fraction = factor.sar(&decimals).shl(&decimals).differs(&factor);
    let is_odd = factor.sar(decimals).and(shift.less(1));
    let power = x.equals(0).select(y.sign().times(-2000), power).plus(is_negative.and(has_fraction).within(0, 0));
    let magnitude = exponential(&rest, &power);
    is_negative.and(is_odd).select(magnitude.negated(), magnitude)
}
