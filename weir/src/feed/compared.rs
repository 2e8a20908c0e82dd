//! Runs a feed decoder beside the one in software.

use std::collections::VecDeque;

use weir_files::feed::{Failure, FeedDecoder, Figures, Message, Problem, Protocol, SoftwareDecoder};

pub struct Compared {
    hardware: Box<dyn FeedDecoder>,
    software: SoftwareDecoder,
    /// What the software has given, and the hardware has yet to.
    due: VecDeque<Message>,
    failure: Option<Failure>,
}

impl Compared {
    pub fn new(hardware: Box<dyn FeedDecoder>, protocol: &Protocol) -> Self {
        Compared { hardware, software: SoftwareDecoder::new(protocol), due: VecDeque::new(), failure: None }
    }

    fn compare(&mut self, given: &[Message], outcome: Result<(), Failure>, is_drained: bool) -> Result<(), Failure> {
        for message in given {
            agree(Some(Message { cycle: 0, ..message.clone() }), self.due.pop_front())?;
        }
        if is_drained || outcome.is_err() {
            agree(outcome.as_ref().err(), self.failure.as_ref())?;
            agree(None, self.due.front())?;
        }
        if is_drained && outcome.is_ok() {
            // A frame with several faults may be counted under any of them.
            let counts =
                |all: Figures| (all.frames, all.passed_over(), all.repeats, all.missing, all.has_session_ended);
            agree(counts(self.hardware.figures()), counts(self.software.figures()))?;
        }
        outcome
    }
}

fn agree<T: PartialEq + std::fmt::Debug>(got: T, expected: T) -> Result<(), Failure> {
    if got == expected {
        return Ok(());
    }
    let problem = format!("the feed decoder differs from the reference\nhardware:  {got:?}\nreference: {expected:?}");
    Err(Failure { frame: 0, number: 0, problem: Problem::Broken(problem) })
}

impl FeedDecoder for Compared {
    fn push(&mut self, frame: &[u8], messages: &mut Vec<Message>) -> Result<(), Failure> {
        let (before, mut due) = (messages.len(), vec![]);
        if self.failure.is_none() {
            self.failure = self.software.push(frame, &mut due).err();
        }
        self.due.extend(due);
        let outcome = self.hardware.push(frame, messages);
        self.compare(&messages[before..], outcome, false)
    }

    fn drain(&mut self, messages: &mut Vec<Message>) -> Result<(), Failure> {
        let before = messages.len();
        let outcome = self.hardware.drain(messages);
        self.compare(&messages[before..], outcome, true)
    }

    fn figures(&self) -> Figures {
        self.hardware.figures()
    }
}
