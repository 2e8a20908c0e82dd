//! The checksums of IPv4 and UDP.

use weir_rtl::prelude::*;

use super::bytes::BytesBefore;
use super::cursor::FrameWord;
use super::parser::Bounds;

module! {
    /// The one's complement sum of some bytes of each word. `is_right` includes a word two cycles later.
    ///
    /// A word a cycle. Costs a register of it, and five adders.
    struct OnesSum {
        /// Starts again from 0. The word before must have had no bytes.
        pub restart: Flag<In>,
        pub data: Word<In> = 64,
        /// A bit for each byte of `data` that counts.
        pub mask: Word<In> = 8,
        /// Is added too.
        pub extra: Word<In> = 19,
        /// The sum is all ones.
        pub is_right: Flag<Out>,

        bytes: Vec<Word<Reg>> = many(8, |_| Word::new(8)),
        added: Word<Reg> = 19,
        high: Vec<Word<Local>> = many(4, |_| Word::new(19)),
        halves: Vec<Word<Local>> = many(4, |_| Word::new(19)),
        sum: Word<Reg> = 32,
        folded: Word<Local> = 17,
    }
}

impl Logic for OnesSum {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..8 {
            self.bytes[i].next = 0.into();
            if self.mask.val().get_bit(i) {
                self.bytes[i].next = self.data.val() >> (8 * i);
            }
        }
        self.added.next = self.extra.val();
        for i in 0..4 {
            self.high[i].next = self.bytes[2 * i + 1].val();
            self.halves[i].next = (self.high[i].val() << 8) | self.bytes[2 * i].val();
        }
        self.sum.next = (self.sum.val() + self.added.val())
            + ((self.halves[0].val() + self.halves[1].val()) + (self.halves[2].val() + self.halves[3].val()));
        if self.restart.val() {
            self.sum.next = 0.into();
        }
        self.folded.next = (self.sum.val() >> 16) + (self.sum.val() & 0xffff);
        self.is_right.next = (self.folded.val() == 0xffff) | (self.folded.val() == 0x1fffe);
    }
}

module! {
    /// Checks IPv4's header and UDP's datagram. `are_right` holds for one cycle, the second after `ending`.
    ///
    /// A word a cycle. Costs two sums.
    pub struct Checksums {
        pub word: FrameWord<In>,
        pub bounds: Bounds<In>,
        /// The word is its frame's last.
        pub ending: Flag<In>,
        /// The sums so far are dropped.
        pub clear: Flag<In>,
        pub are_right: Flag<Out>,

        before_ip: BytesBefore,
        before_udp: BytesBefore,
        before_end: BytesBefore,
        ip: OnesSum,
        udp: OnesSum,
        closing: Flag<Control>,
        closed: Flag<Control>,
        checks_udp: Flag<Reg>,
    }
}

impl Logic for Checksums {
    #[hdl_gen]
    fn update(&mut self) {
        self.before_ip.index.next = self.word.index.val();
        self.before_udp.index.next = self.word.index.val();
        self.before_end.index.next = self.word.index.val();
        self.before_ip.position.next = self.bounds.ip_start.val();
        self.before_udp.position.next = self.bounds.udp_start.val();
        self.before_end.position.next = self.bounds.udp_end.val();
        self.ip.data.next = self.word.data.val();
        self.udp.data.next = self.word.data.val();
        if self.word.valid.val() {
            self.ip.mask.next = self.before_udp.mask.val() & !self.before_ip.mask.val();
            self.udp.mask.next = self.before_end.mask.val() & !self.before_udp.mask.val();
        }
        if self.ending.val() {
            self.udp.extra.next = self.bounds.pseudo_header.val();
            self.checks_udp.next = self.bounds.has_udp_checksum.val();
        }
        self.closing.next = self.ending.val();
        self.closed.next = self.closing.val();
        self.ip.restart.next = self.closed.val() | self.clear.val();
        self.udp.restart.next = self.ip.restart.val();
        self.are_right.next = self.ip.is_right.val() & (self.udp.is_right.val() | !self.checks_udp.val());
    }
}
