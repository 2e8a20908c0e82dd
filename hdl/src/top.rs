//! The engine: its blocks round the stream switch, behind its AXI ports.

use weir_bitstreams::{Block, Engine, Link};
use weir_rtl::prelude::*;

use crate::fabric::Switch;
use crate::grid::Lane;
use crate::join::Join;
use crate::keys::KeyTable;
use crate::memory::{FromMemory, MasterOutputs, MemoryPort, ToMemory, beat};
use crate::merge::Merge;
use crate::pattern::Pattern;
use crate::ports::{ControlPorts, Input, InputBeat, LiteRequest, Output, OutputBeat, WordBeat};
use crate::probes::{Gauge, Handshake, field_path};
use crate::sequencer::Sequencer;
use crate::sorter::Sorter;

module! {
    /// A stream-processing engine whose query is loaded at run time. After a reset it takes no row until a query is
    /// loaded. No output depends on an input within a cycle.
    ///
    /// A beat in, a beat out and a configuration word a cycle. The latency is that of the blocks that the query uses.
    pub struct Top(engine: &Engine) {
        /// Rows in: AXI4-Stream.
        pub s_axis: InputBeat<In> = InputBeat::new(Link::new(engine)),
        pub s_axis_tready: Flag<Out>,
        /// Results, the end and errors out: AXI4-Stream.
        pub m_axis: OutputBeat<Out> = OutputBeat::new(Link::new(engine)),
        pub m_axis_tvalid: Flag<Out>,
        pub m_axis_tready: Flag<In>,
        /// Configuration words in: AXI4-Stream.
        pub s_axis_cfg: WordBeat<In>,
        pub s_axis_cfg_tready: Flag<Out>,
        /// Registers: AXI4-Lite.
        pub s_axil: LiteRequest<In>,
        pub s_axil_awready: Flag<Out>,
        pub s_axil_wready: Flag<Out>,
        pub s_axil_bvalid: Flag<Out>,
        pub s_axil_bresp: Word<Out> = 2,
        pub s_axil_arready: Flag<Out>,
        pub s_axil_rvalid: Flag<Out>,
        pub s_axil_rdata: Word<Out> = 32,
        pub s_axil_rresp: Word<Out> = 2,
        /// External memory: AXI4. It stays idle, and its inputs may float, unless a load says that there is memory.
        pub m_axi: MasterOutputs<Out>,
        pub m_axi_awready: Flag<In>,
        pub m_axi_wready: Flag<In>,
        pub m_axi_bid: Flag<In>,
        pub m_axi_bresp: Word<In> = 2,
        pub m_axi_bvalid: Flag<In>,
        pub m_axi_arready: Flag<In>,
        pub m_axi_rid: Flag<In>,
        pub m_axi_rdata: Vec<Word<In>> = beat(),
        pub m_axi_rresp: Word<In> = 2,
        pub m_axi_rlast: Flag<In>,
        pub m_axi_rvalid: Flag<In>,

        control: ControlPorts = ControlPorts::new(engine.fingerprint()),
        switch: Switch = Switch::new(engine),
        input_port: Input = Input::new(engine),
        sorters: Vec<Sorter> = many(engine.sorters, |_| Sorter::new(engine)),
        lanes: Vec<Lane> = many(engine.lanes, |lane| Lane::new(engine, &engine.lane(lane))),
        key_tables: Vec<KeyTable> = many(engine.key_tables, |table| KeyTable::new(engine, table)),
        patterns: Vec<Pattern> = many(engine.patterns, |_| Pattern::new(engine)),
        merges: Vec<Merge> = many(engine.merges, |_| Merge::new(engine)),
        joins: Vec<Join> = many(engine.joins, |_| Join::new(engine)),
        sequencers: Vec<Sequencer> = many(engine.sequencers, |_| Sequencer::new(engine)),
        output_port: Output = Output::new(engine),
        memory: Vec<MemoryPort> = many(engine.memory_ports.min(engine.memory_users()), |_| MemoryPort::new(engine.memory_users())),
        to_memory: Vec<ToMemory<Local>> = many(engine.memory_users(), |_| ToMemory::new()),
        from_memory: Vec<FromMemory<Local>> = many(engine.memory_users(), |_| FromMemory::new()),
        _pagers: usize = usize::from(engine.has_pager()),
        /// Their numbers among the memory's users.
        _sorter: usize = engine.merges,
        _join: usize = engine.merges + engine.sorters,
        _pattern: usize = engine.merges + engine.sorters + engine.joins,
        _pager: usize = engine.merges + engine.sorters + engine.joins + engine.patterns,
        _sorters: usize = position(engine, Block::Sorter(0)),
        _lanes: usize = position(engine, Block::Lane(0)),
        _key_tables: usize = position(engine, Block::KeyTable(0)),
        _recalls: usize = position(engine, Block::Recall(0)),
        _advances: usize = position(engine, Block::Advance(0)),
        _merges: usize = position(engine, Block::Merge(0)),
        _joins: usize = position(engine, Block::Join(0)),
        _sequencers: usize = position(engine, Block::Sequencer),
        _output: usize = position(engine, Block::Output),
    }
}

fn position(engine: &Engine, block: Block) -> usize {
    engine.block_number(block) - 1
}

impl Top {
    /// The name of the instance that holds a block, and the gauges of what the block has in use.
    pub(crate) fn instance(engine: &Engine, block: Block) -> (String, Vec<Gauge>) {
        match block {
            Block::Input => (field_path!(Top => input_port), vec![]),
            Block::Sorter(index) => (field_path!(Top => sorters[index]), Sorter::gauges(engine)),
            Block::Lane(index) => (field_path!(Top => lanes[index]), vec![]),
            Block::KeyTable(index) => (field_path!(Top => key_tables[index]), KeyTable::gauges(engine, index)),
            Block::Recall(index) => (field_path!(Top => patterns[index]), vec![]),
            Block::Advance(index) => (field_path!(Top => patterns[index]), Pattern::gauges()),
            Block::Merge(index) => (field_path!(Top => merges[index]), Merge::gauges(engine)),
            Block::Join(index) => (field_path!(Top => joins[index]), Join::gauges(engine)),
            Block::Sequencer => (field_path!(Top => sequencers[0]), vec![]),
            Block::Output => (field_path!(Top => output_port), vec![]),
        }
    }

    /// A flag for each miss of the pager's cache, if there is a pager.
    pub(crate) fn misses(engine: &Engine) -> Option<String> {
        engine.has_pager().then(|| format!("{}.{}", field_path!(Top => key_tables[0]), KeyTable::misses()))
    }

    /// Where the block at `position` meets the switch.
    pub(crate) fn handshake(position: usize) -> Handshake {
        Handshake {
            entry_valid: field_path!(Top => switch / to_blocks[position].valid),
            entry_ready: field_path!(Top => switch / from_blocks[position].ready),
            exit_valid: field_path!(Top => switch / from_blocks[position].valid),

            exit_cause: field_path!(Top => switch / from_blocks[position].token.cause),
            exit_tags: field_path!(Top => switch / from_blocks[position].token.tags),
        }
    }
}

impl Logic for Top {
    #[hdl_gen]
    fn update(&mut self) {
        // The registers watch the ports.
        Signals::link(self.s_axil.val(), &mut self.control.request);
        self.s_axil_awready.next = self.control.wready.val();
        self.s_axil_wready.next = self.control.wready.val();
        self.s_axil_bvalid.next = self.control.bvalid.val();
        self.s_axil_bresp.next = self.control.bresp.val();
        self.s_axil_arready.next = self.control.arready.val();
        self.s_axil_rvalid.next = self.control.rvalid.val();
        self.s_axil_rdata.next = self.control.rdata.val();
        self.control.traffic.beat_in.next = self.s_axis.tvalid.val() & self.input_port.tready.val();
        self.control.traffic.offers.next = self.output_port.tvalid.val();
        self.control.traffic.beat_out.next = self.output_port.tvalid.val() & self.m_axis_tready.val();
        self.control.traffic.last.next = self.output_port.beat.tlast.val();
        self.control.traffic.signal.next = self.output_port.beat.tdata[0].val();
        self.control.traffic.late_rows.next = self.input_port.late_rows.val();

        // Configuration words come from their own stream or from the registers, and the switch hands them out.
        Signals::link(self.s_axis_cfg.val(), &mut self.control.beat);
        self.s_axis_cfg_tready.next = self.control.tready.val();
        Signals::link(self.control.bus.val(), &mut self.switch.bus);
        self.switch.addressee.next = self.control.addressee.val();
        self.control.drained.next = self.output_port.drained.val();

        // Every block has a position on the switch, the input first and the output last.
        Signals::link(self.s_axis.val(), &mut self.input_port.beat);
        self.s_axis_tready.next = self.input_port.tready.val();
        self.input_port.running.next = self.control.running.val();
        self.input_port.drain.next = self.control.drain.val();
        Signals::link(self.switch.to_blocks[0].val(), &mut self.input_port.from_switch);
        Signals::link(self.input_port.to_switch.val(), &mut self.switch.from_blocks[0]);

        for i in 0..self.sorters.len() {
            Signals::link(self.switch.to_blocks[self._sorters + i].val(), &mut self.sorters[i].from_switch);
            Signals::link(self.sorters[i].to_switch.val(), &mut self.switch.from_blocks[self._sorters + i]);
            Signals::link(self.sorters[i].to_memory.val(), &mut self.to_memory[self._sorter + i]);
            Signals::link(self.from_memory[self._sorter + i].val(), &mut self.sorters[i].from_memory);
        }
        for i in 0..self.lanes.len() {
            Signals::link(self.switch.to_blocks[self._lanes + i].val(), &mut self.lanes[i].from_switch);
            Signals::link(self.lanes[i].to_switch.val(), &mut self.switch.from_blocks[self._lanes + i]);
        }
        for i in 0..self.key_tables.len() {
            Signals::link(self.switch.to_blocks[self._key_tables + i].val(), &mut self.key_tables[i].from_switch);
            Signals::link(self.key_tables[i].to_switch.val(), &mut self.switch.from_blocks[self._key_tables + i]);
        }
        for i in 0..self.patterns.len() {
            Signals::link(self.switch.to_blocks[self._recalls + i].val(), &mut self.patterns[i].recall_from_switch);
            Signals::link(self.patterns[i].recall_to_switch.val(), &mut self.switch.from_blocks[self._recalls + i]);
            Signals::link(self.switch.to_blocks[self._advances + i].val(), &mut self.patterns[i].advance_from_switch);
            Signals::link(self.patterns[i].advance_to_switch.val(), &mut self.switch.from_blocks[self._advances + i]);
            Signals::link(self.patterns[i].to_memory.val(), &mut self.to_memory[self._pattern + i]);
            Signals::link(self.from_memory[self._pattern + i].val(), &mut self.patterns[i].from_memory);
        }
        for i in 0..self.merges.len() {
            Signals::link(self.switch.to_blocks[self._merges + i].val(), &mut self.merges[i].from_switch);
            Signals::link(self.merges[i].to_switch.val(), &mut self.switch.from_blocks[self._merges + i]);
            Signals::link(self.merges[i].to_memory.val(), &mut self.to_memory[i]);
            Signals::link(self.from_memory[i].val(), &mut self.merges[i].from_memory);
        }
        for i in 0..self.joins.len() {
            Signals::link(self.switch.to_blocks[self._joins + i].val(), &mut self.joins[i].from_switch);
            Signals::link(self.joins[i].to_switch.val(), &mut self.switch.from_blocks[self._joins + i]);
            Signals::link(self.joins[i].to_memory.val(), &mut self.to_memory[self._join + i]);
            Signals::link(self.from_memory[self._join + i].val(), &mut self.joins[i].from_memory);
        }

        for i in 0..self.sequencers.len() {
            Signals::link(self.switch.to_blocks[self._sequencers + i].val(), &mut self.sequencers[i].from_switch);
            Signals::link(self.sequencers[i].to_switch.val(), &mut self.switch.from_blocks[self._sequencers + i]);
        }
        Signals::link(self.switch.to_blocks[self._output].val(), &mut self.output_port.from_switch);
        Signals::link(self.output_port.to_switch.val(), &mut self.switch.from_blocks[self._output]);
        self.output_port.late_rows.next = self.input_port.late_rows.val();
        self.output_port.refused.next = self.control.refuses.val();
        Signals::link(self.output_port.beat.val(), &mut self.m_axis);
        self.m_axis_tvalid.next = self.output_port.tvalid.val();
        self.output_port.tready.next = self.m_axis_tready.val();

        for i in 0..self._pagers {
            Signals::link(self.key_tables[i].to_memory.val(), &mut self.to_memory[self._pager]);
            Signals::link(self.from_memory[self._pager].val(), &mut self.key_tables[i].from_memory);
            Signals::link(self.output_port.swapped.val(), &mut self.key_tables[i].swapped);
            self.output_port.swapped_ready.next = self.key_tables[i].swapped_ready.val();
        }
        for n in 0..self.memory.len() {
            Signals::link(self.to_memory.val(), &mut self.memory[n].from_blocks);
            Signals::link(self.memory[n].to_blocks.val(), &mut self.from_memory);
            Signals::link(self.memory[n].master.val(), &mut self.m_axi);
            self.memory[n].slave.awready.next = self.m_axi_awready.val();
            self.memory[n].slave.wready.next = self.m_axi_wready.val();
            self.memory[n].slave.bresp.next = self.m_axi_bresp.val();
            self.memory[n].slave.bvalid.next = self.m_axi_bvalid.val();
            self.memory[n].slave.arready.next = self.m_axi_arready.val();
            self.memory[n].slave.rresp.next = self.m_axi_rresp.val();
            self.memory[n].slave.rlast.next = self.m_axi_rlast.val();
            self.memory[n].slave.rvalid.next = self.m_axi_rvalid.val();
            Signals::link(self.m_axi_rdata.val(), &mut self.memory[n].slave.rdata);
        }
    }
}
