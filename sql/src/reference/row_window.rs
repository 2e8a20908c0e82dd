//! Windows that a count of rows or a condition closes.

use std::collections::{HashMap, VecDeque};

use super::Cause;
use super::accumulator::{Accumulators, Total};
use super::stage::{Context, Key, Row, Stage};
use crate::{Program, RowExtent, RowWindow, Word};

pub struct RowWindowStage {
    keys: Program,
    aggregates: Accumulators,
    windows: Windows,
}

enum Windows {
    /// For each key, its count of rows and the arguments of the latest.
    Tuples {
        size: usize,
        advance: usize,
        latest: HashMap<Key, (usize, VecDeque<Vec<Word>>)>,
    },
    Until {
        condition: Program,
        open: HashMap<Key, Vec<Total>>,
    },
}

impl RowWindowStage {
    pub fn new(window: &RowWindow) -> Self {
        let windows = match &window.extent {
            &RowExtent::Tuples { size, advance } => Windows::Tuples { size, advance, latest: HashMap::new() },
            RowExtent::Until(condition) => {
                Windows::Until { condition: Program::new([condition]), open: HashMap::new() }
            }
        };
        RowWindowStage { keys: Program::new(&window.keys), aggregates: Accumulators::new(&window.aggregates), windows }
    }
}

impl Stage for RowWindowStage {
    fn take(&mut self, _: usize, row: Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let key = context.key(&self.keys, &row)?;
        let arguments = self.aggregates.arguments(&row, context)?;
        let closed = match &mut self.windows {
            Windows::Tuples { size, advance, latest } => {
                let (count, rows) = latest.entry(key).or_default();
                *count += 1;
                rows.push_back(arguments);
                rows.drain(..rows.len().saturating_sub(*size));
                (*count >= *size && (*count - *size).is_multiple_of(*advance)).then(|| {
                    let mut totals = self.aggregates.empty();
                    rows.iter().for_each(|arguments| self.aggregates.add(&mut totals, arguments));
                    totals
                })
            }
            Windows::Until { condition, open } => {
                self.aggregates.add(open.entry(key.clone()).or_insert_with(|| self.aggregates.empty()), &arguments);
                if context.holds(condition, &row.values)? { open.remove(&key) } else { None }
            }
        };
        out.extend(closed.map(|totals| row.extended(self.aggregates.results(totals, context))));
        Ok(())
    }
}
