//! A beat as 32-bit words: a head, `tuser` in two words, then `tdata`, lowest first.
//!
//! The head is `{MARKER, 7'b0, tlast, route, count}`. `count` words follow it, and those left out at the end are 0.
//! Between records, a word of 0 means nothing.

use anyhow::{Result, ensure};
use weir_bitstreams::{Beat, Link};

/// The top byte of a head. Its low half is the format's version.
pub const MARKER: u32 = 0xb1;
pub const MARKER_OFFSET: u32 = 24;
pub const LAST_OFFSET: u32 = 16;
pub const ROUTE_OFFSET: u32 = 8;
pub const TUSER_WORDS: usize = 2;

/// The most words that follow a head.
pub fn max_words(link: Link) -> usize {
    TUSER_WORDS + link.tdata_bits() as usize / 32
}

/// The low half, and then the high half.
pub(crate) fn halves(word: u64) -> [u32; 2] {
    [word as u32, (word >> 32) as u32]
}

pub fn append(link: Link, beat: &Beat<&[u64]>, words: &mut Vec<u32>) {
    let head = words.len();
    words.push(MARKER << MARKER_OFFSET | u32::from(beat.tlast) << LAST_OFFSET | (beat.route as u32) << ROUTE_OFFSET);
    words.extend(halves(beat.tuser));
    words.extend(beat.tdata.iter().flat_map(|&word| halves(word).into_iter().take(link.word_bits as usize / 32)));
    while words.last() == Some(&0) {
        words.pop();
    }
    words[head] |= (words.len() - head - 1) as u32;
}

/// Takes the first record off `words`, if it is all there.
pub fn take(link: Link, words: &mut &[u32]) -> Result<Option<Beat>> {
    *words = &words[words.iter().take_while(|&&word| word == 0).count()..];
    let Some((&head, rest)) = words.split_first() else { return Ok(None) };
    let count = usize::from(head as u8);
    ensure!(head >> MARKER_OFFSET == MARKER && count <= max_words(link), "{head:#010x} is not a record's head");
    let Some((body, rest)) = rest.split_at_checked(count) else { return Ok(None) };
    *words = rest;
    let mut body = body.iter().map(|&word| u64::from(word));
    let mut join = |count: usize| (0..count).map(|half| body.next().unwrap_or(0) << (32 * half)).sum::<u64>();
    Ok(Some(Beat {
        tuser: join(TUSER_WORDS),
        tdata: (0..link.words).map(|_| join(link.word_bits as usize / 32)).collect(),
        route: u64::from((head >> ROUTE_OFFSET) as u8),
        tlast: head >> LAST_OFFSET & 1 == 1,
    }))
}
