//! Binary feeds. Every source of one becomes Ethernet frames, which a [`FeedDecoder`] turns into messages of words.

mod capture;
mod columns;
mod frames;
mod reader;
mod socket;
mod software;

use std::sync::Arc;

pub(crate) use frames::unit;
pub(crate) use reader::FeedReader;
use serde::Serialize;
pub use software::SoftwareDecoder;
use weir_sql::{FeedOptions, MessageLayout};

/// A datagram must end within so many bytes of its frame.
pub const MAX_FRAME_BYTES: usize = 9600;

/// What a decoder is to do.
#[derive(Clone, Debug)]
pub struct Protocol {
    pub word_bits: u32,
    /// One for each stream, with only the fields that are wanted. Each of those is direct.
    pub layouts: Vec<MessageLayout>,
}

impl Protocol {
    pub fn options(&self) -> FeedOptions {
        self.layouts[0].feed
    }
}

/// A message as one stream has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Among the protocol's.
    pub stream: usize,
    /// Its frame's number, and its own in that frame, both from 0.
    pub frame: u64,
    pub number: u64,
    /// One for each field. Only the low `word_bits` count.
    pub words: Vec<u64>,
    /// In which the hardware gave it. 0 from software.
    pub cycle: u64,
}

/// Why a decoder has stopped, and at which message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub frame: u64,
    pub number: u64,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// This sequence number is the first that is missing.
    Gap(u64),
    /// The frame lies in the middle of another session.
    Session,
    Short,
    /// A field is out of its range, or text that is not ASCII.
    Value {
        stream: usize,
        field: usize,
    },
    /// The decoder itself broke down.
    Broken(String),
}

/// What a decoder has counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Figures {
    pub frames: u64,
    /// Frames that were passed over, for each of four reasons.
    pub other_traffic: u64,
    pub fragments: u64,
    pub malformed: u64,
    pub bad_checksums: u64,
    /// Frames with a message that had come before.
    pub repeats: u64,
    /// Messages that were lost in gaps.
    pub missing: u64,
    /// From the first word in to the last beat out. 0 from software.
    pub cycles: u64,
    #[serde(skip)]
    pub has_session_ended: bool,
}

impl Figures {
    pub fn passed_over(&self) -> u64 {
        self.other_traffic + self.fragments + self.malformed + self.bad_checksums
    }

    /// The frames that were passed over, in words, each kind with what to do about it.
    fn reasons(&self) -> String {
        let reasons = [
            (self.other_traffic, "of other traffic"),
            (self.fragments, "with a fragment of a datagram"),
            (
                self.malformed,
                "with lengths that do not suit the 'framing' or are too large ('port' and 'address' pick a feed)",
            ),
            (
                self.bad_checksums,
                "with a wrong checksum (for a capture from the sender itself, set 'checksums' = 'ignore')",
            ),
        ];
        let phrase = |(count, why): (u64, &str)| format!("{count} frame{} {why}", if count == 1 { "" } else { "s" });
        reasons.into_iter().filter(|&(count, _)| count > 0).map(phrase).collect::<Vec<_>>().join("; ")
    }
}

/// Cuts messages out of frames. A failure comes after the messages before it. Make no call after one.
pub trait FeedDecoder {
    /// Takes a frame, with no preamble, and gives any messages that are ready.
    fn push(&mut self, frame: &[u8], messages: &mut Vec<Message>) -> Result<(), Failure>;

    /// Gives all messages of the frames so far.
    fn drain(&mut self, _messages: &mut Vec<Message>) -> Result<(), Failure> {
        Ok(())
    }

    fn figures(&self) -> Figures;
}

/// Makes each feed's decoder, on the thread that will use it.
pub type Decoders = Arc<dyn Fn(&Protocol) -> Result<Box<dyn FeedDecoder>, String> + Send + Sync>;

pub fn in_software() -> Decoders {
    Arc::new(|protocol| Ok(Box::new(SoftwareDecoder::new(protocol))))
}
