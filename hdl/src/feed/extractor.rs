//! Turns stored messages into beats.

mod passes;

use passes::{Origin, Passes};
use weir_bitstreams::feed::{FRAME_BITS, PASSES, Table};
use weir_bitstreams::word::BLOCK_BITS;
use weir_bitstreams::{BeatKind, Engine, Link, mask};
use weir_rtl::prelude::*;

use super::NUMBER_BITS;
use super::cutter::{Cutter, Step};
use super::store::{ADDRESS_BITS, Descriptor};
use crate::fabric::{Bus, CreditFifo};

bundle! {
    pub struct DecodedBeat<R>(link: Link) {
        tdata: Vec<Word<R>> = many(link.words, |_| Word::new(link.word_bits)),
        tuser: Word<R> = link.input_tuser_bits(),
        tid: Word<R> = link.tid_bits,
        frame: Word<R> = FRAME_BITS,
        number: Word<R> = NUMBER_BITS,
        faults: Word<R> = link.words as u32,
    }
}

module! {
    /// Runs each message's passes, and gives a beat for each. A faulty word, or `fails`, gives a beat of no kind, and
    /// nothing after it.
    ///
    /// A step a cycle. A beat shows 5 cycles after its last step. Costs a `Cutter` for each word, and a FIFO.
    pub struct Extractor(engine: &Engine) {
        pub clear: Flag<In>,
        pub bus: Bus<In>,
        /// The table that `bus` is for.
        pub table: Word<In> = BLOCK_BITS,
        /// The store's ports of these names.
        pub head: Descriptor<In>,
        pub has_head: Flag<In>,
        pub pop: Flag<Out>,
        pub address: Word<Out> = ADDRESS_BITS,
        pub bytes: Vec<Word<In>> = many(8, |_| Word::new(8)),
        /// An error follows the messages so far.
        pub fails: Flag<In>,
        pub beat: DecodedBeat<Out> = DecodedBeat::new(Link::new(engine)),
        pub tvalid: Flag<Out>,
        pub tready: Flag<In>,
        /// A word has been faulty.
        pub has_fault: Flag<Out>,
        pub is_idle: Flag<Out>,

        passes: Passes = Passes::new(engine),
        steps: Delay<Step<In>, Step<Out>> = Delay::new(2, Step::new(), Step::new()),
        origins: Delay<Origin<In>, Origin<Out>> = Delay::new(4, Origin::new(engine), Origin::new(engine)),
        /// A bit for each of the last four cycles in which a beat was begun.
        under_way: Word<Control> = 4,
        blanks: Vec<Word<Local>> = many(9, |_| Word::new(8)),
        cutters: Vec<Cutter> = many(engine.link_words, |_| Cutter::new(engine)),
        faults: Vec<Word<Local>> = many(engine.link_words + 1, |_| Word::new(engine.link_words as u32)),
        beats: CreditFifo<DecodedBeat<In>, DecodedBeat<Out>> =
            CreditFifo::new(32, DecodedBeat::new(Link::new(engine)), DecodedBeat::new(Link::new(engine))),
        is_silent: Flag<Control>,
        was_faulty: Flag<Control>,
        tick: Word<Fixed> = tuser(Link::new(engine), BeatKind::Tick as u64),
        no_kind: Word<Fixed> = tuser(Link::new(engine), mask(Link::KIND_BITS)),
        _passes: usize = Table::Passes as usize,
        _cuts: usize = Table::Cuts as usize,
        _pass_bits: usize = PASSES.ilog2() as usize,
        _words: usize = engine.link_words,
    }
}

/// The `tuser` of a beat of this kind that has no NULL.
fn tuser(link: Link, kind: u64) -> Word<Fixed> {
    Word::fixed(link.input_tuser_bits(), kind << link.flags_end())
}

impl Logic for Extractor {
    #[hdl_gen]
    fn update(&mut self) {
        self.passes.clear.next = self.clear.val();
        Signals::link(self.bus.val(), &mut self.passes.bus);
        self.passes.bus.write.next = self.bus.write.val() & (self.table.val() == self._passes);
        Signals::link(self.head.val(), &mut self.passes.head);
        self.passes.has_head.next = self.has_head.val();
        self.passes.fails.next = self.fails.val();
        self.passes.has_room.next = self.beats.has_room.val();
        self.pop.next = self.passes.pop.val();
        self.address.next = self.passes.address.val();
        Signals::link(self.passes.step.val(), &mut self.steps.entry);
        Signals::link(self.passes.origin.val(), &mut self.origins.entry);
        self.beats.reserve.next = self.passes.completes.val();
        self.under_way.next = (self.under_way.val() << 1).replace_bit(0, self.passes.completes.val());

        for i in 0..8 {
            self.blanks[i + 1].next = self.blanks[i].val().replace_bit(i, !(self.bytes[i].val() & 0xdf).any());
        }
        for i in 0..self.cutters.len() {
            Signals::link(self.bus.val(), &mut self.cutters[i].bus);
            self.cutters[i].bus.write.next = self.bus.write.val()
                & (self.table.val() == self._cuts)
                & ((self.bus.part.val() >> self._pass_bits) == i);
            Signals::link(self.steps.exit.val(), &mut self.cutters[i].step);
            Signals::link(self.bytes.val(), &mut self.cutters[i].bytes);
            self.cutters[i].blanks.next = self.blanks[8].val();
            self.cutters[i].checked_pass.next = self.origins.exit.pass.val();
            self.beats.data.tdata[i].next = self.cutters[i].value.val();
            self.faults[i + 1].next = self.faults[i].val().replace_bit(i, self.cutters[i].fault.val());
        }

        self.beats.data.tid.next = self.origins.exit.tid.val();
        self.beats.data.frame.next = self.origins.exit.frame.val();
        self.beats.data.number.next = self.origins.exit.number.val();
        if !self.origins.exit.is_error.val() {
            self.beats.data.faults.next = self.faults[self._words].val();
        }
        self.beats.push.next = self.under_way.val().get_bit(3) & !self.is_silent.val();
        self.beats.cancel.next = self.under_way.val().get_bit(3) & self.is_silent.val();
        if self.origins.exit.is_error.val() | self.beats.data.faults.val().any() {
            self.beats.data.tuser.next = self.no_kind.val();
            if self.beats.push.val() {
                self.is_silent.next = true;
                self.was_faulty.next = !self.origins.exit.is_error.val();
            }
        } else if self.origins.exit.is_tick.val() {
            self.beats.data.tuser.next = self.tick.val();
        }

        self.beats.clear.next = self.clear.val();
        self.beats.pop.next = self.tready.val();
        self.tvalid.next = self.beats.has_head.val();
        Signals::link(self.beats.head.val(), &mut self.beat);
        self.has_fault.next = self.was_faulty.val();
        self.is_idle.next = self.passes.is_idle.val() & !self.under_way.val().any() & !self.tvalid.val();
        if self.clear.val() {
            self.under_way.next = 0.into();
            self.is_silent.next = false;
            self.was_faulty.next = false;
        }
    }
}
