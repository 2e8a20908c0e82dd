//! Wide DECIMALs against big integers.

use fastrand::Rng;
use num_bigint::{BigInt, Sign};
use weir_testbenches::harness::seeds;

use crate::run;

fn power(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

/// Half away from zero.
fn rounded(dividend: &BigInt, divisor: &BigInt) -> BigInt {
    let size = (2u8 * dividend.magnitude() + divisor.magnitude()) / (2u8 * divisor.magnitude());
    BigInt::from_biguint(dividend.sign() * divisor.sign(), size)
}

/// NULL for more than `precision` digits.
fn text(units: &BigInt, precision: u32, scale: u32) -> String {
    let digits = format!("{:0>1$}", units.magnitude().to_string(), scale as usize + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
    let (sign, point) = (if units.sign() == Sign::Minus { "-" } else { "" }, if scale > 0 { "." } else { "" });
    if units.magnitude() < power(precision).magnitude() {
        format!("{sign}{whole}{point}{fraction}")
    } else {
        "NULL".into()
    }
}

fn units(random: &mut Rng, precision: u32) -> BigInt {
    let largest = 10i128.pow(precision) - 1;
    let size = match random.u8(..8) {
        0 => largest,
        1 => (1 << random.u32(..127)) - random.i128(0..2),
        2 => 5 * 10i128.pow(random.u32(..precision)),
        _ => random.i128(0..=largest) >> random.u32(..127).saturating_sub(30),
    };
    (size.min(largest) * if random.bool() { -1 } else { 1 }).into()
}

#[test]
fn arithmetic_is_exact_up_to_38_digits_and_overflows_past_them() {
    for mut random in seeds(30).map(Rng::with_seed) {
        let [p, q, r] = [random.u32(19..=38), random.u32(1..=38), random.u32(1..=38)];
        let s = random.u32(..=p);
        let (t, u) = (random.u32(..=q.min(38 - s)), random.u32(..=r));
        let sql = format!(
            "CREATE STREAM s (a DECIMAL({p},{s}), b DECIMAL({q},{t})); SELECT TRY(a + b), TRY(b - a), TRY(a * b), TRY(a / b),
            TRY(a % b), a < b, TRY_CAST(a AS DECIMAL({r},{u})) FROM s"
        );
        let rows = Vec::from_iter((0..60).map(|_| [p, q].map(|precision| units(&mut random, precision))));
        let results = run(&sql, &Vec::from_iter(rows.iter().map(|[a, b]| vec![text(a, p, s), text(b, q, t)]))).unwrap();
        assert_eq!(results.len(), rows.len());
        for ([a, b], cells) in rows.iter().zip(results) {
            let (common, of_quotient) = (s.max(t), s.max(6));
            let (x, y) = (a * power(common - s), b * power(common - t));
            let unless_zero = |text: &dyn Fn() -> String| if *b == BigInt::ZERO { "NULL".into() } else { text() };
            let wanted = [
                text(&(&x + &y), 38, common),
                text(&(&y - &x), 38, common),
                text(&(a * b), 38, s + t),
                unless_zero(&|| text(&rounded(&(&x * power(of_quotient)), &y), 38, of_quotient)),
                unless_zero(&|| text(&(&x % &y), 38, common)),
                (x < y).to_string(),
                text(&rounded(&(a * power(u)), &power(s)), r, u),
            ];
            assert_eq!(cells, wanted, "{a} and {b} in {sql}");
        }
    }
}

#[test]
fn aggregates_are_exact() {
    let random = &mut Rng::with_seed(1);
    let values = Vec::from_iter((0..200).map(|_| units(random, 36)));
    let sql = "CREATE STREAM s (a DECIMAL(36,8));
        SELECT SUM(a) OVER w, AVG(a) OVER w, MIN(a) OVER w, MAX(a) OVER w FROM s WINDOW w AS (ROWS 6 PRECEDING)";
    let results = run(sql, &Vec::from_iter(values.iter().map(|value| vec![text(value, 36, 8)]))).unwrap();
    let wanted = (0..values.len()).map(|end| {
        let frame = &values[end.saturating_sub(6)..=end];
        let (sum, least, most) = (frame.iter().sum(), frame.iter().min().unwrap(), frame.iter().max().unwrap());
        [&sum, &rounded(&sum, &frame.len().into()), least, most].map(|units| text(units, 38, 8))
    });
    assert_eq!(results, Vec::from_iter(wanted));
}
