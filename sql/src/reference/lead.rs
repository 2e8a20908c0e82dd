//! LEAD.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::context::Context;
use super::executor::Executor;
use super::row::{END, Key, Row, START, Time};
use super::{Cause, State};
use crate::{Lead, Program, Word};

/// A key's rows that wait, each with the values that it offers to earlier ones.
type Waiting = VecDeque<(Row, Vec<Word>)>;

pub struct LeadExecutor<'a> {
    lead: &'a Lead,
    keys: Program,
    values: Program,
    waiting: IndexMap<Key, Waiting>,
}

impl<'a> LeadExecutor<'a> {
    pub fn new(lead: &'a Lead) -> Self {
        let (keys, values) = (Program::new(&lead.keys), Program::new(lead.values.iter().map(|(value, _)| value)));
        LeadExecutor { lead, keys, values, waiting: IndexMap::new() }
    }
}

fn oldest(lead: &Lead, waiting: &mut Waiting, context: &Context) -> Option<Row> {
    let (row, _) = waiting.pop_front()?;
    let later =
        |(index, (_, rows)): (usize, &(_, usize))| Ok(waiting.get(rows - 1).and_then(|(_, values)| values[index]));
    Some(Row { origin: context.row, ..row.extended(lead.values.iter().enumerate().map(later)) })
}

impl Executor for LeadExecutor<'_> {
    fn take(&mut self, _: usize, row: &Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let waiting = self.waiting.entry(context.key(&self.keys, row)?).or_default();
        waiting.push_back((row.clone(), context.key(&self.values, row)?));
        if waiting.len() > self.lead.rows {
            out.extend(oldest(self.lead, waiting, context));
        }
        Ok(())
    }

    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<(Time, Row)>) -> Result<(), Cause> {
        if progress == END {
            for waiting in self.waiting.values_mut() {
                out.extend(std::iter::from_fn(|| Some((START, oldest(self.lead, waiting, context)?))));
            }
        }
        Ok(())
    }

    fn peak(&self, state: State) -> usize {
        if state == State::Keys { self.waiting.len() } else { 0 }
    }
}
