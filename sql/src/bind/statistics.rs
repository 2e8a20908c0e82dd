//! Variance, deviation, covariance and correlation.
//!
//! Each comes from *scatters*: the count times the sum of products of two variables' differences from their means. For
//! integers and DECIMALs that is worked out from exact sums, which state units keep at a row a cycle.

use super::Result;
use super::aggregate::Aggregation;
use super::typed::{BIGINT, DOUBLE, Typed};
use super::wide::{bounded, integer, total};
use crate::symbolic::Sym;
use crate::wide::{Wide, length};
use crate::{AggregateKind, Rounding, Unary};

pub const NAMES: [&str; 9] =
    ["VAR_POP", "VAR_SAMP", "VARIANCE", "STDDEV_POP", "STDDEV_SAMP", "STDDEV", "COVAR_POP", "COVAR_SAMP", "CORR"];

/// The bits of a factor that may stay in the lower sum of a product, which leaves room for 2^28 rows.
const SHORT_BITS: u32 = 34;

pub fn takes_pairs(name: &str) -> bool {
    name == "CORR" || name.starts_with("COVAR_")
}

/// These are DOUBLEs.
struct Scatter {
    count: Sym,
    scatter: Sym,
    /// What stands for 1 in `scatter`.
    unit: f64,
}

impl Aggregation<'_, '_, '_, '_> {
    /// One of [`NAMES`], of the rows in which no argument is NULL.
    pub fn statistic(&mut self, name: &str, arguments: &[Typed]) -> Result<Typed> {
        let (binder, span) = (self.binder, self.span);
        binder.require_long_words(DOUBLE, span)?;
        binder.charge(100, span)?;
        let is_plain = |value: &Typed| value.kind != DOUBLE && !value.kind.is_compound() && value.unrounded.is_none();
        let is_exact = arguments.iter().all(is_plain);
        let convert = |value: &Typed| if is_exact { Ok(value.clone()) } else { binder.to_double(value, span) };
        let mut variables = arguments.iter().map(convert).collect::<Result<Vec<_>>>()?;
        if let [x, y] = &variables[..] {
            variables = vec![self.beside(x, y)?, self.beside(y, x)?];
        }
        let mut scatter =
            |some: &[Typed]| if is_exact { self.of_sums(some, &variables[0]) } else { self.of_moments(some) };
        let Scatter { count, scatter: both, unit } = scatter(&variables)?;
        let unless_zero = |word: Sym| word.equals(0).select(word.null(), &word);
        let result = if name == "CORR" {
            let [x, y] = [scatter(&variables[..1])?.scatter, scatter(&variables[1..])?.scatter];
            // The product of two that come from DOUBLEs could overflow.
            let spread = match is_exact {
                true => x.float_times(y).unary(Unary::Sqrt),
                false => x.unary(Unary::Sqrt).float_times(y.unary(Unary::Sqrt)),
            };
            both.float_over(unless_zero(spread)).min(1.0).max(-1.0)
        } else {
            let degrees = if name.ends_with("_POP") { count.clone() } else { unless_zero(count.float_plus(-1.0)) };
            let variance = both.float_over(count.float_times(unit).float_times(degrees));
            if name.starts_with("STDDEV") { variance.unary(Unary::Sqrt) } else { variance }
        };
        Ok(Typed::computed_double(result, span))
    }

    /// The sums are moved to whole numbers near the means, exactly. Only what is left of the means is then rounded.
    fn of_sums(&mut self, variables: &[Typed], counted: &Typed) -> Result<Scatter> {
        let (x, y, span) = (&variables[0], &variables[variables.len() - 1], self.span);
        let count = Sym::new(&self.count(counted)?.expr, span);
        let sums = [self.sum(x)?, self.sum(y)?];
        let [(mean_x, left_x), (mean_y, left_y)] = sums.each_ref().map(|sum| {
            let sum = Sym::new(&sum.expr, span);
            let mean = sum.over(1, &count, Rounding::HalfAway);
            (mean.clone(), sum.minus(mean.times(&count)))
        });
        let taken = Wide::new(vec![mean_x], integer(x, span).bits).times(&integer(&sums[1], span));
        let products = self.sum_of_products(x, y)?.minus(&taken).minus(&Wide::new(vec![mean_y.times(&left_x)], 63));
        // A sum of squares has only shrunk.
        let products = if variables.len() == 1 { products.known_within(127) } else { products };
        let count = count.scale(0);
        let scatter =
            count.float_times(products.approximate()).float_minus(&left_x.scale(0).float_times(left_y.scale(0)));
        Ok(Scatter { count, scatter, unit: 10f64.powi((x.kind.ty().scale() + y.kind.ty().scale()).into()) })
    }

    /// In as few sums as leave it room for whatever the sums of the factors have room for.
    fn sum_of_products(&mut self, x: &Typed, y: &Typed) -> Result<Wide> {
        let span = self.span;
        let mut factors = [x, y].map(|factor| integer(factor, span));
        factors.sort_by_key(|factor| factor.bits);
        let [short, long] = factors;
        let product = short.times(&long);
        if product.bits + length(self.most_rows().into()).min(32) <= 63 {
            return Ok(integer(&self.sum(&bounded(product.word(0), product.bits, BIGINT, span))?, span));
        }
        if short.bits > SHORT_BITS {
            return total(&product, 127, |part| self.sum(part), span);
        }
        let split = short.bits + 1;
        let upper = bounded(short.word(0).shl(i64::from(64 - split)).high(long.word(0)), long.bits, BIGINT, span);
        let lower = bounded(product.field(0, split), split, BIGINT, span);
        Ok(integer(&self.sum(&upper)?, span).shifted_left(split).plus(&integer(&self.sum(&lower)?, span)))
    }

    fn of_moments(&mut self, variables: &[Typed]) -> Result<Scatter> {
        let (span, count) = (self.span, variables.len());
        let mut row = variables.to_vec();
        row.push(Typed::double(1.0, span));
        row.resize(2 * count + 2, Typed::double(0.0, span));
        let kind = AggregateKind::Moments { variables: count as u8, word: 0 };
        let mut word = |word: usize| Ok(Sym::new(&self.slot(kind.with_word(word), &row)?.expr, span));
        let [rows, x, y, products] = [word(count)?, word(count + 1)?, word(2 * count)?, word(2 * count + 1)?];
        let scatter = rows.float_times(products).float_minus(&x.float_times(y));
        Ok(Scatter { count: rows, scatter: if count == 1 { scatter.max(0) } else { scatter }, unit: 1.0 })
    }
}
