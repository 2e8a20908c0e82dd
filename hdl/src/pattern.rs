//! The pattern pipeline: one datapath for the partial matches of all keys. `docs/patterns.md` explains it.

mod advance;
mod automaton;
mod cache_walker;
mod commit;
mod deduplicator;
mod interlock;
mod list_cache;
mod list_walker;
mod lookahead;
mod match_output;
mod membership;
mod packing;
mod partial_match;
mod pool;
mod recall;
mod register;
mod register_cache;
mod selector;
mod step_decoder;
mod step_token;
mod successor_check;
mod successor_update;
mod tails;
mod waiting_keys;

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use crate::fabric::{FromSwitch, ToSwitch};
use crate::memory::{FromMemory, ToMemory};
use crate::probes::{Gauge, field_path};
use advance::Advance;
use partial_match::MatchStep;
use pool::Pool;
use recall::Recall;
use register::{Register, registers};
use tails::Tails;

/// Steps on their way from one half to the other. One block RAM is no cheaper with fewer.
const STEPS_IN_FLIGHT: usize = 512;

module! {
    /// Two blocks round one pool of partial matches. [`Recall`] turns a row into a step for each partial match of its
    /// key, the lanes between the two work out the conditions, and [`Advance`] stores the successors and puts out the
    /// matches. Both must be switched on and off together. Several patterns may share it, each with its own part of the
    /// settings and its own range of the lists. Their matches are those of as many pipelines in series.
    ///
    /// A step a cycle. A key's next row waits for its last step: 11 cycles, and the latency of the blocks between. With the
    /// setting `direct`, the steps do not cross the switch, and it waits 2 cycles if the cache has its list, and else 9.
    /// Costs its two halves, the pool and with a memory port its [`Tails`]; only block RAM grows with `keys` and `partial_matches`.
    pub struct Pattern(engine: &Engine) {
        /// The entry and the exit of the first half.
        pub recall_from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub recall_to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        /// Those of the second half.
        pub advance_from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub advance_to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        recall: Recall = Recall::new(engine),
        steps: Fifo<MatchStep<In>, MatchStep<Out>> =
            Fifo::new(STEPS_IN_FLIGHT, MatchStep::new(engine), MatchStep::new(engine)).transient(),
        /// Its latency is just the 2 cycles from a step's sending to its selection, so nothing waits for its head.
        registers: Fifo<Vec<Register<In>>, Vec<Register<Out>>> =
            Fifo::new(STEPS_IN_FLIGHT, registers(engine), registers(engine)).transient(),
        advance: Advance = Advance::new(engine),
        pool: Pool = Pool::new(engine),
        tails: Vec<Tails> = many(engine.memory_ports, |_| Tails::new(engine)),
        _is_shared: bool = engine.pipeline_patterns > 1,
    }
}

impl Pattern {
    /// The most partial matches that it has held at once.
    pub fn gauges() -> Vec<Gauge> {
        vec![Pool::gauge().within(&field_path!(Pattern => pool))]
    }
}

impl Logic for Pattern {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.recall_from_switch.val(), &mut self.recall.from_switch);
        Signals::link(self.recall.to_switch.val(), &mut self.recall_to_switch);
        Signals::link(self.advance_from_switch.val(), &mut self.advance.from_switch);
        Signals::link(self.advance.to_switch.val(), &mut self.advance_to_switch);
        Signals::link(self.advance.formats.val(), &mut self.recall.formats);

        // What the lanes need not see of a step goes round them, in the same order.
        self.steps.clear.next = !self.recall_from_switch.enabled.val();
        self.recall.may_step.next = !self.steps.full.val() & !self.registers.full.val();
        self.steps.push.next = self.recall.steps.val() & !self.advance.is_direct.val();
        Signals::link(self.recall.step.val(), &mut self.steps.push_data);
        self.advance.has_step.next = self.steps.has_head.val();
        Signals::link(self.steps.head.val(), &mut self.advance.step);
        self.steps.pop.next = self.advance.takes_step.val();
        self.registers.clear.next = self.steps.clear.val();
        self.registers.push.next = self.recall.has_registers.val();
        Signals::link(self.recall.registers.val(), &mut self.registers.push_data);
        Signals::link(self.registers.head.val(), &mut self.advance.registers);
        self.registers.pop.next = self.advance.takes_registers.val();
        // Synthesis cannot tell that a RAM is only ever given zeros.
        if !self._is_shared {
            self.advance.step.position.list.pattern.next = 0.into();
            self.advance.step.discards.next = false;
        }

        // With nothing between the halves, one feeds the other.
        self.recall.is_direct.next = self.advance.is_direct.val();
        Signals::link(self.recall.lookup.val(), &mut self.advance.lookup);
        Signals::link(self.advance.cached.val(), &mut self.recall.cached);
        if self.advance.is_direct.val() {
            self.recall.from_switch.has_room.next = self.advance.has_room.val();
            self.recall_to_switch.reserve.next = false;
            self.recall_to_switch.valid.next = false;
            self.advance.from_switch.valid.next = self.recall.to_switch.valid.val();
            Signals::link(self.recall.to_switch.token.val(), &mut self.advance.from_switch.token);
            if self.recall.uses_cache.val() {
                Signals::link(self.recall.looked.val(), &mut self.advance.from_switch.token);
            }
            self.advance.has_step.next = self.recall.steps.val();
            Signals::link(self.recall.step.val(), &mut self.advance.step);
        }

        // Recall reads the pool, and Advance writes it.
        self.pool.clear.next = !self.advance_from_switch.enabled.val();
        Signals::link(self.recall.request.val(), &mut self.pool.request);
        Signals::link(self.pool.answer.val(), &mut self.recall.answer);
        Signals::link(self.advance.change.val(), &mut self.pool.change);
        self.advance.list_is_empty.next = self.pool.list_is_empty.val();
        self.advance.has_place.next = self.pool.has_place.val();
        Signals::link(self.pool.place.val(), &mut self.advance.place);
        Signals::link(self.advance.rebuilt.val(), &mut self.recall.rebuilt);

        self.advance.may_spill.next = true;
        for n in 0..self.tails.len() {
            Signals::link(self.advance_from_switch.bus.val(), &mut self.tails[n].bus);
            self.tails[n].clear.next = self.pool.clear.val();
            Signals::link(self.tails[n].to_memory.val(), &mut self.to_memory);
            Signals::link(self.from_memory.val(), &mut self.tails[n].from_memory);
            self.pool.room.next = self.tails[n].room.val();
            self.recall.uses_memory.next = self.pool.uses_memory.val();
            Signals::link(self.pool.appended.val(), &mut self.tails[n].appended);
            self.advance.may_spill.next = self.tails[n].has_room.val();
            Signals::link(self.recall.wanted.val(), &mut self.tails[n].wanted);
            Signals::link(self.tails[n].fetched.val(), &mut self.recall.tails);
            self.tails[n].pop.next = self.recall.takes_tail.val();
            self.advance.memory_fails.next = self.tails[n].fetched.has_failed.val();
        }
    }
}

#[cfg(test)]
mod tests;
