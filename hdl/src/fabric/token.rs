//! What moves through the engine in one cycle.

use weir_bitstreams::{Cause, Engine, Link, Signal};
use weir_rtl::prelude::*;

bundle! {
    /// One word of a row. A fault outranks NULL, and leaves its [`Signal`] in the value's lowest bits. The value of a
    /// NULL means nothing.
    pub struct Cell<R>(bits: u32) {
        value: Word<R> = bits,
        null: Flag<R>,
        /// The value could not be computed.
        fault: Flag<R> = Flag::default().rare(),
    }
}

bundle! {
    /// A row, a tick of a clock, the end or an error. Every block passes on, in order, the tokens that are not its own.
    pub struct Token<R>(engine: &Engine) {
        /// Unless it is `Row`, only `site` and `sequence` count.
        cause: Choice<R, Cause>,
        /// On a row from the input link, the number of its stream.
        site: Word<R> = Signal::SITE_BITS,
        /// The number of the input row that brought this token about.
        sequence: Word<R> = Link::SEQUENCE_BITS,
        /// The streams, views and clocks that the token belongs to.
        tags: Word<R> = engine.tag_bits(),
        /// What each key table has made of the row's key.
        contexts: Vec<Word<R>> = contexts(engine),
        /// On a token with a clock's tag, word 0 is the time, which never falls.
        cells: Vec<Cell<R>> = many(engine.row_words, |_| Cell::new(engine.width())),
    }
}

impl Token<Reg> {
    /// Many streams have no NULL in most columns.
    pub fn rarely_null(mut self) -> Self {
        self.cells.iter_mut().for_each(|cell| cell.null = Flag::default().rare());
        self
    }
}

/// A context's number from each key table, and from each further share of the first.
pub fn contexts<R: Role>(engine: &Engine) -> Vec<Word<R>> {
    engine.context_fields().into_iter().map(Word::new).collect()
}
