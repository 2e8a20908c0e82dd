//! A batch of input beats.

use anyhow::{Result, bail};
use weir_bitstreams::{BeatKind, Link, mask};
use weir_query_mapper::{InputLayout, LinkWord};
use weir_sql::{Word, word_range};

use super::Beat;

/// Input beats in one flat buffer. A beat may have fewer words than the link, and the others are then 0.
#[derive(Clone, Debug, Default)]
pub struct Beats {
    /// Each with the count of its words.
    heads: Vec<Beat<usize>>,
    words: Vec<u64>,
}

impl Beats {
    /// Adds the [beats](InputLayout::beats) of a row of a stream's used columns. A row that is refused adds none.
    #[inline(always)]
    pub fn push_row(&mut self, link: Link, layout: &InputLayout, row: &[Word]) -> Result<()> {
        let (before, mut fits) = ((self.heads.len(), self.words.len()), true);
        for words in &layout.earlier {
            fits &= self.push(link, BeatKind::Tick, layout.tid, words, row);
        }
        if !(fits && self.push(link, BeatKind::Row, layout.tid, &layout.words, row)) {
            self.heads.truncate(before.0);
            self.words.truncate(before.1);
            bail!("the time must fit a word in the finest ticks of its clock");
        }
        Ok(())
    }

    /// False if a time does not fit its word.
    #[inline(always)]
    fn push(&mut self, link: Link, kind: BeatKind, tid: usize, words: &[LinkWord], row: &[Word]) -> bool {
        let (mask, mut tuser, mut fits) = (mask(link.word_bits), (kind as u64) << link.flags_end(), true);
        self.words.extend(words.iter().enumerate().map(|(index, word)| {
            let value = match row[word.column] {
                Some(value) if word.factor == 1 => value,
                Some(time) => {
                    let time = scaled(link, time, word.factor);
                    fits &= time.is_some();
                    time.unwrap_or(0)
                }
                None => {
                    tuser |= 1 << index;
                    0
                }
            };
            value as u64 & mask
        }));
        self.heads.push(Beat { tdata: words.len(), tuser, route: tid as u64, tlast: false });
        fits
    }

    /// The beat that moves a stream's time on, or none if no word holds that time.
    pub(crate) fn tick(link: Link, layout: &InputLayout, time: i64) -> Self {
        let (tuser, route) = ((BeatKind::Tick as u64) << link.flags_end(), layout.tid as u64);
        let beat = |time: i64| Beat { tdata: vec![time as u64 & mask(link.word_bits)], tuser, route, tlast: false };
        scaled(link, time, layout.words[0].factor).map(beat).into_iter().collect()
    }

    /// Keeps the room.
    pub fn clear(&mut self) {
        self.heads.clear();
        self.words.clear();
    }

    /// In the order in which they are sent.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Beat<&[u64]>> {
        let mut rest = &self.words[..];
        self.heads.iter().map(move |&Beat { tdata: count, tuser, route, tlast }| {
            let tdata;
            (tdata, rest) = rest.split_at(count);
            Beat { tdata, tuser, route, tlast }
        })
    }
}

impl FromIterator<Beat> for Beats {
    fn from_iter<T: IntoIterator<Item = Beat>>(beats: T) -> Self {
        let mut all = Beats::default();
        for Beat { tdata, tuser, route, tlast } in beats {
            all.heads.push(Beat { tdata: tdata.len(), tuser, route, tlast });
            all.words.extend(tdata);
        }
        all
    }
}

/// A time in the finer ticks of its clock, if a word holds it.
fn scaled(link: Link, time: i64, factor: i64) -> Option<i64> {
    time.checked_mul(factor).filter(|time| word_range(link.word_bits).contains(time))
}

#[cfg(test)]
mod tests {
    use weir_bitstreams::Engine;

    use super::*;

    #[test]
    fn a_refused_row_leaves_none_of_its_beats() {
        let (link, mut beats) = (Link::new(&Engine::SMALL), Beats::default());
        let word = |column, factor| LinkWord { column, factor };
        let layout = InputLayout { tid: 1, earlier: vec![vec![word(1, 1)]], words: vec![word(0, 1000), word(2, 1)] };
        assert!(beats.push_row(link, &layout, &[Some(3_000_000), Some(5), Some(6)]).is_err());
        beats.push_row(link, &layout, &[Some(-2), Some(7), None]).unwrap();
        let [tick, row] = [BeatKind::Tick, BeatKind::Row].map(|kind| (kind as u64) << link.flags_end());
        let beat = |tdata, tuser| Beat::<&[u64]> { tdata, tuser, route: 1, tlast: false };
        assert!(beats.iter().eq([beat(&[7], tick), beat(&[0xffff_f830, 0], row | 0b10)]));
    }
}
