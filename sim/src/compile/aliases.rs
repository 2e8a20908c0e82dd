//! Moves registers, so that the processor does not take a load of one for a load of another that was just stored.
//!
//! AMD's Zen hands a stored value straight to a later load with the same base and the same low ten bits of offset. If the
//! offsets differ above those, it must undo that, which takes as long as a few hundred instructions.

use std::collections::BTreeSet;

use weir_rtl::netlist::Op;

use super::layout::{Layout, Place};
use super::live_ranges::NEAR_BYTES;
use super::schedule::{Instruction, usual};
use super::updates::{Target, Update};
use crate::model::Model;

/// Words that lie so many apart are aliases.
const PERIOD: usize = 128;
/// The processor remembers about so many stores.
const WINDOW: usize = 32;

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

pub(super) fn separate(model: &Model, layout: &mut Layout, instructions: &[Instruction]) {
    let (accesses, mut chains) = (accesses(model, layout, instructions), vec![Vec::new(); model.lines.len()]);
    for line in 0..model.lines.len() {
        let (head, delay) = layout.head(line);
        chains[head].push((line, delay));
    }
    let (mut fixed, mut rotating) = (Block::new(model.ring_buffers.len() / 8), Block::new(0));
    // The near block has the same base, and lies just before.
    let avoids_near = |word: usize| word % PERIOD < PERIOD - NEAR_BYTES / 8;
    for (head, chain) in chains.iter().enumerate().filter(|(_, chain)| !chain.is_empty()) {
        if let Place::Fixed(offset) = &mut layout.places[head] {
            *offset = 8 * fixed.add(1, &accesses[head], avoids_near);
            continue;
        }
        let first = rotating.add(1 + chain.len(), &accesses[head], |_| true);
        chain.iter().for_each(|&(line, delay)| layout.places[line] = Place::Rotating { word: first + 1 + delay, head });
    }
    (layout.local_bytes, layout.rotating_words) = (8 * fixed.words, rotating.words);
}

/// For each head of a chain, those of the code that usually runs.
fn accesses(model: &Model, layout: &Layout, instructions: &[Instruction]) -> Vec<Vec<Access>> {
    let (mut accesses, mut time) = (vec![Vec::new(); model.lines.len()], 0);
    for instruction in usual(instructions) {
        for id in instruction.operands(model) {
            if let Op::Register(line) = model.op(id) {
                let (head, delay) = layout.head(line as usize);
                let word = delay + usize::from(matches!(layout.places[head], Place::Rotating { .. }));
                accesses[head].push(Access { word, time, is_store: false });
            }
        }
        if let Instruction::Store(Update { target, .. }) = instruction {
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
