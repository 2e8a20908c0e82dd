//! The engine description: every size that the hardware is built from.

mod file;

pub use file::{EngineError, PRESETS};

use crate::mask;
use crate::word::PAYLOAD_BITS;

/// Rises whenever the same description gives different hardware, or its configuration words change meaning.
const HARDWARE_REVISION: u32 = 10;

/// The parameters that give more operation units, in the order in which a search raises them.
pub const GRID: [&str; 3] = ["lanes", "columns", "column_units"];

/// One key of an engine file.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub meaning: &'static str,
    pub least: usize,
    pub most: usize,
    pub power_of_two: bool,
    pub get: fn(&Engine) -> usize,
    set: fn(&mut Engine, usize),
}

macro_rules! parameters {
    ($(#[doc = $meaning:literal] $name:ident: $least:literal..=$most:literal $($power:ident)?
        = $standard:literal, $medium:literal, $small:literal, $paper:literal;)*) => {
        /// The sizes of one engine. The Verilog depends on these alone.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub struct Engine {
            $(#[doc = $meaning] pub $name: usize,)*
        }

        /// Every key of an engine file, but for `version` and `base`.
        pub const PARAMETERS: &[Parameter] = &[$(Parameter {
            name: stringify!($name),
            meaning: $meaning.trim_ascii(),
            least: $least,
            most: $most,
            power_of_two: !stringify!($($power)?).is_empty(),
            get: |engine| engine.$name,
            set: |engine, value| engine.$name = value,
        }),*];

        impl Engine {
            /// 64-bit words, for an XC7VX690T.
            pub const STANDARD: Engine = Engine { $($name: $standard),* };
            /// 64-bit words, for a Kria K26.
            pub const MEDIUM: Engine = Engine { $($name: $medium),* };
            /// 32-bit words, for an XC7A100T.
            pub const SMALL: Engine = Engine { $($name: $small),* };
            /// DR-SPE's published size: 100 units of 32 bits, and 96-bit tuples beside the time.
            pub const PAPER: Engine = Engine { $($name: $paper),* };
        }
    };
}

// name: range = standard, medium, small, paper
parameters! {
    /// Bits in a word.
    word_bits: 32..=64 power_of_two = 64, 64, 32, 32;
    /// Words in a row inside the engine.
    row_words: 3..=30 = 16, 9, 9, 6;
    /// Words in a beat on either link.
    link_words: 3..=30 = 16, 9, 8, 4;
    /// Marks on a row: about one for each stream, condition and stateful operator.
    tags: 4..=44 = 32, 20, 16, 12;
    /// Input streams.
    streams: 1..=256 = 16, 8, 2, 4;
    /// Groups of streams that keep their own time.
    clocks: 1..=16 = 4, 2, 2, 2;
    /// Sorters: one for each clock whose watermark has a delay.
    sorters: 0..=4 = 1, 1, 1, 0;
    /// Rows that may wait in a sorter, beside those that come in order.
    sorter_depth: 2..=512 = 64, 16, 16, 16;
    /// Outputs, counting each branch of a final UNION ALL.
    outputs: 1..=64 = 16, 8, 4, 4;
    /// Lanes of the grid.
    lanes: 1..=24 = 6, 2, 3, 5;
    /// Columns in a lane.
    columns: 1..=12 = 4, 4, 3, 5;
    /// Operation units in a column.
    column_units: 1..=8 = 3, 3, 3, 4;
    /// Units that also multiply.
    multipliers: 0..=240 = 12, 2, 3, 10;
    /// Units that also shift.
    shifters: 0..=240 = 6, 1, 2, 2;
    /// Further units that divide, at most one a lane.
    dividers: 0..=24 = 2, 0, 1, 0;
    /// Units that also hold state.
    states: 0..=480 = 20, 8, 6, 10;
    /// State units that have a word for each of `keys`.
    deep_states: 0..=480 = 5, 0, 6, 10;
    /// Words in each of the other state units.
    state_words: 16..=1048576 power_of_two = 4096, 1024, 1024, 1024;
    /// Key tables: one for each PARTITION BY, time window or ASOF join.
    key_tables: 0..=8 = 2, 1, 1, 1;
    /// Keys in the first key table.
    keys: 16..=1048576 power_of_two = 16384, 1024, 1024, 1024;
    /// Keys in each of the other key tables.
    minor_keys: 16..=1048576 power_of_two = 2048, 1024, 256, 256;
    /// Columns in a key.
    key_words: 1..=8 = 4, 2, 2, 1;
    /// Columns in a key of the other key tables, up to `key_words`.
    minor_key_words: 1..=8 = 3, 8, 8, 8;
    /// Partitions and windows that can share the first key table.
    table_operators: 1..=4 = 4, 1, 1, 1;
    /// Pattern pipelines: one for each MATCH_RECOGNIZE.
    patterns: 0..=4 = 1, 0, 1, 0;
    /// Patterns that can share one pipeline.
    pipeline_patterns: 1..=4 = 4, 1, 1, 1;
    /// Partial matches in a pattern pipeline, over all its keys.
    partial_matches: 16..=1048576 power_of_two = 8192, 512, 2048, 1024;
    /// Words that a partial match remembers.
    match_registers: 1..=24 = 8, 6, 6, 4;
    /// Different variables in a pattern.
    pattern_variables: 2..=64 = 16, 8, 8, 8;
    /// States of a pattern's automaton.
    pattern_states: 16..=512 power_of_two = 512, 128, 128, 128;
    /// Ways out of one state of a pattern's automaton.
    pattern_ways: 2..=32 = 12, 6, 6, 6;
    /// Merges by time: one for an ASOF join, two for a RANGE frame.
    merges: 0..=8 = 2, 1, 0, 0;
    /// Rows that may wait in a merge.
    merge_depth: 16..=1048576 power_of_two = 2048, 512, 512, 512;
    /// Different times for which one merge can delay its rows.
    merge_taps: 1..=4 = 4, 2, 1, 1;
    /// Join arrays: one for each join over an interval or over windows of rows.
    joins: 0..=4 = 1, 0, 0, 0;
    /// Rows in all the windows of one join.
    join_window: 16..=1048576 power_of_two = 8192, 1024, 1024, 1024;
    /// Sides of one join.
    join_ways: 2..=256 = 16, 2, 2, 4;
    /// Columns that a join keeps of each row, beside its key.
    join_words: 1..=29 = 5, 3, 3, 3;
    /// Rows that a join with no key compares in a cycle.
    compare_lanes: 2..=512 power_of_two = 32, 8, 8, 8;
    /// Columns that a compare lane tests.
    join_bands: 0..=4 = 2, 2, 2, 2;
    /// Sequencers, which run what finds no unit or block as a program.
    sequencers: 0..=1 = 1, 1, 0, 0;
    /// Instructions in a sequencer's program.
    instructions: 64..=4096 power_of_two = 4096, 2048, 1024, 1024;
    /// Registers of a sequencer, for its constants and for the values of the rows that it works on.
    sequencer_registers: 64..=4096 power_of_two = 2048, 1024, 512, 512;
    /// Words of state in a sequencer.
    sequencer_words: 64..=1048576 power_of_two = 16384, 16384, 4096, 4096;
    /// Ports to external memory, which takes the keys, the state and the rows that the chip has no room for.
    memory_ports: 0..=1 = 1, 1, 0, 0;
}

impl Engine {
    /// Tells this hardware from any other. The engine refuses a load that names another fingerprint.
    pub fn fingerprint(&self) -> u64 {
        // FNV-1a, because the standard library's hashers may change between releases.
        let text = format!("{HARDWARE_REVISION}\n{self}");
        let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3)
        });
        (hash ^ hash >> PAYLOAD_BITS) & mask(PAYLOAD_BITS)
    }

    /// [`Engine::word_bits`] as a signal's width.
    pub fn width(&self) -> u32 {
        self.word_bits as u32
    }

    /// The keys that a key table holds.
    pub fn table_keys(&self, table: usize) -> usize {
        if table == 0 { self.keys } else { self.minor_keys.min(self.keys) }
    }

    /// The columns that a key of a key table may have.
    pub fn table_key_words(&self, table: usize) -> usize {
        if table == 0 { self.key_words } else { self.minor_key_words.min(self.key_words) }
    }

    /// The rows that a sorter holds beside `sorter_depth`, if they come in order.
    pub fn run_rows(&self) -> usize {
        16 * self.sorter_depth
    }

    /// The most words that those may have. Block RAM is too scarce for whole beats.
    pub fn run_words(&self) -> usize {
        self.link_words.min(5)
    }

    /// What the parameters demand of one another: a parameter, the most that it may be, and why.
    fn ceilings(&self) -> Vec<(&'static str, usize, &'static str)> {
        let long_columns = self.lanes * self.long_columns().len();
        vec![
            ("link_words", self.row_words, "`row_words`"),
            ("key_words", self.row_words - 1, "`row_words` less one"),
            ("join_words", self.row_words - 1, "`row_words` less one"),
            ("compare_lanes", self.join_window / 2, "half of `join_window`"),
            ("match_registers", self.row_words, "`row_words`"),
            ("sequencers", usize::from(self.tags <= self.word_bits), "none with more `tags` than `word_bits`"),
            ("dividers", self.lanes, "one for each of `lanes`"),
            ("multipliers", long_columns, "one in each inner column of the `lanes`"),
            ("states", long_columns * self.state_places(), "what the inner columns of the `lanes` hold"),
            ("shifters", self.lanes * self.columns, "one in each column of the `lanes`"),
        ]
    }
}
