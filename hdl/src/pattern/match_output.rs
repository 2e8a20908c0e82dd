//! The tokens that leave the pattern pipeline.

use weir_bitstreams::settings::Matching;
use weir_bitstreams::{Cause, Engine, Signal};
use weir_rtl::prelude::*;

use super::register::{Format, RegisterReader, formats};
use super::selector::Stage;
use crate::fabric::{Bus, CreditFifo, Token, settings};

settings! { OutputSettings(Matching) { words: site, skip_site, zeroed, matches; lists: sites; } }

bundle! {
    struct Outcome<R>(engine: &Engine) {
        token: Token<R> = Token::new(engine),
        /// An error follows the match.
        bad_skip: Flag<R>,
    }
}

module! {
    /// Queues what leaves the second half: a token that passes, a match with register `n` in word `n`, or an error.
    ///
    /// A token a cycle, with a latency of 1. Costs a FIFO of tokens.
    pub struct MatchOutput(engine: &Engine) {
        pub bus: Bus<In>,
        /// Drops all tokens and reservations.
        pub clear: Flag<In>,
        /// How each register reads as a word, in each pattern.
        pub formats: Vec<Vec<Format<Out>>> = formats(engine),
        /// A place may be reserved.
        pub has_room: Flag<Out>,
        /// Takes a place.
        pub reserve: Flag<In>,
        /// Gives a reserved place back.
        pub cancel: Flag<In>,
        /// Fills a reserved place from `stage`.
        pub push: Flag<In>,
        pub stage: Stage<In> = Stage::new(engine),
        /// Its successor is the preferred match. Otherwise the pool has had no place for it.
        pub is_match: Flag<In>,
        /// AFTER MATCH SKIP has no row to go to, so an error follows the match.
        pub bad_skip: Flag<In>,
        /// `token` is the oldest to leave.
        pub valid: Flag<Out>,
        pub token: Token<Out> = Token::new(engine),
        /// The next block is ready for it.
        pub taken: Flag<In>,

        settings: Vec<OutputSettings> = many(engine.pipeline_patterns, |_| OutputSettings::new(&Matching::new(engine))),
        pattern: Word<Local> = address_bits(engine.pipeline_patterns),
        readers: Vec<RegisterReader> = many(engine.match_registers, |_| RegisterReader::new(engine.width())),
        exit_fifo: CreditFifo<Outcome<In>, Outcome<Out>> =
            CreditFifo::new(32, Outcome::new(engine), Outcome::new(engine)),
        /// The match at the head of the FIFO has gone, and its error has not.
        error_pending: Flag<Control>,
        _cause_bits: usize = Signal::CAUSE_BITS as usize,
    }
}

impl Logic for MatchOutput {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.settings.len() {
            Signals::link(self.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = i.into();
        }
        self.pattern.next = self.stage.selection.position.list.pattern.val();
        self.has_room.next = self.exit_fifo.has_room.val();
        self.exit_fifo.reserve.next = self.reserve.val();
        self.exit_fifo.cancel.next = self.cancel.val();
        self.exit_fifo.push.next = self.push.val();
        self.exit_fifo.data.bad_skip.next = self.bad_skip.val();

        // A match that has failed becomes its error.
        Signals::link(self.stage.token.val(), &mut self.exit_fifo.data.token);
        for i in 0..self.readers.len() {
            for j in 0..self.settings.len() {
                self.formats[i][j].zeroed.next = self.settings[j].zeroed.val().get_bit(i);
                self.formats[i][j].site.next = self.settings[j].sites[i].val();
            }
            Signals::link(self.formats[i][self.pattern.val().index()].val(), &mut self.readers[i].format);
            Signals::link(self.stage.successor.registers[i].val(), &mut self.readers[i].register);
            if !self.stage.selection.passes.val() {
                Signals::link(self.readers[i].cell.val(), &mut self.exit_fifo.data.token.cells[i]);
            }
        }
        if !self.stage.selection.passes.val() {
            self.exit_fifo.data.token.tags.next = self.settings[self.pattern.val().index()].matches.val();
            self.exit_fifo.data.token.site.next = self.settings[self.pattern.val().index()].skip_site.val();
            if !self.is_match.val() {
                self.exit_fifo.data.token.cause.next = Cause::PartialMatches;
                self.exit_fifo.data.token.site.next = self.settings[self.pattern.val().index()].site.val();
            } else if self.stage.successor.status.failed.val() {
                self.exit_fifo.data.token.cause.next = self.stage.successor.status.state.val().into();
                self.exit_fifo.data.token.site.next = self.stage.successor.status.state.val() >> self._cause_bits;
            }
        }

        // A match with a bad skip leaves twice, the second time as the error.
        self.valid.next = self.exit_fifo.has_head.val();
        Signals::link(self.exit_fifo.head.token.val(), &mut self.token);
        if self.error_pending.val() {
            self.token.cause.next = Cause::BadSkip;
        }
        if self.taken.val() & self.exit_fifo.has_head.val() {
            self.error_pending.next = self.exit_fifo.head.bad_skip.val() & !self.error_pending.val();
            self.exit_fifo.pop.next = !self.exit_fifo.head.bad_skip.val() | self.error_pending.val();
        }
        if self.clear.val() {
            self.exit_fifo.clear.next = true;
            self.error_pending.next = false;
        }
    }
}
