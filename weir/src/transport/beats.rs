//! A batch of input beats.

use anyhow::{Result, anyhow};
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
    pub fn push_row(&mut self, link: Link, layout: &InputLayout, row: &[Word]) -> Result<()> {
        self.push_rows(link, layout, [row].into_iter()).1
    }

    /// The same for rows of one stream, up to any that is refused. Also returns how many it has added.
    pub(crate) fn push_rows<'a>(
        &mut self,
        link: Link,
        layout: &InputLayout,
        rows: impl ExactSizeIterator<Item = &'a [Word]> + Clone,
    ) -> (usize, Result<()>) {
        let mut count = rows.len();
        for word in layout.beats().flatten().filter(|word| word.factor != 1) {
            let fits = |row: &&[Word]| row[word.column].is_none_or(|at| scaled(link, at, word.factor).is_some());
            count = rows.clone().take(count).take_while(fits).count();
        }
        for row in rows.clone().take(count) {
            layout.earlier.iter().for_each(|words| self.push(link, BeatKind::Tick, layout.tid, words, row));
            self.push(link, BeatKind::Row, layout.tid, &layout.words, row);
        }
        let refusal = || anyhow!("the time must fit a word in the finest ticks of its clock");
        (count, if count == rows.len() { Ok(()) } else { Err(refusal()) })
    }

    #[inline(always)]
    fn push(&mut self, link: Link, kind: BeatKind, tid: usize, words: &[LinkWord], row: &[Word]) {
        let (mask, mut tuser) = (mask(link.word_bits), (kind as u64) << link.flags_end());
        self.words.extend(words.iter().enumerate().map(|(index, word)| match row[word.column] {
            Some(value) => (value * word.factor) as u64 & mask,
            None => {
                tuser |= 1 << index;
                0
            }
        }));
        self.heads.push(Beat { tdata: words.len(), tuser, route: tid as u64, tlast: false });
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
        let (fits, large) = ([Some(-2), Some(7), None], [Some(-3_000_000), None, None]);
        let (count, outcome) = beats.push_rows(link, &layout, [&fits[..], &large, &fits].into_iter());
        assert!(count == 1 && outcome.is_err());
        let [tick, row] = [BeatKind::Tick, BeatKind::Row].map(|kind| (kind as u64) << link.flags_end());
        let beat = |tdata, tuser| Beat::<&[u64]> { tdata, tuser, route: 1, tlast: false };
        assert!(beats.iter().eq([beat(&[7], tick), beat(&[0xffff_f830, 0], row | 0b10)]));
    }
}
