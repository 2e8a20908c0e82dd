//! Where an engine's blocks and units lie, and how long a row takes through them.

use std::fmt;
use std::ops::Range;

use crate::Engine;

/// The ways that the four LUTs of a slice pick from.
const FULL_MULTIPLEXER: usize = 16;

/// Even where columns take turns at the slots, each writes so many from 0 on. That covers those in which state is swapped.
const ALWAYS_WRITTEN: usize = 6;

/// A stop on the stream switch. Each has one entry, one exit and its own settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Block {
    /// Its entry is the input link.
    Input,
    /// Comes straight after the input, or after the sorter before it.
    Sorter(usize),
    Lane(usize),
    /// A key table with its window controller.
    KeyTable(usize),
    /// The half of a pattern pipeline that sends out a row's partial matches.
    Recall(usize),
    /// The half that takes them in again, and makes their successors.
    Advance(usize),
    Merge(usize),
    Join(usize),
    /// Runs a program on the rows that need it.
    Sequencer,
    /// Its exit is the output link.
    Output,
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Block::Input => write!(f, "input"),
            Block::Sorter(index) => write!(f, "sorter {index}"),
            Block::Lane(index) => write!(f, "lane {index}"),
            Block::KeyTable(index) => write!(f, "key table {index}"),
            Block::Recall(index) => write!(f, "pattern {index} recall"),
            Block::Advance(index) => write!(f, "pattern {index} advance"),
            Block::Merge(index) => write!(f, "merge {index}"),
            Block::Join(index) => write!(f, "join {index}"),
            Block::Sequencer => write!(f, "sequencer"),
            Block::Output => write!(f, "output"),
        }
    }
}

/// What a unit has beside its ALU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extra {
    Nothing,
    Multiplier,
    /// Stands alone in its column, and has no ALU.
    Divider,
    State {
        words: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    /// The part of its lane's settings that is this unit's.
    pub part: usize,
    pub shifts: bool,
    pub extra: Extra,
}

/// A switchbox and the units behind it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub units: Vec<Unit>,
    /// The cycles between picking the operands and writing the results back.
    pub work_cycles: usize,
    /// A slot that its units cannot take as an operand. In a row of 16 words the constant has that place in their
    /// multiplexers, since a 17th would cost a quarter more. It differs from column to column.
    pub unread_slot: Option<usize>,
    /// A bit for each slot that its units cannot write, which saves that word's multiplexer. The next column can.
    pub unwritten_slots: u64,
}

impl Column {
    /// The work of a multiplier or a state unit.
    pub const LONG_CYCLES: usize = 4;

    pub fn latency(&self) -> usize {
        self.work_cycles + 2
    }

    /// The position of a slot among those that its units can read.
    pub fn way(&self, slot: usize) -> Option<usize> {
        (self.unread_slot != Some(slot))
            .then(|| slot - usize::from(self.unread_slot.is_some_and(|unread| unread < slot)))
    }

    pub fn writes(&self, slot: usize) -> bool {
        self.unwritten_slots >> slot & 1 == 0
    }

    /// Rows pass round a divider's column, in one cycle, while it is idle.
    pub fn divides(&self) -> bool {
        self.units.iter().any(|unit| unit.extra == Extra::Divider)
    }
}

impl Engine {
    /// Every block, the input first and the output last.
    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = vec![Block::Input];
        blocks.extend((0..self.sorters).map(Block::Sorter));
        blocks.extend((0..self.lanes).map(Block::Lane));
        blocks.extend((0..self.key_tables).map(Block::KeyTable));
        blocks.extend((0..self.patterns).map(Block::Recall));
        blocks.extend((0..self.patterns).map(Block::Advance));
        blocks.extend((0..self.merges).map(Block::Merge));
        blocks.extend((0..self.joins).map(Block::Join));
        blocks.extend((0..self.sequencers).map(|_| Block::Sequencer));
        blocks.push(Block::Output);
        blocks
    }

    /// A block's number in configuration words and routes, counted from 1.
    pub fn block_number(&self, block: Block) -> usize {
        1 + self.blocks().iter().take_while(|&&other| other != block).count()
    }

    pub fn units(&self) -> usize {
        self.lanes * self.columns * self.column_units + self.dividers
    }

    /// The words of the deepest state unit.
    pub fn deepest_state(&self) -> usize {
        if self.deep_states > 0 { self.keys.max(self.state_words) } else { self.state_words }
    }

    /// A divider scales its dividend, takes a cycle a bit, and rounds.
    pub fn divider_cycles(&self) -> usize {
        1 + Column::LONG_CYCLES + self.word_bits + 2
    }

    /// The columns of a lane, in the order in which a row meets them.
    ///
    /// Multipliers and state sit in the inner columns, so that a lane can prepare their operands and judge their
    /// results. Each kind is spread evenly, but deep state is kept together for the query with the most keys.
    pub fn lane(&self, lane: usize) -> Vec<Column> {
        let plain = Unit { part: 0, shifts: false, extra: Extra::Nothing };
        let mut columns: Vec<Vec<Unit>> = vec![vec![plain; self.column_units]; self.columns];
        let long = self.long_columns();
        for (column, units) in columns.iter_mut().enumerate() {
            let outer_first = (column + 1) % self.columns;
            units[0].shifts = outer_first * self.lanes + lane < self.shifters;
        }
        let states_at = |lane: usize, rank: usize| {
            let places = (0..self.state_places()).map(|place| (place * self.lanes + lane) * long.len() + rank);
            places.filter(|&turn| turn < self.states).count()
        };
        let mut states_before: usize = (0..lane * long.len()).map(|i| states_at(i / long.len(), i % long.len())).sum();
        for (rank, units) in columns[long.clone()].iter_mut().enumerate() {
            if rank * self.lanes + lane < self.multipliers {
                units[0].extra = Extra::Multiplier;
            }
            for unit in units.iter_mut().rev().take(states_at(lane, rank)) {
                let deep = states_before < self.deep_states;
                unit.extra = Extra::State { words: if deep { self.deepest_state() } else { self.state_words } };
                states_before += 1;
            }
        }
        let is_long = |units: &[Unit]| units.iter().any(|unit| unit.extra != Extra::Nothing);
        // Of any four columns in turn, one reads all three operands.
        let takes_turns = self.row_words == FULL_MULTIPLEXER && self.lanes >= 3 && self.columns >= 3;
        let column = |(units, index): (Vec<Unit>, usize)| Column {
            work_cycles: if is_long(&units) { Column::LONG_CYCLES } else { 0 },
            unread_slot: takes_turns.then_some(FULL_MULTIPLEXER - 1 - (lane + index) % 4),
            unwritten_slots: (ALWAYS_WRITTEN..self.row_words)
                .filter(|slot| takes_turns && (slot + lane + index) % 2 == 1)
                .fold(0, |slots, slot| slots | 1 << slot),
            units,
        };
        let mut columns: Vec<Column> = columns.into_iter().zip(0..).map(column).collect();
        let odd_first = if lane % 2 == 1 { lane / 2 } else { self.lanes - 1 - lane / 2 };
        if odd_first < self.dividers {
            let units = vec![Unit { extra: Extra::Divider, ..plain }];
            columns.insert(
                long.end,
                Column { units, work_cycles: self.divider_cycles(), unread_slot: None, unwritten_slots: 0 },
            );
        }
        columns.iter_mut().flat_map(|column| &mut column.units).zip(1..).for_each(|(unit, part)| unit.part = part);
        columns
    }

    pub(crate) fn long_columns(&self) -> Range<usize> {
        if self.columns > 2 { 1..self.columns - 1 } else { 0..self.columns }
    }

    /// The units of a long column that may hold state: all but the multiplier's.
    pub(crate) fn state_places(&self) -> usize {
        self.column_units - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PRESETS;

    #[test]
    fn the_floorplan_holds_what_the_description_counts() {
        for (name, engine) in PRESETS {
            let units: Vec<Unit> = (0..engine.lanes).flat_map(|lane| engine.lane(lane)).flat_map(|c| c.units).collect();
            let count = |wanted: fn(&Unit) -> bool| units.iter().filter(|unit| wanted(unit)).count();
            assert_eq!(units.len(), engine.units(), "{name}");
            assert_eq!(count(|unit| unit.shifts), engine.shifters, "{name}");
            assert_eq!(count(|unit| unit.extra == Extra::Multiplier), engine.multipliers, "{name}");
            assert_eq!(count(|unit| unit.extra == Extra::Divider), engine.dividers, "{name}");
            assert_eq!(count(|unit| matches!(unit.extra, Extra::State { .. })), engine.states, "{name}");
        }
        assert_eq!(Engine::PAPER.units(), 100);
    }
}
