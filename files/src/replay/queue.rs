//! Carries batches from the reading thread, and limits how far it is ahead.

use std::sync::mpsc::{self, RecvTimeoutError, sync_channel};
use std::time::Duration;

use super::Next;
use crate::{Error, Texts};

/// How many batches may wait. The reader reads these while the simulator compiles.
const BATCHES: usize = 16;
/// The same for those that may hold long texts, which take far more memory than their words.
const BATCHES_WITH_TEXTS: usize = 4;

/// With whether it has taken a permit.
type Message = (Result<Next, Error>, bool);

pub(super) struct Sender {
    messages: mpsc::SyncSender<Message>,
    /// A semaphore.
    permits: mpsc::SyncSender<()>,
    texts: Texts,
}

pub(super) struct Receiver {
    messages: mpsc::Receiver<Message>,
    permits: mpsc::Receiver<()>,
}

pub(super) fn queue(texts: &Texts) -> (Sender, Receiver) {
    let (messages, permits) = (sync_channel(BATCHES), sync_channel(BATCHES_WITH_TEXTS));
    let sender = Sender { messages: messages.0, permits: permits.0, texts: texts.clone() };
    (sender, Receiver { messages: messages.1, permits: permits.1 })
}

impl Sender {
    /// Waits for room. False if nobody is listening any more.
    pub fn send(&self, next: Result<Next, Error>) -> bool {
        let has_texts = self.texts.dictionary().numbered().len() > 0;
        (!has_texts || self.permits.send(()).is_ok()) && self.messages.send((next, has_texts)).is_ok()
    }
}

impl Receiver {
    pub fn receive(&self, timeout: Duration) -> Result<Next, Error> {
        match self.messages.recv_timeout(timeout) {
            Ok((next, has_permit)) => {
                if has_permit {
                    self.permits.recv().ok();
                }
                next
            }
            Err(RecvTimeoutError::Timeout) => Ok(Next::Waiting),
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::Input("the thread that reads the input failed".to_owned()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use weir_sql::Dictionary;

    use super::*;

    #[test]
    fn batches_take_permits_only_while_there_are_long_texts() {
        let texts = Texts::new(Dictionary::new(64), 64);
        let (sender, receiver) = queue(&texts);
        let fill = |count: usize| (0..count).for_each(|_| assert!(sender.send(Ok(Next::End))));
        let take = |count: usize| (0..count).for_each(|_| assert_eq!(receiver.receive(Duration::ZERO), Ok(Next::End)));
        fill(BATCHES - BATCHES_WITH_TEXTS);
        texts.encode(b"longer than a word").unwrap();
        fill(BATCHES_WITH_TEXTS);
        take(BATCHES - BATCHES_WITH_TEXTS);
        assert!(sender.permits.try_send(()).is_err());
        take(1);
        assert!(sender.permits.try_send(()).is_ok());
        drop(receiver);
        assert!(!sender.send(Ok(Next::End)));
    }
}
