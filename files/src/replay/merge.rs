//! The reading thread: merges the streams and hands over batches.

use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use super::Next;
use super::feed::Feed;
use super::log::SharedLog;
use super::places::Origin;
use crate::read::ReadStatus;
use crate::{Error, Rows};

/// Trying a silent feed takes a moment, so one that is overdue is left alone for so long.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Merge {
    feeds: Vec<Feed>,
    sender: SyncSender<Result<Next, Error>>,
    log: SharedLog,
    rows: Rows,
    origins: Vec<(usize, Origin)>,
    /// Nobody is listening any more.
    is_abandoned: bool,
    /// For each feed: the latest time that it has given, and when it was last tried while it was overdue.
    latest: Vec<(Option<i128>, Instant)>,
}

impl Merge {
    pub fn run(feeds: Vec<Feed>, sort: bool, sender: SyncSender<Result<Next, Error>>, log: SharedLog) {
        let mut merge = Self {
            latest: vec![(None, Instant::now()); feeds.len()],
            feeds,
            sender,
            log,
            rows: Rows::default(),
            origins: vec![],
            is_abandoned: false,
        };
        let outcome = merge.merge(sort);
        merge.hand_over();
        merge.feeds.iter_mut().for_each(Feed::report);
        merge.sender.send(outcome.map(|()| Next::End)).ok();
    }

    fn merge(&mut self, sort: bool) -> Result<(), Error> {
        self.feeds.iter_mut().try_for_each(Feed::open)?;
        if sort {
            self.feeds.iter_mut().try_for_each(Feed::sort)?;
        }
        for table in 0..self.feeds.len() {
            let mut group = Vec::from_iter(self.feeds[table].is_lookup_table().then_some(table));
            while !group.is_empty() && !self.is_abandoned {
                self.take_turn(&mut group, true)?;
            }
        }
        // Groups take turns. The streams with a time column are one group, and each other stream is its own.
        let mut groups: Vec<Vec<usize>> = vec![];
        for (index, feed) in self.feeds.iter().enumerate().filter(|(_, feed)| !feed.is_lookup_table()) {
            match groups.iter_mut().find(|group| feed.is_timed() && self.feeds[group[0]].is_timed()) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        while !groups.is_empty() && !self.is_abandoned {
            let mut has_rows = false;
            for group in &mut groups {
                has_rows |= self.take_turn(group, false)?;
            }
            if !has_rows {
                self.move_time_on();
            }
            groups.retain(|group| !group.is_empty());
        }
        Ok(())
    }

    /// Passes on the group's earliest row, if one has come, and lets go of streams that have ended. Unless it `waits`, it goes on
    /// without those that are overdue.
    #[inline]
    fn take_turn(&mut self, group: &mut Vec<usize>, waits: bool) -> Result<bool, Error> {
        let mut at = 0;
        while let Some(&index) = group.get(at) {
            let is_overdue = !waits && self.feeds[index].overdue().is_some();
            if is_overdue && self.latest[index].1.elapsed() < RETRY_INTERVAL {
                at += 1;
                continue;
            }
            match self.feeds[index].fill()? {
                ReadStatus::Ready => at += 1,
                ReadStatus::Idle if self.is_abandoned => return Ok(false),
                ReadStatus::Idle => {
                    self.idle(index)?;
                    self.latest[index].1 = Instant::now();
                }
                ReadStatus::End => drop(group.remove(at)),
            }
        }
        let ready = group.iter().filter(|&&index| self.feeds[index].has_row());
        let Some(&index) = ready.min_by_key(|&&index| self.feeds[index].time()) else { return Ok(false) };
        let feed = &mut self.feeds[index];
        self.rows.push(feed.number, &feed.row);
        self.origins.push((feed.number, feed.origin));
        self.latest[index].0 = self.latest[index].0.max(feed.time());
        feed.take();
        if self.rows.is_full() {
            self.hand_over();
        }
        Ok(true)
    }

    /// Only while all feeds are overdue, since one that has rows moves the time of those that share its clock.
    fn move_time_on(&mut self) {
        self.hand_over();
        for (feed, (latest, _)) in self.feeds.iter().zip(&self.latest) {
            if let Some(time) = latest.and_then(|latest| feed.idle_time(latest)) {
                self.is_abandoned |= self.sender.send(Ok(Next::Tick { stream: feed.number, time })).is_err();
            }
        }
        if self.feeds.iter().any(|feed| feed.overdue().is_some()) {
            std::thread::sleep(RETRY_INTERVAL / 4);
        }
    }

    /// While one live stream is silent, what is wrong with the start of another must still come to light.
    fn idle(&mut self, silent: usize) -> Result<(), Error> {
        self.hand_over();
        self.is_abandoned |= self.log.lock().is_abandoned;
        if !self.feeds[silent].has_started() {
            for feed in self.feeds.iter_mut().skip(silent + 1) {
                feed.fill()?;
            }
        }
        self.feeds.iter_mut().for_each(Feed::report);
        Ok(())
    }

    fn hand_over(&mut self) {
        if self.rows.is_empty() {
            return;
        }
        let mut log = self.log.lock();
        self.origins.drain(..).for_each(|(stream, origin)| log.places.record(stream, origin));
        drop(log);
        self.is_abandoned |= self.sender.send(Ok(Next::Rows(self.rows.take()))).is_err();
    }
}
