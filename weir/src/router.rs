//! Deals a query's rows out to its shards.

use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use weir_files::RowParser;
use weir_sql::{Split, Unshardable};

use crate::{Session, Workload};

/// Says which of several [`Session`]s of one query each row is for, so that together they give the rows
/// of a single one. A key has the same shard in every process.
///
/// A shard sees only its own rows' times, so [`advance`](Session::advance) all of them as time passes.
pub struct Router {
    workload: Workload,
    shards: NonZeroUsize,
    /// For each stream.
    streams: Vec<(Split, RowParser)>,
    turn: usize,
}

/// Where a row goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    /// `None` stands for all of them.
    pub shard: Option<usize>,
    /// The row's time, if it has one, as [`advance`](Session::advance) counts it.
    pub time: Option<i128>,
}

impl Session {
    /// A router for so many sessions like this one, which must have one query. If that cannot be sharded, the error names
    /// the operator that prevents it.
    pub fn router(&self, shards: NonZeroUsize) -> Result<Router> {
        let workload = self.workload().clone();
        let [plan] = &workload.plans[..] else { bail!("a session to which a query has been added cannot be sharded") };
        let splits = weir_sql::sharding(plan).map_err(|Unshardable { span, reason }| {
            plan.sources.diagnostic(span, format!("this keeps the query from being sharded: {reason}"))
        })?;
        let parsers = workload.streams().iter().map(|stream| RowParser::new(stream, &workload.texts));
        Ok(Router { streams: splits.into_iter().zip(parsers).collect(), workload, shards, turn: 0 })
    }
}

impl Router {
    /// Takes a row as [`Session::push`] does, and refuses the same.
    pub fn route(&mut self, stream: &str, cells: &[Option<&str>]) -> Result<Route> {
        let index = self.workload.stream(stream)?;
        let (stream, texts) = (&self.workload.streams()[index], &self.workload.texts);
        let (split, parser) = &mut self.streams[index];
        let row = parser.parse(cells)?;
        let shard = match split {
            Split::By(columns) => {
                let mut hash = crc32fast::Hasher::new();
                for &column in &*columns {
                    match row[column] {
                        // A long text's word differs from process to process.
                        Some(word) if stream.columns[column].ty.is_text() => {
                            hash.update(texts.dictionary().decode(word).unwrap_or_default().as_bytes());
                        }
                        word => hash.update(&word.unwrap_or(0).to_le_bytes()),
                    }
                }
                Some(hash.finalize() as usize)
            }
            Split::Anywhere => {
                self.turn = self.turn.wrapping_add(1);
                Some(self.turn)
            }
            Split::Everywhere => None,
        };
        texts.release_rows(&stream.columns, &row);
        let time = stream.time.and_then(|time| row[time]).map(|ticks| stream.nanoseconds(ticks));
        Ok(Route { shard: shard.map(|shard| shard % self.shards), time })
    }
}
