//! One beat, and what it says.

use anyhow::{Result, ensure};
use weir_bitstreams::{BeatKind, Link, Signal};
use weir_sql::Word;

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
    pub(crate) fn is_row(&self, link: Link) -> bool {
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

    pub(crate) fn is_signal(&self, link: Link) -> bool {
        self.tuser >> link.flags_end() & 1 == 1
    }

    /// One word of an output beat.
    pub(crate) fn word(&self, link: Link, index: usize) -> Word {
        let spare = 64 - link.word_bits;
        (self.tuser >> index & 1 == 0).then_some((self.tdata[index] << spare) as i64 >> spare)
    }

    /// What an output beat says, if it is not a row.
    pub fn signal(&self, link: Link) -> Result<Option<Signal>> {
        if !self.is_signal(link) {
            return Ok(None);
        }
        let signal = Signal::decode(self.tdata[0]);
        ensure!(signal.is_some(), "the engine sent the unknown signal {:#x}", self.tdata[0]);
        Ok(signal)
    }

    /// The number of the input row behind an output beat, of the `rows` so far. The end counts as the last row.
    pub(crate) fn input_row(&self, link: Link, rows: u64) -> u64 {
        let behind = (rows as u32).wrapping_sub((self.tuser >> link.sequence_offset()) as u32);
        rows.saturating_sub(u64::from(behind.max(1)))
    }
}
