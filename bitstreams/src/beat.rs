//! The beats of the two row links.
//!
//! `tdata` is `link_words` words, word 0 lowest. The low bits of `tuser` are their NULL flags.
//!
//! | Link | Rest of `tuser`, rising | Words |
//! |---|---|---|
//! | in | a [`BeatKind`], 2 bits | word 0 is the time, if the stream has one |
//! | out | 1 if the beat is no row; the input row's number, 32 bits | if no row: a `Signal`, then the late rows dropped |
//!
//! The fourth kind of input beat is a flush if word 0 is NULL, and otherwise an error.

use strum::VariantArray;
use thiserror::Error;

use crate::{Engine, Signal, bits_for, mask, sign_extend};

/// What an input beat is. Its code is its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum BeatKind {
    #[default]
    Row,
    /// The stream's clock has reached the time in word 0.
    Tick,
    /// The end of all input.
    End,
}

/// The widths of an engine's row links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub words: usize,
    pub word_bits: u32,
    pub tid_bits: u32,
    pub tdest_bits: u32,
}

impl Link {
    /// Input rows are numbered from 0 at each load, modulo 2 to this power.
    pub const SEQUENCE_BITS: u32 = 32;
    pub const KIND_BITS: u32 = 2;

    pub fn new(engine: &Engine) -> Link {
        Link {
            words: engine.link_words,
            word_bits: engine.width(),
            tid_bits: bits_for(engine.streams - 1),
            tdest_bits: bits_for(engine.outputs - 1),
        }
    }

    pub fn tdata_bits(self) -> u32 {
        self.words as u32 * self.word_bits
    }

    /// Where the NULL flags end and the rest of `tuser` begins, on both links.
    pub fn flags_end(self) -> u32 {
        self.words as u32
    }

    /// The `tuser` of a flush, which the engine answers with [`Signal::FLUSHED`](crate::Signal::FLUSHED).
    pub fn flush_tuser(self) -> u64 {
        mask(Link::KIND_BITS) << self.flags_end() | 1
    }

    pub fn sequence_offset(self) -> u32 {
        self.flags_end() + 1
    }

    pub fn input_tuser_bits(self) -> u32 {
        self.flags_end() + Link::KIND_BITS
    }

    pub fn output_tuser_bits(self) -> u32 {
        self.sequence_offset() + Link::SEQUENCE_BITS
    }
}

/// One transfer on either row link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Beat<Words = Vec<u64>> {
    /// The words of the link, word 0 first.
    pub tdata: Words,
    /// Their NULL flags, and what kind of beat it is.
    pub tuser: u64,
    /// `tid` on the way in, `tdest` on the way out.
    pub route: u64,
    /// On the way out, the end or an error.
    pub tlast: bool,
}

impl Beat<&[u64]> {
    /// Whether this input beat is a row's own, which the engine numbers.
    #[inline]
    pub fn is_row(&self, link: Link) -> bool {
        self.tuser >> link.flags_end() == BeatKind::Row as u64
    }
}

impl Beat {
    /// All zeros.
    pub fn new(link: Link) -> Self {
        Beat { tdata: vec![0; link.words], tuser: 0, route: 0, tlast: false }
    }

    /// The input beat that ends the input.
    pub fn end(link: Link) -> Self {
        Beat { tuser: (BeatKind::End as u64) << link.flags_end(), tlast: true, ..Beat::new(link) }
    }

    /// The input beat that the engine answers once every result of the rows before it is out.
    pub fn flush(link: Link) -> Self {
        Beat { tuser: link.flush_tuser(), ..Beat::new(link) }
    }

    /// Whether this output beat is the answer to a flush.
    pub fn is_flushed(&self, link: Link) -> bool {
        self.is_signal(link) && self.tdata[0] == Signal::FLUSHED.code()
    }

    /// Whether this output beat is no row.
    #[inline]
    pub fn is_signal(&self, link: Link) -> bool {
        self.tuser >> link.flags_end() & 1 == 1
    }

    /// One word of an output beat.
    #[inline]
    pub fn word(&self, link: Link, index: usize) -> Option<i64> {
        (self.tuser >> index & 1 == 0).then_some(sign_extend(self.tdata[index], link.word_bits))
    }

    /// What an output beat says, if it is not a row.
    pub fn signal(&self, link: Link) -> Result<Option<Signal>, UnknownSignal> {
        if !self.is_signal(link) {
            return Ok(None);
        }
        Signal::decode(self.tdata[0]).map(Some).ok_or(UnknownSignal(self.tdata[0]))
    }

    /// The number of the input row behind an output beat, of the `rows` so far. The end counts as the last row.
    pub fn input_row(&self, link: Link, rows: u64) -> u64 {
        let behind = (rows as u32).wrapping_sub((self.tuser >> link.sequence_offset()) as u32);
        rows.saturating_sub(u64::from(behind.max(1)))
    }
}

#[derive(Clone, Copy, Debug, Error)]
#[error("the engine sent the unknown signal {0:#x}")]
pub struct UnknownSignal(u64);
