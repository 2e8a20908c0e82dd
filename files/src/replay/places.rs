//! From a row's number in the replay back to its file and line.

use std::collections::VecDeque;

/// The most runs that are remembered, of turns and of each stream's lines.
const MAX_RUNS: usize = 1 << 20;

/// Where a row is among its stream's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    pub file: u32,
    pub line: u64,
}

/// Rows on consecutive lines.
struct Run {
    file: u32,
    rows: u32,
    first_line: u64,
}

/// The order of the streams is kept apart from each stream's lines, so that interleaving costs four bytes a turn.
pub(super) struct Places {
    rows: u64,
    /// A stream, and how many rows it gave in one go.
    turns: VecDeque<(u16, u16)>,
    runs: Vec<VecDeque<Run>>,
}

fn push_bounded<T>(runs: &mut VecDeque<T>, run: T) {
    if runs.len() == MAX_RUNS {
        runs.pop_front();
    }
    runs.push_back(run);
}

impl Places {
    pub const MAX_STREAMS: usize = 1 << 16;

    pub fn new(streams: usize) -> Self {
        Self { rows: 0, turns: VecDeque::new(), runs: (0..streams).map(|_| VecDeque::new()).collect() }
    }

    #[inline]
    pub fn record(&mut self, stream: usize, Origin { file, line }: Origin) {
        self.rows += 1;
        match self.turns.back_mut() {
            Some((last, rows)) if usize::from(*last) == stream && *rows < u16::MAX => *rows += 1,
            _ => push_bounded(&mut self.turns, (stream as u16, 1)),
        }
        match self.runs[stream].back_mut() {
            Some(run) if run.file == file && run.first_line + u64::from(run.rows) == line && run.rows < u32::MAX => {
                run.rows += 1;
            }
            _ => push_bounded(&mut self.runs[stream], Run { file, rows: 1, first_line: line }),
        }
    }

    /// Counts back from the latest row.
    pub fn find(&self, row: u64) -> Option<(usize, Origin)> {
        let mut later = self.rows.checked_sub(row)?.checked_sub(1)?;
        let mut later_of = vec![0; self.runs.len()];
        let stream = self.turns.iter().rev().find_map(|&(stream, rows)| {
            let passed = later.min(rows.into());
            later_of[usize::from(stream)] += passed;
            later -= passed;
            (passed < rows.into()).then_some(usize::from(stream))
        })?;
        let mut later = later_of[stream];
        for run in self.runs[stream].iter().rev() {
            match later.checked_sub(run.rows.into()) {
                Some(rest) => later = rest,
                None => {
                    return Some((
                        stream,
                        Origin { file: run.file, line: run.first_line + u64::from(run.rows) - 1 - later },
                    ));
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_row_of_interleaved_files_with_gaps() {
        let (mut random, mut places) = (fastrand::Rng::with_seed(3), Places::new(3));
        let (mut latest, mut all) = ([Origin::default(); 3], vec![]);
        for _ in 0..2000 {
            let stream = random.usize(..5).min(2);
            latest[stream].line += 1 + u64::from(random.u8(..10) == 0);
            latest[stream].file += u32::from(random.u8(..100) == 0);
            places.record(stream, latest[stream]);
            all.push(Some((stream, latest[stream])));
        }
        all.push(None);
        assert_eq!((0..=2000).map(|row| places.find(row)).collect::<Vec<_>>(), all);
    }

    #[test]
    fn keeps_all_of_one_file_and_the_latest_of_many() {
        let (mut one, mut two) = (Places::new(1), Places::new(2));
        for row in 0..3_000_000 {
            one.record(0, Origin { file: 0, line: row + 2 });
            two.record(row as usize % 2, Origin { file: 0, line: row / 2 + 2 });
        }
        assert_eq!((one.find(0), one.runs[0].len()), (Some((0, Origin { file: 0, line: 2 })), 1));
        assert_eq!((two.find(0), two.turns.len()), (None, MAX_RUNS));
        assert_eq!(two.find(2_000_001), Some((1, Origin { file: 0, line: 1_000_002 })));
    }
}
