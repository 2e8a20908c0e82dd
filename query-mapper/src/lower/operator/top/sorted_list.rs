//! A key's best rows in order, as a systolic array: each rank has a state unit for each word. A new row takes the first place
//! whose row it beats, and each later place takes the row of the one before.
//!
//! No unit can act on a later one's result. So a word that ranks has two: one keeps the greatest, and one what that was before.

use weir_bitstreams::Opcode;
use weir_sql::Top;

use crate::ir::{Mask, Operand, Storage};
use crate::lower::builder::Builder;
use crate::lower::relation::Relation;
use crate::lower::state::state_operation;

/// The `rows` have the words that rank them, and then the others. `both` are they and the tokens that `storage` reads on. Of a row,
/// `place` is the first that is empty, from 1. Of a token that reads, it is the place whose words this returns.
pub fn lower(
    builder: &mut Builder,
    [rows, both]: [&Relation; 2],
    top: &Top,
    storage: &Storage,
    place: Operand,
) -> Vec<Operand> {
    let (ranking, is_lone) = (top.order.len(), top.limit == 1);
    let on = if is_lone { rows } else { both };
    let own =
        |builder: &mut Builder, &word| if is_lone { word } else { builder.pick(both, &rows.rows, word, Operand::Null) };

    // What the next place would take. Its first word does not wait for the comparisons.
    let mut passed: Vec<Operand> = rows.columns.iter().map(|word| own(builder, word)).collect();
    let mut first_word = rows.columns[0];
    let (new, mut has_won) = (passed[..ranking].to_vec(), None);
    // Only a token that stores a word gets the earlier one. A place is read once, so its reader may store too.
    let exchange = Storage { stores_operand: true, reads: Mask::new(), ..storage.clone() };
    for rank in 1..=top.limit {
        let mut old = Vec::new();
        // How the new row compares with the place's, by the words so far.
        let (mut is_above, mut is_level): (Option<Operand>, Option<Operand>) = (None, None);
        for (index, &word) in new.iter().enumerate() {
            let (mut writers, mut greatest) = (rows.rows.clone(), storage.clone());
            if let (Some(is_above), Some(is_level)) = (is_above, is_level) {
                let replaces = either(builder, on, has_won, is_above);
                let competes = builder.compute(on, Opcode::Or, replaces, is_level);
                greatest.clears.extend(builder.filter(rows, replaces).rows);
                writers = builder.filter(rows, competes).rows;
                greatest.reads.clone_from(&both.rows);
            }
            let offered = if index == 0 { first_word } else { passed[index] };
            let best = state_operation(builder, both, &writers, Opcode::Greatest, [offered, Operand::Null], greatest);
            let before =
                state_operation(builder, both, &both.rows, Opcode::Earlier, [best, Operand::Null], exchange.clone());
            let [above, level] = compare(builder, on, word, before);
            let [above, level] = [above, level]
                .map(|test| is_level.map_or(test, |so_far| builder.compute(on, Opcode::And, so_far, test)));
            (is_above, is_level) = (Some(either(builder, on, is_above, above)), Some(level));
            old.push(if is_lone { best } else { before });
        }
        let is_free = builder.compute(on, Opcode::Equal, place, Operand::Constant(rank as i64));
        let wins = either(builder, on, is_above, is_free);
        let (opcode, reads) =
            if is_lone { (Opcode::Last, storage.reads.clone()) } else { (Opcode::Earlier, Mask::new()) };
        let (winners, carried) =
            (builder.filter(on, wins).rows, Storage { reads, clears: Mask::new(), ..exchange.clone() });
        for &word in &passed[ranking..] {
            old.push(state_operation(builder, both, &winners, opcode, [word, Operand::Null], carried.clone()));
        }
        if is_lone {
            return old;
        }
        first_word = builder.compute(rows, Opcode::Min, old[0], rows.columns[0]);
        passed = old.into_iter().zip(passed).map(|(old, passed)| builder.select(both, wins, old, passed)).collect();
        has_won = Some(wins);
    }
    passed
}

fn either(builder: &mut Builder, on: &Relation, one: Option<Operand>, other: Operand) -> Operand {
    one.map_or(other, |one| builder.compute(on, Opcode::Or, one, other))
}

/// Whether `new` is greater than `old`, and whether it is equal, where NULL is least.
fn compare(builder: &mut Builder, on: &Relation, new: Operand, old: Operand) -> [Operand; 2] {
    let mut compute = |opcode, a, b| builder.compute(on, opcode, a, b);
    let [lacks_new, lacks_old] = [new, old].map(|word| compute(Opcode::IsNull, word, Operand::Null));
    let by_nulls =
        [compute(Opcode::Equal, lacks_new, Operand::Constant(0)), compute(Opcode::And, lacks_new, lacks_old)];
    let by_words = [compute(Opcode::Less, old, new), compute(Opcode::Equal, old, new)];
    [0, 1].map(|test| compute(Opcode::Coalesce, by_words[test], by_nulls[test]))
}
