//! Division by a constant, as a multiplication by its reciprocal. The method is Granlund and Montgomery's.
//!
//! With `m` the least integer above `2^p / d`, the product `n × m / 2^p` is a little further from zero than `n / d`.
//! While that excess is below `1 / d`, its floor tells the quotient under every rounding.
//!
//! Every step passes on a NULL or a fault of the dividend, and a step overflows only if the quotient does.

use weir_bitstreams::{Opcode, sign_extend};
use weir_sql::word_range;

/// An operand of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Dividend,
    Constant(i64),
    Step(usize),
}

/// The operations that stand for one of a divider's.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The last gives the result.
    pub steps: Vec<(Opcode, Term, Term)>,
    word_bits: u32,
    /// Once there are none left, multipliers do the shifts.
    shifters: usize,
}

/// A value that is to be divided.
#[derive(Clone, Copy)]
struct Dividend {
    term: Term,
    /// It is at least the negative of this, and below this.
    reach: u128,
}

const ZERO: Term = Term::Constant(0);

impl Recipe {
    /// For a dividing `opcode`. `None` if the divisor is 0, or if a remainder times the factor may not fit a word.
    pub fn new(opcode: Opcode, factor: i64, divisor: i64, word_bits: u32, shifters: usize) -> Option<Recipe> {
        let mut recipe = Recipe { steps: Vec::new(), word_bits, shifters };
        let dividend = Dividend { term: Term::Dividend, reach: 1 << (word_bits - 1) };
        let (factor, magnitude) = (u128::from(factor.unsigned_abs()), u128::from(divisor.unsigned_abs()));
        let common = num_integer::gcd(factor, magnitude);
        match opcode {
            _ if divisor == 0 || opcode == Opcode::DivideOdd => return None,
            Opcode::Remainder => recipe.remainder(dividend, magnitude),
            _ => recipe.ratio(opcode, dividend, factor / common, magnitude / common, divisor < 0)?,
        };
        Some(recipe)
    }

    /// The steps that need more than an ALU.
    pub fn scarce_steps(&self) -> usize {
        self.steps.iter().filter(|(opcode, ..)| opcode.multiplies() || opcode.shifts()).count()
    }

    /// `n × factor ÷ d`, or its negative. The factor and `d` have no common divisor.
    fn ratio(&mut self, opcode: Opcode, n: Dividend, factor: u128, d: u128, negates: bool) -> Option<Term> {
        let signed = |factor: u128| Term::Constant(if negates { -(factor as i64) } else { factor as i64 });
        let of_magnitude = match opcode {
            Opcode::DivideFloor if negates => Opcode::DivideCeiling,
            Opcode::DivideCeiling if negates => Opcode::DivideFloor,
            _ => opcode,
        };
        let fits = |size: u128| size <= *word_range(self.word_bits).end() as u128;
        // The parts have the same sign, so one overflows only if the whole does.
        Some(match (factor, d) {
            (1, 1) if negates => self.step(Opcode::Subtract, ZERO, n.term),
            (1, 1) => self.step(Opcode::Move, n.term, n.term),
            (_, 1) => self.step(Opcode::Multiply, n.term, signed(factor)),
            (1, _) => {
                let quotient = self.quotient(of_magnitude, n, d);
                if negates { self.step(Opcode::WrappingSubtract, ZERO, quotient) } else { quotient }
            }
            _ if fits((d - 1) * factor) => {
                let whole = self.quotient(Opcode::Divide, n, d);
                let rest = self.rest(n, whole, d);
                let term = self.step(Opcode::WrappingMultiply, rest, self.constant(factor));
                let part = self.quotient(of_magnitude, Dividend { term, reach: (d - 1) * factor + 1 }, d);
                let whole = self.step(Opcode::Multiply, whole, signed(factor));
                self.step(if negates { Opcode::Subtract } else { Opcode::Add }, whole, part)
            }
            _ if factor > d => {
                let whole = self.step(Opcode::Multiply, n.term, signed(factor / d));
                let part = self.ratio(opcode, n, factor % d, d, negates)?;
                self.step(Opcode::Add, whole, part)
            }
            _ => return None,
        })
    }

    fn remainder(&mut self, n: Dividend, d: u128) -> Term {
        if d == 1 {
            return self.step(Opcode::BitAnd, n.term, ZERO);
        }
        if !d.is_power_of_two() {
            let whole = self.quotient(Opcode::Divide, n, d);
            return self.rest(n, whole, d);
        }
        let (mask, negative) = (self.constant(d - 1), self.step(Opcode::Less, n.term, ZERO));
        let sign = self.step(Opcode::WrappingSubtract, ZERO, negative);
        let bias = self.step(Opcode::BitAnd, sign, mask);
        let biased = self.step(Opcode::WrappingAdd, n.term, bias);
        let low = self.step(Opcode::BitAnd, biased, mask);
        self.step(Opcode::WrappingSubtract, low, bias)
    }

    fn rest(&mut self, n: Dividend, whole: Term, d: u128) -> Term {
        let taken = self.step(Opcode::WrappingMultiply, whole, self.constant(d));
        self.step(Opcode::WrappingSubtract, n.term, taken)
    }

    /// `d` is at least 2, so nothing overflows.
    fn quotient(&mut self, opcode: Opcode, n: Dividend, d: u128) -> Term {
        if d.is_power_of_two() {
            return self.quotient_by_shift(opcode, n.term, d);
        }
        let floor = |this: &mut Self, term: Term| {
            let (m, shift) = this.reciprocal(d, n.reach, 0).expect("one bit more than the dividend's is enough");
            let high = this.high_word(term, m);
            this.shift(high, shift)
        };
        match opcode {
            Opcode::DivideHalfAway => self.rounded_quotient(n, d),
            Opcode::DivideFloor => {
                let negative = self.step(Opcode::Less, n.term, ZERO);
                let nearer = self.step(Opcode::WrappingAdd, n.term, negative);
                let (floor, became_zero) = (floor(self, nearer), self.step(Opcode::Equal, n.term, Term::Constant(-1)));
                self.step(Opcode::WrappingSubtract, floor, became_zero)
            }
            Opcode::DivideCeiling => {
                let positive = self.step(Opcode::Less, ZERO, n.term);
                let nearer = self.step(Opcode::WrappingSubtract, n.term, positive);
                let (floor, is_not_zero) = (floor(self, nearer), self.step(Opcode::NotEqual, n.term, ZERO));
                self.step(Opcode::WrappingAdd, floor, is_not_zero)
            }
            _ => {
                let (floor, negative) = (floor(self, n.term), self.step(Opcode::Less, n.term, ZERO));
                self.step(Opcode::WrappingAdd, floor, negative)
            }
        }
    }

    /// The product's excess takes a tie away from zero, so half is simply added. An odd `d` needs a bit more precision.
    fn rounded_quotient(&mut self, n: Dividend, d: u128) -> Term {
        let bits = self.word_bits;
        let has_headroom = |&(m, shift): &(u128, u32)| ((n.reach * m) >> bits) + (1 << (shift - 1)) < 1 << (bits - 1);
        if let Some((m, shift)) = self.reciprocal(d, n.reach << (d % 2), 1).filter(has_headroom) {
            let high = self.high_word(n.term, m);
            let biased = self.step(Opcode::WrappingAdd, high, self.constant(1 << (shift - 1)));
            return self.shift(biased, shift);
        }
        let whole = self.quotient(Opcode::Divide, n, d);
        let (rest, half) = (self.rest(n, whole, d), d.div_ceil(2) as i64);
        let up = self.step(Opcode::LessOrEqual, Term::Constant(half), rest);
        let down = self.step(Opcode::LessOrEqual, rest, Term::Constant(-half));
        let raised = self.step(Opcode::WrappingAdd, whole, up);
        self.step(Opcode::WrappingSubtract, raised, down)
    }

    /// A shift gives the floor, and the bits that it drops say whether to add 1.
    fn quotient_by_shift(&mut self, opcode: Opcode, n: Term, d: u128) -> Term {
        let (floor, sign) = (self.shift(n, d.ilog2()), 1 << (self.word_bits - 1));
        let mut low_bits = |mask: u128| self.step(Opcode::BitAnd, n, self.constant(mask));
        let rounds_up = match opcode {
            Opcode::DivideFloor => return floor,
            Opcode::DivideCeiling => {
                let low = low_bits(d - 1);
                self.step(Opcode::NotEqual, low, ZERO)
            }
            Opcode::DivideHalfAway => {
                let (low, negative) = (low_bits(d - 1), self.step(Opcode::Less, n, ZERO));
                let low = self.step(Opcode::WrappingSubtract, low, negative);
                self.step(Opcode::LessOrEqual, self.constant(d / 2), low)
            }
            _ => {
                let sign_and_low = low_bits(sign | (d - 1));
                self.step(Opcode::Below, self.constant(sign), sign_and_low)
            }
        };
        self.step(Opcode::WrappingAdd, floor, rounds_up)
    }

    /// The `m` below `2^word_bits` that serves dividends within `reach`, and by how much its `p` exceeds the word.
    fn reciprocal(&self, d: u128, reach: u128, least_shift: u32) -> Option<(u128, u32)> {
        let candidate = |shift: u32| ((1 << (self.word_bits + shift)) / d + 1, shift);
        let candidates = (least_shift..self.word_bits).map(candidate);
        let is_precise = |&(m, shift): &(u128, u32)| {
            let power = 1 << (self.word_bits + shift);
            (m * d - power) * reach <= power
        };
        candidates.take_while(|&(m, _)| m >> self.word_bits == 0).find(is_precise)
    }

    /// The floor of `n × m / 2^word_bits`. The multiplier is signed, and so takes a large `m` for `2^word_bits` less.
    fn high_word(&mut self, n: Term, m: u128) -> Term {
        let high = self.step(Opcode::MultiplyHigh, n, self.constant(m));
        if m >> (self.word_bits - 1) == 0 { high } else { self.step(Opcode::WrappingAdd, high, n) }
    }

    fn shift(&mut self, n: Term, bits: u32) -> Term {
        match (bits, self.shifters) {
            (0, _) => n,
            (_, 0) => self.high_word(n, 1 << (self.word_bits - bits)),
            _ => {
                self.shifters -= 1;
                self.step(Opcode::ShiftRight, n, Term::Constant(bits.into()))
            }
        }
    }

    /// The word with these bits.
    fn constant(&self, bits: u128) -> Term {
        Term::Constant(sign_extend(bits as u64, self.word_bits))
    }

    fn step(&mut self, opcode: Opcode, a: Term, b: Term) -> Term {
        self.steps.push((opcode, a, b));
        Term::Step(self.steps.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROUNDINGS: [Opcode; 4] = [Opcode::Divide, Opcode::DivideHalfAway, Opcode::DivideFloor, Opcode::DivideCeiling];

    fn fit(exact: i128, bits: u32) -> Option<i128> {
        (-1 << (bits - 1)..1 << (bits - 1)).contains(&exact).then_some(exact)
    }

    /// `None` is an overflow.
    fn run(recipe: &Recipe, n: i128) -> Option<i128> {
        let (bits, mut values) = (recipe.word_bits, Vec::new());
        let wrap = |value: i128| value << (128 - bits) >> (128 - bits);
        for &(opcode, a, b) in &recipe.steps {
            let [a, b] = [a, b].map(|term| match term {
                Term::Dividend => n,
                Term::Constant(word) => fit(word.into(), bits).unwrap(),
                Term::Step(step) => values[step],
            });
            values.push(match opcode {
                Opcode::Move => a,
                Opcode::Add => fit(a + b, bits)?,
                Opcode::Subtract => fit(a - b, bits)?,
                Opcode::Multiply => fit(a * b, bits)?,
                Opcode::WrappingAdd => wrap(a + b),
                Opcode::WrappingSubtract => wrap(a - b),
                Opcode::WrappingMultiply => wrap(a * b),
                Opcode::MultiplyHigh => (a * b) >> bits,
                Opcode::ShiftRight => a >> b,
                Opcode::BitAnd => a & b,
                Opcode::Equal => (a == b).into(),
                Opcode::NotEqual => (a != b).into(),
                Opcode::Less => (a < b).into(),
                Opcode::LessOrEqual => (a <= b).into(),
                Opcode::Below => ((a as u128) < b as u128).into(),
                _ => panic!("{opcode:?}"),
            });
        }
        values.pop()
    }

    fn exact(opcode: Opcode, n: i128, d: i128) -> i128 {
        let floor = |n: i128, d: i128| (n * d.signum()).div_euclid(d.abs());
        match opcode {
            Opcode::Remainder => n % d,
            Opcode::DivideFloor => floor(n, d),
            Opcode::DivideCeiling => -floor(-n, d),
            Opcode::DivideHalfAway => (n.abs() + d.abs() / 2) / d.abs() * n.signum() * d.signum(),
            _ => n / d,
        }
    }

    fn compare(factor: i128, d: i128, bits: u32, dividends: &[i128]) {
        for opcode in ROUNDINGS.into_iter().chain((factor == 1).then_some(Opcode::Remainder)) {
            for shifters in [0, 2] {
                let Some(recipe) = Recipe::new(opcode, factor as i64, d as i64, bits, shifters) else {
                    assert!(fit(factor.min(d.abs()) * (d.abs() - 1), bits).is_none(), "{factor} / {d}");
                    continue;
                };
                for &n in dividends {
                    let wanted = fit(exact(opcode, n * factor, d), bits);
                    assert_eq!(run(&recipe, n), wanted, "{opcode:?}: {n} × {factor} / {d} by {recipe:?}");
                }
            }
        }
    }

    #[test]
    fn every_division_of_short_words_is_exact() {
        let words: Vec<i128> = (-128..128).collect();
        for &d in words.iter().filter(|&&d| d != 0) {
            [1, 2, 3, 7, 10, 25, 100, 127].into_iter().for_each(|factor| compare(factor, d, 8, &words));
        }
    }

    /// The excess is largest at the ends of the word, and shows next to a multiple or a tie.
    #[test]
    fn whole_words_are_exact_at_the_edges() {
        for bits in [32, 64] {
            let top = 1_i128 << (bits - 1);
            let powers = (0..bits).map(|k| 1 << k).chain((1..19).map(|k| 10_i128.pow(k))).chain([top / 3, top / 7 * 5]);
            let divisors = powers.flat_map(|d| [d - 1, d, d + 1, -d]).chain(5..130).chain([641, 3600, 86_400_000]);
            for d in divisors.filter(|&d| d != 0 && fit(d, bits).is_some()) {
                for factor in [1, 3, 100, 1_000_000, top - 1] {
                    let limit = top * d.abs() / factor;
                    let ends = [0, top, top / d * d, top / d * d - d, limit].into_iter().flat_map(|n| [n, -n]);
                    let near = ends.flat_map(|n| [n, n + d / 2, n - d / 2]).flat_map(|n| n - 2..=n + 2);
                    compare(factor, d, bits, &near.filter_map(|n| fit(n, bits)).collect::<Vec<_>>());
                }
            }
        }
    }

    #[test]
    fn everyday_divisions_take_few_scarce_units() {
        let multipliers = |opcode, factor, divisor| {
            let steps = Recipe::new(opcode, factor, divisor, 64, 1).unwrap().steps;
            steps.iter().filter(|(opcode, ..)| opcode.multiplies()).count()
        };
        assert_eq!([Opcode::Remainder, Opcode::DivideHalfAway].map(|opcode| multipliers(opcode, 1, 64)), [0, 0]);
        assert_eq!([10, 100, 1000, 10_000].map(|d| multipliers(Opcode::DivideHalfAway, 1, d)), [1; 4]);
        assert_eq!(Recipe::new(Opcode::DivideHalfAway, 100, 4, 64, 1).unwrap().steps.len(), 1);
    }
}
