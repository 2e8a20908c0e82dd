//! Gives each register its place.
//!
//! A register with an enable has a fixed word. One without lies in a rotating register file: an array whose base moves
//! down a word on every edge. The register is stored one word below where it is read. So its old value outlives the
//! store, and a shift register is a run of words that moves at no cost.
//!
//! Some words are left empty. AMD's Zen hands a stored value straight to a later load with the same base and the same low
//! ten bits of offset. If that is only an alias it must start again, which takes as long as a few hundred instructions.

use std::collections::BTreeSet;

use weir_rtl::netlist::Op;

use super::chains::Chains;
use super::live_ranges::NEAR_BYTES;
use super::schedule::Instruction;
use super::updates::{Target, Update};
use crate::model::Model;

/// Words that lie so many apart are aliases.
const PERIOD: usize = 128;
/// The processor remembers about so many stores.
const WINDOW: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// This many bytes into the local block.
    Fixed(usize),
    /// This many words into the rotating registers.
    Rotating(usize),
}

pub(super) struct Layout {
    pub places: Vec<Place>,
    /// The local block holds the model's own bytes, then the fixed words, and from here on whatever the code needs.
    pub local_bytes: usize,
    pub rotating_words: usize,
}

impl Layout {
    pub fn new(model: &Model, chains: &Chains, edge: &[Instruction]) -> Self {
        let (mut fixed, mut rotating) = (Block::new(model.ring_buffers.len() / 8), Block::new(0));
        // The near block has the same base, and lies just before.
        let avoids_near = |word: usize| word % PERIOD < PERIOD - NEAR_BYTES / 8;
        let lines = model.lines.iter().zip(chains.lengths()).zip(accesses(model, chains, edge));
        let firsts = Vec::from_iter(lines.map(|((line, length), accesses)| match length {
            0 => 0,
            _ if line.is_fixed() => fixed.add(1, &accesses, avoids_near),
            _ => rotating.add(1 + length, &accesses, |_| true),
        }));
        let place = |line: usize| match chains.head(line) {
            _ if model.lines[line].is_fixed() => Place::Fixed(8 * firsts[line]),
            (head, delay) => Place::Rotating(firsts[head] + 1 + delay),
        };
        let places = (0..model.lines.len()).map(place).collect();
        Self { places, local_bytes: 8 * fixed.words, rotating_words: rotating.words }
    }
}

#[derive(Clone, Copy)]
struct Access {
    /// From the first word of its chain.
    word: usize,
    /// The stores so far, its own included.
    time: usize,
    is_store: bool,
}

/// Words behind one base.
struct Block {
    words: usize,
    /// The times of the loads and of the stores, by their word within the period.
    times: Vec<[BTreeSet<usize>; 2]>,
}

impl Block {
    fn new(words: usize) -> Self {
        Self { words, times: vec![Default::default(); PERIOD] }
    }

    /// Adds a chain at the next word that `is_allowed` and gives it no alias, or else at the very next.
    fn add(&mut self, length: usize, accesses: &[Access], is_allowed: impl Fn(usize) -> bool) -> usize {
        let is_clear = |first: usize, &Access { word, time, is_store }| {
            let window = if is_store { time..time + WINDOW } else { (time + 1).saturating_sub(WINDOW)..time + 1 };
            self.times[(first + word) % PERIOD][usize::from(!is_store)].range(window).next().is_none()
        };
        let mut allowed = (self.words..self.words + PERIOD).filter(|&first| is_allowed(first));
        let first = allowed.find(|&first| accesses.iter().all(|one| is_clear(first, one))).unwrap_or(self.words);
        for access in accesses {
            self.times[(first + access.word) % PERIOD][usize::from(access.is_store)].insert(access.time);
        }
        self.words = first + length;
        first
    }
}

/// For each line, those of the chain that it heads.
fn accesses(model: &Model, chains: &Chains, instructions: &[Instruction]) -> Vec<Vec<Access>> {
    let (mut accesses, mut time) = (vec![Vec::new(); model.lines.len()], 0);
    for &instruction in instructions {
        for id in instruction.operands(model) {
            if let Op::Register(line) = model.op(id) {
                let (head, delay) = chains.head(line as usize);
                let word = delay + usize::from(!model.lines[head].is_fixed());
                accesses[head].push(Access { word, time, is_store: false });
            }
        }
        if let Instruction::Store(Update { target, .. }) | Instruction::Commit(Update { target, .. }) = instruction {
            time += 1;
            if let Target::Line(line) = target {
                accesses[line].push(Access { word: 0, time, is_store: true });
            }
        }
    }
    accesses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_passed_over_only_if_an_alias_is_stored_shortly_before_it_is_loaded() {
        let [load, store] = [false, true].map(|is_store| move |time| Access { word: 0, time, is_store });
        let second = |first: Access, second: Access| {
            let mut block = Block::new(0);
            block.add(PERIOD, &[first], |_| true);
            block.add(1, &[second], |_| true) - PERIOD
        };
        let delays = [99, 100, 100 + WINDOW - 1, 100 + WINDOW];
        assert_eq!(delays.map(|time| second(store(100), load(time))), [0, 1, 1, 0]);
        assert_eq!(delays.map(|time| second(load(time), store(100))), [0, 1, 1, 0]);
        assert_eq!([second(load(100), load(100)), second(store(100), store(101))], [0, 0]);
    }
}
