use fastrand::Rng;
use weir_bitstreams::settings::sequencer::Instruction;

use super::*;

const LATENCY: usize = Instruction::FLOAT_CYCLES;

fn word(value: f64) -> i64 {
    value.abs().to_bits() as i64 * if value < 0.0 { -1 } else { 1 }
}

fn value(word: i64) -> f64 {
    f64::from_bits(word.unsigned_abs()).copysign(word as f64)
}

/// Few set bits, or long runs of them, make ties. The exponent is near `exponent`, an end of the range, or anywhere.
fn operand(random: &mut Rng, exponent: i64) -> i64 {
    let (run, bit) = ((1 << random.u32(0..53)) - 1, 1i64 << random.u32(0..52));
    let fraction = [random.i64(..), run, !run, bit, run ^ bit, 0][random.usize(..6)] & ((1 << 52) - 1);
    let exponents = [exponent, exponent + random.i64(-56..56), random.i64(0..3), 2046, random.i64(0..2047)];
    (exponents[random.usize(..5)].clamp(0, 2046) << 52 | fraction) * if random.bool() { -1 } else { 1 }
}

fn unpacked(word: i64) -> (i64, u64) {
    let mut unpack = Bench::new(Unpack::new());
    unpack.word.set(word as u64);
    unpack.settle();
    (unpack.significand.val().to_bits() as i64, unpack.exponent.val().to_bits())
}

/// Gives the unit an operation each cycle. `None` is an overflow.
fn results(operations: &[(Opcode, i64, i64)]) -> Vec<Option<i64>> {
    let (mut unit, mut results) = (Bench::new(FloatUnit::new()), vec![]);
    for &(opcode, a, b) in operations.iter().chain(&operations[..LATENCY - 1]) {
        unit.valid.set(true);
        unit.opcode.set(opcode);
        unit.a.set(a as u64);
        unit.b.set(b as u64);
        if opcode == Opcode::FloatMultiply {
            let [(a, of_a), (b, of_b)] = [a, b].map(unpacked);
            let product = i128::from(a) * i128::from(b);
            unit.product.low.set(product as u64);
            unit.product.high.set((product >> 64) as u64 & ((1 << 44) - 1));
            unit.product.exponent.set((of_a + of_b).wrapping_sub(1075) & ((1 << EXPONENT_BITS) - 1));
        }
        unit.tick();
        results.push((!unit.overflows.val()).then(|| unit.result.val().to_bits() as i64));
    }
    results.split_off(LATENCY - 1)
}

#[test]
fn sums_and_products_are_the_hosts_five_cycles_later() {
    let mut random = Rng::with_seed(1);
    let operation = |_| {
        let (opcode, exponent) = ([Opcode::FloatAdd, Opcode::FloatMultiply][random.usize(..2)], random.i64(0..2047));
        let other = if opcode == Opcode::FloatAdd { exponent } else { 1023 - exponent };
        (opcode, operand(&mut random, exponent), operand(&mut random, other))
    };
    let operations: Vec<_> = (0..20_000).map(operation).collect();
    for (&(opcode, a, b), result) in operations.iter().zip(results(&operations)) {
        let wanted = if opcode == Opcode::FloatAdd { value(a) + value(b) } else { value(a) * value(b) };
        assert_eq!(result, wanted.is_finite().then(|| word(wanted)), "{opcode:?} {:e} {:e}", value(a), value(b));
    }
}

#[test]
fn scaling_its_two_parts_gives_a_number_back() {
    let mut random = Rng::with_seed(2);
    let words: Vec<i64> = (0..3000).map(|_| operand(&mut random, 0)).collect();
    let [significands, exponents] = [Opcode::Significand, Opcode::Exponent]
        .map(|opcode| results(&Vec::from_iter(words.iter().map(|&word| (opcode, word, 0)))));
    let scale = |(significand, exponent): (Option<i64>, Option<i64>)| {
        let significand = significand.unwrap();
        assert!(significand == 0 || (significand ^ significand >> 63) >> 52 == 1);
        (Opcode::Scale, significand, exponent.unwrap())
    };
    let scaled = results(&Vec::from_iter(significands.into_iter().zip(exponents).map(scale)));
    assert!(scaled.into_iter().eq(words.into_iter().map(Some)));
}
