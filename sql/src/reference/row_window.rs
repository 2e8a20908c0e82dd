//! Windows that a count of rows or a condition closes.

use std::collections::{HashMap, VecDeque};

use super::accumulator::{Accumulator, Accumulators, Total};
use super::context::Context;
use super::executor::Executor;
use super::row::{Key, Row};
use super::{Cause, State};
use crate::{Program, RowExtent, RowWindow};

pub struct RowWindowExecutor {
    keys: Program,
    aggregates: Accumulators,
    windows: Windows,
}

enum Windows {
    Tuples { size: usize, advance: usize, latest: HashMap<Key, Latest> },
    Until { condition: Program, open: HashMap<Key, Vec<Total>> },
}

/// A key's rows, in panes of as many as divide both the size and the advance.
#[derive(Default)]
struct Latest {
    count: usize,
    /// For each aggregate: the open pane, and those of a window before it.
    pane: Vec<Total>,
    panes: Vec<VecDeque<Total>>,
}

impl RowWindowExecutor {
    pub fn new(window: &RowWindow) -> Self {
        let windows = match &window.extent {
            &RowExtent::Tuples { size, advance } => Windows::Tuples { size, advance, latest: HashMap::new() },
            RowExtent::Until(condition) => {
                Windows::Until { condition: Program::new([condition]), open: HashMap::new() }
            }
        };
        RowWindowExecutor {
            keys: Program::new(&window.keys),
            aggregates: Accumulators::new(&window.aggregates),
            windows,
        }
    }
}

impl Executor for RowWindowExecutor {
    fn take(&mut self, _: usize, row: &Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let key = context.key(&self.keys, row)?;
        let arguments = self.aggregates.of_row(row, context)?;
        let closed = match &mut self.windows {
            Windows::Tuples { size, advance, latest } => {
                let Latest { count, pane, panes } = latest.entry(key).or_default();
                let (length, aggregates) = (num_integer::gcd(*size, *advance), &self.aggregates.0);
                pane.resize(aggregates.len(), Total::Empty);
                panes.resize(aggregates.len(), VecDeque::new());
                self.aggregates.add(pane, &arguments)?;
                *count += 1;
                for (own, total) in panes.iter_mut().zip(pane).filter(|_| count.is_multiple_of(length)) {
                    own.push_back(std::mem::take(total));
                    own.drain(..own.len().saturating_sub(*size / length));
                }
                let total = |(aggregate, own): (&Accumulator, &mut VecDeque<Total>)| {
                    aggregate.in_halves(own.make_contiguous(), *size / length)
                };
                let closes = *count >= *size && (*count - *size).is_multiple_of(*advance);
                closes.then(|| aggregates.iter().zip(panes).map(total).collect::<Result<_, _>>()).transpose()?
            }
            Windows::Until { condition, open } => {
                let totals = open.entry(key).or_insert_with(|| self.aggregates.empty());
                self.aggregates.add(totals, &arguments)?;
                context.holds(condition, &row.values)?.then(|| std::mem::replace(totals, self.aggregates.empty()))
            }
        };
        out.extend(closed.map(|totals| row.extended(self.aggregates.results(totals, context))));
        Ok(())
    }

    fn peak(&self, state: State) -> usize {
        match (state, &self.windows) {
            (State::Keys, Windows::Tuples { latest, .. }) => latest.len(),
            (State::Keys, Windows::Until { open, .. }) => open.len(),
            _ => 0,
        }
    }
}
