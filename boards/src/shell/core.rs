//! The engine inside a shell: the one that takes any query, or a frozen circuit.

use weir_bitstreams::{Engine, Link};
use weir_hdl::{ControlPorts, InputBeat, LiteRequest, MasterOutputs, OutputBeat, SlaveOutputs, TOP, Top};
use weir_rtl::prelude::*;

/// What a board carries.
#[derive(Clone, Copy)]
pub struct Payload<'a> {
    pub engine: &'a Engine,
    /// What the register of that name reads. Unless it is 0, the engine is frozen.
    pub frozen_load: u32,
}

module! {
    /// The frozen `weir_engine`, which `restart` empties.
    struct FrozenEngine(link: Link) {
        pub restart: Flag<In>,
        pub s_axis: InputBeat<In> = InputBeat::new(link),
        pub s_axis_tready: Flag<Out>,
        pub m_axis: OutputBeat<Out> = OutputBeat::new(link),
        pub m_axis_tvalid: Flag<Out>,
        pub m_axis_tready: Flag<In>,
    }
}

impl Logic for FrozenEngine {
    #[hdl_gen]
    fn update(&mut self) {
        self.s_axis_tready.next = false;
    }
}

/// Makes the design's Verilog use the frozen circuit, which is a file of its own.
pub fn frozen_body(design: Design, link: Link) -> Design {
    let data = |stream: &str| {
        let words: Vec<_> = (0..link.words).rev().map(|word| format!("{stream}_tdata_{word}")).collect();
        format!(",\n        .{stream}_tdata({{{}}})", words.join(", "))
    };
    let signals = |stream: &str, route: &str| {
        ["tuser", route, "tlast", "tvalid", "tready"]
            .map(|name| format!(",\n        .{stream}_{name}({stream}_{name})"))
            .concat()
    };
    let ports = [data("s_axis"), signals("s_axis", "tid"), data("m_axis"), signals("m_axis", "tdest")].concat();
    design.with_body(
        "FrozenEngine",
        format!("    {TOP} u_frozen (\n        .aclk(aclk), .aresetn(aresetn && !restart){ports}\n    );\n"),
    )
}

module! {
    /// The engine and its registers. A frozen one has the same registers, and any load only empties it.
    pub struct Core(payload: Payload) {
        pub row: InputBeat<In> = InputBeat::new(Link::new(payload.engine)),
        pub row_ready: Flag<Out>,
        pub result: OutputBeat<Out> = OutputBeat::new(Link::new(payload.engine)),
        pub result_valid: Flag<Out>,
        pub result_ready: Flag<In>,
        /// Of a `LitePort`, whose handshakes the shell's own has too.
        pub request: LiteRequest<In>,
        pub rdata: Word<Out> = 32,
        pub master: MasterOutputs<Out>,
        pub slave: SlaveOutputs<In>,

        engine: Vec<Top> = many(usize::from(payload.frozen_load == 0), |_| Top::new(payload.engine)),
        frozen: Vec<FrozenEngine> = many(usize::from(payload.frozen_load != 0), |_| FrozenEngine::new(Link::new(payload.engine))),
        control: Vec<ControlPorts> = many(usize::from(payload.frozen_load != 0), |_| ControlPorts::new(payload.engine.fingerprint())),
    }
}

impl Logic for Core {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.engine.len() {
            Signals::link(self.row.val(), &mut self.engine[i].s_axis);
            self.row_ready.next = self.engine[i].s_axis_tready.val();
            Signals::link(self.engine[i].m_axis.val(), &mut self.result);
            self.result_valid.next = self.engine[i].m_axis_tvalid.val();
            self.engine[i].m_axis_tready.next = self.result_ready.val();
            Signals::link(self.request.val(), &mut self.engine[i].s_axil);
            self.rdata.next = self.engine[i].s_axil_rdata.val();
            Signals::link(self.engine[i].m_axi.val(), &mut self.master);
            self.engine[i].m_axi_awready.next = self.slave.awready.val();
            self.engine[i].m_axi_wready.next = self.slave.wready.val();
            self.engine[i].m_axi_bresp.next = self.slave.bresp.val();
            self.engine[i].m_axi_bvalid.next = self.slave.bvalid.val();
            self.engine[i].m_axi_arready.next = self.slave.arready.val();
            self.engine[i].m_axi_rresp.next = self.slave.rresp.val();
            self.engine[i].m_axi_rlast.next = self.slave.rlast.val();
            self.engine[i].m_axi_rvalid.next = self.slave.rvalid.val();
            Signals::link(self.slave.rdata.val(), &mut self.engine[i].m_axi_rdata);
        }
        for i in 0..self.frozen.len() {
            Signals::link(self.row.val(), &mut self.frozen[i].s_axis);
            self.row_ready.next = self.frozen[i].s_axis_tready.val();
            Signals::link(self.frozen[i].m_axis.val(), &mut self.result);
            self.result_valid.next = self.frozen[i].m_axis_tvalid.val();
            self.frozen[i].m_axis_tready.next = self.result_ready.val();
            Signals::link(self.request.val(), &mut self.control[i].request);
            self.rdata.next = self.control[i].rdata.val();
            self.frozen[i].restart.next = self.control[i].bus.clear.val();
            self.control[i].drained.next = true;
            self.control[i].traffic.beat_in.next = self.row.tvalid.val() & self.row_ready.val();
            self.control[i].traffic.offers.next = self.result_valid.val();
            self.control[i].traffic.beat_out.next = self.result_valid.val() & self.result_ready.val();
            self.control[i].traffic.last.next = self.result.tlast.val();
            self.control[i].traffic.signal.next = self.result.tdata[0].val();
        }
    }
}
