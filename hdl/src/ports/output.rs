//! The output controller: selection and projection onto the output link.

use weir_bitstreams::settings::Port;
use weir_bitstreams::{Cause, Engine, Link, Signal};
use weir_rtl::prelude::*;

use super::beat_encoder::{BeatEncoder, OutputBeat};
use crate::fabric::{Cell, CellCrosspoint, CreditFifo, FromSwitch, ToSwitch, Token, settings};
use crate::pager::Swapped;

settings! {
    PortSettings(Port) {
        words: rows, destination, used;
        lists: slots;
    }
}

bundle! {
    /// How a token becomes a beat.
    struct Projection<R>(engine: &Engine) {
        destination: Word<R> = Link::new(engine).tdest_bits,
        used: Word<R> = engine.link_words as u32,
        slots: Vec<Word<R>> = many(engine.link_words, |_| Word::new(engine.slot_bits())),
    }
}

module! {
    /// The last block. A row gives a beat for each [`Port`] that it meets, the lowest first; unused and NULL words are
    /// zero. A faulty word makes the beat an error, and after an error nothing comes out until the next load. A live
    /// change's Mark pulses `drained`, a flush's goes out as a beat without `tlast`, and `refused` sends a BadLoad.
    /// Beats that wait for the link outlast a load.
    ///
    /// A token a cycle, or a beat a cycle if that is slower; a latency of 3. Costs a multiplexer of the row for each
    /// word of the link.
    pub struct Output(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        /// How many late rows the input has dropped.
        pub late_rows: Word<In> = engine.width(),
        /// A load has been refused.
        pub refused: Flag<In>,
        /// A live change's Mark has arrived.
        pub drained: Flag<Out>,
        pub beat: OutputBeat<Out> = OutputBeat::new(Link::new(engine)),
        /// The output link's TVALID.
        pub tvalid: Flag<Out>,
        /// The output link's TREADY.
        pub tready: Flag<In>,
        /// A token with the pager's tag offers its words, and waits until they are taken.
        pub swapped: Swapped<Out> = Swapped::new(engine),
        pub swapped_ready: Flag<In>,
        ports: Vec<PortSettings> = many(engine.outputs, |_| PortSettings::new(&Port::new(engine))),

        staged: Token<Reg> = Token::new(engine),
        signals: Flag<Control>,
        swaps: Flag<Control>,
        pending: Vec<Flag<Control>> = many(engine.outputs, |_| Flag::default()),
        pending_before: Vec<Flag<Local>> = many(engine.outputs + 1, |_| Flag::default()),
        has_one: Flag<Local>,
        has_more: Flag<Local>,
        refusal_pending: Flag<Control>,
        sends: Flag<Local>,
        projection: Projection<Local> = Projection::new(engine),
        crosspoints: Vec<CellCrosspoint> =
            many(engine.link_words, |_| CellCrosspoint::of_cells(engine.row_words, engine.width())),

        projected: Flag<Control>,
        cause: Choice<Reg, Cause>,
        site: Word<Reg> = Signal::BITS,
        sequence: Word<Reg> = Link::new(engine).output_tuser_bits(),
        destination: Word<Reg> = Link::new(engine).tdest_bits,
        words: Vec<Cell<Reg>> = many(engine.link_words, |_| Cell::new(engine.width())),
        encoder: BeatEncoder = BeatEncoder::new(engine),
        silenced: Flag<Control>,
        exit_fifo: CreditFifo<OutputBeat<In>, OutputBeat<Out>> =
            CreditFifo::new(32, OutputBeat::new(Link::new(engine)), OutputBeat::new(Link::new(engine))),
        _swap_tag: usize = engine.tags,
    }
}

impl Logic for Output {
    #[hdl_gen]
    fn update(&mut self) {
        // The lowest port that has yet to get its beat says how to project.
        for i in 0..self.ports.len() {
            Signals::link(self.from_switch.bus.val(), &mut self.ports[i].bus);
            self.ports[i].part.next = i.into();
            self.pending_before[i + 1].next = self.pending_before[i].val() | self.pending[i].val();
            self.has_one.next = self.pending_before[i + 1].val() | self.signals.val();
            if self.pending[i].val() & self.pending_before[i].val() {
                self.has_more.next = true;
            }
            if (i == 0) | (self.pending[i].val() & !self.pending_before[i].val()) {
                self.projection.destination.next = self.ports[i].destination.val();
                self.projection.used.next = self.ports[i].used.val();
                for word in 0..self.words.len() {
                    self.projection.slots[word].next = self.ports[i].slots[word].val();
                }
            }
        }
        self.sends.next = self.exit_fifo.has_room.val() & !self.refusal_pending.val();
        self.to_switch.ready.next = (!self.has_one.val() | (self.sends.val() & !self.has_more.val()))
            & (!self.swaps.val() | self.swapped_ready.val());
        for i in 0..self.ports.len() {
            if self.to_switch.ready.val() | !self.from_switch.enabled.val() {
                self.pending[i].next = self.from_switch.valid.val()
                    & (self.from_switch.token.cause.val() == Cause::Row)
                    & (self.from_switch.token.tags.val() & self.ports[i].rows.val()).any();
            } else if self.sends.val() & !self.pending_before[i].val() {
                self.pending[i].next = false;
            }
        }
        if self.to_switch.ready.val() | !self.from_switch.enabled.val() {
            self.signals.next = self.from_switch.valid.val() & (self.from_switch.token.cause.val() != Cause::Row);
            self.swaps.next = self.from_switch.valid.val()
                & (self.from_switch.token.cause.val() == Cause::Row)
                & self.from_switch.token.tags.val().get_bit(self._swap_tag);
            if self.from_switch.valid.val() {
                Signals::link(self.from_switch.token.val(), &mut self.staged);
            }
        }
        self.swapped.valid.next = self.swaps.val();
        self.swapped.guards.next = self.staged.sequence.val();
        for i in 0..self.swapped.cells.len() {
            Signals::link(self.staged.cells[i].val(), &mut self.swapped.cells[i]);
        }

        // Pick its words. A refusal goes ahead of any row.
        self.refusal_pending.next = self.refused.val() | (self.refusal_pending.val() & !self.exit_fifo.has_room.val());
        self.exit_fifo.reserve.next = self.exit_fifo.has_room.val()
            & ((self.has_one.val() & self.from_switch.enabled.val()) | self.refusal_pending.val());
        self.projected.next = self.exit_fifo.reserve.val();
        for i in 0..self.crosspoints.len() {
            for slot in 0..self.staged.cells.len() {
                Signals::link(self.staged.cells[slot].val(), &mut self.crosspoints[i].ways[slot]);
            }
            self.crosspoints[i].way.next = self.projection.slots[i].val();
        }
        if self.exit_fifo.reserve.val() {
            self.cause.next = self.staged.cause.val();
            self.site.next = self.staged.site.val();
            self.sequence.next = self.staged.sequence.val();
            self.destination.next = self.projection.destination.val();
            for i in 0..self.words.len() {
                Signals::link(self.crosspoints[i].picked.val(), &mut self.words[i]);
                if !self.projection.used.val().get_bit(i) {
                    self.words[i].value.next = 0.into();
                    self.words[i].null.next = false;
                    self.words[i].fault.next = false;
                }
            }
            if self.refusal_pending.val() {
                self.cause.next = Cause::BadLoad;
                self.site.next = 0.into();
                self.sequence.next = 0.into();
            }
        }

        self.encoder.cause.next = self.cause.val();
        self.encoder.site.next = self.site.val();
        self.encoder.sequence.next = self.sequence.val();
        self.encoder.destination.next = self.destination.val();
        Signals::link(self.words.val(), &mut self.encoder.words);
        self.encoder.late_rows.next = self.late_rows.val();
        Signals::link(self.encoder.beat.val(), &mut self.exit_fifo.data);

        // After the end or an error, only a refusal comes out.
        self.drained.next = self.projected.val() & (self.cause.val() == Cause::Mark) & !self.site.val().get_bit(0);
        self.exit_fifo.cancel.next =
            self.drained.val() | (self.projected.val() & self.silenced.val() & (self.cause.val() != Cause::BadLoad));
        self.exit_fifo.push.next = self.projected.val() & !self.exit_fifo.cancel.val();
        if !self.from_switch.enabled.val() {
            self.silenced.next = false;
        } else if self.exit_fifo.push.val() & self.encoder.beat.tlast.val() & (self.cause.val() != Cause::BadLoad) {
            self.silenced.next = true;
        }

        self.exit_fifo.pop.next = self.tready.val();
        self.tvalid.next = self.exit_fifo.has_head.val();
        Signals::link(self.exit_fifo.head.val(), &mut self.beat);
    }
}
