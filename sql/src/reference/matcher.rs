//! MATCH_RECOGNIZE: for each key, one search after another. A match comes out on the row of its key that decides it,
//! or else at the end of the input, where keys go in the order of their first rows.

use indexmap::IndexMap;

use super::Cause;
use super::backtrack::{Outcome, Search};
use super::stage::{Context, END, Key, Row, Stage, Time, TimeColumn};
use super::terms::{Definitions, Rows};
use crate::{Match, Program, Skip};

pub struct Matcher<'a> {
    recognize: &'a Match,
    keys: Program,
    definitions: Definitions<'a>,
    partitions: IndexMap<Key, Partition<'a>>,
}

#[derive(Default)]
struct Partition<'a> {
    rows: Rows,
    /// The position of the row where the present search starts.
    start: usize,
    search: Option<Search<'a>>,
    matches: u64,
}

impl<'a> Matcher<'a> {
    pub fn new(recognize: &'a Match, time: TimeColumn) -> Self {
        let definitions = Definitions::new(recognize, time);
        Matcher { recognize, keys: Program::new(&recognize.keys), definitions, partitions: IndexMap::new() }
    }

    /// Finds all the matches that a partition's rows so far decide.
    fn search(&mut self, index: usize, ended: bool, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let Matcher { recognize, definitions, partitions, .. } = self;
        let Some((key, Partition { rows, start, search, matches })) = partitions.get_index_mut(index) else {
            return Ok(());
        };
        while rows.get(*start).is_some() {
            let present = search.get_or_insert_with(|| Search::new(&recognize.pattern, *start, definitions.blank()));
            *start += match present.resume(definitions, rows, ended, context)? {
                Outcome::NeedsRow => break,
                Outcome::Failed => 1,
                Outcome::Found(variables) => {
                    *matches += 1;
                    let measures = definitions.measure(*start, &variables, *matches, rows, context)?;
                    out.push(Row::new(context.row, key.iter().copied().map(Ok).chain(measures)));
                    rows_to_skip(recognize.skip, &variables)?
                }
            };
            *search = None;
            rows.forget_before(start.saturating_sub(definitions.reach()));
        }
        Ok(())
    }
}

/// How far after a match's first row the next may start.
fn rows_to_skip(skip: Skip, variables: &[usize]) -> Result<usize, Cause> {
    let (target, span) = match skip {
        _ if variables.is_empty() => return Ok(1),
        Skip::ToNextRow => return Ok(1),
        Skip::PastLastRow => return Ok(variables.len()),
        Skip::ToFirst { variable, span } => (variables.iter().position(|&own| own == variable), span),
        Skip::ToLast { variable, span } => (variables.iter().rposition(|&own| own == variable), span),
    };
    target.filter(|&target| target > 0).ok_or(Cause::BadSkip(span))
}

impl Stage for Matcher<'_> {
    fn take(&mut self, _: usize, row: Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let partition = self.partitions.entry(context.key(&self.keys, &row)?);
        let index = partition.index();
        partition.or_default().rows.push(row);
        self.search(index, false, context, out)
    }

    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<Row>) -> Result<Time, Cause> {
        if progress == END {
            (0..self.partitions.len()).try_for_each(|index| self.search(index, true, context, out))?;
            self.partitions.clear();
        }
        Ok(progress)
    }
}
