//! Work on state that takes several instructions for each row, which only the sequencer can do.

use super::ids::{NodeId, ValueId};
use super::operand::Operand;

/// It lies in an [`Operation`](super::Operation), whose `when` are the rows that it takes in, and whose storage says where
/// its words lie and which other tokens read, clear or close them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// Loads the words, runs the body on them, and stores its first results in their place.
    Recurrence {
        body: Body,
        /// For each word: it is 0 while empty, and not NULL.
        zeroed: Vec<bool>,
        /// The body's last parameter is this on a row, and NULL on a token that only reads.
        first_argument: Operand,
    },
    /// The aggregate of a RANGE frame. The tokens that close take the oldest row out.
    Frame {
        /// Of the older rows' words, and the newer ones'.
        combine: Body,
        row: Vec<Operand>,
    },
    /// One of the results of the routine that gives `a`.
    Result(usize),
}

/// Operations that have no place of their own, and run as part of a routine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Body {
    /// Values that no node gives.
    pub parameters: Vec<ValueId>,
    pub operations: Vec<NodeId>,
    /// Those that may fail.
    pub sites: Vec<NodeId>,
    /// The other values that they read.
    pub inputs: Vec<ValueId>,
    pub results: Vec<Operand>,
}

impl Routine {
    pub fn body(&self) -> Option<&Body> {
        match self {
            Routine::Recurrence { body, .. } | Routine::Frame { combine: body, .. } => Some(body),
            Routine::Result(_) => None,
        }
    }

    pub fn inputs(&self) -> Vec<ValueId> {
        let arguments = match self {
            Routine::Recurrence { first_argument, .. } => std::slice::from_ref(first_argument),
            Routine::Frame { row, .. } => row,
            Routine::Result(_) => &[],
        };
        let inputs = self.body().into_iter().flat_map(|body| &body.inputs).copied();
        arguments.iter().filter_map(|argument| argument.value()).chain(inputs).collect()
    }
}
