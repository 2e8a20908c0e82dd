//! How large an operator may be: as large as its block, or with a sequencer to run it, as large as on any engine.

use weir_bitstreams::{Engine, Parameter};

use crate::ir::InputLayout;

/// The columns of a row that a sequencer takes, however narrow the link.
const COLUMNS: usize = 200;
/// The registers of a partial match in a sequencer.
const MATCH_REGISTERS: usize = 64;

/// Each is named after the engine parameter that bounds it where there is no sequencer.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub key_words: usize,
    pub patterns: usize,
    pub pattern_variables: usize,
    pub pattern_states: usize,
    pub pattern_ways: usize,
    pub match_registers: usize,
    pub joins: usize,
    pub join_ways: usize,
    pub join_window: usize,
    pub join_words: usize,
    /// In a joined row.
    pub row_words: usize,
    /// In a row of an output.
    pub link_words: usize,
    /// The branches of one.
    pub outputs: usize,
    pub state_words: usize,
}

impl Bounds {
    pub fn of(engine: &Engine) -> Bounds {
        let bound = |name: &str| {
            let parameter = Parameter::named(name).expect("engines have it");
            if engine.sequencers > 0 { parameter.most } else { (parameter.get)(engine) }
        };
        let either = |in_block: usize, in_sequencer| if engine.sequencers > 0 { in_sequencer } else { in_block };
        let columns = COLUMNS.max(InputLayout::MAX_BEATS * engine.link_words);
        Bounds {
            key_words: bound("key_words"),
            patterns: bound("patterns"),
            pattern_variables: bound("pattern_variables"),
            pattern_states: bound("pattern_states"),
            pattern_ways: bound("pattern_ways"),
            match_registers: either(engine.match_registers, MATCH_REGISTERS),
            joins: bound("joins"),
            join_ways: bound("join_ways"),
            join_window: bound("join_window"),
            join_words: either(engine.join_words, columns),
            row_words: either(engine.row_words, 1 + columns),
            link_words: either(engine.link_words, columns),
            outputs: bound("outputs"),
            state_words: bound("state_words").max(engine.deepest_state()),
        }
    }
}
