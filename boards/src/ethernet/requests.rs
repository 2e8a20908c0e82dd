//! Picks the board's requests out of the frames that come.

use weir_rtl::prelude::*;

use super::mii::Received;
use super::{BUFFER_WORDS, BUFFERS, Envelope};
use crate::crc::Crc;
use crate::datagram::{HEADER_WORDS, MAX_WORDS, PORT};

module! {
    /// Queues each undamaged ARP request for the board's address, and each datagram to its port that has a right CRC.
    /// It passes over all else, and any frame that begins while four wait. IPv4 must have no options and no VLAN tag.
    ///
    /// A byte every second cycle. Costs two block RAMs.
    pub struct Requests {
        /// The board's own.
        pub mac: Word<In> = 48,
        pub ip: Word<In> = 32,
        pub received: Received<In>,
        pub head: Envelope<Out>,
        pub has_head: Flag<Out>,
        pub pop: Flag<In>,
        /// The head's word of the last cycle's `index`.
        pub index: Word<In> = address_bits(BUFFER_WORDS),
        pub data: Word<Out> = 32,

        queue: Fifo<Envelope<In>, Envelope<Out>> = Fifo::new(BUFFERS, Envelope::new(), Envelope::new()),
        buffers: Memory<Word<In>, Word<Out>> = Memory::block(BUFFERS * BUFFER_WORDS, Word::new(32), Word::new(32)),
        read_buffer: Word<Local> = address_bits(BUFFERS * BUFFER_WORDS),
        write_buffer: Word<Local> = address_bits(BUFFERS * BUFFER_WORDS),
        crc: Crc = Crc::new(8),
        /// Of the byte that comes next.
        offset: Word<Control> = 11,
        /// The last six bytes with the latest lowest, and the last four with the latest highest.
        earlier: Word<Reg> = 48,
        recent: Word<Local> = 48,
        gathered: Word<Reg> = 32,
        incoming: Word<Local> = 32,
        word: Word<Local> = 32,
        /// The offset of the datagram's last byte.
        limit: Word<Reg> = 17,
        is_other: Flag<Control>,
        is_whole: Flag<Control>,
        envelope: Envelope<Control>,
        _port: usize = PORT as usize,
        /// UDP's length with no data, and with the most.
        _least_length: usize = 8 + 4 * (HEADER_WORDS + 1),
        _most_length: usize = 8 + 4 * (HEADER_WORDS + MAX_WORDS + 1),
        _index_bits: usize = BUFFER_WORDS.ilog2() as usize,
    }
}

impl Logic for Requests {
    #[hdl_gen]
    fn update(&mut self) {
        self.recent.next = (self.earlier.val() << 8) | self.received.octet.val();
        self.incoming.next = self.received.octet.val();
        self.word.next = (self.gathered.val() >> 8) | (self.incoming.val() << 24);
        self.crc.restart.next = self.offset.val() < 42;
        self.crc.data.next = self.received.octet.val();
        if self.received.valid.val() & !self.is_other.val() & !self.is_whole.val() {
            self.offset.next = self.offset.val() + 1;
            self.earlier.next = self.recent.val();
            self.gathered.next = self.word.val();
            self.crc.takes.next = true;
            if self.offset.val() == 5 {
                self.is_other.next =
                    self.queue.full.val() | !(self.recent.val().all() | (self.recent.val() == self.mac.val()));
            } else if self.offset.val() == 11 {
                self.envelope.mac.next = self.recent.val();
            } else if self.offset.val() == 14 {
                self.envelope.is_arp.next = (self.recent.val() & 0xff_ffff) == 0x08_0600;
                self.is_other.next =
                    ((self.recent.val() & 0xff_ffff) != 0x08_0600) & ((self.recent.val() & 0xff_ffff) != 0x08_0045);
            } else if self.envelope.is_arp.val() {
                match self.offset.val().to_bits() {
                    21 => self.is_other.next = self.recent.val() != 0x0800_0604_0001_u64,
                    31 => self.envelope.ip.next = self.recent.val(),
                    41 => {
                        self.is_other.next = (self.recent.val() & 0xffff_ffff_u64) != self.ip.val();
                        self.is_whole.next = true;
                    }
                    _ => {}
                }
            } else {
                match self.offset.val().to_bits() {
                    23 => self.is_other.next = (self.recent.val() & 0x3fff_00ff) != 17,
                    29 => self.envelope.ip.next = self.recent.val(),
                    33 => self.is_other.next = (self.recent.val() & 0xffff_ffff_u64) != self.ip.val(),
                    35 => self.envelope.port.next = self.recent.val(),
                    37 => self.is_other.next = (self.recent.val() & 0xffff) != self._port,
                    39 => {
                        self.limit.next = (self.recent.val() & 0xffff) + 33;
                        self.envelope.words.next = (self.recent.val() - self._least_length) >> 2;
                        self.is_other.next = (self.recent.val() & 3).any()
                            | ((self.recent.val() & 0xffff) < self._least_length)
                            | ((self.recent.val() & 0xffff) > self._most_length);
                    }
                    45 => self.envelope.session.next = self.word.val(),
                    49 => self.envelope.sequence.next = self.word.val(),
                    53 => self.envelope.head.next = self.word.val(),
                    _ => {}
                }
                if self.offset.val() > 53 {
                    self.buffers.write.next = true;
                    self.is_whole.next = self.offset.val() == self.limit.val();
                }
            }
        }

        // A word is written with each of its bytes, and is right with the last.
        self.write_buffer.next = self.envelope.buffer.val();
        self.buffers.write_address.next =
            (self.write_buffer.val() << self._index_bits) | ((self.offset.val() - 54) >> 2);
        self.buffers.write_data.next = self.word.val();
        Signals::link(self.envelope.val(), &mut self.queue.push_data);
        if self.received.ends.val() {
            self.queue.push.next = self.received.is_good.val()
                & self.is_whole.val()
                & !self.is_other.val()
                & (self.envelope.is_arp.val() | self.crc.is_right.val());
            self.envelope.buffer.next = self.envelope.buffer.val() + self.queue.push.val();
            self.offset.next = 0.into();
            self.is_other.next = false;
            self.is_whole.next = false;
        }

        Signals::link(self.queue.head.val(), &mut self.head);
        self.has_head.next = self.queue.has_head.val();
        self.queue.pop.next = self.pop.val();
        self.read_buffer.next = self.head.buffer.val();
        self.buffers.read.next = true;
        self.buffers.read_address.next = (self.read_buffer.val() << self._index_bits) | self.index.val();
        self.data.next = self.buffers.read_data.val();
    }
}
