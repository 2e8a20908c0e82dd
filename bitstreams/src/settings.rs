//! The records of settings that blocks and units hold, field by field.
//!
//! A field called a *mask* has a bit for each tag, and a token meets it if it has any of them. A *slot* is a word's
//! position in the row.

pub mod feed;
mod grid;
mod join;
mod links;
mod pattern;
pub mod sequencer;
mod state;

pub use grid::{Division, Operation, Route, Split, Storage};
pub use join::{Assembly, BAND_BITS, BAND_HEADROOM, Bands, JoinSide, JoinSpill, Joining};
pub use links::{Port, Sorting, SortingSpill, Stream, Ticking};
pub use pattern::{Matching, PatternSpill, PatternState, PatternVariable, Pipelining, Recalling, Update, Way};
pub use state::{Closing, Grouping, LIFE_BITS, Paging, Sliding, Spill, Wait, stamp_bits};

use crate::word::{INDEX_BITS, PAYLOAD_BITS};
use crate::{Engine, Signal, bits_for};

/// One setting's place in its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: &'static str,
    pub meaning: &'static str,
    /// Which of the record's words holds it.
    pub index: u32,
    pub offset: u32,
    pub bits: u32,
}

/// Packs fields into words in order. A field wider than a payload has a word to itself.
struct Packer {
    index: u32,
    used: u32,
}

impl Packer {
    fn take(&mut self, name: &'static str, meaning: &'static str, bits: u32) -> Field {
        if self.used > 0 && self.used + bits > PAYLOAD_BITS {
            *self = Packer { index: self.index + 1, used: 0 };
        }
        assert!(self.index >> INDEX_BITS == 0, "`{name}` lies past the end of its record");
        self.used += bits;
        Field { name, meaning: meaning.trim_ascii(), index: self.index, offset: self.used - bits, bits }
    }
}

/// Defines a record: `name: bits` is a field and `name[count]: bits` a list of them. Records that share a part start
/// at different words.
macro_rules! record {
    ($(#[$about:meta])* $record:ident($engine:ident) from $first:literal {
        $(#[doc = $meaning:literal] $field:ident $([$count:expr])?: $bits:expr,)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $record {
            $(#[doc = $meaning] pub $field: record!(@type $($count)?),)*
        }

        impl $record {
            pub fn new($engine: &$crate::Engine) -> Self {
                let mut packer = $crate::settings::Packer { index: $first, used: 0 };
                $record { $($field: record!(@take packer.take(stringify!($field), $meaning, $bits) $(, $count)?),)* }
            }

            /// Every field, in order.
            pub fn fields(&self) -> Vec<$crate::settings::Field> {
                [$(record!(@slice self.$field $(, $count)?)),*].concat()
            }
        }
    };
    (@type) => { $crate::settings::Field };
    (@type $count:expr) => { Vec<$crate::settings::Field> };
    (@take $take:expr) => { $take };
    (@take $take:expr, $count:expr) => { (0..$count).map(|_| $take).collect() };
    (@slice $field:expr) => { std::slice::from_ref(&$field) };
    (@slice $field:expr, $count:expr) => { $field.as_slice() };
}
use record;

/// The width of a count of rows: a position in a ring, a distance back, a window's length in slides.
pub const POSITION_BITS: u32 = 24;

const SITE_BITS: u32 = Signal::SITE_BITS;

impl Engine {
    /// The width of a mask. With a pager, a further tag above the queries' marks the tokens that swap state.
    pub fn tag_bits(&self) -> u32 {
        self.tags as u32 + u32::from(self.has_pager())
    }

    /// The width of a slot's number.
    pub fn slot_bits(&self) -> u32 {
        bits_for(self.row_words - 1)
    }

    /// The width of a context's number in the largest key table.
    pub fn context_bits(&self) -> u32 {
        bits_for(self.keys - 1)
    }
}
