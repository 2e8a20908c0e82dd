//! Finds the shift registers: chains of registers with no enable, each of which copies the one before.
//!
//! Only the head of a chain is ever stored. Any other register is a chain by itself.

use weir_rtl::netlist::Op;

use crate::model::{Model, Source};

/// For each line, the head of its chain and how many edges it is behind that.
pub(super) struct Chains(Vec<(usize, usize)>);

impl Chains {
    pub fn new(model: &Model) -> Self {
        let count = model.lines.len();
        let (mut copy_of, mut is_copy) = (vec![None; count], vec![false; count]);
        for (index, line) in model.lines.iter().enumerate() {
            if let (Source::Node(source), None) = (line.source, line.enable)
                && let Op::Register(original) = model.op(source)
                && !model.lines[original as usize].is_fixed()
                && copy_of[original as usize].is_none()
            {
                (copy_of[original as usize], is_copy[index]) = (Some(index), true);
            }
        }
        let mut heads = vec![None; count];
        // Copies that are left after the first sweep run in a circle, which may be cut anywhere.
        for head in (0..count).filter(|&line| !is_copy[line]).chain(0..count) {
            for (delay, line) in std::iter::successors(Some(head), |&line| copy_of[line]).enumerate() {
                if heads[line].is_some() {
                    break;
                }
                heads[line] = Some((head, delay));
            }
        }
        Self(heads.into_iter().flatten().collect())
    }

    /// The register that is stored for this one, and how many edges before.
    pub fn head(&self, line: usize) -> (usize, usize) {
        self.0[line]
    }

    /// For each line, the length of the chain that it heads, or 0.
    pub fn lengths(&self) -> Vec<usize> {
        let mut lengths = vec![0; self.0.len()];
        self.0.iter().for_each(|&(head, _)| lengths[head] += 1);
        lengths
    }
}
