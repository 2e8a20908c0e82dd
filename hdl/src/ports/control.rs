//! The two ports through which a host controls the engine.

use weir_bitstreams::word::BLOCK_BITS;
use weir_rtl::prelude::*;

use super::config::{ConfigPort, WordBeat};
use super::lite::{LitePort, LiteRequest};
use super::registers::{Registers, Traffic};
use crate::fabric::Bus;

module! {
    /// The registers, and the configuration words, which come from their own stream or from the registers.
    ///
    /// An access and a word a cycle. Costs a [`LitePort`], the [`Registers`] and a [`ConfigPort`].
    pub struct ControlPorts(fingerprint: u64) {
        /// The ports of the [`LitePort`].
        pub request: LiteRequest<In>,
        pub wready: Flag<Out>,
        pub bvalid: Flag<Out>,
        pub bresp: Word<Out> = 2,
        pub arready: Flag<Out>,
        pub rvalid: Flag<Out>,
        pub rdata: Word<Out> = 32,
        pub traffic: Traffic<In>,
        /// The ports of the [`ConfigPort`].
        pub beat: WordBeat<In>,
        pub tready: Flag<Out>,
        pub bus: Bus<Out>,
        pub addressee: Word<Out> = BLOCK_BITS,
        pub running: Flag<Out>,
        pub drain: Flag<Out>,
        pub drained: Flag<In>,
        pub refuses: Flag<Out>,

        lite: LitePort,
        registers: Registers = Registers::new(fingerprint),
        config_port: ConfigPort = ConfigPort::new(fingerprint),
    }
}

impl Logic for ControlPorts {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.request.val(), &mut self.lite.request);
        self.wready.next = self.lite.wready.val();
        self.bvalid.next = self.lite.bvalid.val();
        self.bresp.next = self.lite.bresp.val();
        self.arready.next = self.lite.arready.val();
        self.rvalid.next = self.lite.rvalid.val();
        self.rdata.next = self.lite.rdata.val();
        self.registers.writes.next = self.lite.writes.val();
        self.registers.written.next = self.lite.written.val();
        self.registers.data.next = self.request.wdata.val();
        self.registers.read.next = self.lite.read.val();
        self.lite.value.next = self.registers.value.val();
        self.registers.begins.next = self.config_port.begins.val();
        self.registers.running.next = self.config_port.running.val();
        self.registers.refuses.next = self.config_port.refuses.val();
        Signals::link(self.traffic.val(), &mut self.registers.traffic);

        Signals::link(self.beat.val(), &mut self.registers.outer);
        self.registers.outer.tvalid.next = self.beat.tvalid.val() & self.lite.awake.val();
        self.tready.next = self.registers.outer_tready.val() & self.lite.awake.val();
        Signals::link(self.registers.inner.val(), &mut self.config_port.beat);
        self.registers.inner_tready.next = self.config_port.tready.val();
        Signals::link(self.config_port.bus.val(), &mut self.bus);
        self.addressee.next = self.config_port.addressee.val();
        self.running.next = self.config_port.running.val();
        self.drain.next = self.config_port.drain.val();
        self.refuses.next = self.config_port.refuses.val();
        self.config_port.drained.next = self.drained.val();
    }
}
