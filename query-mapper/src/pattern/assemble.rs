//! The settings of the pattern pipeline.

use weir_bitstreams::settings::{Matching, PatternState, PatternVariable, Recalling};

use super::{Advance, Recall, Register, SkipTo, Within};
use crate::assemble::{Assembler, Record};
use crate::graph::NodeId;
use crate::placement::Spot;

impl Assembler<'_> {
    pub(crate) fn recall(&self, recall: &Recall, spot: Spot) -> Record {
        let fields = Recalling::new(self.engine);
        let table = recall.table.and_then(|group| self.placement.table(group));
        // A row may also bring the time to what comes later.
        let later =
            self.placement.spots.iter().filter(|(_, s)| self.placement.position(**s) > self.placement.position(spot));
        let clocks = later.fold(0, |mask, (&node, _)| mask | self.mask(&self.graph[node].work.needs().clocks));
        let mut record = vec![
            (fields.table, table.map_or(0, |table| table as u64 + 1)),
            (fields.rows, self.mask(&recall.rows)),
            (fields.starts, self.mask(&recall.starts)),
            (fields.keeps, self.wanted_after(spot) | clocks),
            (fields.steps, self.mask([&recall.steps])),
        ];
        let slots = recall.shown.iter().map(|&value| self.placement.slot(self.graph, value));
        record.extend(slots.zip(1..).filter_map(|(slot, register)| Some((fields.shown[slot?], register))));
        record
    }

    pub(crate) fn advance(&self, node: NodeId, advance: &Advance) -> Record {
        let fields = Matching::new(self.engine);
        let bits = |has: fn(&Register) -> bool| {
            advance.registers.iter().rev().fold(0, |bits, r| bits << 1 | u64::from(has(r)))
        };
        let mut record = vec![
            (fields.site, self.site(node)),
            (fields.start, advance.automaton.start as u64),
            (fields.start_accepts, advance.automaton.start_accepts.into()),
            (fields.overlaps, advance.overlaps.into()),
            (fields.deciding, bits(|register| register.deciding)),
            (fields.zeroed, bits(|register| register.zeroed)),
            (fields.strict, bits(|register| register.strict)),
            (fields.steps, self.mask([&advance.steps])),
            (fields.matches, self.mask([&advance.matches])),
        ];
        record.extend(fields.sites.iter().zip(&advance.registers).map(|(&field, r)| (field, self.site(r.site))));
        if let Some(SkipTo { origin, target, site }) = advance.skip {
            record.extend([(fields.skips, 1), (fields.skip_site, self.site(site))]);
            record.extend([(fields.origin, origin as u64), (fields.target, target as u64)]);
        }
        if let Some(Within { began, horizon }) = advance.within {
            record.extend([
                (fields.timed, 1),
                (fields.began, began as u64),
                (fields.horizon, self.slot(Some(horizon))),
            ]);
        }
        record
    }

    /// The records of the variables and the states, each with its part.
    pub(crate) fn pattern_parts(&self, advance: &Advance) -> Vec<(usize, Record)> {
        let mut parts = Vec::new();
        let fields = PatternVariable::new(self.engine);
        for (variable, part) in advance.variables.iter().zip(PatternVariable::FIRST_PART..) {
            let tested = (fields.tested, variable.condition.is_some().into());
            let mut record = vec![tested, (fields.condition, self.slot(variable.condition))];
            for (register, &(update, operand)) in variable.updates.iter().enumerate() {
                record.extend([
                    (fields.updates[register], update as u64),
                    (fields.operands[register], self.slot(operand)),
                ]);
            }
            parts.push((part, record));
        }
        let fields = PatternState::new(self.engine);
        for (ways, part) in advance.automaton.states.iter().zip(PatternState::FIRST_PART..) {
            let codes = ways.iter().zip(1..).map(|(way, taken)| way.code(self.engine, taken < ways.len()));
            parts.push((part, fields.ways.iter().copied().zip(codes).collect()));
        }
        parts
    }
}
