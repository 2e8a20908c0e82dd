//! The value of every setting in an engine, and the words that bring it about.

use std::collections::BTreeMap;

use crate::feed::{self, Table};
use crate::settings::Field;
use crate::word::{BLOCK_OFFSET, Command, INDEX_OFFSET, PART_OFFSET, PAYLOAD_BITS, checksum};
use crate::{Block, Engine, mask, sign_extend};

/// Where one record of settings lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(u64);

impl Address {
    pub fn new(engine: &Engine, block: Block, part: usize) -> Address {
        Address((engine.block_number(block) as u64) << BLOCK_OFFSET | (part as u64) << PART_OFFSET)
    }

    /// The record that says which block feeds this one.
    pub fn route(engine: &Engine, block: Block) -> Address {
        Address((engine.block_number(block) as u64) << PART_OFFSET)
    }

    /// A record of the feed decoder.
    pub fn in_decoder(table: Table, part: usize) -> Address {
        Address((table as u64) << BLOCK_OFFSET | (part as u64) << PART_OFFSET)
    }

    fn of(self, field: Field) -> u64 {
        self.0 | u64::from(field.index) << INDEX_OFFSET
    }
}

/// Settings by address. One that is not set is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image(BTreeMap<u64, u64>);

impl Image {
    /// # Panics
    /// If the value does not fit the field, as an unsigned or a signed number.
    pub fn set(&mut self, address: Address, field: Field, value: u64) {
        let kept = value & mask(field.bits);
        let signed = sign_extend(kept, field.bits) as u64;
        assert!(value == kept || value == signed, "{value:#x} does not fit `{}`", field.name);
        let word = self.0.entry(address.of(field)).or_default();
        *word = if field.bits > PAYLOAD_BITS {
            signed
        } else {
            *word & !(mask(field.bits) << field.offset) | kept << field.offset
        };
    }

    /// The words that replace whatever the engine runs with this image.
    pub fn load(&self, engine: &Engine) -> Vec<u64> {
        self.words(Command::Begin, &[Image::default()], engine)
    }

    /// The words that turn any of the `running` images into this one.
    pub fn amend(&self, running: &[Image], engine: &Engine) -> Vec<u64> {
        self.words(Command::Amend, running, engine)
    }

    /// The words that load a feed decoder. Its tables are RAM, which a load does not clear, so zeros are written too.
    pub fn load_decoder(&self, engine: &Engine) -> Vec<u64> {
        encode(Command::Begin.word(feed::fingerprint(engine)), self.0.clone())
    }

    fn words(&self, opening: Command, before: &[Image], engine: &Engine) -> Vec<u64> {
        let addresses = before.iter().flat_map(|image| image.0.keys());
        let mut wanted: BTreeMap<u64, u64> = addresses.map(|&address| (address, 0)).collect();
        wanted.extend(&self.0);
        wanted.retain(|address, value| before.iter().any(|image| *value != image.0.get(address).copied().unwrap_or(0)));
        encode(opening.word(engine.fingerprint()), wanted)
    }
}

fn encode(opening: u64, settings: BTreeMap<u64, u64>) -> Vec<u64> {
    let mut words = vec![opening];
    for (address, value) in settings {
        let payload = value & mask(PAYLOAD_BITS);
        if sign_extend(payload, PAYLOAD_BITS) as u64 != value {
            words.push(Command::Extend.word(value >> PAYLOAD_BITS));
        }
        words.push(address | payload);
    }
    words.push(Command::Commit.word(checksum(&words).into()));
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Operation;

    #[test]
    fn only_differences_are_written_and_wide_values_are_extended() {
        let engine = Engine::STANDARD;
        let (unit, constant) = (Address::new(&engine, Block::Lane(0), 1), Operation::new(&engine).constant);
        let image = |value: i64| {
            let mut image = Image::default();
            image.set(unit, constant, value as u64);
            image
        };
        let lengths = [0, -5, 1 << 50].map(|value| image(value).load(&engine).len());
        assert_eq!(lengths, [2, 3, 4]);
        assert_eq!(image(7).amend(&[image(7)], &engine).len(), 2);
        assert_eq!(image(7).amend(&[image(7), image(8)], &engine).len(), 3);
        assert_eq!(Image::default().amend(&[image(7)], &engine)[1], unit.of(constant));
    }
}
