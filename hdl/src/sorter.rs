//! The sorter: puts the rows of a clock in order, within its watermark's delay.

use weir_bitstreams::settings::Sorting;
use weir_bitstreams::{Cause, Engine, Link};
use weir_rtl::prelude::*;

use crate::fabric::{Feed, Offer, Token, TokenOutbox, settings};

settings! { SortingSettings(Sorting) { words: site, clock, delay; } }

bundle! {
    /// One place in the sorted queue. An empty place holds the address of a free token.
    struct Place<R>(engine: &Engine) {
        filled: Flag<R>,
        time: Word<R> = engine.width(),
        address: Word<R> = address_bits(engine.sorter_depth),
    }
}

module! {
    /// A block that keeps the tokens of the clock that [`Sorting`] names. It lets them out by time, then arrival, once
    /// the watermark has reached them, or before the end. The watermark is the largest time less the delay. When it
    /// moves to a time that no token has, a tick with that time follows. Other tokens pass behind all that is due, and
    /// a token that finds `sorter_depth` others waiting becomes an error. Stalls change none of this.
    ///
    /// Two cycles for each token that is kept, in any order, and one for any other. Costs a comparator, a multiplexer
    /// of one word and a token of LUT RAM for each place.
    pub struct Sorter(engine: &Engine) {
        pub feed: Feed<In> = Feed::new(engine),
        pub offer: Offer<Out> = Offer::new(engine),
        settings: SortingSettings = SortingSettings::new(&Sorting::new(engine)),

        staged_valid: Flag<Control>,
        staged: Token<Reg> = Token::new(engine),
        timed: Flag<Reg>,
        ends: Flag<Control>,
        /// The staged time less the delay.
        proposed: Word<Reg> = engine.width(),
        underflows: Flag<Local>,
        watermark: Word<Reg> = engine.width(),
        tick_owed: Flag<Control>,
        tick_sequence: Word<Reg> = Link::SEQUENCE_BITS,

        places: Vec<Place<Reg>> = many(engine.sorter_depth, |_| Place::new(engine)),
        /// The staged token goes before this place's.
        yields: Vec<Flag<Local>> = many(engine.sorter_depth, |_| Flag::default()),
        tokens: Memory<Token<In>, Token<Out>> =
            Memory::distributed(engine.sorter_depth, Token::new(engine), Token::new(engine)),

        due: Flag<Local>,
        fits: Flag<Local>,
        releases: Flag<Local>,
        ticks: Flag<Local>,
        keeps: Flag<Local>,
        passes: Flag<Local>,
        outbox: TokenOutbox = TokenOutbox::behind(engine, 0),
        earliest: Word<Fixed> = Word::fixed(engine.width(), 1 << (engine.width() - 1)),
        _last: usize = engine.sorter_depth - 1,
        _sign: usize = engine.word_bits - 1,
    }
}

impl Logic for Sorter {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.feed.bus.val(), &mut self.settings.bus);

        self.offer.ready.next = !self.staged_valid.val() | self.keeps.val() | self.passes.val();
        if self.offer.ready.val() {
            self.staged_valid.next = self.feed.valid.val();
            self.ends.next = self.feed.valid.val() & (self.feed.token.cause.val() == Cause::End);
            if self.feed.valid.val() {
                Signals::link(self.feed.token.val(), &mut self.staged);
                self.timed.next = (self.feed.token.cause.val() == Cause::Row)
                    & (self.feed.token.tags.val() & self.settings.clock.val()).any();
                self.proposed.next = self.feed.token.cells[0].value.val() - self.settings.delay.val();
            }
        }

        // A tick goes out in the cycle in which the next token is kept.
        self.due.next = self.places[0].filled.val()
            & ((self.ends.val() & !self.tick_owed.val())
                | (self.places[0].time.val().to_signed_bits() <= self.watermark.val().to_signed_bits()));
        self.fits.next = self.timed.val() & !self.places[self._last].filled.val();
        self.releases.next = self.outbox.has_room.val() & self.due.val();
        self.ticks.next = self.outbox.has_room.val() & self.tick_owed.val() & !self.due.val();
        self.keeps.next = self.outbox.has_room.val() & self.staged_valid.val() & self.fits.val() & !self.due.val();
        self.passes.next = self.outbox.has_room.val()
            & self.staged_valid.val()
            & !self.fits.val()
            & !self.due.val()
            & !self.tick_owed.val();

        if self.ticks.val() | (self.releases.val() & (self.places[0].time.val() == self.watermark.val())) {
            self.tick_owed.next = false;
        }
        self.underflows.next = (self.staged.cells[0].value.val() & !self.proposed.val()).get_bit(self._sign);
        if self.keeps.val()
            & !self.underflows.val()
            & (self.proposed.val().to_signed_bits() > self.watermark.val().to_signed_bits())
        {
            self.watermark.next = self.proposed.val();
            self.tick_owed.next = true;
            self.tick_sequence.next = self.staged.sequence.val();
        }

        // The addresses only ever rotate, so the last place has a free one unless all are filled.
        if self.releases.val() {
            for i in 0..self._last {
                Signals::link(self.places[i + 1].val(), &mut self.places[i]);
            }
            self.places[self._last].filled.next = false;
            self.places[self._last].address.next = self.places[0].address.val();
        }
        for i in 0..self.places.len() {
            self.yields[i].next = !self.places[i].filled.val()
                | (self.staged.cells[0].value.val().to_signed_bits() < self.places[i].time.val().to_signed_bits());
            if self.keeps.val() & self.yields[i].val() {
                self.places[i].filled.next = true;
                self.places[i].time.next = self.staged.cells[0].value.val();
                self.places[i].address.next = self.places[self._last].address.val();
            }
        }
        for i in 1..self.places.len() {
            if self.keeps.val() & self.yields[i - 1].val() {
                Signals::link(self.places[i - 1].val(), &mut self.places[i]);
            }
        }
        self.tokens.write.next = self.keeps.val();
        self.tokens.write_address.next = self.places[self._last].address.val();
        Signals::link(self.staged.val(), &mut self.tokens.write_data);
        self.tokens.read_address.next = self.places[0].address.val();

        self.outbox.reserve.next = self.releases.val() | self.ticks.val() | self.passes.val();
        self.outbox.push.next = self.outbox.reserve.val();
        Signals::link(self.staged.val(), &mut self.outbox.data);
        if self.due.val() {
            Signals::link(self.tokens.read_data.val(), &mut self.outbox.data);
        } else if self.tick_owed.val() {
            self.outbox.data.cause.next = Cause::Row;
            self.outbox.data.sequence.next = self.tick_sequence.val();
            self.outbox.data.tags.next = self.settings.clock.val();
            self.outbox.data.cells[0].value.next = self.watermark.val();
            self.outbox.data.cells[0].null.next = false;
            self.outbox.data.cells[0].fault.next = false;
        } else if self.timed.val() {
            self.outbox.data.cause.next = Cause::Sorter;
            self.outbox.data.site.next = self.settings.site.val();
        }
        self.outbox.pop.next = self.feed.taken.val();
        self.offer.valid.next = self.outbox.has_head.val();
        Signals::link(self.outbox.head.val(), &mut self.offer.token);

        self.outbox.clear.next = !self.feed.enabled.val();
        if !self.feed.enabled.val() {
            self.staged_valid.next = false;
            self.ends.next = false;
            self.tick_owed.next = false;
            self.watermark.next = self.earliest.val();
            for i in 0..self.places.len() {
                self.places[i].filled.next = false;
                self.places[i].address.next = i.into();
            }
        }
    }
}

#[cfg(test)]
mod tests;
