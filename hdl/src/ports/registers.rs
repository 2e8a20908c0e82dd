//! The engine's registers.

use weir_bitstreams::register::{IDENTITY, Register, Status};
use weir_bitstreams::{Cause, Signal};
use weir_rtl::prelude::*;

use super::WordBeat;

bundle! {
    /// What happens on the engine's links in one cycle.
    pub struct Traffic<R>() {
        /// The input link moves a beat.
        beat_in: Flag<R>,
        /// The output link has a beat.
        offers: Flag<R>,
        /// The output link moves it.
        beat_out: Flag<R>,
        /// The beat on offer is the end or an error, and `signal` says what it is.
        last: Flag<R>,
        signal: Word<R> = Signal::BITS,
        /// How many late rows the input has dropped.
        late_rows: Word<R> = 32,
    }
}

module! {
    /// The [`Register`]s up to `Label`, behind a `LitePort`. It passes the configuration stream on from `outer`
    /// to `inner` in no time, but a word from the registers goes first, a cycle after its high half is written.
    ///
    /// An access a cycle. Costs its counters.
    pub struct Registers(fingerprint: u64) {
        /// Writes `data` to the register `written`.
        pub writes: Flag<In>,
        pub written: Choice<In, Register>,
        pub data: Word<In> = 32,
        /// The register that `value` shows, within the cycle.
        pub read: Choice<In, Register>,
        pub value: Word<Out> = 32,
        pub traffic: Traffic<In>,
        /// A load starts.
        pub begins: Flag<In>,
        /// A query is loaded.
        pub running: Flag<In>,
        /// A load is refused.
        pub refuses: Flag<In>,
        /// The engine's configuration stream.
        pub outer: WordBeat<In>,
        pub outer_tready: Flag<Out>,
        /// That stream, with the words that were written to the registers.
        pub inner: WordBeat<Out>,
        pub inner_tready: Flag<In>,

        low: Word<Reg> = 32,
        high: Word<Local> = 64,
        word: WordBeat<Control>,
        label: Word<Reg> = Word::new(32).kept(),
        ended: Flag<Control> = Flag::new().kept(),
        error: Word<Control> = Word::new(Signal::BITS).kept(),
        beats_in: Word<Control> = Word::new(32).kept(),
        beats_out: Word<Control> = Word::new(32).kept(),
        counting: Flag<Control> = Flag::new().kept(),
        cycles: Word<Control> = Word::new(64).kept(),
        cause: Word<Local> = Signal::CAUSE_BITS,
        refusal: Choice<Fixed, Cause> = Choice::fixed(Cause::BadLoad),
        status: Word<Local> = 32,
        nothing: Word<Fixed> = Word::fixed(32, 0),
        identity: Word<Fixed> = Word::fixed(32, IDENTITY.into()),
        fingerprint: Word<Fixed> = Word::fixed(64, fingerprint),
        _running: usize = Status::Running as usize,
        _busy: usize = Status::Busy as usize,
        _ended: usize = Status::Ended as usize,
        _results: usize = Status::Results as usize,
    }
}

impl Logic for Registers {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.outer.val(), &mut self.inner);
        self.outer_tready.next = self.inner_tready.val() & !self.word.tvalid.val();
        self.high.next = self.data.val();
        if self.writes.val() & (self.written.val() == Register::WordLow) {
            self.low.next = self.data.val();
        }
        if self.word.tvalid.val() {
            Signals::link(self.word.val(), &mut self.inner);
            self.word.tvalid.next = !self.inner_tready.val();
        } else if self.writes.val()
            & ((self.written.val() == Register::WordHigh) | (self.written.val() == Register::LastWordHigh))
        {
            self.word.tvalid.next = true;
            self.word.tdata.next = (self.high.val() << 32) | self.low.val();
            self.word.tlast.next = self.written.val() == Register::LastWordHigh;
        }

        if !self.running.val() {
            self.label.next = 0.into();
        } else if self.writes.val() & (self.written.val() == Register::Label) {
            self.label.next = self.data.val();
        }

        // Count beats, and the cycles from the first in to the last out.
        if self.traffic.beat_in.val() {
            self.beats_in.next = self.beats_in.val() + 1;
            self.counting.next = true;
        }
        if self.traffic.beat_in.val() | self.counting.val() {
            self.cycles.next = self.cycles.val() + 1;
        }
        self.cause.next = self.traffic.signal.val();
        if self.traffic.beat_out.val() {
            self.beats_out.next = self.beats_out.val() + 1;
            // A refusal is noted when it is made, and a query that is running goes on.
            if self.traffic.last.val() & (self.cause.val() != Cause::BadLoad) {
                self.counting.next = false;
                if self.cause.val() == Cause::End {
                    self.ended.next = true;
                } else {
                    self.error.next = self.traffic.signal.val();
                }
            }
        }
        if self.refuses.val() {
            self.error.next = self.refusal.val().into();
        }
        if self.begins.val() {
            self.ended.next = false;
            self.error.next = 0.into();
            self.beats_in.next = 0.into();
            self.beats_out.next = 0.into();
            self.counting.next = false;
            self.cycles.next = 0.into();
        }

        self.status.next = self
            .nothing
            .val()
            .replace_bit(self._running, self.running.val())
            .replace_bit(self._busy, !self.outer_tready.val())
            .replace_bit(self._ended, self.ended.val())
            .replace_bit(self._results, self.traffic.offers.val());
        match self.read.val() {
            Register::Identity => self.value.next = self.identity.val(),
            Register::FingerprintLow => self.value.next = self.fingerprint.val(),
            Register::FingerprintHigh => self.value.next = self.fingerprint.val() >> 32,
            Register::Status => self.value.next = self.status.val(),
            Register::Error => self.value.next = self.error.val(),
            Register::BeatsIn => self.value.next = self.beats_in.val(),
            Register::BeatsOut => self.value.next = self.beats_out.val(),
            Register::LateRows => self.value.next = self.traffic.late_rows.val(),
            Register::CyclesLow => self.value.next = self.cycles.val(),
            Register::CyclesHigh => self.value.next = self.cycles.val() >> 32,
            Register::Label => self.value.next = self.label.val(),
            _ => self.value.next = 0.into(),
        }
    }
}
