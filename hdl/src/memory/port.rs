//! The AXI4 master that all blocks share.

use weir_bitstreams::memory::BEAT_BYTES;
use weir_rtl::prelude::*;

use super::axi::{MasterOutputs, SlaveOutputs};
use super::client::{Burst, FromMemory, LANES, ToMemory, beat};
use super::round_robin::RoundRobin;

/// The reads that may be in flight, and likewise the writes.
pub const MOST_IN_FLIGHT: usize = 32;

bundle! {
    struct WriteBeat<R>() {
        data: Vec<Word<R>> = beat(),
        last: Flag<R>,
        skipped: Word<R> = LANES,
    }
}

fn bursts() -> Fifo<Burst<In>, Burst<Out>> {
    Fifo::new(MOST_IN_FLIGHT, Burst::new(), Burst::new())
}

fn owners(clients: usize) -> Fifo<Word<In>, Word<Out>> {
    Fifo::new(MOST_IN_FLIGHT, Word::new(address_bits(clients)), Word::new(address_bits(clients))).kept()
}

module! {
    /// Takes the bursts of several blocks in turn, and gives each its answers. All have one ID, so they come in order.
    /// While it has nothing in flight it heeds no input from the memory, which may then be left unconnected.
    ///
    /// A beat each way every cycle, with a latency of 1 each way. Costs a multiplexer, a FIFO and a register of a beat.
    pub struct MemoryPort(clients: usize) {
        pub from_blocks: Vec<ToMemory<In>> = many(clients, |_| ToMemory::new()),
        pub to_blocks: Vec<FromMemory<Out>> = many(clients, |_| FromMemory::new()),
        pub master: MasterOutputs<Out>,
        pub slave: SlaveOutputs<In>,

        write_turn: RoundRobin = RoundRobin::new(clients),
        read_turn: RoundRobin = RoundRobin::new(clients),
        writer: Word<Local> = address_bits(clients),
        reader: Word<Local> = address_bits(clients),
        in_burst: Flag<Control> = Flag::default().kept(),
        may_write: Flag<Local>,
        may_read: Flag<Local>,
        writes: Flag<Local>,
        reads: Flag<Local>,
        write_addresses: Fifo<Burst<In>, Burst<Out>> = bursts(),
        write_beats: Fifo<WriteBeat<In>, WriteBeat<Out>> = Fifo::new(MOST_IN_FLIGHT, WriteBeat::new(), WriteBeat::new()),
        read_addresses: Fifo<Burst<In>, Burst<Out>> = bursts(),
        /// The block of each burst in flight.
        writers: Fifo<Word<In>, Word<Out>> = owners(clients),
        readers: Fifo<Word<In>, Word<Out>> = owners(clients),
        arrives: Flag<Local>,

        written: Vec<Flag<Control>> = many(clients, |_| Flag::default()),
        valid: Vec<Flag<Control>> = many(clients, |_| Flag::default()),
        write_fails: Flag<Reg>,
        read_fails: Flag<Reg>,
        data: Vec<Word<Reg>> = beat(),
        last: Flag<Reg>,
        /// Those of the bytes so far.
        strobes: Vec<Word<Local>> = many(BEAT_BYTES as usize + 1, |_| Word::new(BEAT_BYTES as u32)),
        _lanes: Vec<usize> = many(BEAT_BYTES as usize, |byte| byte / 4),
        _bytes: usize = BEAT_BYTES as usize,
        _size: usize = BEAT_BYTES.ilog2() as usize,
    }
}

impl Logic for MemoryPort {
    #[hdl_gen]
    fn update(&mut self) {
        // The turn goes to another block that waits, once a burst is over or its owner offers nothing.
        self.may_write.next = !self.write_beats.full.val() & (self.in_burst.val() | !self.writers.full.val());
        self.may_read.next = !self.readers.full.val();
        self.writes.next = self.may_write.val() & self.from_blocks[self.writer.val().index()].writes.val();
        self.reads.next = self.may_read.val() & self.from_blocks[self.reader.val().index()].reads.val();
        if self.writes.val() {
            self.in_burst.next = !self.write_beats.push_data.last.val();
        }
        self.writer.next = self.write_turn.owner.val();
        self.reader.next = self.read_turn.owner.val();
        for i in 0..self.from_blocks.len() {
            self.write_turn.waiting[i].next = self.from_blocks[i].writes.val();
            self.read_turn.waiting[i].next = self.from_blocks[i].reads.val();
            self.to_blocks[i].write_ready.next = self.may_write.val() & (self.writer.val() == i);
            self.to_blocks[i].read_ready.next = self.may_read.val() & (self.reader.val() == i);
        }
        self.write_turn.passes.next = (self.writes.val() & self.write_beats.push_data.last.val())
            | !self.from_blocks[self.writer.val().index()].writes.val();
        self.read_turn.passes.next = self.may_read.val();

        self.writers.push.next = self.writes.val() & !self.in_burst.val();
        self.writers.push_data.next = self.writer.val();
        self.write_addresses.push.next = self.writers.push.val();
        Signals::link(self.from_blocks[self.writer.val().index()].write.val(), &mut self.write_addresses.push_data);
        self.write_beats.push.next = self.writes.val();
        Signals::link(self.from_blocks[self.writer.val().index()].data.val(), &mut self.write_beats.push_data.data);
        self.write_beats.push_data.last.next = self.from_blocks[self.writer.val().index()].last.val();
        self.write_beats.push_data.skipped.next = self.from_blocks[self.writer.val().index()].skipped.val();
        self.readers.push.next = self.reads.val();
        self.readers.push_data.next = self.reader.val();
        self.read_addresses.push.next = self.reads.val();
        Signals::link(self.from_blocks[self.reader.val().index()].read.val(), &mut self.read_addresses.push_data);

        // Beats at rising addresses, to plain memory that may be buffered.
        self.master.awsize.next = self._size.into();
        self.master.arsize.next = self._size.into();
        self.master.awburst.next = 1.into();
        self.master.arburst.next = 1.into();
        self.master.awcache.next = 3.into();
        self.master.arcache.next = 3.into();
        for i in 0..self._bytes {
            self.strobes[i + 1].next =
                self.strobes[i].val().replace_bit(i, !self.write_beats.head.skipped.val().get_bit(self._lanes[i]));
        }
        self.master.wstrb.next = self.strobes[self._bytes].val();
        self.master.bready.next = true;
        self.master.rready.next = true;
        if self.write_addresses.has_head.val() {
            self.master.awvalid.next = true;
            self.master.awaddr.next = self.write_addresses.head.address.val();
            self.master.awlen.next = self.write_addresses.head.length.val();
            if self.write_addresses.head.is_half.val() {
                self.master.awsize.next = (self._size - 1).into();
            }
            self.write_addresses.pop.next = self.slave.awready.val();
        }
        Signals::link(self.write_beats.head.data.val(), &mut self.master.wdata);
        if self.write_beats.has_head.val() {
            self.master.wvalid.next = true;
            self.master.wlast.next = self.write_beats.head.last.val();
            self.write_beats.pop.next = self.slave.wready.val();
        }
        if self.read_addresses.has_head.val() {
            self.master.arvalid.next = true;
            self.master.araddr.next = self.read_addresses.head.address.val();
            self.master.arlen.next = self.read_addresses.head.length.val();
            if self.read_addresses.head.is_half.val() {
                self.master.arsize.next = (self._size - 1).into();
            }
            self.read_addresses.pop.next = self.slave.arready.val();
        }

        // The answers.
        self.writers.pop.next = self.writers.has_head.val() & self.slave.bvalid.val();
        self.arrives.next = self.readers.has_head.val() & self.slave.rvalid.val();
        self.readers.pop.next = self.arrives.val() & self.slave.rlast.val();
        if self.writers.pop.val() {
            self.write_fails.next = self.slave.bresp.val().any();
        }
        if self.arrives.val() {
            Signals::link(self.slave.rdata.val(), &mut self.data);
            self.last.next = self.slave.rlast.val();
            self.read_fails.next = self.slave.rresp.val().any();
        }
        for i in 0..self.to_blocks.len() {
            self.written[i].next = self.writers.pop.val() & (self.writers.head.val() == i);
            self.valid[i].next = self.arrives.val() & (self.readers.head.val() == i);
            self.to_blocks[i].written.next = self.written[i].val();
            self.to_blocks[i].valid.next = self.valid[i].val();
            Signals::link(self.data.val(), &mut self.to_blocks[i].data);
            self.to_blocks[i].last.next = self.last.val();
            self.to_blocks[i].fails.next =
                (self.written[i].val() & self.write_fails.val()) | (self.valid[i].val() & self.read_fails.val());
        }
    }
}
