//! The reading thread: merges the streams and hands over batches.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use super::feed::Feed;
use super::places::Origin;
use super::{Next, Shared};
use crate::read::Step;
use crate::{Error, Rows};

pub(super) struct Merge {
    sender: SyncSender<Result<Next, Error>>,
    shared: Arc<Shared>,
    rows: Rows,
    origins: Vec<(usize, Origin)>,
    /// Nobody is listening any more.
    abandoned: bool,
}

impl Merge {
    pub fn run(feeds: Vec<Feed>, sort: bool, sender: SyncSender<Result<Next, Error>>, shared: Arc<Shared>) {
        let mut merge = Self { sender, shared, rows: Rows::default(), origins: vec![], abandoned: false };
        let outcome = merge.merge(feeds, sort);
        merge.hand_over();
        merge.sender.send(outcome.map(|()| Next::End)).ok();
    }

    fn merge(&mut self, mut feeds: Vec<Feed>, sort: bool) -> Result<(), Error> {
        feeds.iter_mut().try_for_each(Feed::open)?;
        if sort {
            feeds.iter_mut().try_for_each(Feed::sort)?;
        }
        // Parties take turns. The streams with a time column are one party, and each other stream is its own.
        let mut parties: Vec<Vec<Feed>> = vec![];
        for feed in feeds {
            match parties.iter_mut().find(|party| feed.is_timed() && party[0].is_timed()) {
                Some(party) => party.push(feed),
                None => parties.push(vec![feed]),
            }
        }
        while !parties.is_empty() && !self.abandoned {
            for party in &mut parties {
                self.take_turn(party)?;
            }
            parties.retain(|party| !party.is_empty());
        }
        Ok(())
    }

    /// Passes on the party's earliest row, and lets go of streams that have ended.
    #[inline]
    fn take_turn(&mut self, party: &mut Vec<Feed>) -> Result<(), Error> {
        let mut index = 0;
        while let Some(feed) = party.get_mut(index) {
            match feed.fill()? {
                Step::Ready => index += 1,
                Step::Idle => self.hand_over(),
                Step::End => self.shared.record().warnings.append(&mut party.remove(index).warnings),
            }
        }
        if let Some(feed) = party.iter_mut().min_by_key(|feed| feed.time()) {
            self.rows.push(feed.number, &feed.row);
            self.origins.push((feed.number, feed.origin));
            feed.take();
        }
        if self.rows.is_full() {
            self.hand_over();
        }
        Ok(())
    }

    fn hand_over(&mut self) {
        if self.rows.is_empty() {
            return;
        }
        let mut record = self.shared.record();
        self.origins.drain(..).for_each(|(stream, origin)| record.places.record(stream, origin));
        drop(record);
        self.abandoned |= self.sender.send(Ok(Next::Rows(self.rows.take()))).is_err();
    }
}
