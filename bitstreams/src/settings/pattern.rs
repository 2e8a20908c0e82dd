//! Settings of the pattern pipeline.

use strum::VariantArray;

use super::{SITE_BITS, record};
use crate::memory::{BEAT_ADDRESS_BITS, TAIL_BITS};
use crate::{Engine, MAX_SHARES, bits_for};

record! {
    /// The half of a pattern pipeline that sends out partial matches. Each pattern's part is the number of its share.
    Recalling(engine) from 0 {
        /// Which of a row's contexts is its key's, counted from 1; 0 if all rows share one.
        table: bits_for(engine.context_fields().len()),
        /// Mask of the pattern's rows. They must be all the rows that the key table adds.
        rows: engine.tag_bits(),
        /// Mask of the rows at which a match may start.
        starts: engine.tag_bits(),
        /// Mask of the timers: tokens that end those partial matches of their key that are too old, and take no row.
        timers: engine.tag_bits(),
        /// A row of the pattern goes on, ahead of its steps, if it meets this mask.
        keeps: engine.tag_bits(),
        /// The tags of a step: a copy of the row for one partial match.
        steps: engine.tag_bits(),
        /// With WITHIN: the register with the time of a match's first row.
        began: engine.register_bits(),
        /// For each slot of a step, the register that it shows, counted from 1; 0 for the row's own word.
        shown[engine.row_words]: bits_for(engine.match_registers),
    }
}

record! {
    /// The half of a pattern pipeline that advances partial matches. Each pattern's part is the number of its share.
    Matching(engine) from 0 {
        /// Names the block when it runs out of partial matches.
        site: SITE_BITS,
        /// Names AFTER MATCH SKIP in its error.
        skip_site: SITE_BITS,
        /// The state before a match's first row.
        start: engine.pattern_state_bits(),
        /// A match may be empty.
        start_accepts: 1,
        /// A match leaves the partial matches that started within it alive.
        overlaps: 1,
        /// With `overlaps`: a match ends those whose `origin` is below its `target`.
        skips: 1,
        /// The register with the number of a match's first row.
        origin: engine.register_bits(),
        /// The register with the number of the row where the next match may start.
        target: engine.register_bits(),
        /// A partial match takes a row only if it began after `horizon`, or that is NULL.
        timed: 1,
        /// The slot with a step's time.
        time: engine.slot_bits(),
        /// The slot with a step's time less the WITHIN.
        horizon: engine.slot_bits(),
        /// The slot with the time of the row that has set a timer, which is that timer's `horizon`.
        timer_horizon: engine.slot_bits(),
        /// A bit for each register on which the future of a partial match depends.
        deciding: engine.match_registers as u32,
        /// A bit for each register that starts as 0, not as NULL.
        zeroed: engine.match_registers as u32,
        /// A bit for each register in which a fault fails the partial match.
        strict: engine.match_registers as u32,
        /// The first of the pipeline's variables that is this pattern's. Its labels count from there.
        first_variable: engine.pattern_variable_bits(),
        /// Mask of the steps.
        steps: engine.tag_bits(),
        /// The tags of a match. Its words are the registers, in order.
        matches: engine.tag_bits(),
        /// Names each register when its sum overflows.
        sites[engine.match_registers]: SITE_BITS,
    }
}

record! {
    /// How the halves of a pattern pipeline are linked: part [`Pipelining::PART`] of the one that advances.
    Pipelining(_engine) from 4 {
        /// Steps do not cross the switch, and the latest lists are cached. No block may lie between the halves, no register may be shown or strict, and none but `began` may decide.
        direct: 1,
    }
}

record! {
    /// Where the half that advances partial matches keeps those that the pool has no place for: part [`PatternSpill::PART`].
    PatternSpill(_engine) from 0 {
        /// The most that one key may have in memory.
        room: TAIL_BITS,
        /// Their address, in beats.
        base: BEAT_ADDRESS_BITS,
    }
}

record! {
    /// A pattern variable: a part from [`PatternVariable::FIRST_PART`] on.
    PatternVariable(engine) from 0 {
        /// It has a condition. Otherwise it takes any row.
        tested: 1,
        /// The slot of its condition in a step.
        condition: engine.slot_bits(),
        /// What its rows do to each register.
        updates[engine.match_registers]: bits_for(Update::VARIANTS.len() - 1),
        /// The slot of each update's operand.
        operands[engine.match_registers]: engine.slot_bits(),
    }
}

record! {
    /// A state of the automaton: a part from [`PatternState::FIRST_PART`] on. State 0 is a finished match, and has no
    /// record. These words lie in RAM that no load clears, so none that is in use is zero.
    PatternState(engine) from 0 {
        /// The ways out, the most preferred first.
        ways[engine.pattern_ways]: Way::variable_offset(engine) + engine.pattern_variable_bits(),
    }
}

impl Pipelining {
    pub const PART: usize = PatternSpill::PART;
}

impl PatternSpill {
    pub const PART: usize = MAX_SHARES;
}

impl PatternVariable {
    pub const FIRST_PART: usize = PatternSpill::PART + 1;
}

impl PatternState {
    pub const FIRST_PART: usize = 512;
}

/// A way out of a state. From bit 0 up it is coded as: whether another way follows, `accepts`, `target`, `variable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Way {
    /// The variable that takes the row.
    pub variable: usize,
    pub target: usize,
    /// The rows so far are then a match, unless the target finds a better one.
    pub accepts: bool,
}

impl Way {
    pub const MORE_BIT: u32 = 0;
    pub const ACCEPTS_BIT: u32 = 1;
    pub const TARGET_OFFSET: u32 = 2;

    pub fn variable_offset(engine: &Engine) -> u32 {
        Way::TARGET_OFFSET + engine.pattern_state_bits()
    }

    pub fn code(self, engine: &Engine, more: bool) -> u64 {
        u64::from(more) << Way::MORE_BIT
            | u64::from(self.accepts) << Way::ACCEPTS_BIT
            | (self.target as u64) << Way::TARGET_OFFSET
            | (self.variable as u64) << Way::variable_offset(engine)
    }
}

/// What a row does to a register of the partial match that takes it. Its code is its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, VariantArray)]
pub enum Update {
    #[default]
    Keep,
    /// Takes the operand as it is.
    Replace,
    /// Takes the operand as it is, if no row has set the register yet.
    Open,
    /// Takes the variable's number within its pattern.
    Label,
    /// Adds one.
    Tally,
    /// Adds the operand. Like all that follow, it passes over NULLs and keeps the first fault.
    Sum,
    Count,
    Least,
    Greatest,
    First,
    Last,
}

impl Engine {
    pub fn pattern_state_bits(&self) -> u32 {
        bits_for(self.pattern_states - 1)
    }

    pub fn pattern_variable_bits(&self) -> u32 {
        bits_for(self.pattern_variables - 1)
    }

    /// The width of a register's number in a partial match.
    pub fn register_bits(&self) -> u32 {
        bits_for(self.match_registers - 1)
    }
}
