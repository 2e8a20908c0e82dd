//! CRC-32, as Ethernet and zlib compute it.

use weir_rtl::prelude::*;

/// With the lowest power at the top.
pub const POLYNOMIAL: u64 = 0xedb8_8320;
/// What is left after any data and its checksum.
const RESIDUE: u64 = 0x2144_df1c;

module! {
    /// Takes so many bits a cycle, the lowest first. The outputs include them a cycle later. Costs a register.
    pub struct Crc(bits: usize) {
        pub restart: Flag<In>,
        pub takes: Flag<In>,
        pub data: Word<In> = bits as u32,
        pub checksum: Word<Out> = 32,
        /// The data so far ends in its own checksum.
        pub is_right: Flag<Out>,
        /// The remainder, inverted.
        held: Word<Control> = 32,
        steps: Vec<Word<Local>> = many(bits + 1, |_| Word::new(32)),
        polynomial: Word<Fixed> = Word::fixed(32, POLYNOMIAL),
        residue: Word<Fixed> = Word::fixed(32, RESIDUE),
        _bits: usize = bits,
    }
}

impl Logic for Crc {
    #[hdl_gen]
    fn update(&mut self) {
        self.steps[0].next = !self.held.val() ^ self.data.val();
        for i in 0..self._bits {
            self.steps[i + 1].next = self.steps[i].val() >> 1;
            if self.steps[i].val().get_bit(0) {
                self.steps[i + 1].next = (self.steps[i].val() >> 1) ^ self.polynomial.val();
            }
        }
        if self.restart.val() {
            self.held.next = 0.into();
        } else if self.takes.val() {
            self.held.next = !self.steps[self._bits].val();
        }
        self.checksum.next = self.held.val();
        self.is_right.next = self.held.val() == self.residue.val();
    }
}
