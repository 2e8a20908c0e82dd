//! A long `x IN (…)` of constants, by cuckoo hashing: `x` is in the list if it is at one of two places in tables that the
//! sequencer holds. That takes ten operations, and not two for each constant.

use std::collections::BTreeMap;

use weir_bitstreams::{Opcode, mask, sign_extend};

use super::builder::Builder;
use super::relation::Relation;
use crate::ir::{Operand, Operation, ValueId};

/// A shorter list costs less as comparisons, even in the sequencer.
const MIN_MEMBERS: usize = 8;
/// More than any program can hold, and few enough that half a 32-bit hash finds places for them.
const MAX_MEMBERS: usize = 1 << 14;
/// The multipliers that are tried before the tables are doubled.
const TRIES: u64 = 16;

/// The operands of an OR, with each long run of `x = constant` as one. With `NotEqual`, the same for an AND.
pub fn gather(builder: &mut Builder, on: &Relation, comparison: Opcode, operands: &[Operand]) -> Vec<Operand> {
    let test = |operand: Operand| match builder.graph[builder.graph[operand.value()?].producer?].kind.operation()? {
        &Operation { opcode, a: Operand::Value(x), b: Operand::Constant(member), .. } if opcode == comparison => {
            Some((x, member))
        }
        _ => None,
    };
    let tests: Vec<_> = operands.iter().map(|&operand| test(operand)).collect();
    let mut lists: BTreeMap<ValueId, Vec<i64>> = BTreeMap::new();
    tests.iter().flatten().for_each(|&(x, member)| lists.entry(x).or_default().push(member));
    // What the lanes can hold keeps its row a cycle.
    let engine = builder.engine;
    let lengths = MIN_MEMBERS.max(engine.units() / 2)..=MAX_MEMBERS;
    lists.retain(|_, members| engine.sequencers > 0 && lengths.contains(&members.len()));

    let others = operands.iter().zip(&tests).filter(|(_, test)| test.is_none_or(|(x, _)| !lists.contains_key(&x)));
    let mut operands: Vec<Operand> = others.map(|(&operand, _)| operand).collect();
    for (x, members) in lists {
        let candidates = look_up(builder, on, Operand::Value(x), members);
        operands.extend(candidates.map(|candidate| builder.compute(on, comparison, Operand::Value(x), candidate)));
    }
    operands
}

/// Two members, of which one is `x` if any is.
fn look_up(builder: &mut Builder, on: &Relation, x: Operand, mut members: Vec<i64>) -> [Operand; 2] {
    members.sort_unstable();
    members.dedup();
    let width = builder.engine.width();
    let Cuckoo { multiplier, bits, tables } = Cuckoo::of(&members, width);
    let [first, second] = [1, 2].map(|table| Operand::Constant((width - table * bits).into()));

    // A NULL or a fault has no place, and shows again in the comparisons.
    let known = builder.known_or(on, x, 0);
    let hash = builder.compute(on, Opcode::WrappingMultiply, known, Operand::Constant(multiplier));
    let mut places = [first, second].map(|shift| builder.compute(on, Opcode::ShiftRightLogical, hash, shift));
    places[1] = builder.compute(on, Opcode::BitAnd, places[1], Operand::Constant(mask(bits) as i64));
    [0, 1].map(|index| {
        let table = tables[index].iter().map(|member| member.unwrap_or(members[0])).collect();
        builder.table_word(on, table, places[index])
    })
}

/// A member's places are the top `bits` of its product with `multiplier`, and the next.
struct Cuckoo {
    multiplier: i64,
    bits: u32,
    tables: [Vec<Option<i64>>; 2],
}

impl Cuckoo {
    fn of(members: &[i64], width: u32) -> Cuckoo {
        let least = members.len().next_power_of_two().ilog2().max(1);
        let attempt = |number: u64| {
            let odd = (2 * number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(number as u32) | 1;
            let multiplier = sign_extend(odd, width);
            Cuckoo::with(members, width, multiplier, (least + (number / TRIES) as u32).min(width / 2))
        };
        (0..).find_map(attempt).expect("some multiplier spreads the members")
    }

    fn with(members: &[i64], width: u32, multiplier: i64, bits: u32) -> Option<Cuckoo> {
        let mut tables = [(); 2].map(|()| vec![None; 1 << bits]);
        for &member in members {
            let mut homeless = Some(member);
            for table in (0..2).cycle().take(2 * members.len() + 2) {
                let Some(member) = homeless else { break };
                let hash = member.wrapping_mul(multiplier) as u64 >> (width - (table as u32 + 1) * bits);
                homeless = tables[table][(hash & mask(bits)) as usize].replace(member);
            }
            if homeless.is_some() {
                return None;
            }
        }
        Some(Cuckoo { multiplier, bits, tables })
    }
}
