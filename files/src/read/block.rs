//! Finds the end, delimiters, quotes and spaces of a line with vector compares. Most lines are too short to repay a call to memchr.

use memchr::memchr2;
use wide::u8x16;

const LANES: usize = 16;

/// What some bytes of a line hold.
pub(super) struct Block {
    /// A bit for each byte, the first lowest.
    pub delimiters: u64,
    pub has_quote: bool,
    /// Every byte that may be the first or the last of a cell is printable ASCII, and no space.
    pub is_trimmed: bool,
}

impl Block {
    pub const BYTES: usize = 64;

    /// Of the line's bytes from `start`, which must be some.
    #[inline(always)]
    pub fn scan(line: &[u8], start: usize, delimiter: u8, quote: u8) -> Self {
        let length = Self::BYTES.min(line.len() - start);
        let (mut delimiters, mut quotes, mut others) = (0, 0, 0);
        for offset in (0..length).step_by(LANES) {
            let (bytes, earlier) = ending_by(line, start + offset + LANES);
            let bits = |lanes: u8x16| u64::from(lanes.to_bitmask() >> earlier) << offset;
            delimiters |= bits(bytes.simd_eq(u8x16::splat(delimiter)));
            quotes |= bits(bytes.simd_eq(u8x16::splat(quote)));
            others |= bits(!bytes.simd_eq(bytes.max(u8x16::splat(b'!')).min(u8x16::splat(b'~'))));
        }
        let edges = delimiters << 1 | delimiters >> 1 | 1 | 1 << (length - 1);
        Self { delimiters, has_quote: quotes != 0, is_trimmed: edges & others & !delimiters == 0 }
    }
}

/// The place of the first CR or LF.
#[inline(always)]
pub(super) fn line_end(text: &[u8]) -> Option<usize> {
    let Some((start, rest)) = text.split_first_chunk::<{ Block::BYTES }>() else { return memchr2(b'\n', b'\r', text) };
    let ends = start.as_chunks::<LANES>().0.iter().rfold(0, |later: u64, &bytes| {
        let [feeds, returns] = [b'\n', b'\r'].map(|end| u8x16::from(bytes).simd_eq(u8x16::splat(end)));
        later << LANES | u64::from((feeds | returns).to_bitmask())
    });
    if ends != 0 { Some(ends.trailing_zeros() as usize) } else { Some(Block::BYTES + memchr2(b'\n', b'\r', rest)?) }
}

/// The bytes before `end`. If the line ends sooner they are its last, with the number of lanes that came too early.
#[inline(always)]
fn ending_by(line: &[u8], end: usize) -> (u8x16, usize) {
    let text = &line[..end.min(line.len())];
    let bytes = text.last_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; LANES];
        padded[LANES - text.len()..].copy_from_slice(text);
        padded
    });
    (bytes.into(), end - text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_search_byte_by_byte_finds() {
        let (mut random, mut trimmed) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let (delimiter, quote) = (*random.choice(b",\t ").unwrap(), *random.choice(b"\"\0").unwrap());
            let mut line = vec![b'a'; random.usize(1..200)];
            for _ in 0..random.usize(..12) {
                let at = random.usize(..line.len());
                line[at] = *random.choice(b",,,\t \"\0!~\x7f\xa0").unwrap();
            }
            for (index, bytes) in line.chunks(Block::BYTES).enumerate() {
                let block = Block::scan(&line, index * Block::BYTES, delimiter, quote);
                let delimiters = bytes.iter().rfold(0, |bits, &byte| bits << 1 | u64::from(byte == delimiter));
                let mut ends =
                    bytes.split(|&byte| byte == delimiter).flat_map(|cell| [cell.first(), cell.last()]).flatten();
                let wanted = (delimiters, bytes.contains(&quote), ends.all(u8::is_ascii_graphic));
                assert_eq!((block.delimiters, block.has_quote, block.is_trimmed), wanted, "{}", line.escape_ascii());
                trimmed += usize::from(block.is_trimmed);
            }
        }
        assert!(trimmed > 10_000, "{trimmed}");
    }

    #[test]
    fn the_first_line_end_is_found_at_any_place() {
        for (length, end) in (0..2 * Block::BYTES + 2).flat_map(|length| [b'\n', b'\r'].map(|end| (length, end))) {
            let mut text = vec![b'x'; length];
            assert_eq!(line_end(&text), None);
            for place in (0..length).rev() {
                text[place] = end;
                assert_eq!(line_end(&text), Some(place));
            }
        }
    }
}
