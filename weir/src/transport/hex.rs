//! Beats as lines of hexadecimal digits.

use anyhow::{Result, anyhow, ensure};
use weir_bitstreams::{Link, mask};

use super::Beat;

/// How one link's beats are spelt as lines for `$readmemh`: `{tlast, tid or tdest, tuser, tdata}`.
#[derive(Clone, Copy, Debug)]
pub struct HexLayout {
    link: Link,
    tuser_bits: u32,
    route_bits: u32,
}

impl HexLayout {
    /// Of the input link.
    pub fn input(link: Link) -> Self {
        HexLayout { link, tuser_bits: link.input_tuser_bits(), route_bits: link.tid_bits }
    }

    /// Of the output link.
    pub fn output(link: Link) -> Self {
        HexLayout { link, tuser_bits: link.output_tuser_bits(), route_bits: link.tdest_bits }
    }

    /// The bits of a line.
    pub fn bits(self) -> u32 {
        self.link.tdata_bits() + self.side_bits()
    }

    /// Those above `tdata`, which is a whole number of digits.
    fn side_bits(self) -> u32 {
        self.tuser_bits + self.route_bits + 1
    }

    fn word_digits(self) -> usize {
        self.link.word_bits as usize / 4
    }

    /// Adds a beat and a line end.
    pub fn write(self, beat: &Beat<impl AsRef<[u64]>>, text: &mut Vec<u8>) {
        let mut put = |value: u128, digits: usize| {
            text.extend((0..digits).rev().map(|digit| b"0123456789abcdef"[(value >> (4 * digit)) as usize & 15]));
        };
        let above_tuser = u128::from(beat.tlast) << self.route_bits | u128::from(beat.route);
        put(above_tuser << self.tuser_bits | u128::from(beat.tuser), self.side_bits().div_ceil(4) as usize);
        let word = |index: usize| beat.tdata.as_ref().get(index).copied().unwrap_or(0);
        (0..self.link.words).rev().for_each(|index| put(word(index).into(), self.word_digits()));
        text.push(b'\n');
    }

    /// Takes every digit of a beat, so that a line which was cut short is no beat.
    pub fn parse(self, line: &str) -> Result<Beat> {
        let digit = |c: char| c.to_digit(16).ok_or_else(|| anyhow!("a beat must be hexadecimal digits, not {c:?}"));
        let digits: Vec<u32> = line.chars().filter(|&c| c != '_').map(digit).collect::<Result<_>>()?;
        let (wanted, bits) = (self.bits().div_ceil(4) as usize, self.bits());
        let found = digits.len();
        ensure!(found == wanted, "a beat of this engine must be {wanted} digits ({bits} bits), not {found}");
        let number = |digits: &[u32]| digits.iter().fold(0, |number, &digit| number << 4 | u128::from(digit));
        let (side, words) = digits.split_at(wanted - self.link.words * self.word_digits());
        let side = number(side);
        ensure!(side >> self.side_bits() == 0, "a beat of this engine must fit {bits} bits");
        Ok(Beat {
            tdata: words.rchunks(self.word_digits()).map(|word| number(word) as u64).collect(),
            tuser: side as u64 & mask(self.tuser_bits),
            route: (side >> self.tuser_bits) as u64 & mask(self.route_bits),
            tlast: side >> (self.tuser_bits + self.route_bits) == 1,
        })
    }
}
