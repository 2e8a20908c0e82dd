//! Makes the frames of the board's replies.

use weir_rtl::prelude::*;

use super::{BUFFER_WORDS, BUFFERS, Envelope};
use crate::crc::Crc;
use crate::datagram::PORT;

/// Pairs of bytes, up to UDP's payload.
const HEADER_HALVES: usize = 21;

module! {
    /// Queues replies, and gives each as the bytes of an ARP reply or of a UDP datagram, whose own CRC stands in for UDP's
    /// checksum. A byte every second cycle. Costs two block RAMs, and a multiplexer of the headers.
    pub struct Replies {
        /// The board's own.
        pub mac: Word<In> = 48,
        pub ip: Word<In> = 32,
        /// Puts `data` at `index` in the buffer of the `reply` to come.
        pub stores: Flag<In>,
        pub index: Word<In> = address_bits(BUFFER_WORDS),
        pub data: Word<In> = 32,
        pub reply: Envelope<In>,
        pub push: Flag<In>,
        pub full: Flag<Out>,
        /// The ports of the `MiiTransmitter`.
        pub has_frame: Flag<Out>,
        pub octet: Word<Out> = 8,
        pub is_last: Flag<Out>,
        pub takes: Flag<In>,

        queue: Fifo<Envelope<In>, Envelope<Out>> = Fifo::new(BUFFERS, Envelope::new(), Envelope::new()),
        buffers: Memory<Word<In>, Word<Out>> = Memory::block(BUFFERS * BUFFER_WORDS, Word::new(32), Word::new(32)),
        read_buffer: Word<Local> = address_bits(BUFFERS * BUFFER_WORDS),
        write_buffer: Word<Local> = address_bits(BUFFERS * BUFFER_WORDS),
        crc: Crc = Crc::new(8),
        offset: Word<Control> = 11,
        words: Word<Local> = 16,
        /// The offset after the data.
        limit: Word<Reg> = 16,
        /// IPv4's checksum settles during the preamble.
        sum: Word<Reg> = 19,
        folded: Word<Reg> = 17,
        halves: Vec<Word<Local>> = many(HEADER_HALVES, |_| Word::new(16)),
        half: Word<Local> = address_bits(HEADER_HALVES),
        word: Word<Local> = 32,
        shift: Word<Local> = 5,
        constant_sum: Word<Fixed> = Word::fixed(19, 0x4500 + 0x4000 + 0x4011),
        _port: usize = PORT as usize,
        _index_bits: usize = BUFFER_WORDS.ilog2() as usize,
    }
}

impl Logic for Replies {
    #[hdl_gen]
    fn update(&mut self) {
        self.write_buffer.next = self.reply.buffer.val();
        self.buffers.write.next = self.stores.val();
        self.buffers.write_address.next = (self.write_buffer.val() << self._index_bits) | self.index.val();
        self.buffers.write_data.next = self.data.val();
        self.queue.push.next = self.push.val();
        Signals::link(self.reply.val(), &mut self.queue.push_data);
        self.full.next = self.queue.full.val();
        self.has_frame.next = self.queue.has_head.val();

        self.words.next = self.queue.head.words.val();
        self.limit.next = (self.words.val() << 2) + 54;
        self.sum.next = (self.constant_sum.val() + self.halves[8].val())
            + (self.ip.val() >> 16)
            + (self.ip.val() & 0xffff)
            + (self.queue.head.ip.val() >> 16)
            + (self.queue.head.ip.val() & 0xffff);
        self.folded.next = (self.sum.val() >> 16) + (self.sum.val() & 0xffff);
        for i in 0..3 {
            self.halves[i].next = self.queue.head.mac.val() >> (32 - 16 * i);
            self.halves[3 + i].next = self.mac.val() >> (32 - 16 * i);
        }
        if self.queue.head.is_arp.val() {
            self.halves[6].next = 0x0806.into();
            self.halves[7].next = 1.into();
            self.halves[8].next = 0x0800.into();
            self.halves[9].next = 0x0604.into();
            self.halves[10].next = 2.into();
            for i in 0..3 {
                self.halves[11 + i].next = self.halves[3 + i].val();
                self.halves[16 + i].next = self.halves[i].val();
            }
            for i in 0..2 {
                self.halves[14 + i].next = self.ip.val() >> (16 - 16 * i);
                self.halves[19 + i].next = self.queue.head.ip.val() >> (16 - 16 * i);
            }
        } else {
            self.halves[6].next = 0x0800.into();
            self.halves[7].next = 0x4500.into();
            self.halves[8].next = self.limit.val() - 10;
            self.halves[10].next = 0x4000.into();
            self.halves[11].next = 0x4011.into();
            self.halves[12].next = !(self.folded.val() + (self.folded.val() >> 16));
            for i in 0..2 {
                self.halves[13 + i].next = self.ip.val() >> (16 - 16 * i);
                self.halves[15 + i].next = self.queue.head.ip.val() >> (16 - 16 * i);
            }
            self.halves[17].next = self._port.into();
            self.halves[18].next = self.queue.head.port.val();
            self.halves[19].next = self.limit.val() - 30;
        }

        self.read_buffer.next = self.queue.head.buffer.val();
        self.buffers.read.next = true;
        self.buffers.read_address.next = (self.read_buffer.val() << self._index_bits) | ((self.offset.val() - 54) >> 2);
        if self.offset.val() < 46 {
            self.word.next = self.queue.head.session.val();
        } else if self.offset.val() < 50 {
            self.word.next = self.queue.head.sequence.val();
        } else if self.offset.val() < 54 {
            self.word.next = self.queue.head.head.val();
        } else if self.offset.val() < self.limit.val() {
            self.word.next = self.buffers.read_data.val();
        } else if self.offset.val() < self.limit.val() + 4 {
            self.word.next = self.crc.checksum.val();
        }
        self.half.next = self.offset.val() >> 1;
        self.shift.next = (self.offset.val() + 2) << 3;
        if (self.offset.val() < 42) & self.offset.val().get_bit(0) {
            self.octet.next = self.halves[self.half.val().index()].val();
        } else if self.offset.val() < 42 {
            self.octet.next = self.halves[self.half.val().index()].val() >> 8;
        } else if !self.queue.head.is_arp.val() {
            self.octet.next = self.word.val() >> self.shift.val();
        }

        // The shortest frame has 60 bytes.
        self.is_last.next =
            (self.offset.val() >= 59) & (self.queue.head.is_arp.val() | (self.offset.val() >= self.limit.val() + 3));
        self.crc.restart.next = self.offset.val() < 42;
        self.crc.takes.next = self.takes.val() & (self.offset.val() < self.limit.val());
        self.crc.data.next = self.octet.val();
        self.offset.next = self.offset.val() + self.takes.val();
        if self.takes.val() & self.is_last.val() {
            self.queue.pop.next = true;
            self.offset.next = 0.into();
        }
    }
}
