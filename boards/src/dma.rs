//! `weir_dma`: the engine behind the plain streams that DMA engines carry.

use weir_hdl::LiteRequest;
use weir_rtl::prelude::*;

use crate::shell::{Payload, Shell, StreamBeat};

module! {
    /// The engine's `Shell`, under AXI's own names for its ports. It has no external memory.
    pub struct Dma(payload: Payload) {
        /// Input records. A record must lie within one packet.
        pub s_axis: StreamBeat<In> = StreamBeat::new(1),
        pub s_axis_tvalid: Flag<In>,
        pub s_axis_tready: Flag<Out>,
        /// Output records. A word of 0 with `tlast` closes a packet.
        pub m_axis: StreamBeat<Out> = StreamBeat::new(1),
        pub m_axis_tvalid: Flag<Out>,
        pub m_axis_tready: Flag<In>,
        /// The engine's registers, and those of the packets and the mailbox.
        pub s_axil: LiteRequest<In>,
        pub s_axil_awready: Flag<Out>,
        pub s_axil_wready: Flag<Out>,
        pub s_axil_bvalid: Flag<Out>,
        pub s_axil_bresp: Word<Out> = 2,
        pub s_axil_arready: Flag<Out>,
        pub s_axil_rvalid: Flag<Out>,
        pub s_axil_rdata: Word<Out> = 32,
        pub s_axil_rresp: Word<Out> = 2,
        shell: Shell = Shell::new(payload),
    }
}

impl Logic for Dma {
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
        self.s_axil_rdata.next = self.shell.response.rdata.val();
    }
}
