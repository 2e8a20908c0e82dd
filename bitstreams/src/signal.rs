//! What travels in line with the rows without being one: the end of the input, and errors.

use strum::VariantArray;

use crate::mask;

/// Why a token is not a row. Its code is its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, VariantArray)]
pub enum Cause {
    /// It is a row, or only says that time has advanced.
    #[default]
    Row,
    /// The input has ended, and every result has gone before.
    End,
    /// The engine's own probe: once it is out, settings may change. It never reaches the output link.
    Mark,
    Overflow,
    DivisionByZero,
    OutOfRange,
    Late,
    /// A beat names a stream that the query does not have, or its time is NULL.
    BadBeat,
    /// A load was cut off, damaged or meant for another engine.
    BadLoad,
    Keys,
    MergeDepth,
    Sorter,
    PartialMatches,
    /// AFTER MATCH SKIP has no row to go to.
    BadSkip,
    JoinWindow,
}

/// A cause, and the number that the mapper gave to the operation where it arose. A faulty word holds one in its
/// lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal {
    pub cause: Cause,
    pub site: usize,
}

impl Signal {
    pub const CAUSE_BITS: u32 = 4;
    pub const SITE_BITS: u32 = 10;
    pub const BITS: u32 = Signal::CAUSE_BITS + Signal::SITE_BITS;

    pub fn decode(code: u64) -> Option<Signal> {
        let cause = *Cause::VARIANTS.get((code & mask(Signal::CAUSE_BITS)) as usize)?;
        (code >> Signal::BITS == 0).then_some(Signal { cause, site: (code >> Signal::CAUSE_BITS) as usize })
    }
}
