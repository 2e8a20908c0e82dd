//! What a partial match knows, and the conditions and measures that read it.

use std::collections::VecDeque;

use super::accumulator::{Accumulator, Total};
use super::context::Context;
use super::row::{Row, TimeColumn};
use crate::word::fit;
use crate::{Fault, Match, Navigation, Program, Span, Term, Value, Word};

/// A key's latest rows, under their positions among all its rows.
#[derive(Default)]
pub struct RowBuffer {
    forgotten: usize,
    kept: VecDeque<Row>,
}

impl RowBuffer {
    pub fn push(&mut self, row: Row) {
        self.kept.push_back(row);
    }

    pub fn get(&self, position: usize) -> Option<&Row> {
        self.kept.get(position.checked_sub(self.forgotten)?)
    }

    /// The position of the next row to come.
    pub fn end(&self) -> usize {
        self.forgotten + self.kept.len()
    }

    pub fn forget_before(&mut self, position: usize) {
        self.kept.drain(..position - self.forgotten);
        self.forgotten = position;
    }
}

/// All that a partial match's rows so far mean for its terms.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MatchState {
    /// One for each term.
    terms: Vec<TermState>,
    /// Those of [`Match::state_fields`].
    fields: Vec<Word>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct TermState {
    /// For a navigation, the positions of as many rows from its end as it needs.
    positions: VecDeque<usize>,
    /// For an aggregate, or a state field after a variable.
    total: Result<Total, Fault>,
}

/// A row of a match.
#[derive(Clone, Copy)]
pub struct MatchedRow {
    pub position: usize,
    pub variable: usize,
}

/// How a term reads a row.
enum TermReader {
    Value(Program),
    Aggregate(Accumulator),
    Nothing,
}

pub struct Definitions<'a> {
    recognize: &'a Match,
    time: TimeColumn,
    readers: Vec<TermReader>,
    /// For each variable: its condition, then its updates.
    variables: Vec<Program>,
    /// The terms that any of those read.
    deciding: Vec<usize>,
    measures: Program,
}

impl<'a> Definitions<'a> {
    pub fn new(recognize: &'a Match, time: TimeColumn) -> Self {
        let reader = |term: &Term| match term {
            Term::Current(value)
            | Term::Previous { value, .. }
            | Term::First(Navigation { value, .. })
            | Term::Last(Navigation { value, .. }) => TermReader::Value(Program::new([value])),
            Term::Aggregate { aggregate, .. } => TermReader::Aggregate(Accumulator::new(aggregate)),
            _ => TermReader::Nothing,
        };
        let variables: Vec<Program> = (recognize.variables.iter())
            .map(|own| Program::new([&own.condition].into_iter().chain(own.updates.iter().map(|(_, value)| value))))
            .collect();
        let is_deciding = |term: &usize| variables.iter().flat_map(Program::columns).any(|read| read == *term);
        Definitions {
            recognize,
            time,
            readers: recognize.terms.iter().map(reader).collect(),
            deciding: (0..recognize.terms.len()).filter(is_deciding).collect(),
            variables,
            measures: Program::new(&recognize.measures),
        }
    }

    /// How many rows before a match's first may be read.
    pub fn reach(&self) -> usize {
        let back = |term: &Term| match term {
            Term::Previous { rows, .. } => *rows,
            Term::First(navigation) | Term::Last(navigation) => navigation.back,
            _ => 0,
        };
        self.recognize.terms.iter().map(back).max().unwrap_or(0)
    }

    pub fn blank(&self) -> MatchState {
        let term = TermState { positions: VecDeque::new(), total: Ok(Total::Empty) };
        MatchState { terms: vec![term; self.readers.len()], fields: vec![Some(0); self.recognize.state_fields] }
    }

    /// Whether the row `matched` may join the match that began at `start`. If so, `state` has taken it in.
    pub fn admit(
        &self,
        state: &mut MatchState,
        start: usize,
        matched: MatchedRow,
        rows: &RowBuffer,
        context: &Context,
    ) -> Result<bool, Fault> {
        let (Some(first), Some(row)) = (rows.get(start), rows.get(matched.position)) else { return Ok(false) };
        if self.recognize.within.is_some_and(|limit| self.time.of(row) - self.time.of(first) >= self.time.ticks(limit))
        {
            return Ok(false);
        }
        self.deciding.iter().for_each(|&term| self.track(term, state, matched, rows, context));
        let program = &self.variables[matched.variable];
        let results = context.values(program, &self.terms(program, state, Some(matched), rows, context));
        if results[0]? != Some(1) {
            return Ok(false);
        }
        for ((field, _), value) in self.recognize.variables[matched.variable].updates.iter().zip(&results[1..]) {
            state.fields[*field] = (*value)?;
        }
        Ok(true)
    }

    /// The measures of a key's `number`-th match, whose rows from `start` on belong to `variables`.
    pub fn measure(
        &self,
        start: usize,
        variables: &[usize],
        number: u64,
        rows: &RowBuffer,
        context: &Context,
    ) -> Result<Vec<Value>, Fault> {
        let mut state = self.blank();
        let mut last = None;
        for (position, &variable) in (start..).zip(variables) {
            let matched = *last.insert(MatchedRow { position, variable });
            self.admit(&mut state, start, matched, rows, context)?;
            let others = self.measures.columns().filter(|term| !self.deciding.contains(term));
            others.for_each(|term| self.track(term, &mut state, matched, rows, context));
        }
        let mut terms = self.terms(&self.measures, &state, last, rows, context);
        if let Some(term) = self.recognize.terms.iter().position(|term| matches!(term, Term::MatchNumber)) {
            terms[term] = fit(number.into(), context.word_bits, Span::default());
        }
        Ok(context.values(&self.measures, &terms))
    }

    /// Lets one term take in a row.
    fn track(&self, term: usize, state: &mut MatchState, matched: MatchedRow, rows: &RowBuffer, context: &Context) {
        let TermState { positions, total } = &mut state.terms[term];
        let counts = |variable: Option<usize>| self.recognize.includes(variable, matched.variable);
        match (&self.recognize.terms[term], &self.readers[term], rows.get(matched.position)) {
            (Term::First(first), ..) if counts(first.variable) && positions.len() <= first.offset => {
                positions.push_back(matched.position);
            }
            (Term::Last(last), ..) if counts(last.variable) => {
                positions.push_front(matched.position);
                positions.truncate(last.offset + 1);
            }
            (Term::Aggregate { variable, .. }, TermReader::Aggregate(aggregate), Some(row)) if counts(*variable) => {
                *total = total.clone().and_then(|total| aggregate.combine(&total, &aggregate.of_row(row, context)?));
            }
            (Term::StateAfter { variable, field }, ..) if counts(Some(*variable)) => {
                *total = Ok(Total::Words(vec![state.fields[*field]]));
            }
            _ => {}
        }
    }

    /// A row for `program`: the value of each term that it reads.
    fn terms(
        &self,
        program: &Program,
        state: &MatchState,
        current: Option<MatchedRow>,
        rows: &RowBuffer,
        context: &Context,
    ) -> Vec<Value> {
        let mut values = vec![Ok(None); self.readers.len()];
        for term in program.columns() {
            let TermState { positions, total } = &state.terms[term];
            let read = |position: Option<usize>, back: usize| match (
                &self.readers[term],
                position.and_then(|position| rows.get(position.checked_sub(back)?)),
            ) {
                (TermReader::Value(value), Some(row)) => context.value(value, &row.values),
                _ => Ok(None),
            };
            let here = current.map(|matched| matched.position);
            values[term] = match (&self.recognize.terms[term], &self.readers[term]) {
                (Term::Current(_), _) => read(here, 0),
                (Term::Previous { rows, .. }, _) => read(here, *rows),
                (Term::First(end) | Term::Last(end), _) => read(positions.get(end.offset).copied(), end.back),
                (_, TermReader::Aggregate(aggregate)) => {
                    total.clone().and_then(|total| aggregate.result(&total, context))
                }
                (Term::Classifier, _) => {
                    Ok(current.map(|matched| self.recognize.variables[matched.variable].classifier))
                }
                (Term::State(field), _) => Ok(state.fields[*field]),
                _ => Ok(if let Ok(Total::Words(words)) = total { words[0] } else { None }),
            };
        }
        values
    }
}
