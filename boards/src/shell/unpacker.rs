//! Records become input beats.

use weir_bitstreams::{Link, mask};
use weir_hdl::InputBeat;
use weir_rtl::prelude::*;

use super::StreamBeat;
use crate::record::{MARKER, MARKER_OFFSET, ROUTE_OFFSET, TUSER_WORDS, max_words};

module! {
    /// Takes `lanes` words a cycle, with each record starting in lane 0, and offers a beat the cycle after its last word. A word that should be a head and is
    /// not, a record that its packet cuts short, a partial word and a `tid` too wide for the engine each give a beat
    /// of no kind, which the engine answers with an error. Words with no byte kept are skipped.
    pub struct Unpacker(link: Link, lanes: usize) {
        /// Drops the record that is under way.
        pub clear: Flag<In>,
        /// The words of records, under `valid` and `ready`.
        pub stream: StreamBeat<In> = StreamBeat::new(lanes),
        pub valid: Flag<In>,
        pub ready: Flag<Out>,
        /// The engine's input beat.
        pub beat: InputBeat<Out> = InputBeat::new(link),
        pub tready: Flag<In>,

        words: Vec<Word<Reg>> = many(max_words(link), |_| Word::new(32)),
        high: Vec<Word<Local>> = many(link.words, |_| Word::new(64)),
        route: Word<Reg> = 8,
        /// The record's transfers so far, and those still to come.
        position: Word<Reg> = 8,
        remaining: Word<Control> = 8,
        count: Word<Local> = 8,
        further: Word<Local> = 8,
        takes: Flag<Local>,
        breaks: Flag<Local>,
        whole: Flag<Control>,
        bad: Flag<Reg>,
        invalid_kind: Word<Fixed> = Word::fixed(link.input_tuser_bits(), mask(Link::KIND_BITS) << link.flags_end()),
        /// The transfer and the lane of each of `words`.
        _transfers: Vec<usize> = many(max_words(link), |word| (word + 1) / lanes),
        _lanes: Vec<usize> = many(max_words(link), |word| (word + 1) % lanes),
        _lane_bits: usize = lanes.ilog2() as usize,
        _wide: bool = link.word_bits > 32,
        _max_words: usize = max_words(link),
        _data: usize = TUSER_WORDS,
        _marker: usize = MARKER as usize,
        _marker_offset: usize = MARKER_OFFSET as usize,
        _route_offset: usize = ROUTE_OFFSET as usize,
        _tid_bits: usize = link.tid_bits as usize,
    }
}

impl Logic for Unpacker {
    #[hdl_gen]
    fn update(&mut self) {
        self.ready.next = !self.whole.val() | self.tready.val();
        self.takes.next = self.valid.val() & self.ready.val() & self.stream.tkeep.val().any();
        self.count.next = self.stream.tdata[0].val();
        self.further.next = self.count.val() >> self._lane_bits;
        if self.tready.val() {
            self.whole.next = false;
        }
        if self.takes.val() & self.remaining.val().any() {
            for i in 0..self.words.len() {
                if self.position.val() == self._transfers[i] {
                    self.words[i].next = self.stream.tdata[self._lanes[i]].val();
                }
            }
            self.position.next = self.position.val() + 1;
            self.remaining.next = self.remaining.val() - 1;
            self.whole.next = self.remaining.val() == 1;
        } else if self.takes.val() & self.stream.tdata[0].val().any() {
            for i in 0..self.words.len() {
                self.words[i].next = 0.into();
                if self._transfers[i] == 0 {
                    self.words[i].next = self.stream.tdata[self._lanes[i]].val();
                }
            }
            self.route.next = self.stream.tdata[0].val() >> self._route_offset;
            self.position.next = 1.into();
            self.bad.next = false;
            self.remaining.next = self.further.val();
            self.whole.next = !self.further.val().any();
            self.breaks.next = ((self.stream.tdata[0].val() >> self._marker_offset) != self._marker)
                | (self.count.val() > self._max_words)
                | (self.stream.tlast.val() & self.further.val().any());
        }
        if self.valid.val() & self.ready.val() & self.stream.tlast.val() & (self.remaining.val() > self.takes.val()) {
            self.breaks.next = true;
        }
        if self.breaks.val() | (self.takes.val() & !self.stream.tkeep.val().all()) {
            self.bad.next = true;
            self.remaining.next = 0.into();
            self.whole.next = true;
        }
        if self.clear.val() {
            self.remaining.next = 0.into();
            self.whole.next = false;
        }

        for i in 0..self.beat.tdata.len() {
            if self._wide {
                self.high[i].next = self.words[self._data + 2 * i + 1].val();
                self.beat.tdata[i].next = (self.high[i].val() << 32) | self.words[self._data + 2 * i].val();
            } else {
                self.beat.tdata[i].next = self.words[self._data + i].val();
            }
        }
        self.beat.tuser.next = self.words[0].val();
        if self.bad.val() | (self.route.val() >> self._tid_bits).any() {
            self.beat.tuser.next = self.invalid_kind.val();
        }
        self.beat.tid.next = self.route.val();
        self.beat.tvalid.next = self.whole.val();
    }
}
