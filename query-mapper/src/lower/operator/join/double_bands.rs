//! Bands on DOUBLEs. The compare lanes take integers, so each value is cut to a count of units that are small against the
//! band. That needs no floating-point unit, which stands behind the join to judge the conditions themselves.

use weir_sql::symbolic::Sym;
use weir_sql::{Binary, Comparison, Expr, Op, Program, Unary, double};

/// A band is from 2 to this power units wide, up to twice that.
const WIDTH_BITS: i32 = 6;
/// Rounding a sum of values below 2 to this power units moves it by less than a unit. A larger value escapes the bands.
const VALUE_BITS: i64 = 50;

/// `low <= right term - left term <= high`, but for rounding.
pub struct DoubleBounds {
    /// A step of each side, and whether it is negated.
    pub terms: [(usize, bool); 2],
    pub conditions: Vec<usize>,
    low: f64,
    high: f64,
    /// No constant on the way was larger, and no condition has more additions.
    largest: f64,
    additions: i64,
}

/// A term of each side at most, and a constant.
#[derive(Clone, Copy, Default)]
struct Sum {
    terms: [Option<(usize, bool)>; 2],
    constant: f64,
    largest: f64,
    additions: i64,
}

impl Sum {
    fn negated(self) -> Sum {
        Sum { terms: self.terms.map(|term| term.map(|(step, sign)| (step, !sign))), constant: -self.constant, ..self }
    }

    fn plus(self, other: Sum) -> Option<Sum> {
        self.terms.iter().zip(other.terms).all(|(a, b)| a.is_none() || b.is_none()).then(|| Sum {
            terms: [0, 1].map(|side| self.terms[side].or(other.terms[side])),
            constant: self.constant + other.constant,
            largest: self.largest + other.largest,
            additions: self.additions + other.additions + 1,
        })
    }
}

/// Those with both bounds. `sides` has the side of each step that can be computed ahead of the join.
pub fn find(program: &Program, sides: &[Option<usize>]) -> Vec<DoubleBounds> {
    let mut sums: Vec<Option<Sum>> = Vec::new();
    for (step, &(op, _)) in program.steps.iter().enumerate() {
        let terms = [0, 1].map(|side| (sides[step] == Some(side)).then_some((step, false)));
        sums.push(match op {
            Op::Constant(word) => {
                word.map(double::value).map(|constant| Sum { constant, largest: constant.abs(), ..Sum::default() })
            }
            Op::Binary(Binary::FloatAdd, a, b) => sums[a].zip(sums[b]).and_then(|(a, b)| a.plus(b)),
            Op::Binary(Binary::WrappingSubtract, zero, a) if program.steps[zero].0 == Op::Constant(Some(0)) => {
                sums[a].map(Sum::negated)
            }
            Op::Unary(Unary::Negate, a) => sums[a].map(Sum::negated),
            _ => sides[step].map(|_| Sum { terms, ..Sum::default() }),
        });
    }
    let mut all: Vec<DoubleBounds> = Vec::new();
    for new in (0..program.results.len()).filter_map(|condition| bounds(program, &sums, condition)) {
        match all.iter_mut().find(|old| old.terms == new.terms) {
            Some(old) => {
                (old.low, old.high) = (old.low.max(new.low), old.high.min(new.high));
                (old.largest, old.additions) = (old.largest.max(new.largest), old.additions.max(new.additions));
                old.conditions.extend(new.conditions);
            }
            None => all.push(new),
        }
    }
    // Only an addition shows that the words are DOUBLEs.
    all.retain(|bounds| bounds.additions > 0 && (1e-280..1e280).contains(&bounds.width()));
    all
}

fn bounds(program: &Program, sums: &[Option<Sum>], condition: usize) -> Option<DoubleBounds> {
    let Op::Binary(Binary::Compare(comparison), a, b) = program.steps[program.results[condition]].0 else {
        return None;
    };
    let (a, b) = match comparison {
        Comparison::Greater | Comparison::GreaterOrEqual => (b, a),
        Comparison::NotEqual => return None,
        _ => (a, b),
    };
    let (sum, low, high) = match (program.steps[a].0, sums[b]?) {
        (Op::Unary(Unary::Abs, inner), limit @ Sum { terms: [None, None], constant, .. }) => {
            (Sum { constant: sums[inner]?.constant, ..sums[inner]?.plus(limit)? }, -constant, constant)
        }
        (_, b) => {
            (sums[a]?.plus(b.negated())?, if comparison == Comparison::Equal { 0.0 } else { -f64::INFINITY }, 0.0)
        }
    };
    let (sum, low, high) = if sum.terms[1]?.1 { (sum.negated(), -high, -low) } else { (sum, low, high) };
    let (left, is_subtracted) = sum.terms[0]?;
    Some(DoubleBounds {
        terms: [(left, !is_subtracted), sum.terms[1]?],
        conditions: vec![condition],
        low: low - sum.constant,
        high: high - sum.constant,
        largest: sum.largest,
        // The comparison is none.
        additions: sum.additions - 1,
    })
}

impl DoubleBounds {
    fn width(&self) -> f64 {
        (self.high - self.low).max(self.largest / f64::from(1 << 20))
    }

    /// A unit is 2 to this power.
    fn unit(&self) -> i32 {
        self.width().log2().floor() as i32 - WIDTH_BITS
    }

    /// In units, with room for each rounding and for cutting both values.
    pub fn range(&self) -> [i64; 2] {
        let [low, high] = [self.low, self.high].map(|bound| (bound / 2f64.powi(self.unit())) as i64);
        [low - self.additions - 4, high.max(low) + self.additions + 4]
    }

    /// The whole units in a term's value.
    pub fn operand(&self, value: &Expr, is_negated: bool) -> Expr {
        let (value, fraction) = (Sym::new(value, value.span()), i64::from(f64::MANTISSA_DIGITS) - 1);
        let size = value.unary(Unary::Abs);
        let of_one = i64::from(f64::MAX_EXP - 1) + fraction + i64::from(self.unit());
        let shift =
            size.of(of_one).minus(size.high(1 << (64 - fraction))).min(63).within(fraction + 1 - VALUE_BITS, 63);
        let units = size.and((1 << fraction) - 1).or(1 << fraction).shr(shift);
        if is_negated { value.greater(0) } else { value.less(0) }.select(units.negated(), &units).expr
    }
}
