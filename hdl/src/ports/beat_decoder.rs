//! From a beat of the input link to a token.

use weir_bitstreams::{BeatKind, Cause, Engine, Link};
use weir_rtl::prelude::*;

use crate::fabric::Token;

bundle! {
    pub struct InputBeat<R>(link: Link) {
        /// The row's words.
        tdata: Vec<Word<R>> = many(link.words, |_| Word::new(link.word_bits)),
        /// A NULL flag for each word, and above them two bits for the kind of beat.
        tuser: Word<R> = link.input_tuser_bits(),
        /// The row's stream.
        tid: Word<R> = link.tid_bits,
        /// Ends a packet, which means nothing to the engine.
        tlast: Flag<R>,
        tvalid: Flag<R>,
    }
}

module! {
    /// Turns a beat into a token that has no tags yet, and numbers the rows.
    ///
    /// A beat a cycle, with a latency of 1. Costs a register of the beat, and a counter.
    pub struct BeatDecoder(engine: &Engine) {
        /// Starts a new input, from row 0.
        pub clear: Flag<In>,
        pub beat: InputBeat<In> = InputBeat::new(Link::new(engine)),
        /// The beat is taken.
        pub accepts: Flag<In>,
        /// Makes a live change's Mark instead.
        pub marks: Flag<In>,
        pub token: Token<Out> = Token::new(engine),
        /// The beat's `tid`.
        pub stream: Word<Out> = Link::new(engine).tid_bits,
        /// The token has a time, but no row.
        pub is_tick: Flag<Out>,
        /// The token, if it is a Mark, is a flush's.
        pub is_flush: Flag<Out>,
        /// The end of the input has been taken.
        pub ended: Flag<Out>,

        kind_code: Word<Local> = Link::KIND_BITS,
        kind: Choice<Local, BeatKind>,
        flushes: Flag<Local>,
        has_ended: Flag<Control>,
        rows: Word<Control> = Link::SEQUENCE_BITS,
        taken: Token<Reg> = Token::new(engine).rarely_null(),
        taken_tick: Flag<Reg>,
        taken_flush: Flag<Reg>,
        taken_stream: Word<Reg> = Link::new(engine).tid_bits,
        _flags_end: usize = Link::new(engine).flags_end() as usize,
    }
}

impl Logic for BeatDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        self.kind_code.next = self.beat.tuser.val() >> self._flags_end;
        self.kind.next = self.kind_code.val().into();
        for i in 0..self.beat.tdata.len() {
            self.taken.cells[i].value.next = self.beat.tdata[i].val();
            self.taken.cells[i].null.next = self.beat.tuser.val().get_bit(i);
        }
        self.taken.sequence.next = self.rows.val();
        self.taken_tick.next = self.kind.val() == BeatKind::Tick;
        self.taken_stream.next = self.beat.tid.val();
        self.taken.cause.next = Cause::Row;
        self.flushes.next = (self.kind_code.val() > BeatKind::End) & self.beat.tuser.val().get_bit(0);
        self.taken_flush.next = !self.marks.val();
        if self.marks.val() | self.flushes.val() {
            self.taken.cause.next = Cause::Mark;
        } else if self.kind_code.val() > BeatKind::End {
            self.taken.cause.next = Cause::BadBeat;
        } else if self.kind.val() == BeatKind::End {
            self.taken.cause.next = Cause::End;
        }
        if self.accepts.val() {
            self.rows.next = self.rows.val() + (self.kind.val() == BeatKind::Row);
            self.has_ended.next = self.kind.val() == BeatKind::End;
        }

        Signals::link(self.taken.val(), &mut self.token);
        self.stream.next = self.taken_stream.val();
        self.is_tick.next = self.taken_tick.val();
        self.is_flush.next = self.taken_flush.val();
        self.ended.next = self.has_ended.val();
        if self.clear.val() {
            self.has_ended.next = false;
            self.rows.next = 0.into();
        }
    }
}
