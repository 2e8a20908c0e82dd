//! The reading thread: merges the streams and hands over batches.

use std::time::{Duration, Instant};

use super::Next;
use super::input::Input;
use super::log::SharedLog;
use super::places::Origin;
use super::queue::Sender;
use crate::read::ReadStatus;
use crate::{Error, Rows};

/// Trying a silent input takes a moment, so one that is overdue is left alone for so long.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Merge {
    inputs: Vec<Input>,
    sender: Sender,
    log: SharedLog,
    rows: Rows,
    origins: Vec<(usize, Origin)>,
    /// Nobody is listening any more.
    is_abandoned: bool,
    /// For each input: the latest time that it has given, if it may be overdue, and when it was last tried while it was overdue.
    latest: Vec<(Option<i128>, Instant)>,
}

impl Merge {
    pub fn run(inputs: Vec<Input>, sort: bool, sender: Sender, log: SharedLog) {
        let mut merge = Self {
            latest: vec![(None, Instant::now()); inputs.len()],
            inputs,
            sender,
            log,
            rows: Rows::default(),
            origins: vec![],
            is_abandoned: false,
        };
        let outcome = merge.merge(sort);
        merge.hand_over();
        merge.inputs.iter_mut().for_each(Input::report);
        merge.sender.send(outcome.map(|()| Next::End));
    }

    fn merge(&mut self, sort: bool) -> Result<(), Error> {
        self.inputs.iter_mut().try_for_each(Input::open)?;
        if sort {
            self.inputs.iter_mut().try_for_each(Input::sort)?;
        }
        for table in 0..self.inputs.len() {
            let mut group = Vec::from_iter(self.inputs[table].is_lookup_table().then_some(table));
            while !group.is_empty() && !self.is_abandoned {
                self.take_turn(&mut group, true)?;
            }
        }
        // Groups take turns. The streams with a time column are one group, and each other stream is its own.
        let mut groups: Vec<Vec<usize>> = vec![];
        for (index, input) in self.inputs.iter().enumerate().filter(|(_, input)| !input.is_lookup_table()) {
            match groups.iter_mut().find(|group| input.is_timed() && self.inputs[group[0]].is_timed()) {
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
            let is_overdue = !waits && self.inputs[index].overdue().is_some();
            if is_overdue && self.latest[index].1.elapsed() < RETRY_INTERVAL {
                at += 1;
                continue;
            }
            match self.inputs[index].fill()? {
                ReadStatus::Ready => at += 1,
                ReadStatus::Idle if self.is_abandoned => return Ok(false),
                ReadStatus::Idle => {
                    self.idle(index)?;
                    self.latest[index].1 = Instant::now();
                }
                ReadStatus::End => drop(group.remove(at)),
            }
        }
        let ready = group.iter().filter(|&&index| self.inputs[index].has_row());
        let Some(&index) = ready.min_by_key(|&&index| self.inputs[index].time()) else { return Ok(false) };
        self.pass_on(index);
        // A lone file has no turns to take, and is read faster without them.
        while self.inputs.len() == 1
            && self.inputs[index].is_stored()
            && !self.is_abandoned
            && self.inputs[index].fill()? == ReadStatus::Ready
        {
            self.pass_on(index);
        }
        Ok(true)
    }

    #[inline(always)]
    fn pass_on(&mut self, index: usize) {
        let input = &mut self.inputs[index];
        self.rows.push(input.number(), &input.row);
        self.rows.set_arrival(input.arrival);
        self.origins.push((input.number(), input.origin));
        if input.idle_timeout.is_some() {
            self.latest[index].0 = self.latest[index].0.max(input.time());
        }
        input.take();
        if self.rows.is_full() {
            self.hand_over();
        }
    }

    /// Only while all inputs are overdue, since one that has rows moves the time of those that share its clock.
    fn move_time_on(&mut self) {
        self.hand_over();
        for (input, (latest, _)) in self.inputs.iter().zip(&self.latest) {
            for (stream, time) in latest.iter().flat_map(|&latest| input.idle_times(latest)) {
                self.is_abandoned |= !self.sender.send(Ok(Next::Tick { stream, time }));
            }
        }
        if self.inputs.iter().any(|input| input.overdue().is_some()) {
            std::thread::sleep(RETRY_INTERVAL / 4);
        }
    }

    /// While one live stream is silent, what is wrong with the start of another must still come to light.
    fn idle(&mut self, silent: usize) -> Result<(), Error> {
        self.hand_over();
        self.is_abandoned |= self.log.lock().is_abandoned;
        if !self.inputs[silent].has_started() {
            for input in self.inputs.iter_mut().skip(silent + 1) {
                input.fill()?;
            }
        }
        self.inputs.iter_mut().for_each(Input::report);
        Ok(())
    }

    fn hand_over(&mut self) {
        if self.rows.is_empty() {
            return;
        }
        let mut log = self.log.lock();
        self.origins.drain(..).for_each(|(stream, origin)| log.places.record(stream, origin));
        drop(log);
        self.is_abandoned |= !self.sender.send(Ok(Next::Rows(self.rows.take())));
    }
}
