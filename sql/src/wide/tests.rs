use fastrand::Rng;
use num_bigint::BigInt;
use num_integer::Integer;

use super::*;
use crate::{Program, Rounding, Value, double};

/// Two numbers of so many bits, in the columns of a row.
fn operands(bits: [u32; 2]) -> [Wide; 2] {
    let column = |index| Sym::new(&Expr::column(index, Span::default()), Span::default());
    [0, 1].map(|side| Wide::new((0..8).map(|word| column(8 * side + word)).collect(), bits[side]))
}

/// Long runs of ones and zeros make carries.
fn number(random: &mut Rng, bits: u32) -> BigInt {
    let word = |_| [0, u64::MAX, 1 << 63, u64::MAX >> 1, random.u64(..), random.u64(..)][random.usize(..6)];
    let words: Vec<u64> = (0..8).map(word).collect();
    let kept = if random.bool() { bits } else { random.u32(0..=bits) };
    let magnitude =
        words.into_iter().fold(BigInt::ZERO, |number, word| number << 64 | BigInt::from(word)) >> (512 - kept);
    if random.bool() { !magnitude } else { magnitude }
}

fn row(numbers: [&BigInt; 2]) -> Vec<Value> {
    let word = |number: &BigInt, index: usize| u64::try_from(number >> (64 * index) & BigInt::from(u64::MAX)).unwrap();
    numbers.into_iter().flat_map(|number| (0..8).map(move |index| Ok(Some(word(number, index) as i64)))).collect()
}

/// `None` is a fault.
fn value(program: &Program, row: &[Value]) -> Option<BigInt> {
    let words: Vec<i64> = program.evaluate(row, &[], 64).into_iter().map(|word| word.ok()?).collect::<Option<_>>()?;
    let (top, lower) = words.split_last()?;
    Some(lower.iter().rev().fold(BigInt::from(*top), |number, &word| number << 64 | BigInt::from(word as u64)))
}

fn check(build: impl Fn(&Wide, &Wide) -> Wide, wanted: impl Fn(&BigInt, &BigInt) -> Option<BigInt>) {
    let mut random = Rng::with_seed(1);
    for bits in [[1, 1], [62, 62], [63, 63], [127, 30], [127, 63], [64, 127], [127, 127], [190, 62], [300, 127]] {
        let [a, b] = operands(bits);
        let result = build(&a, &b);
        let program = Program::new(result.words.iter().map(|word| &word.expr));
        for _ in 0..400 {
            let [a, b] = bits.map(|bits| number(&mut random, bits));
            let found = value(&program, &row([&a, &b]));
            assert_eq!(found, wanted(&a, &b), "{a} and {b}, of {bits:?} bits");
            assert!(found.is_none_or(|found| (&found ^ &found >> 999u32).bits() <= result.bits.into()));
        }
    }
}

fn rounded(a: &BigInt, b: &BigInt, rounding: Rounding) -> Option<BigInt> {
    let (floor, rest) = (*b != BigInt::ZERO).then(|| a.div_mod_floor(b))?;
    let (twice, is_negative) = ((&rest * 2u8).magnitude().cmp(b.magnitude()), floor < BigInt::ZERO);
    let goes_up = match rounding {
        Rounding::Floor => false,
        Rounding::Ceiling => true,
        Rounding::TowardZero => is_negative,
        Rounding::HalfAway => twice.is_gt() || twice.is_eq() && !is_negative,
        Rounding::Odd => floor.is_even(),
    };
    Some(floor + u8::from(goes_up && rest != BigInt::ZERO))
}

#[test]
fn sums_products_and_comparisons_are_exact() {
    check(Wide::plus, |a, b| Some(a + b));
    check(Wide::minus, |a, b| Some(a - b));
    check(Wide::times, |a, b| Some(a * b));
    check(|a, _| a.times_ten_to(45).shifted_left(70), |a, _| Some((a * BigInt::from(10).pow(45)) << 70));
    check(|a, b| Wide::new(vec![a.compare(Comparison::LessOrEqual, b)], 1), |a, b| Some(u8::from(a <= b).into()));
    check(|a, _| Wide::new(vec![a.narrowed()], 63), |a, _| i64::try_from(a).ok().map(BigInt::from));
    check(|a, _| a.shifted_right(32).shifted_right(64), |a, _| Some(a >> 96));
    let most = 10i128.pow(38) - 1;
    check(|a, _| a.at_most(most), |a, _| (*a.magnitude() <= most.unsigned_abs().into()).then(|| a.clone()));
}

#[test]
fn quotients_are_exact_in_every_rounding() {
    for rounding in [Rounding::Floor, Rounding::Ceiling, Rounding::TowardZero, Rounding::HalfAway, Rounding::Odd] {
        let fits = |quotient: &BigInt| *quotient.magnitude() <= (i128::MAX as u128).into();
        check(|a, b| a.over(b, rounding, 127).at_most(i128::MAX), |a, b| rounded(a, b, rounding).filter(fits));
    }
    check(Wide::remainder, |a, b| (*b != BigInt::ZERO).then(|| a % b));
}

#[test]
fn conversions_to_and_from_double_are_correctly_rounded() {
    for scale in [0, 1, 8, 26, 27, 38] {
        let nearest = |a: &BigInt| double::word(format!("{a}e-{scale}").parse().unwrap());
        check(|a, _| Wide::new(vec![a.to_double(scale)], 63), |a, _| nearest(a).map(BigInt::from));
        // Any word, with its exponent brought near the range of a DECIMAL.
        let [kept, bias] = [(1 << 60) - 1, (1023 - 140) << 52];
        let back = |a: &Wide, _: &Wide| Wide::from_double(&a.word(0).and(kept).plus(bias).negated(), scale);
        check(
            |a, b| back(a, b).at_most(i128::MAX),
            |a, _| {
                let word = i64::try_from(a & BigInt::from(kept)).unwrap() + bias;
                let exact =
                    (BigInt::from(word & ((1 << 52) - 1) | 1 << 52) << (word >> 52)) * BigInt::from(10).pow(scale);
                rounded(&-exact, &(BigInt::from(1) << 1075), Rounding::HalfAway).filter(|whole| whole.bits() < 128)
            },
        );
    }
}
