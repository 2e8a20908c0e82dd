//! Moves records between the engine and two rings in memory.

use weir_bitstreams::Link;
use weir_bitstreams::memory::ADDRESS_BITS;
use weir_bitstreams::register::Register;
use weir_hdl::{InputBeat, LitePort, LiteRequest, OutputBeat};
use weir_rtl::prelude::*;

use super::reader::RingReader;
use super::writer::RingWriter;
use crate::ring::{COUNT_BITS, RING_BYTES, Region, SLOT_WORDS, SLOTS, STATE_OFFSET};
use crate::shell::{Packer, Unpacker};

/// The longest burst of AXI3, which a Zynq-7000 has. No burst crosses a multiple of it.
pub const BURST_SLOTS: usize = 16;

bundle! {
    /// What an AXI4 master of slots drives.
    pub struct RingMaster<R>() {
        awaddr: Word<R> = ADDRESS_BITS,
        awlen: Word<R> = 8,
        awsize: Word<R> = 3,
        awburst: Word<R> = 2,
        awcache: Word<R> = 4,
        awprot: Word<R> = 3,
        awvalid: Flag<R>,
        wdata: Vec<Word<R>> = many(SLOT_WORDS, |_| Word::new(32)),
        wstrb: Word<R> = 4 * SLOT_WORDS as u32,
        wlast: Flag<R>,
        wvalid: Flag<R>,
        bready: Flag<R>,
        araddr: Word<R> = ADDRESS_BITS,
        arlen: Word<R> = 8,
        arsize: Word<R> = 3,
        arburst: Word<R> = 2,
        arcache: Word<R> = 4,
        arprot: Word<R> = 3,
        arvalid: Flag<R>,
        rready: Flag<R>,
    }
}

module! {
    /// While it is on, the engine's rows come from the input ring and its results go to the output ring, a slot a cycle
    /// each way. An error from memory stops both. Switched off, it lets its bursts end and starts again from slot 0.
    ///
    /// Costs four block RAMs and an input beat of registers.
    pub struct Rings(link: Link, region: Region) {
        /// Of a `LitePort`, whose handshakes the shell's own has too.
        pub request: LiteRequest<In>,
        pub rdata: Word<Out> = 32,
        pub is_on: Flag<Out>,
        pub row: InputBeat<Out> = InputBeat::new(link),
        pub row_ready: Flag<In>,
        pub result: OutputBeat<In> = OutputBeat::new(link),
        pub result_valid: Flag<In>,
        pub result_ready: Flag<Out>,
        pub master: RingMaster<Out>,
        pub awready: Flag<In>,
        pub wready: Flag<In>,
        pub bresp: Word<In> = 2,
        pub bvalid: Flag<In>,
        pub arready: Flag<In>,
        /// The memory's `rdata`.
        pub slot: Vec<Word<In>> = many(SLOT_WORDS, |_| Word::new(32)),
        pub rresp: Word<In> = 2,
        pub rvalid: Flag<In>,

        lite: LitePort,
        reader: RingReader,
        writer: RingWriter,
        unpacker: Unpacker = Unpacker::new(link, SLOT_WORDS),
        packer: Packer = Packer::new(link, SLOT_WORDS),
        on: Flag<Control>,
        has_failed: Flag<Control>,
        is_busy: Flag<Local>,
        input_written: Word<Control> = COUNT_BITS,
        output_read: Word<Control> = COUNT_BITS,
        read_slot: Word<Local> = ADDRESS_BITS,
        write_slot: Word<Local> = ADDRESS_BITS,
        input_ring: Word<Fixed> = Word::fixed(ADDRESS_BITS, region.address),
        output_ring: Word<Fixed> = Word::fixed(ADDRESS_BITS, region.address + RING_BYTES as u64),
        memory_mib: Word<Fixed> = Word::fixed(32, (region.bytes - STATE_OFFSET) >> 20),
        never: Word<Fixed> = Word::fixed(32, u32::MAX.into()),
        _last_slot: usize = SLOTS - 1,
        _size: usize = (4 * SLOT_WORDS).ilog2() as usize,
    }
}

impl Logic for Rings {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.request.val(), &mut self.lite.request);
        self.rdata.next = self.lite.rdata.val();
        if self.lite.writes.val() & (self.lite.written.val() == Register::Rings) {
            self.on.next = self.request.wdata.val().get_bit(0);
        } else if self.lite.writes.val() & (self.lite.written.val() == Register::InputWritten) {
            self.input_written.next = self.request.wdata.val();
        } else if self.lite.writes.val() & (self.lite.written.val() == Register::OutputRead) {
            self.output_read.next = self.request.wdata.val();
        }
        match self.lite.read.val() {
            Register::MemoryMib => self.lite.value.next = self.memory_mib.val(),
            Register::Rings => {
                self.lite.value.next = (self.never.val() & self.is_busy.val()).replace_bit(1, self.has_failed.val())
            }
            Register::InputRead => self.lite.value.next = self.reader.taken.val(),
            Register::OutputWritten => self.lite.value.next = self.writer.written.val(),
            _ => self.lite.value.next = 0.into(),
        }
        self.is_on.next = self.on.val();
        self.is_busy.next = self.on.val() | self.reader.is_busy.val() | self.writer.is_busy.val();
        if (self.rvalid.val() & self.rresp.val().any()) | (self.bvalid.val() & self.bresp.val().any()) {
            self.has_failed.next = true;
        }
        if !self.is_busy.val() {
            self.has_failed.next = false;
            self.input_written.next = 0.into();
            self.output_read.next = 0.into();
        }

        self.reader.clear.next = !self.is_busy.val();
        self.reader.runs.next = self.on.val() & !self.has_failed.val();
        self.reader.written.next = self.input_written.val();
        self.read_slot.next = self.reader.burst.first.val() & self._last_slot;
        self.master.araddr.next = self.input_ring.val() | (self.read_slot.val() << self._size);
        self.master.arlen.next = self.reader.burst.length.val();
        self.master.arvalid.next = self.reader.burst.valid.val();
        self.reader.arready.next = self.arready.val();
        Signals::link(self.slot.val(), &mut self.reader.slot.tdata);
        self.reader.rvalid.next = self.rvalid.val();
        self.unpacker.clear.next = !self.on.val();
        Signals::link(self.reader.head.tdata.val(), &mut self.unpacker.stream.tdata);
        self.unpacker.stream.tkeep.next = self.never.val();
        self.unpacker.valid.next = self.reader.has_head.val() & self.reader.runs.val();
        self.reader.pop.next = self.unpacker.valid.val() & self.unpacker.ready.val();
        Signals::link(self.unpacker.beat.val(), &mut self.row);
        self.unpacker.tready.next = self.row_ready.val();

        self.packer.clear.next = !self.on.val();
        self.packer.packet_words.next = self.never.val();
        self.packer.idle_cycles.next = self.never.val();
        Signals::link(self.result.val(), &mut self.packer.beat);
        self.packer.tvalid.next = self.result_valid.val();
        self.result_ready.next = self.packer.tready.val();
        self.writer.clear.next = !self.is_busy.val();
        self.writer.runs.next = self.reader.runs.val();
        self.writer.read.next = self.output_read.val();
        Signals::link(self.packer.stream.tdata.val(), &mut self.writer.slot.tdata);
        self.writer.push.next = self.packer.valid.val();
        self.packer.ready.next = !self.writer.full.val();
        self.write_slot.next = self.writer.burst.first.val() & self._last_slot;
        self.master.awaddr.next = self.output_ring.val() | (self.write_slot.val() << self._size);
        self.master.awlen.next = self.writer.burst.length.val();
        self.master.awvalid.next = self.writer.burst.valid.val();
        self.writer.awready.next = self.awready.val();
        Signals::link(self.writer.head.tdata.val(), &mut self.master.wdata);
        self.master.wlast.next = self.writer.wlast.val();
        self.master.wvalid.next = self.writer.wvalid.val();
        self.writer.wready.next = self.wready.val();
        self.writer.bvalid.next = self.bvalid.val();
        self.writer.counts.next = !self.has_failed.val() & !self.bresp.val().any();

        // Whole slots at rising addresses, to plain memory. A write is answered only once it is there.
        self.master.awsize.next = self._size.into();
        self.master.arsize.next = self._size.into();
        self.master.awburst.next = 1.into();
        self.master.arburst.next = 1.into();
        self.master.awcache.next = 2.into();
        self.master.arcache.next = 2.into();
        self.master.wstrb.next = self.never.val();
        self.master.bready.next = true;
        self.master.rready.next = true;
    }
}
