//! Writes a join array's settings.

use weir_bitstreams::mask;
use weir_bitstreams::settings::{Assembly, BAND_BITS, Bands, JoinSide, Joining};

use super::{Join, Method, Side, Word};
use crate::assemble::{Assembler, Record};
use crate::graph::NodeId;

impl Assembler<'_> {
    /// The record of the block's own part.
    pub(crate) fn join(&self, node: NodeId, join: &Join) -> Record {
        let fields = Joining::new(self.engine);
        let clock = join.interval.as_ref().map(|interval| &interval.clock);
        let mut record = vec![
            (fields.site, self.site(node)),
            (fields.last_side, join.sides.len() as u64 - 1),
            (fields.keyed, matches!(join.method, Method::Keyed).into()),
            (fields.timed, join.interval.is_some().into()),
            (fields.joined, self.mask(clock.into_iter().chain([&join.joined]))),
        ];
        let lifetimes = join.interval.iter().flat_map(|interval| interval.lifetimes).map(|ticks| ticks as u64);
        record.extend(fields.lifetimes.into_iter().zip(lifetimes));
        record
    }

    /// The records of its further parts.
    pub(crate) fn join_parts(&self, join: &Join) -> Vec<(usize, Record)> {
        let sides = (JoinSide::FIRST_PART..).zip(join.sides.iter().map(|side| self.side(side)));
        [(Bands::PART, self.bands(&join.method)), (Assembly::PART, self.assembly(join))]
            .into_iter()
            .chain(sides)
            .collect()
    }

    fn bands(&self, method: &Method) -> Record {
        let Method::Scan { bands, nulls_match } = method else { return Record::new() };
        let fields = Bands::new(self.engine);
        let mut record = vec![(fields.used, (1 << bands.len()) - 1), (fields.nulls_match, (*nulls_match).into())];
        for (index, &[low, high]) in bands.iter().enumerate() {
            let settings = [(&fields.left_offsets, low), (&fields.right_offsets, -high), (&fields.spans, high - low)];
            record.extend(settings.map(|(list, value)| (list[index], value as u64 & mask(BAND_BITS))));
        }
        record
    }

    fn assembly(&self, join: &Join) -> Record {
        let fields = Assembly::new(self.engine);
        let (mut record, mut keys) = (Record::new(), 0);
        for (slot, &word) in (1..).zip(&join.words) {
            match word {
                Word::Key => keys |= 1 << slot,
                Word::Kept { side, index } => {
                    record.extend([(fields.sides[slot], side as u64), (fields.words[slot], index as u64)]);
                }
            }
        }
        record.push((fields.keys, keys));
        record
    }

    fn side(&self, side: &Side) -> Record {
        let fields = JoinSide::new(self.engine);
        let mut record = vec![
            (fields.rows, self.mask(&side.rows)),
            (fields.numbered, side.stream.is_some().into()),
            (fields.stream, side.stream.unwrap_or(0) as u64),
            (fields.first, side.places.start as u64),
            (fields.last, side.places.end as u64 - 1),
        ];
        record.extend(self.slots(&fields.operands, &side.operands));
        record.extend(self.slots(&fields.kept, &side.kept));
        record
    }
}
