//! Settings of the switch, the lanes and their units.

use strum::VariantArray;

use super::{POSITION_BITS, SITE_BITS, record};
use crate::{Opcode, SWITCH_RADIX, bits_for};

record! {
    /// A block's place in the chain.
    Route(engine) from 0 {
        /// The number of the block that feeds this one. 0 switches it off and empties it.
        source: bits_for(engine.blocks().len()),
        /// The middle switch by which tokens come to it.
        entry_middle: bits_for(SWITCH_RADIX - 1),
        /// The one by which they leave it.
        exit_middle: bits_for(SWITCH_RADIX - 1),
    }
}

record! {
    /// A lane's input controller: part 0.
    Split(engine) from 0 {
        /// A row with several of these tags goes down the lane once for each. Its other tags go with the first.
        apart: engine.tag_bits(),
        /// But these tags, those of the clocks, go with every copy.
        shared: engine.tag_bits(),
    }
}

record! {
    /// What every unit holds.
    Operation(engine) from 0 {
        /// What the unit computes.
        opcode: bits_for(Opcode::VARIANTS.len() - 1),
        /// The slot of operand `a`. Those past a slot that the unit cannot read count one less.
        a: engine.slot_bits(),
        /// Operand `a` is `constant`.
        a_constant: 1,
        /// With `a_constant`: operand `a` is NULL.
        a_null: 1,
        /// Likewise, the slot of operand `b`.
        b: engine.slot_bits(),
        /// Operand `b` is `constant`.
        b_constant: 1,
        /// With `b_constant`: operand `b` is NULL.
        b_null: 1,
        /// Likewise, the slot of the condition of Select.
        c: engine.slot_bits(),
        /// The slot that takes the result.
        target: engine.slot_bits(),
        /// A faulty result stops the run, on a row that meets `when`.
        raises: 1,
        /// Names the unit in its faults.
        site: SITE_BITS,
        /// Mask of the rows whose `target` is written.
        scope: engine.tag_bits(),
        /// Mask of the rows that the unit judges, picks `a` for, or stores.
        when: engine.tag_bits(),
        /// Tags given to a row that meets `when`, if a comparison holds or a true operand is passed on.
        sets: engine.tag_bits(),
        /// An operand, or the top of a Cycle.
        constant: engine.width(),
    }
}

record! {
    /// What a divider holds besides.
    Division(engine) from 5 {
        /// Scales the dividend, at double width. Positive.
        factor: engine.width(),
    }
}

record! {
    /// What a state unit holds besides.
    Storage(engine) from 5 {
        /// Which of a token's contexts is the address, counted from 1; 0 for one word that all rows share.
        table: bits_for(engine.context_fields().len()),
        /// Each context has a ring of 2 to this power words.
        ring: 5,
        /// Operand `b` counts the key's rows from 1. A row is stored at `b` and meets the row at `b - distance`.
        positioned: 1,
        /// The operand is stored, not the result.
        stores_operand: 1,
        /// Rows that read combine their words, up to one that meets `closes`.
        folds: 1,
        /// With `folds`: they go from the newest word to the oldest, and leave the total so far in each. The last is left empty.
        scans: 1,
        /// How far back a positioned unit reads, or where a Cycle starts again.
        distance: POSITION_BITS,
        /// Mask of the rows that read without storing.
        reads: engine.tag_bits(),
        /// Mask of the rows that empty their word first.
        clears: engine.tag_bits(),
        /// Mask of the rows that empty their word, or end a fold, afterwards.
        closes: engine.tag_bits(),
        /// The word of a token in which it swaps its state with memory.
        swap_slot: engine.slot_bits(),
        /// Which tokens do that: the share's number plus one, and below it the first of its beats in a record. 0 for none.
        swap_code: POSITION_BITS,
    }
}
