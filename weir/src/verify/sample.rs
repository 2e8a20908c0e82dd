//! Seeded rows that suit a query: values near its constants, and times at the pace of its windows.

use fastrand::Rng;
use weir_sql::{Stream, Type, Word, double};

use super::hints::Hints;
use crate::Workload;

/// One kind of made-up data.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// What a report calls it.
    pub name: &'static str,
    /// About how many different values a column takes, beside those near the query's constants.
    variety: usize,
    /// How many rows fall into one of the query's windows, on average.
    pace: i128,
    /// In a hundred cells.
    nulls: u8,
    /// Zero and negative values and times come too, and long gaps.
    is_signed: bool,
    /// The ends of each type's range come too.
    is_extreme: bool,
}

impl Sample {
    const PLAIN: Sample = Sample { name: "", variety: 4, pace: 12, nulls: 0, is_signed: false, is_extreme: false };

    /// The later kinds are likelier to make a query fail.
    pub const ALL: [Sample; 5] = [
        Sample { name: "few values", ..Sample::PLAIN },
        Sample { name: "many values", variety: 200, pace: 60, ..Sample::PLAIN },
        Sample { name: "NULLs", variety: 8, pace: 3, nulls: 15, ..Sample::PLAIN },
        Sample { name: "signs and gaps", variety: 30, nulls: 3, is_signed: true, ..Sample::PLAIN },
        Sample { name: "extremes", variety: 30, nulls: 3, is_signed: true, is_extreme: true, ..Sample::PLAIN },
    ];

    /// Rows of the streams' used columns, none of them late. There are fewer than `count` if time outgrows its type.
    pub fn rows(self, workload: &Workload, count: usize, seed: u64) -> Vec<(usize, Vec<Word>)> {
        let (hints, streams, clocks) = (Hints::new(&workload.plans), workload.streams(), workload.plans[0].clocks());
        let variety = self.variety.max(hints.least_keys);
        let mut generator =
            RowGenerator { kind: Sample { variety, ..self }, workload, hints, random: Rng::with_seed(seed) };
        let read: Vec<usize> = (0..streams.len()).filter(|&stream| streams[stream].read).collect();
        let mut paces: Vec<Option<Pace>> = vec![None; streams.len()];
        let row = |_| {
            let index = *generator.random.choice(&read)?;
            let stream = &streams[index];
            let mut row: Vec<Word> = (0..stream.used.len()).map(|column| generator.cell(index, column)).collect();
            // A wide DECIMAL's high word follows from its low one.
            for (at, pair) in stream.used.windows(2).enumerate().filter(|(_, pair)| pair[0] + 1 == pair[1]) {
                if stream.columns[pair[0]].ty.is_wide() && stream.columns[pair[0]].word.is_multiple_of(2) {
                    row[at] = row[at + 1].map(|low| low >> 63);
                }
            }
            if let Some(column) = stream.time_in_row() {
                let pace = paces[clocks[index]].get_or_insert_with(|| generator.pace(index, column, count));
                row[column] = Some(generator.time(stream, column, pace)?);
            }
            Some((index, row))
        };
        (0..count).map_while(row).collect()
    }
}

/// A clock's time and its mean step, in nanoseconds.
#[derive(Clone, Copy)]
struct Pace {
    now: i128,
    /// From one row to the next is a random share of twice this, over [`Sample::pace`].
    window: i128,
}

struct RowGenerator<'a> {
    kind: Sample,
    workload: &'a Workload,
    hints: Hints,
    random: Rng,
}

fn type_of(stream: &Stream, column: usize) -> Type {
    stream.columns[stream.used[column]].ty
}

impl RowGenerator<'_> {
    fn constant(&mut self, stream: usize, column: usize) -> Option<i64> {
        self.random.choice(self.hints.constants.get(&(stream, column))?).copied()
    }

    fn cell(&mut self, stream: usize, column: usize) -> Word {
        let Sample { variety, nulls, is_signed, is_extreme, .. } = self.kind;
        let ty = type_of(&self.workload.streams()[stream], column);
        let range = ty.range(self.workload.plans[0].word_bits);
        let constant = self.constant(stream, column).filter(|_| self.random.u8(..3) > 0);
        let small = self.random.i64(1..=variety as i64);
        let value = match (ty, constant) {
            _ if self.random.u8(..100) < nulls => return None,
            (Type::Boolean, _) => self.random.i64(0..=1),
            (Type::Text { .. }, Some(constant)) => constant,
            (Type::Text { length }, None) => {
                let text = if small % 4 == 0 { format!("{small} is a long text") } else { format!("{small}") };
                self.workload.texts.dictionary().encode(&text[..text.len().min(length.unwrap_or(u32::MAX) as usize)])
            }
            _ if is_extreme && !ty.is_time() && self.random.u8(..200) == 0 => {
                if self.random.bool() {
                    *range.start()
                } else {
                    *range.end()
                }
            }
            (Type::Double, _) => {
                let small = small - if is_signed { variety as i64 / 3 } else { 0 };
                let near = constant.map(double::value).filter(|value| value.is_normal()).unwrap_or(1.0);
                double::word(if self.random.bool() { near } else { near * small as f64 / 3.0 }).unwrap_or(0)
            }
            (_, Some(constant)) => {
                let reach = (constant / 2).abs().max(2);
                let offset = [0, self.random.i64(-1..=1), self.random.i64(-reach..=reach)][self.random.usize(..3)];
                // A zero divisor would end most runs early.
                Some(constant.saturating_add(offset)).filter(|&value| is_signed || value != 0).unwrap_or(small)
            }
            _ => {
                let unit = 10i64.pow(self.random.u32(..=u32::from(ty.scale().min(2))));
                unit * if is_signed { small - variety as i64 / 3 } else { small }
            }
        };
        Some(value.clamp(*range.start(), *range.end()))
    }

    /// The rows run across a time that the query names, or else start at zero or run across it.
    fn pace(&mut self, index: usize, column: usize, count: usize) -> Pace {
        let stream = &self.workload.streams()[index];
        let tick = i128::from(type_of(stream, column).tick());
        let durations = self.hints.durations.get(&index).into_iter().flatten().copied();
        let durations: Vec<i128> =
            durations.chain((stream.delay > 0).then(|| i128::from(stream.delay) * tick)).collect();
        let window = self.random.choice(durations).unwrap_or(self.kind.pace * tick).max(tick);
        let middle = self.constant(index, column).or(self.kind.is_signed.then_some(0));
        let half = window.saturating_mul(count as i128) / self.kind.pace / 2;
        let earliest = *type_of(stream, column).range(self.workload.plans[0].word_bits).start() / 2;
        Pace {
            now: middle.map_or(0, |middle| (i128::from(middle) * tick - half).max(i128::from(earliest) * tick)),
            window,
        }
    }

    fn time(&mut self, stream: &Stream, column: usize, pace: &mut Pace) -> Option<i64> {
        let ty = type_of(stream, column);
        let tick = i128::from(ty.tick());
        let step = match self.random.u8(..200) {
            0 if self.kind.is_signed => pace.window * 20,
            0..40 => 0,
            _ => self.random.i128(0..=2 * pace.window),
        };
        // Rounding at random lets time move on in steps of less than a tick.
        let step = (step + self.random.i128(0..self.kind.pace)) / self.kind.pace;
        let ticks = (pace.now + tick - 1).div_euclid(tick) + (step + self.random.i128(0..tick)) / tick;
        pace.now = ticks * tick;
        let behind = if self.random.u8(..4) == 0 { self.random.i64(0..=stream.delay) } else { 0 };
        let time = i64::try_from(ticks - i128::from(behind)).ok();
        time.filter(|time| ty.range(self.workload.plans[0].word_bits).contains(time))
    }
}
