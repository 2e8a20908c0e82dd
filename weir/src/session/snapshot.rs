//! Saves a session, and resumes it.
//!
//! Plans and mappings are not saved. They are made again by compiling the same texts and making the same changes.

use std::collections::HashMap;
use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use weir_sql::{Dictionary, Word};

use super::{Session, compile};
use crate::query::files_of;
use crate::run::{Backend, SavedHolds};
use crate::transport::SavedEngine;
use crate::{Change, Engine, Query};

/// The first line is this and the release. The rest is a [`Snapshot`] in postcard's encoding, in gzip.
const MAGIC: &str = "Weir snapshot of release ";
/// The number after the version rises with every change to what is saved.
const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), "+1");

#[derive(Serialize, Deserialize)]
struct Snapshot {
    engine: String,
    /// Of the hardware, and of the words that it runs.
    fingerprints: (u64, u32),
    /// Each query's files, with their paths as text.
    queries: Vec<Vec<(String, String)>>,
    drops_late: bool,
    changes: Vec<Change>,
    dictionary: Dictionary,
    state: SavedEngine,
    rows: u64,
    results: Vec<(usize, Vec<Word>)>,
    holds: SavedHolds,
    unsorted: Vec<Vec<Vec<Word>>>,
    keys: Vec<HashMap<Vec<i64>, u64>>,
    has_begun: bool,
}

impl Session {
    /// Saves all the state of a simulated session, with the results that have not been taken. It flushes first, and
    /// the session goes on.
    pub fn snapshot(&mut self) -> Result<Vec<u8>> {
        self.flush()?;
        let workload = &self.driver.workload;
        let snapshot = Snapshot {
            state: self.driver.transport.save()?,
            engine: self.engine.to_string(),
            fingerprints: self.fingerprints(),
            queries: workload.plans.iter().map(files_of).collect(),
            drops_late: workload.drops_late,
            changes: self.changes.clone(),
            dictionary: workload.texts.dictionary().clone(),
            rows: self.driver.rows(),
            results: self.results.clone(),
            holds: self.retention.save(),
            unsorted: self.finisher.save(),
            keys: self.keys.iter().map(|keys| keys.seen.clone()).collect(),
            has_begun: self.has_begun,
        };
        let mut bytes = GzEncoder::new(format!("{MAGIC}{RELEASE}\n").into_bytes(), Compression::fast());
        bytes.write_all(&postcard::to_stdvec(&snapshot)?)?;
        Ok(bytes.finish()?)
    }

    /// Goes on from a [`snapshot`](Self::snapshot) that this release has made, in any process.
    pub fn resume(snapshot: &[u8]) -> Result<Self> {
        let saved = read(snapshot)?;
        let another = || "the snapshot is from another build of Weir; resume it with the one that made it";
        let engine: Engine = saved.engine.parse().with_context(another)?;
        ensure!(engine.fingerprint() == saved.fingerprints.0, another());
        let query = |index: usize| {
            let files = saved.queries.get(index).filter(|files| !files.is_empty()).with_context(another)?;
            anyhow::Ok(Query::stored(files).drop_late_rows(saved.drops_late))
        };
        let mut session = Self::start_simulator(compile(&query(0)?, &engine)?, saved.state.memory())?;

        // The constants of added queries must get the words that they had.
        let texts = session.driver.workload.texts.clone();
        texts.dictionary().clone_from(&saved.dictionary);
        for &change in &saved.changes {
            match change {
                Change::Add(index) => session.add(&query(index)?),
                _ => session.change(change),
            }
            .with_context(another)?;
        }
        ensure!(session.fingerprints() == saved.fingerprints, another());

        session.driver.restore(saved.state, saved.rows).with_context(another)?;
        session.results = saved.results;
        for (output, row) in &session.results {
            session.held_texts.hold(session.text_columns[*output].iter().map(|&column| row[column]));
        }
        session.retention.restore(saved.holds);
        session.finisher.restore(saved.unsorted);
        session.keys.iter_mut().zip(saved.keys).for_each(|(keys, seen)| keys.seen = seen);
        session.has_begun = saved.has_begun;
        // It already counts every hold that has just been taken.
        *texts.dictionary() = saved.dictionary;
        // The answer brings the count of late rows.
        session.flush()?;
        Ok(session)
    }

    fn fingerprints(&self) -> (u64, u32) {
        let words = self.driver.mapping().into_iter().flat_map(|mapping| mapping.image().load(&self.engine));
        (self.engine.fingerprint(), crc32fast::hash(&Vec::from_iter(words.flat_map(u64::to_le_bytes))))
    }
}

fn read(snapshot: &[u8]) -> Result<Snapshot> {
    const DAMAGED: &str = "the snapshot is damaged or cut off";
    let rest = snapshot.strip_prefix(MAGIC.as_bytes()).context("it is no snapshot of Weir's, or it is damaged")?;
    let (release, rest) = rest.split_at(rest.iter().take(64).position(|&byte| byte == b'\n').context(DAMAGED)?);
    ensure!(
        release == RELEASE.as_bytes(),
        "the snapshot is from release {} of Weir, and this is {RELEASE}; resume it with the one that made it",
        release.escape_ascii()
    );
    let mut bytes = vec![];
    GzDecoder::new(&rest[1..]).read_to_end(&mut bytes).context(DAMAGED)?;
    postcard::from_bytes(&bytes).context(DAMAGED)
}
