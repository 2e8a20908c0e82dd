//! Settings of the sequencer, and its instruction set. `docs/sequencer.md` explains both.
//!
//! Its part 0 is [`Sequencing`]. The other parts lie in RAM that no load clears, so none of their words in use is zero.
//! Each has four addresses: `index / 4` picks one, and `index % 4` a word of its [`Instruction`] or its [`Constant`].

use strum::VariantArray;

use super::{SITE_BITS, record};
use crate::{Column, Engine, Opcode, bits_for};

/// The places in the sequencer's ring of tokens. One is always the scratch token.
pub const RING_PLACES: usize = 32;
pub const PLACE_BITS: u32 = RING_PLACES.ilog2();
/// The width of an instruction's or a register's address, and of an immediate operand.
pub const ADDRESS_BITS: u32 = 12;
pub const GENERATION_BITS: u32 = 24;
/// The width of a wait between two instructions.
pub const WAIT_BITS: u32 = 7;

record! {
    /// The sequencer as a whole: part 0.
    Sequencing(engine) from 0 {
        /// Mask of the rows that the program runs on.
        rows: engine.tag_bits(),
        /// The scalar part also runs on the end of the input.
        ends: 1,
        /// The most tokens in a batch.
        batch: PLACE_BITS,
        /// The most tokens in the ring. Its other places keep the earlier beats of a wide row.
        places: PLACE_BITS,
        /// Where the scalar part starts. The vector part starts at the first address.
        scalar: ADDRESS_BITS,
        /// Where the set-up starts.
        setup: ADDRESS_BITS,
        /// The set-up runs before the first token, and again when this has changed. Not 0.
        generation: GENERATION_BITS,
    }
}

record! {
    /// One instruction of the sequencer.
    Instruction(_engine) from 0 {
        /// What it does with its result.
        action: bits_for(Action::VARIANTS.len() - 1),
        /// What it computes.
        opcode: bits_for(Opcode::VARIANTS.len() - 1),
        /// It starts at least so many cycles after the last instruction started.
        after_start: WAIT_BITS,
        /// And at least so many after that one took its last token.
        after_end: WAIT_BITS,
        /// A faulty result turns the token into that error.
        raises: 1,
        /// State: the operand is stored, not the result.
        stores_operand: 1,
        /// State: `b` is the address to read, or NULL for an empty word.
        positioned: 1,
        /// State: the result keeps its guard bits, and so does not overflow.
        partial: 1,
        /// The first operand: an address, and above it the mode.
        a: Mode::OPERAND_BITS,
        /// The second.
        b: Mode::OPERAND_BITS,
        /// A condition, a factor, an address of state or where to jump. It cannot be a slot.
        c: Mode::OPERAND_BITS,
        /// Names the instruction in its faults.
        site: SITE_BITS,
        /// Where the result goes.
        target: Mode::OPERAND_BITS,
        /// State: added to `c`. The sum is an address, and above it the bits that write, read, clear and close.
        base: StateAddress::BITS,
    }
}

record! {
    /// A register that the load fills.
    Constant(engine) from 3 {
        /// Its value.
        value: engine.width(),
    }
}

impl Instruction {
    /// The addresses that one part holds. Those of part 0 are not in use.
    pub const PER_PART: usize = 4;
    pub const FIRST_ADDRESS: usize = Instruction::PER_PART;
    /// The cycles from an operand's fetch to the first fetch that sees a result of the ALU in a register.
    pub const ALU_LATENCY: usize = 2;
    /// The floating-point unit's own. A FloatSum takes one token in so many cycles.
    pub const FLOAT_CYCLES: usize = 5;
    /// The cycles that a When, a Group or a Done takes beside one for each token. Any other instruction takes 1.
    pub const DECISION_CYCLES: usize = 4;
    /// How much later a result shows in a slot than in a register.
    pub const SLOT_DELAY: usize = 2;

    /// The same as [`Instruction::ALU_LATENCY`], for any opcode.
    pub fn latency(engine: &Engine, opcode: Opcode) -> usize {
        let is_long = opcode.multiplies() || opcode.holds_state() || opcode == Opcode::FloatMultiply;
        Instruction::ALU_LATENCY
            + usize::from(opcode.is_float()) * Instruction::FLOAT_CYCLES
            + if opcode.divides() { engine.divider_cycles() } else { usize::from(is_long) * Column::LONG_CYCLES }
    }
}

/// What an instruction does with its result. Its code is its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum Action {
    /// Writes it to the target, for each active token. Where a BitAnd is not zero, it gives `c` unless that is NULL.
    #[default]
    Compute,
    /// Of all tokens, makes those active for which it is true. If there is none, jumps to `c` with all active. A
    /// BitAnd is true if it is not zero.
    When,
    /// Ends this part of the program. The tokens of a batch for which it is true then get the scalar part. A Move of
    /// an immediate is judged for the first token alone.
    Done,
    /// Sends the token that has the slot `a`, as a row.
    Emit,
    /// Cuts the active tokens into groups, in none of which two have the same low five bits in `a`. Jumps to `c`.
    Group,
    /// Makes the next group active and jumps to `c`. After the last, goes on with the tokens of all. It takes one cycle.
    Next,
}

/// How an operand is addressed. Its code is its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum Mode {
    /// In no instruction, so that none of its words is zero.
    #[default]
    Unset,
    /// NULL. As a target, nowhere.
    Null,
    /// The address itself.
    Immediate,
    /// The register at the address plus the token's number in its batch.
    Vector,
    /// The register at the address.
    Scalar,
    /// A word of a token: see [`Slot`].
    Slot,
}

impl Mode {
    pub const OPERAND_BITS: u32 = ADDRESS_BITS + 3;

    pub fn operand(self, address: usize) -> u64 {
        (self as u64) << ADDRESS_BITS | address as u64
    }
}

/// A word of a token in the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    Cell(usize),
    Tags,
    Sequence,
    /// Its cause and site. A write makes the token that error, unless it has failed before.
    Signal,
    Context(usize),
    /// The generation that was last set up, or 0. It cannot be written.
    Generation,
}

impl Slot {
    /// An address is the word's number, and above it how many places before the active token it lies.
    pub const WORD_BITS: u32 = 6;
    /// In place of such a distance: the scratch token, in which the scalar part builds its rows.
    pub const SCRATCH: usize = RING_PLACES - 1;

    pub fn number(self, engine: &Engine) -> usize {
        match self {
            Slot::Cell(slot) => slot,
            Slot::Tags => engine.row_words,
            Slot::Sequence => engine.row_words + 1,
            Slot::Signal => engine.row_words + 2,
            Slot::Context(field) => engine.row_words + 3 + field,
            Slot::Generation => engine.row_words + 3 + engine.context_fields().len(),
        }
    }
}

/// The bits of a state instruction's `c + base`. Their meanings are those of the masks of a state unit.
pub struct StateAddress;

impl StateAddress {
    pub const WRITES: u32 = 20;
    pub const READS: u32 = 21;
    pub const CLEARS: u32 = 22;
    pub const CLOSES: u32 = 23;
    pub const BITS: u32 = 24;
}
