//! Picks the messages that some stream wants.

use weir_bitstreams::Engine;
use weir_bitstreams::feed::{PASSES, Table};
use weir_bitstreams::settings::feed::MessageType;
use weir_bitstreams::word::BLOCK_BITS;
use weir_rtl::prelude::*;

use super::NUMBER_BITS;
use super::parser::Message;
use crate::fabric::Bus;

fn entry_bits(engine: &Engine) -> u32 {
    MessageType::new(engine).fields().iter().map(|field| field.bits).sum()
}

module! {
    /// Looks a message's first byte up, within the cycle. It keeps no empty message, none that has come before, and none
    /// after one of its frame that is too short. Costs a LUT RAM of 256 entries.
    pub struct Selector(engine: &Engine) {
        pub bus: Bus<In>,
        /// The table that `bus` is for.
        pub table: Word<In> = BLOCK_BITS,
        /// The frame has been judged.
        pub restart: Flag<In>,
        pub message: Message<In>,
        /// How many of the frame's first messages have come before.
        pub repeated: Word<In> = 16,
        pub keeps: Flag<Out>,
        pub first_pass: Word<Out> = address_bits(PASSES),
        /// The frame's message of this number is too short for its layout.
        pub has_short: Flag<Out>,
        pub short_number: Word<Out> = NUMBER_BITS,

        types: Memory<Word<In>, Word<Out>> = Memory::distributed(256, Word::new(entry_bits(engine)), Word::new(entry_bits(engine))),
        least_bytes: Word<Local> = MessageType::new(engine).least_bytes.bits,
        is_wanted: Flag<Local>,
        was_short: Flag<Control>,
        number: Word<Reg> = NUMBER_BITS,
        _types: usize = Table::Types as usize,
        _least_bytes: usize = MessageType::new(engine).least_bytes.offset as usize,
        _first_pass: usize = MessageType::new(engine).first_pass.offset as usize,
    }
}

impl Logic for Selector {
    #[hdl_gen]
    fn update(&mut self) {
        self.types.write.next = self.bus.write.val() & (self.table.val() == self._types);
        self.types.write_address.next = self.bus.part.val();
        self.types.write_data.next = self.bus.data.val();
        self.types.read_address.next = self.message.first_byte.val();
        self.least_bytes.next = self.types.read_data.val() >> self._least_bytes;
        self.first_pass.next = self.types.read_data.val() >> self._first_pass;

        self.is_wanted.next = self.message.valid.val()
            & self.message.length.val().any()
            & self.least_bytes.val().any()
            & (self.message.number.val() >= self.repeated.val())
            & !self.was_short.val();
        self.keeps.next = self.is_wanted.val() & (self.message.length.val() >= self.least_bytes.val());
        if self.is_wanted.val() & !self.keeps.val() {
            self.was_short.next = true;
            self.number.next = self.message.number.val();
        }
        if self.restart.val() {
            self.was_short.next = false;
        }
        self.has_short.next = self.was_short.val();
        self.short_number.next = self.number.val();
    }
}
