//! The paths of a chain through the stream switch.
//!
//! A large switch is a Clos network: three stages of small switches. The blocks' exits are taken in groups of
//! [`SWITCH_RADIX`], and so are their entries. Each hop goes through one of as many middle switches, and the hops of one
//! group must all use different ones. That is an edge colouring of a bipartite graph, which always exists (Kőnig).
//! The colours can be renamed at will, so the first group of exits needs no switch: each has the colour of its number.

use crate::{Block, Engine};

/// A LUT picks one of four.
pub const SWITCH_RADIX: usize = 4;

/// Up to here, one multiplexer for each entry costs no more than three stages.
const MAX_CROSSBAR_WAYS: usize = 10;

/// The way from one block of a chain to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    pub source: Block,
    pub sink: Block,
    /// Which of the middle switches it takes. 0 in a crossbar.
    pub middle: usize,
}

impl Engine {
    /// Whether the switch is a Clos network, and not a crossbar.
    pub fn has_clos_switch(&self) -> bool {
        self.blocks().len() - 2 > MAX_CROSSBAR_WAYS
    }

    /// The hops of a chain, which starts with the input and ends with the output.
    pub fn hops(&self, chain: &[Block]) -> Vec<Hop> {
        let mut hops: Vec<Hop> =
            chain.windows(2).map(|pair| Hop { source: pair[0], sink: pair[1], middle: 0 }).collect();
        if self.has_clos_switch() {
            // The input has no entry, so entries are counted from the second block.
            let group = |block, first| (self.block_number(block) - first) / SWITCH_RADIX;
            let edges: Vec<_> = hops.iter().map(|hop| [group(hop.source, 1), group(hop.sink, 2)]).collect();
            let colours = colour(&edges);
            let first_exits = hops.iter().map(|hop| self.block_number(hop.source) - 1).zip(&colours);
            let mut names: [usize; SWITCH_RADIX] = std::array::from_fn(|colour| colour);
            for (exit, &colour) in first_exits.filter(|&(exit, _)| exit < SWITCH_RADIX) {
                let other = names.iter().position(|&name| name == exit).expect("the names are a permutation");
                names.swap(colour, other);
            }
            hops.iter_mut().zip(colours).for_each(|(hop, colour)| hop.middle = names[colour]);
        }
        hops
    }
}

/// A colour for each edge, such that those at one vertex differ. An edge is a vertex of each side.
fn colour(edges: &[[usize; 2]]) -> Vec<usize> {
    let mut colours: Vec<usize> = Vec::new();
    for new in edges {
        let at = |colours: &[usize], side: usize, vertex, colour| {
            (0..colours.len()).find(|&edge| edges[edge][side] == vertex && colours[edge] == colour)
        };
        let free = |side: usize| (0..SWITCH_RADIX).find(|&colour| at(&colours, side, new[side], colour).is_none());
        let pair = [0, 1].map(|side| free(side).expect("a group has no more hops than there are middle switches"));

        // Swapping the two along their alternating path frees the first colour at the second vertex too.
        let (mut path, mut side, mut vertex) = (Vec::new(), 1, new[1]);
        while let Some(edge) = at(&colours, side, vertex, pair[1 - side]) {
            path.push(edge);
            side = 1 - side;
            vertex = edges[edge][side];
        }
        path.into_iter().for_each(|edge| colours[edge] ^= pair[0] ^ pair[1]);
        colours.push(pair[0]);
    }
    colours
}
