//! Counts each operator's rows, stalls and state on the probes of a simulated engine.

use std::collections::BTreeMap;

use serde::Serialize;
use weir_bitstreams::{Block, Engine};
use weir_hdl::Probe;
use weir_query_mapper::OperatorPlacement;

/// What one operator has done.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct OperatorFigures {
    /// The rows that it gave.
    pub rows: u64,
    /// The most cycles for which one of its blocks kept a token waiting.
    pub stall_cycles: u64,
    /// The most that it held at once, by the engine parameter that bounds it.
    pub peak_state: BTreeMap<&'static str, u64>,
}

/// By the indices of the plan and of its node.
pub type Figures = BTreeMap<(usize, usize), OperatorFigures>;

pub struct Monitor {
    blocks: Vec<Block>,
    first_slot: usize,
    placements: Vec<OperatorPlacement>,
    /// One for each placement.
    counters: Vec<RowCounter>,
    gauges: Vec<Gauge>,
    /// The probe that is set for each miss of the pager's cache, if the engine has one, and their count.
    miss_slot: Option<usize>,
    pub misses: u64,
    /// What was counted before the latest change.
    earlier: Figures,
}

struct RowCounter {
    slot: usize,
    tags: u64,
    rows: u64,
}

struct Gauge {
    block: Block,
    slot: usize,
    stalls: u64,
    peak: u64,
}

/// The engine parameter that bounds what a block holds.
fn capacity(block: Block) -> Option<&'static str> {
    match block {
        Block::Sorter(_) => Some("sorter_depth"),
        Block::KeyTable(0) => Some("keys"),
        Block::KeyTable(_) => Some("minor_keys"),
        Block::Advance(_) => Some("partial_matches"),
        Block::Merge(_) => Some("merge_depth"),
        Block::Join(_) => Some("join_window"),
        Block::Input | Block::Lane(_) | Block::Recall(_) | Block::Sequencer | Block::Output => None,
    }
}

impl Monitor {
    /// For a circuit whose probes are the outputs from `first_slot` on.
    pub fn new(engine: &Engine, first_slot: usize) -> Self {
        let (placements, counters, gauges, earlier) = Default::default();
        let blocks = engine.blocks();
        let miss_slot = engine.has_pager().then_some(first_slot + blocks.len() * Probe::WORDS);
        Monitor { blocks, first_slot, placements, counters, gauges, miss_slot, misses: 0, earlier }
    }

    pub fn forget(&mut self) {
        self.watch(vec![]);
        self.earlier.clear();
        self.misses = 0;
    }

    /// Counts these operators from now on, and keeps the figures so far.
    pub fn watch(&mut self, placements: Vec<OperatorPlacement>) {
        self.earlier = self.figures();
        let slots = || self.blocks.iter().copied().zip((self.first_slot..).step_by(Probe::WORDS));
        let counter = |placement: &OperatorPlacement| {
            let (_, slot) = slots().find(|(block, _)| *block == placement.exit).expect("the engine has the block");
            RowCounter { slot: slot + Probe::LEAVING_TAGS, tags: placement.tags, rows: 0 }
        };
        self.counters = placements.iter().map(counter).collect();
        let used = slots().filter(|(block, _)| placements.iter().any(|placement| placement.blocks.contains(block)));
        self.gauges = used.map(|(block, slot)| Gauge { block, slot, stalls: 0, peak: 0 }).collect();
        self.placements = placements;
    }

    /// Takes one cycle's outputs.
    #[inline]
    pub fn sample(&mut self, outputs: &[u64]) {
        self.misses += self.miss_slot.map_or(0, |slot| outputs[slot]);
        for counter in &mut self.counters {
            counter.rows += u64::from(outputs[counter.slot] & counter.tags != 0);
        }
        for gauge in &mut self.gauges {
            gauge.stalls += outputs[gauge.slot + Probe::STALLS];
            gauge.peak = gauge.peak.max(outputs[gauge.slot + Probe::HELD]);
        }
    }

    pub fn figures(&self) -> Figures {
        let mut figures = self.earlier.clone();
        for (placement, counter) in self.placements.iter().zip(&self.counters) {
            let gauges = || self.gauges.iter().filter(|gauge| placement.blocks.contains(&gauge.block));
            let operator = figures.entry((placement.plan, placement.node)).or_default();
            operator.rows += counter.rows;
            operator.stall_cycles += gauges().map(|gauge| gauge.stalls).max().unwrap_or(0);
            for (parameter, peak) in gauges().filter_map(|gauge| Some((capacity(gauge.block)?, gauge.peak))) {
                let most = operator.peak_state.entry(parameter).or_default();
                *most = peak.max(*most);
            }
        }
        figures
    }
}
