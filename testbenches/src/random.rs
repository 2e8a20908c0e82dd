//! Seeded queries with rows to run them on, for comparing the hardware with the reference evaluator.
//!
//! Every query but [`large`]'s is small, and compiles for the word width that it is made for. Some rows hold values at the word's
//! limits, and a few trials are meant to stop on a fault, a late row or a bad SKIP.

mod choice;
mod composite_key;
mod dataflow;
mod expression;
mod filter;
mod join;
mod join_array;
mod large;
mod nested_pattern;
mod numbers;
mod operators;
mod pattern;
mod rows;
mod sharing;
#[cfg(test)]
mod tests;
mod views;
mod window;

pub use composite_key::{TABLE_KEYS, composite_key};
pub use dataflow::{dataflow, meeting, meeting_and_another};
pub use filter::filter;
pub use join::join;
pub use join_array::{ARRAY_ROWS, band_join, equi_join, multiway_join};
pub use large::large;
pub use nested_pattern::nested_pattern;
pub use numbers::numbers;
pub use operators::operators;
pub use pattern::pattern;
pub use sharing::sharing;
use weir_sql::Word;
pub use window::window;

/// The name under which a query includes its [`Trial::c`].
pub const C_FILE: &str = "functions.c";

/// Makes a trial from a seed, for words of 32 or 64 bits.
pub type Family = fn(u64, u32) -> Trial;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trial {
    pub sql: String,
    pub c: Option<String>,
    /// In their order on the input link: a stream, and all its declared columns. Text is short enough to be packed.
    pub rows: Vec<(usize, Vec<Word>)>,
}

impl Trial {
    fn new(sql: String, c: Option<String>, rows: Vec<(usize, Vec<Word>)>) -> Self {
        let include = c.as_ref().map_or(String::new(), |_| format!("INCLUDE '{C_FILE}';\n"));
        Trial { sql: include + &sql, c, rows }
    }
}
