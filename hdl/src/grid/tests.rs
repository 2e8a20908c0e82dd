//! The grid's modules against their contracts, on a `Bench`.

use weir_bitstreams::settings::{Division, Field, Storage};
use weir_bitstreams::{Cause, Column, Engine, Opcode};
use weir_rtl::prelude::*;

use super::alu::Alu;
use super::divide::Divide;
use super::multiply::Multiply;
use super::state::StateUnit;
use crate::fabric::{Bus, Cell};

const EDGES: [i32; 9] = [i32::MIN, i32::MIN + 1, -7, -1, 0, 1, 2, 46_341, i32::MAX];

fn pairs() -> impl Iterator<Item = (i32, i32)> {
    EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b)))
}

fn put(cell: &mut Cell<In>, word: Option<i32>) {
    cell.value.set(word.unwrap_or(5) as u32);
    cell.null.set(word.is_none());
}

fn get(cell: &Cell<Out>) -> Result<Option<i32>, u64> {
    let value = cell.value.val().to_bits();
    if cell.fault.val() { Err(value & 15) } else { Ok((!cell.null.val()).then_some(value as i32)) }
}

/// A cause has a code only once some signal holds one, as a token in the engine does.
fn engine() -> Engine {
    Choice::<In, Cause>::default();
    Engine::SMALL
}

fn exact(value: i64) -> Result<Option<i32>, u64> {
    i32::try_from(value).map(Some).map_err(|_| Cause::Overflow as u64)
}

fn write(bus: &mut Bus<In>, field: Field, value: u64) {
    bus.write.set(true);
    bus.index.set(field.index);
    bus.data.set(value << field.offset);
}

#[test]
fn the_alu_is_exact_or_faulty_and_passes_nulls_on() {
    type Meaning = fn(i64, i64) -> i64;
    let meanings: [(Opcode, Meaning); 9] = [
        (Opcode::Add, |a, b| a + b),
        (Opcode::Subtract, |a, b| a - b),
        (Opcode::WrappingAdd, |a, b| ((a + b) as i32).into()),
        (Opcode::LessOrEqual, |a, b| (a <= b).into()),
        (Opcode::Below, |a, b| ((a as u32) < b as u32).into()),
        (Opcode::Max, i64::max),
        (Opcode::BitXor, |a, b| a ^ b),
        (Opcode::ShiftRight, |a, b| a >> (b & 31)),
        (Opcode::ShiftLeft, |a, b| ((a << (b & 31)) as i32).into()),
    ];
    let mut alu = Bench::new(Alu::new(32, true));
    for (opcode, meaning) in meanings {
        alu.opcode.set(opcode);
        alu.tick();
        for (a, b) in pairs() {
            for (b, wanted) in [(Some(b), exact(meaning(a.into(), b.into()))), (None, Ok(None))] {
                put(&mut alu.a, Some(a));
                put(&mut alu.b, b);
                alu.settle();
                assert_eq!(get(&alu.result), wanted, "{opcode:?} of {a} and {b:?}");
            }
        }
    }
}

#[test]
fn a_deciding_opcode_holds_just_when_its_result_is_true() {
    use strum::VariantArray;
    let mut alu = Bench::new(Alu::new(32, false));
    for &opcode in Opcode::VARIANTS.iter().filter(|opcode| opcode.decides()) {
        alu.opcode.set(opcode);
        alu.tick();
        for bits in 0..1 << 7 {
            let Alu { a, b, picks_a, .. } = &mut *alu;
            picks_a.set(bits >> 6 == 1);
            for (cell, bits) in [(a, bits), (b, bits >> 3)] {
                cell.value.set(bits as u32 & 1);
                cell.null.set(bits & 2 != 0);
                cell.fault.set(bits & 4 != 0);
            }
            alu.settle();
            assert_eq!(alu.holds.val(), get(&alu.result) == Ok(Some(1)), "{opcode:?} of {bits:#b}");
        }
    }
}

#[test]
fn the_multiplier_takes_a_row_a_cycle_and_sees_overflow() {
    engine();
    let (mut multiply, pairs) = (Bench::new(Multiply::new(32)), pairs().collect::<Vec<_>>());
    for (cycle, &(a, b)) in pairs.iter().enumerate() {
        multiply.a.set(a as u32);
        multiply.b.set(b as u32);
        multiply.tick();
        let Some(&(a, b)) = (cycle + 1).checked_sub(Column::LONG_CYCLES).map(|at| &pairs[at]) else { continue };
        let product = i64::from(a) * i64::from(b);
        for (opcode, inherited, wanted) in [
            (Opcode::Multiply, Some(9), exact(product)),
            (Opcode::MultiplyHigh, Some(9), exact(product >> 32)),
            (Opcode::Multiply, None, Ok(None)),
            (Opcode::Add, Some(9), Ok(Some(9))),
        ] {
            multiply.opcode.set(opcode);
            put(&mut multiply.inherited, inherited);
            multiply.settle();
            assert_eq!(get(&multiply.result), wanted, "{opcode:?} of {a} and {b}");
        }
    }
}

#[test]
fn the_divider_scales_at_double_width_and_rounds_half_away() {
    let engine = engine();
    let (mut divide, pairs) = (Bench::new(Divide::new(&engine)), pairs().collect::<Vec<_>>());
    write(&mut divide.bus, Division::new(&engine).factor, 10);
    divide.opcode.set(Opcode::DivideHalfAway);
    (0..3).for_each(|_| divide.tick());
    for cycle in 0..pairs.len() + engine.divider_cycles() - 1 {
        let (a, b) = pairs.get(cycle).copied().unwrap_or_default();
        put(&mut divide.a, Some(a));
        put(&mut divide.b, Some(b));
        divide.tick();
        if let Some(&(a, b)) = (cycle + 1).checked_sub(engine.divider_cycles()).map(|at| &pairs[at]) {
            let (a, b) = (i64::from(a) * 10, i64::from(b));
            let rounded = (2 * a.abs() + b.abs()).checked_div(2 * b.abs()).map(|size| size * a.signum() * b.signum());
            assert_eq!(get(&divide.result), rounded.map_or(Err(Cause::DivisionByZero as u64), exact), "{a} / {b}");
        }
    }
}

#[test]
fn a_state_unit_forwards_its_writes_and_a_sum_may_leave_the_word_and_return() {
    let engine = engine();
    let mut state = Bench::new(StateUnit::new(&engine, 16));
    write(&mut state.bus, Storage::new(&engine).table, 1);
    state.active.set(true);
    state.writes.set(true);
    state.opcode.set(Opcode::Sum);
    put(&mut state.b, None);
    (0..3).for_each(|_| state.tick());

    let keys = [0, 0, 0, 1, 0, 1, 2, 0, 1, 1, 2, 3, 3, 0];
    let rows: Vec<(usize, i32)> = (0..140).map(|at| (keys[at % keys.len()], EDGES[at * 5 % EDGES.len()])).collect();
    let mut totals = [0_i64; 4];
    for cycle in 0..rows.len() + Column::LONG_CYCLES {
        state.valid.set(cycle < rows.len());
        state.contexts[0].set(rows.get(cycle).map_or(0, |row| row.0));
        put(&mut state.a, cycle.checked_sub(1).and_then(|at| rows.get(at)).map(|row| row.1));
        state.tick();
        if let Some(&(key, value)) = cycle.checked_sub(Column::LONG_CYCLES).map(|at| &rows[at]) {
            totals[key] += i64::from(value);
            assert_eq!(get(&state.result), exact(totals[key]), "at cycle {cycle}");
        }
    }
}
