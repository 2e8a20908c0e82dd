//! What every board puts round its engine: records on two streams, the mailbox, and the registers.

mod core;
mod packer;
mod unpacker;

pub use self::core::{Payload, frozen_body};

pub use packer::Packer;
pub use unpacker::Unpacker;
use weir_bitstreams::Link;
use weir_bitstreams::register::Register;
use weir_hdl::{InputBeat, LitePort, LiteRequest, MasterOutputs, OutputBeat, SlaveOutputs};
use weir_rtl::prelude::*;

use self::core::Core;
use crate::lite::LiteResponse;

/// The words that can wait each way.
const DEPTH: usize = 1024;
/// What a limit of 0 stands for.
const DEFAULT_LIMIT: u64 = 1024;

bundle! {
    /// One transfer of an AXI4-Stream of 32-bit words.
    pub struct StreamBeat<R>(lanes: usize) {
        tdata: Vec<Word<R>> = many(lanes, |_| Word::new(32)),
        tkeep: Word<R> = 4 * lanes as u32,
        tlast: Flag<R>,
    }
}

module! {
    /// Records come in on `s_axis` and leave on `m_axis`, a word a cycle, or else through the mailbox registers.
    /// Configuration words come through the registers. No output depends on an input within a cycle.
    ///
    /// Costs two block RAMs and an input beat of registers beside the engine.
    pub struct Shell(payload: Payload) {
        pub s_axis: StreamBeat<In> = StreamBeat::new(1),
        pub s_axis_tvalid: Flag<In>,
        pub s_axis_tready: Flag<Out>,
        pub m_axis: StreamBeat<Out> = StreamBeat::new(1),
        pub m_axis_tvalid: Flag<Out>,
        pub m_axis_tready: Flag<In>,
        pub request: LiteRequest<In>,
        pub response: LiteResponse<Out>,
        /// Puts the engine's links on the five ports below, in place of the records.
        pub bypasses: Flag<In>,
        pub row: InputBeat<In> = InputBeat::new(Link::new(payload.engine)),
        pub row_ready: Flag<Out>,
        pub result: OutputBeat<Out> = OutputBeat::new(Link::new(payload.engine)),
        pub result_valid: Flag<Out>,
        pub result_ready: Flag<In>,
        /// The engine's memory port.
        pub master: MasterOutputs<Out>,
        pub slave: SlaveOutputs<In>,

        core: Core = Core::new(payload),
        /// In step with the engine's own. Each reads 0 from the other's registers.
        lite: LitePort,
        inbound: Fifo<StreamBeat<In>, StreamBeat<Out>> = Fifo::new(DEPTH, StreamBeat::new(1), StreamBeat::new(1)),
        outbound: Fifo<StreamBeat<In>, StreamBeat<Out>> = Fifo::new(DEPTH, StreamBeat::new(1), StreamBeat::new(1)),
        unpacker: Unpacker = Unpacker::new(Link::new(payload.engine), 1),
        packer: Packer = Packer::new(Link::new(payload.engine), 1),
        packet_words: Word<Control> = 32,
        idle_cycles: Word<Control> = 32,
        mailbox: Flag<Control>,
        clears: Flag<Control>,
        results: Word<Local> = 32,
        depth: Word<Fixed> = Word::fixed(16, DEPTH as u64),
        default_limit: Word<Fixed> = Word::fixed(32, DEFAULT_LIMIT),
        frozen_load: Word<Fixed> = Word::fixed(32, payload.frozen_load.into()),
    }
}

impl Logic for Shell {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.request.val(), &mut self.core.request);
        Signals::link(self.request.val(), &mut self.lite.request);
        self.response.wready.next = self.lite.wready.val();
        self.response.bvalid.next = self.lite.bvalid.val();
        self.response.bresp.next = self.lite.bresp.val();
        self.response.arready.next = self.lite.arready.val();
        self.response.rvalid.next = self.lite.rvalid.val();
        self.response.rdata.next = self.lite.rdata.val() | self.core.rdata.val();
        Signals::link(self.core.master.val(), &mut self.master);
        Signals::link(self.slave.val(), &mut self.core.slave);

        self.clears.next = self.lite.writes.val() & (self.lite.written.val() == Register::Mailbox);
        if self.lite.writes.val() {
            if self.lite.written.val() == Register::PacketWords {
                self.packet_words.next = self.request.wdata.val();
            } else if self.lite.written.val() == Register::IdleCycles {
                self.idle_cycles.next = self.request.wdata.val();
            } else if self.lite.written.val() == Register::Mailbox {
                self.mailbox.next = self.request.wdata.val().get_bit(0);
            }
        }
        self.results.next = self.outbound.level.val();
        if self.lite.read.val() == Register::PacketWords {
            self.lite.value.next = self.packet_words.val();
        } else if self.lite.read.val() == Register::IdleCycles {
            self.lite.value.next = self.idle_cycles.val();
        } else if self.lite.read.val() == Register::FrozenLoad {
            self.lite.value.next = self.frozen_load.val();
        } else if self.mailbox.val() & (self.lite.read.val() == Register::MailboxLevels) {
            self.lite.value.next = (self.results.val() << 16) | (self.depth.val() - self.inbound.level.val());
        } else if self.mailbox.val() & (self.lite.read.val() == Register::MailboxOut) & self.outbound.has_head.val() {
            self.lite.value.next = self.outbound.head.tdata[0].val();
            self.outbound.pop.next = self.lite.reads.val();
        }

        self.inbound.clear.next = self.clears.val();
        self.outbound.clear.next = self.clears.val();
        self.unpacker.clear.next = self.clears.val();
        self.packer.clear.next = self.clears.val();
        Signals::link(self.outbound.head.val(), &mut self.m_axis);
        if self.mailbox.val() {
            self.inbound.push.next = self.lite.writes.val() & (self.lite.written.val() == Register::MailboxIn);
            self.inbound.push_data.tdata[0].next = self.request.wdata.val();
            self.inbound.push_data.tkeep.next = 15.into();
        } else if self.lite.awake.val() & !self.clears.val() {
            self.inbound.push.next = self.s_axis_tvalid.val();
            Signals::link(self.s_axis.val(), &mut self.inbound.push_data);
            self.s_axis_tready.next = !self.inbound.full.val();
            self.m_axis_tvalid.next = self.outbound.has_head.val();
            self.outbound.pop.next = self.m_axis_tready.val();
        }

        Signals::link(self.inbound.head.val(), &mut self.unpacker.stream);
        self.unpacker.valid.next = self.inbound.has_head.val();
        self.inbound.pop.next = self.unpacker.ready.val();
        Signals::link(self.core.result.val(), &mut self.packer.beat);
        Signals::link(self.core.result.val(), &mut self.result);
        if self.bypasses.val() {
            Signals::link(self.row.val(), &mut self.core.row);
            self.row_ready.next = self.core.row_ready.val();
            self.result_valid.next = self.core.result_valid.val();
            self.core.result_ready.next = self.result_ready.val();
        } else {
            Signals::link(self.unpacker.beat.val(), &mut self.core.row);
            self.unpacker.tready.next = self.core.row_ready.val();
            self.packer.tvalid.next = self.core.result_valid.val();
            self.core.result_ready.next = self.packer.tready.val();
        }
        Signals::link(self.packer.stream.val(), &mut self.outbound.push_data);
        self.outbound.push.next = self.packer.valid.val();
        self.packer.ready.next = !self.outbound.full.val();
        self.packer.packet_words.next = self.default_limit.val();
        if self.packet_words.val().any() {
            self.packer.packet_words.next = self.packet_words.val();
        }
        self.packer.idle_cycles.next = self.default_limit.val();
        if self.idle_cycles.val().any() {
            self.packer.idle_cycles.next = self.idle_cycles.val();
        }
    }
}
