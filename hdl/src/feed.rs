//! The feed decoder: Ethernet frames become the engine's input beats. `docs/feeds.md` describes it.
//!
//! A frame is parsed as it streams by. Its bytes and the places of its messages wait in the store until its checksums
//! and its sequence number are known, and only then does the extractor cut their fields out.

mod bytes;
mod checksums;
mod cursor;
mod cutter;
mod extractor;
mod intake;
mod judge;
mod parser;
mod selector;
mod sequence;
mod store;

use checksums::Checksums;
use extractor::Extractor;
use intake::{FrameBeat, Intake};
use judge::{Counts, Judge};
use parser::Parser;
use selector::Selector;
use sequence::SequenceCheck;
use store::Store;
use weir_bitstreams::feed::{FRAME_BITS, FeedError, Table, fingerprint};
use weir_bitstreams::settings::feed::Filter;
use weir_bitstreams::{Engine, Link};
use weir_rtl::prelude::*;

use crate::fabric::settings;
use crate::ports::{ConfigPort, InputBeat, WordBeat};

/// The name of the decoder's top module.
pub const FEED_TOP: &str = "weir_feed";

/// A byte's place in its frame, with room for any length that a header may claim.
const POSITION_BITS: u32 = 18;
/// A word's place in its frame.
const INDEX_BITS: u32 = 11;
/// A message's number in its frame.
const NUMBER_BITS: u32 = 13;

/// The decoder for an engine's input link.
pub fn feed_design(engine: &Engine) -> Result<Design, weir_rtl::Error> {
    elaborate(&FeedDecoder::new(engine))
}

settings! {
    FilterSettings(Filter) {
        words: address, port;
        flags: prefixed, sequenced, iex, counts_gaps, ignores_checksums;
    }
}

module! {
    /// Turns the messages in Ethernet frames of VLAN tags, IPv4 and UDP into an engine's input beats. It takes no frame
    /// until it is loaded. An error gives a beat of no kind, which stops the engine, and then nothing until the next
    /// load. No output depends on an input within a cycle.
    ///
    /// A word a cycle, and at most two cycles more a frame if messages have 6 bytes or more. A beat takes a cycle for each
    /// 8 bytes that its fields span, and the first of a frame comes 10 cycles more than that after the frame's last word.
    /// Costs 32 KiB for frames, 4,096 places for messages, and a crossbar of 8 bytes for each word of the link.
    pub struct FeedDecoder(engine: &Engine) {
        /// Frames in, with no preamble and no FCS: AXI4-Stream.
        pub s_axis: FrameBeat<In>,
        pub s_axis_tvalid: Flag<In>,
        pub s_axis_tready: Flag<Out>,
        /// Tie it to 1 if the source heeds `s_axis_tready`, and to 0 for a MAC that cannot wait.
        pub source_waits: Flag<In>,
        /// Beats out, for the engine's `s_axis`.
        pub m_axis: InputBeat<Out> = InputBeat::new(Link::new(engine)),
        pub m_axis_tready: Flag<In>,
        /// Of that beat: its frame's number, its message's in the frame, and a bit for each word that is out of range.
        pub beat_frame: Word<Out> = FRAME_BITS,
        pub beat_message: Word<Out> = NUMBER_BITS,
        pub beat_faults: Word<Out> = engine.link_words as u32,
        /// Configuration words in: AXI4-Stream.
        pub s_axis_cfg: WordBeat<In>,
        pub s_axis_cfg_tready: Flag<Out>,
        /// A whole load has come.
        pub running: Flag<Out>,
        /// Every beat of the frames so far has left.
        pub idle: Flag<Out>,
        /// Why it has stopped: 1 a gap, 2 another session, 3 a short message, 4 an overrun, 5 a bad value.
        pub error: Choice<Out, FeedError>,
        /// The short message's number in the last frame.
        pub short_message: Word<Out> = NUMBER_BITS,
        /// The sequence number that is due.
        pub expected: Word<Out> = 64,
        pub session_ended: Flag<Out>,
        /// Since the load.
        pub count: Counts<Out>,

        config_port: ConfigPort = ConfigPort::new(fingerprint(engine)),
        filter: FilterSettings = FilterSettings::new(&Filter::new(engine)),
        intake: Intake,
        parser: Parser,
        checksums: Checksums,
        sequence: SequenceCheck,
        selector: Selector = Selector::new(engine),
        judge: Judge,
        store: Store,
        extractor: Extractor = Extractor::new(engine),
        clear: Flag<Local>,
        awake: Flag<Control>,
        _filter: usize = Table::Filter as usize,
    }
}

impl Logic for FeedDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        self.awake.next = true;
        Signals::link(self.s_axis_cfg.val(), &mut self.config_port.beat);
        self.config_port.beat.tvalid.next = self.s_axis_cfg.tvalid.val() & self.awake.val();
        self.s_axis_cfg_tready.next = self.config_port.tready.val() & self.awake.val();
        self.config_port.drained.next = true;
        self.running.next = self.config_port.running.val();
        self.clear.next = !self.running.val();
        Signals::link(self.config_port.bus.val(), &mut self.filter.bus);
        self.filter.bus.write.next =
            self.config_port.bus.write.val() & (self.config_port.addressee.val() == self._filter);
        Signals::link(self.config_port.bus.val(), &mut self.selector.bus);
        self.selector.table.next = self.config_port.addressee.val();
        Signals::link(self.config_port.bus.val(), &mut self.extractor.bus);
        self.extractor.table.next = self.config_port.addressee.val();

        self.intake.clear.next = self.clear.val();
        Signals::link(self.s_axis.val(), &mut self.intake.beat);
        self.intake.tvalid.next = self.s_axis_tvalid.val();
        self.intake.source_waits.next = self.source_waits.val();
        self.s_axis_tready.next = self.intake.tready.val();

        self.parser.clear.next = self.clear.val();
        self.parser.address.next = self.filter.address.val();
        self.parser.port.next = self.filter.port.val();
        self.parser.prefixed.next = self.filter.prefixed.val();
        self.parser.sequenced.next = self.filter.sequenced.val();
        self.parser.iex.next = self.filter.iex.val();
        Signals::link(self.intake.head.val(), &mut self.parser.head);
        self.parser.has_head.next = self.intake.has_head.val();
        self.intake.pop.next = self.parser.pop.val();
        self.parser.is_judging.next = self.judge.is_busy.val();
        self.parser.has_room.next = self.store.has_room.val();

        Signals::link(self.parser.word.val(), &mut self.checksums.word);
        Signals::link(self.parser.bounds.val(), &mut self.checksums.bounds);
        self.checksums.clear.next = self.clear.val();
        self.checksums.ending.next = self.parser.ending.val();
        self.sequence.clear.next = self.clear.val();
        self.sequence.sequenced.next = self.filter.sequenced.val();
        Signals::link(self.parser.header.val(), &mut self.sequence.header);
        self.sequence.accepts.next = self.judge.commits.val();
        self.expected.next = self.sequence.expected.val();
        self.session_ended.next = self.sequence.has_ended.val();

        self.selector.restart.next = self.judge.decides.val() | self.clear.val();
        Signals::link(self.parser.message.val(), &mut self.selector.message);
        self.selector.repeated.next = self.sequence.repeated.val();

        self.judge.clear.next = self.clear.val();
        self.judge.counts_gaps.next = self.filter.counts_gaps.val();
        self.judge.ending.next = self.parser.ending.val();
        self.judge.parsed.next = self.parser.verdict.val();
        self.judge.sums_are_right.next = self.checksums.are_right.val() | self.filter.ignores_checksums.val();
        self.judge.missing.next = self.sequence.missing.val();
        self.judge.has_gap.next = self.sequence.has_gap.val();
        self.judge.is_foreign.next = self.sequence.is_foreign.val();
        self.judge.repeats.next = self.sequence.repeated.val().any() & self.parser.header.count.val().any();
        self.judge.has_short.next = self.selector.has_short.val();
        self.judge.short_number.next = self.selector.short_number.val();
        self.judge.overrun.next = self.intake.overrun.val();
        self.short_message.next = self.judge.short_message.val();
        Signals::link(self.judge.count.val(), &mut self.count);

        self.store.clear.next = self.clear.val();
        Signals::link(self.parser.word.val(), &mut self.store.word);
        self.store.push.next = self.selector.keeps.val();
        self.store.kept.start.next = self.parser.message.start.val();
        self.store.kept.pass.next = self.selector.first_pass.val();
        self.store.kept.frame.next = self.judge.count.frames.val();
        self.store.kept.number.next = self.parser.message.number.val();
        self.store.decides.next = self.judge.decides.val();
        self.store.commits.next = self.judge.commits.val();

        self.extractor.clear.next = self.clear.val();
        Signals::link(self.store.head.val(), &mut self.extractor.head);
        self.extractor.has_head.next = self.store.has_head.val();
        self.store.pop.next = self.extractor.pop.val();
        self.store.address.next = self.extractor.address.val();
        Signals::link(self.store.bytes.val(), &mut self.extractor.bytes);
        self.extractor.fails.next = (self.judge.error.val() != FeedError::None) & self.store.is_empty.val();
        Signals::link(self.extractor.beat.tdata.val(), &mut self.m_axis.tdata);
        self.m_axis.tuser.next = self.extractor.beat.tuser.val();
        self.m_axis.tid.next = self.extractor.beat.tid.val();
        self.m_axis.tvalid.next = self.extractor.tvalid.val();
        self.extractor.tready.next = self.m_axis_tready.val();
        self.beat_frame.next = self.extractor.beat.frame.val();
        self.beat_message.next = self.extractor.beat.number.val();
        self.beat_faults.next = self.extractor.beat.faults.val();

        self.error.next = self.judge.error.val();
        if self.extractor.has_fault.val() {
            self.error.next = FeedError::Value;
        }
        self.idle.next = !self.intake.has_head.val()
            & !self.judge.is_busy.val()
            & self.store.is_empty.val()
            & self.extractor.is_idle.val();
    }
}
