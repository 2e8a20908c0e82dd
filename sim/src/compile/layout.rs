//! Gives each register its place.
//!
//! A register with an enable has a fixed word. One without lies in the *window*, an array whose start moves down a
//! word on every edge: the register is stored one word below where it is read. So its old value outlives the store,
//! and a chain of plain copies is a run of words that moves at no cost.

use weir_rtl::netlist::Op;

use crate::design::{Design, Source};

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// This many bytes into the local block.
    Fixed(usize),
    /// This many words into the window. Only the first register of a chain is ever stored.
    Window { word: usize, first: bool },
}

pub(super) struct Layout {
    pub places: Vec<Place>,
    /// The local block holds the frames, then the fixed words, and from here on whatever the code needs.
    pub local_bytes: usize,
    pub window_words: usize,
}

impl Layout {
    pub fn new(design: &Design) -> Self {
        let count = design.lines.len();
        let (mut copy_of, mut is_copy) = (vec![None; count], vec![false; count]);
        for (index, line) in design.lines.iter().enumerate() {
            if let (Source::Node(source), None) = (line.source, line.enable)
                && let Op::Register(original) = design.op(source)
                && design.lines[original as usize].enable.is_none()
                && copy_of[original as usize].is_none()
            {
                (copy_of[original as usize], is_copy[index]) = (Some(index), true);
            }
        }
        let (mut places, mut local_bytes, mut window_words) = (vec![None; count], design.frames.len(), 0);
        // Copies that are left after the first sweep run in a circle, which may be cut anywhere.
        for first in (0..count).filter(|&line| !is_copy[line]).chain(0..count) {
            if places[first].is_some() {
                continue;
            }
            if design.lines[first].enable.is_some() {
                places[first] = Some(Place::Fixed(local_bytes));
                local_bytes += 8;
                continue;
            }
            window_words += 1;
            let mut next = Some(first);
            while let Some(line) = next.filter(|&line| places[line].is_none()) {
                places[line] = Some(Place::Window { word: window_words, first: line == first });
                window_words += 1;
                next = copy_of[line];
            }
        }
        Self { places: places.into_iter().flatten().collect(), local_bytes, window_words }
    }

    pub fn is_written(&self, line: usize) -> bool {
        !matches!(self.places[line], Place::Window { first: false, .. })
    }
}
