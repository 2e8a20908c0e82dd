//! `weir_soc`: the engine beside a processor, in whose memory it keeps its state and two rings of records.

mod reader;
mod rings;
mod writer;

use rings::{RingMaster, Rings};
use weir_bitstreams::Link;
use weir_hdl::{LiteRequest, MasterOutputs, memory_beat};
use weir_rtl::prelude::*;

use crate::ring::{Region, SLOT_WORDS, STATE_OFFSET};
use crate::shell::{Payload, Shell, StreamBeat};

module! {
    /// The engine's `Shell` and its `Rings`. It reaches only its own region of memory, unless a load gives the engine
    /// more than `MEMORY_MIB`. No output depends on an input within a cycle.
    pub struct Soc(payload: Payload, region: Region) {
        /// Input records. A record must lie within one packet.
        pub s_axis: StreamBeat<In> = StreamBeat::new(1),
        pub s_axis_tvalid: Flag<In>,
        pub s_axis_tready: Flag<Out>,
        /// Output records. A word of 0 with `tlast` closes a packet.
        pub m_axis: StreamBeat<Out> = StreamBeat::new(1),
        pub m_axis_tvalid: Flag<Out>,
        pub m_axis_tready: Flag<In>,
        /// The engine's registers, and those of the packets, the mailbox and the rings.
        pub s_axil: LiteRequest<In>,
        pub s_axil_awready: Flag<Out>,
        pub s_axil_wready: Flag<Out>,
        pub s_axil_bvalid: Flag<Out>,
        pub s_axil_bresp: Word<Out> = 2,
        pub s_axil_arready: Flag<Out>,
        pub s_axil_rvalid: Flag<Out>,
        pub s_axil_rdata: Word<Out> = 32,
        pub s_axil_rresp: Word<Out> = 2,
        /// The engine's state: AXI4.
        pub m_axi: MasterOutputs<Out>,
        pub m_axi_bid: Flag<In>,
        pub m_axi_rid: Flag<In>,
        pub m_axi_awready: Flag<In>,
        pub m_axi_wready: Flag<In>,
        pub m_axi_bresp: Word<In> = 2,
        pub m_axi_bvalid: Flag<In>,
        pub m_axi_arready: Flag<In>,
        pub m_axi_rdata: Vec<Word<In>> = memory_beat(),
        pub m_axi_rresp: Word<In> = 2,
        pub m_axi_rlast: Flag<In>,
        pub m_axi_rvalid: Flag<In>,
        /// The rings: AXI4.
        pub m_ring: RingMaster<Out>,
        pub m_ring_awready: Flag<In>,
        pub m_ring_wready: Flag<In>,
        pub m_ring_bresp: Word<In> = 2,
        pub m_ring_bvalid: Flag<In>,
        pub m_ring_arready: Flag<In>,
        pub m_ring_rdata: Vec<Word<In>> = many(SLOT_WORDS, |_| Word::new(32)),
        pub m_ring_rresp: Word<In> = 2,
        pub m_ring_rlast: Flag<In>,
        pub m_ring_rvalid: Flag<In>,

        shell: Shell = Shell::new(payload),
        rings: Rings = Rings::new(Link::new(payload.engine), region),
        state_address: Word<Fixed> = Word::fixed(weir_bitstreams::memory::ADDRESS_BITS, region.address + STATE_OFFSET),
    }
}

impl Logic for Soc {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.s_axis.val(), &mut self.shell.s_axis);
        self.shell.s_axis_tvalid.next = self.s_axis_tvalid.val();
        self.s_axis_tready.next = self.shell.s_axis_tready.val();
        Signals::link(self.shell.m_axis.val(), &mut self.m_axis);
        self.m_axis_tvalid.next = self.shell.m_axis_tvalid.val();
        self.shell.m_axis_tready.next = self.m_axis_tready.val();
        Signals::link(self.s_axil.val(), &mut self.shell.request);
        self.s_axil_awready.next = self.shell.response.wready.val();
        self.s_axil_wready.next = self.shell.response.wready.val();
        self.s_axil_bvalid.next = self.shell.response.bvalid.val();
        self.s_axil_bresp.next = self.shell.response.bresp.val();
        self.s_axil_arready.next = self.shell.response.arready.val();
        self.s_axil_rvalid.next = self.shell.response.rvalid.val();
        self.s_axil_rdata.next = self.shell.response.rdata.val() | self.rings.rdata.val();

        Signals::link(self.shell.master.val(), &mut self.m_axi);
        self.m_axi.awaddr.next = self.shell.master.awaddr.val() + self.state_address.val();
        self.m_axi.araddr.next = self.shell.master.araddr.val() + self.state_address.val();
        self.shell.slave.awready.next = self.m_axi_awready.val();
        self.shell.slave.wready.next = self.m_axi_wready.val();
        self.shell.slave.bresp.next = self.m_axi_bresp.val();
        self.shell.slave.bvalid.next = self.m_axi_bvalid.val();
        self.shell.slave.arready.next = self.m_axi_arready.val();
        self.shell.slave.rresp.next = self.m_axi_rresp.val();
        self.shell.slave.rlast.next = self.m_axi_rlast.val();
        self.shell.slave.rvalid.next = self.m_axi_rvalid.val();
        Signals::link(self.m_axi_rdata.val(), &mut self.shell.slave.rdata);

        Signals::link(self.s_axil.val(), &mut self.rings.request);
        self.shell.bypasses.next = self.rings.is_on.val();
        Signals::link(self.rings.row.val(), &mut self.shell.row);
        self.rings.row_ready.next = self.shell.row_ready.val();
        Signals::link(self.shell.result.val(), &mut self.rings.result);
        self.rings.result_valid.next = self.shell.result_valid.val();
        self.shell.result_ready.next = self.rings.result_ready.val();
        Signals::link(self.rings.master.val(), &mut self.m_ring);
        self.rings.awready.next = self.m_ring_awready.val();
        self.rings.wready.next = self.m_ring_wready.val();
        self.rings.bresp.next = self.m_ring_bresp.val();
        self.rings.bvalid.next = self.m_ring_bvalid.val();
        self.rings.arready.next = self.m_ring_arready.val();
        self.rings.rresp.next = self.m_ring_rresp.val();
        self.rings.rvalid.next = self.m_ring_rvalid.val();
        Signals::link(self.m_ring_rdata.val(), &mut self.rings.slot);
    }
}
