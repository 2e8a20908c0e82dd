//! The second half of the pattern pipeline: successors, and matches.

use weir_bitstreams::settings::Pipelining;
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use super::commit::Commit;
use super::list_cache::{Cached, ListCache, Lookup};
use super::match_output::MatchOutput;
use super::partial_match::MatchStep;
use super::pool::{Change, Pointer};
use super::register::{Format, Register, formats, registers};
use super::register_cache::RegisterCache;
use super::selector::Selector;
use super::step_decoder::StepDecoder;
use super::successor_check::SuccessorCheck;
use super::successor_update::SuccessorUpdate;
use super::waiting_keys::Rebuilt;
use crate::fabric::{FromSwitch, ToSwitch, settings};

settings! { LoopSettings(Pipelining) { flags: direct; } }

module! {
    /// A block that takes the steps out of the chain, and builds each key's new list from their successors. A finished
    /// match that comes to the front of its list leaves as a token, with register `n` in word `n`. A successor for
    /// which there is no place becomes an error. After one from the memory, it sends that and nothing more.
    ///
    /// A successor a cycle, and at least a cycle for each token, with a latency of 9. Costs the automaton, the cache and, for
    /// each register, a multiplexer of the row, an adder and a comparator.
    pub struct Advance(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        /// How each register reads as a word, in each pattern.
        pub formats: Vec<Vec<Format<Out>>> = formats(engine),
        /// `step` belongs to the next token that is a step.
        pub has_step: Flag<In>,
        pub step: MatchStep<In> = MatchStep::new(engine),
        /// Takes it.
        pub takes_step: Flag<Out>,
        /// Those of the next step that comes with any, and that they are taken.
        pub registers: Vec<Register<In>> = registers(engine),
        pub takes_registers: Flag<Out>,
        /// The setting `direct`: each token comes together with its step, in a cycle with `has_room`.
        pub is_direct: Flag<Out>,
        pub has_room: Flag<Out>,
        /// The cache, which is then in use.
        pub lookup: Lookup<In> = Lookup::new(engine),
        pub cached: Cached<Out> = Cached::new(engine),
        /// Writes the pool.
        pub change: Change<Out> = Change::new(engine),
        pub rebuilt: Rebuilt<Out> = Rebuilt::new(engine),
        /// The pool has a place for what `change` appends.
        pub has_place: Flag<In>,
        pub place: Pointer<In> = Pointer::new(engine),
        /// No earlier change has appended to the new list.
        pub list_is_empty: Flag<In>,
        /// The memory has a place for another successor, or has answered with an error.
        pub may_spill: Flag<In>,
        pub memory_fails: Flag<In>,
        reported: Flag<Control>,


        pipelining: LoopSettings = LoopSettings::new(&Pipelining::new(engine)),
        clear: Flag<Local>,
        decoder: StepDecoder = StepDecoder::new(engine),
        selector: Selector = Selector::new(engine),
        selected: Flag<Control>,
        updater: SuccessorUpdate = SuccessorUpdate::new(engine),
        check: SuccessorCheck = SuccessorCheck::new(engine),
        lists: ListCache = ListCache::new(engine),
        files: RegisterCache = RegisterCache::new(engine),

        commit: Commit = Commit::new(engine),
        results: MatchOutput = MatchOutput::new(engine),
        _part: usize = Pipelining::PART,
    }
}

impl Logic for Advance {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.from_switch.bus.val(), &mut self.pipelining.bus);
        self.pipelining.part.next = self._part.into();
        self.is_direct.next = self.pipelining.direct.val();
        self.clear.next = !self.from_switch.enabled.val();

        Signals::link(self.from_switch.val(), &mut self.decoder.from_switch);
        self.to_switch.ready.next = self.decoder.ready.val();
        Signals::link(self.updater.tested.val(), &mut self.decoder.tested);
        Signals::link(self.updater.conditions.val(), &mut self.decoder.slots);
        self.decoder.is_direct.next = self.is_direct.val();
        self.has_room.next = self.decoder.has_room.val();
        self.decoder.has_step.next = self.has_step.val();
        Signals::link(self.step.val(), &mut self.decoder.step);
        self.takes_step.next = self.decoder.takes_step.val();
        self.decoder.may_proceed.next = self.selector.ready.val();

        // Nothing after the selector stalls, so each selection needs a place at the exit.
        self.selector.clear.next = self.clear.val();
        self.selector.takes.next = self.decoder.proceeds.val();
        Signals::link(self.decoder.token.val(), &mut self.selector.token);
        self.selector.token_passes.next = self.decoder.passes.val();
        Signals::link(self.decoder.decoded.val(), &mut self.selector.decoded);
        self.selector.has_room.next = self.results.has_room.val() & self.may_spill.val();
        self.results.reserve.next = self.selector.moves.val();
        self.selected.next = self.selector.moves.val() & !self.clear.val();
        Signals::link(self.registers.val(), &mut self.selector.registers);
        self.takes_registers.next = self.selector.takes_registers.val();

        self.lists.enabled.next = self.is_direct.val() & !self.clear.val();
        Signals::link(self.selector.candidate.val(), &mut self.lists.candidate);
        self.lists.skips.next =
            self.commit.skips[self.selector.candidate.step.position.list.pattern.val().index()].val();
        self.selector.is_duplicate.next = self.lists.is_duplicate.val();
        Signals::link(self.lists.slots.val(), &mut self.selector.slots);
        self.lists.decodes.next = self.decoder.has_decoded.val();
        self.lists.decoded_line.next = self.decoder.decoded.parent.position.list.line.val();
        Signals::link(self.lookup.val(), &mut self.lists.lookup);
        Signals::link(self.lists.cached.val(), &mut self.cached);

        Signals::link(self.selector.stage.val(), &mut self.files.selected);
        self.files.has_updated.next = self.updater.exit_valid.val();
        Signals::link(self.updater.exit.val(), &mut self.files.updated);
        self.files.has_checked.next = self.check.exit_valid.val();
        Signals::link(self.check.exit.val(), &mut self.files.checked);
        Signals::link(self.place.val(), &mut self.files.place);

        Signals::link(self.from_switch.bus.val(), &mut self.updater.bus);
        self.updater.clear.next = self.clear.val();
        self.updater.entry_valid.next = self.selected.val();
        Signals::link(self.selector.stage.val(), &mut self.updater.entry);
        Signals::link(self.files.registers.val(), &mut self.updater.entry.successor.registers);
        self.updater.takes_row.next = self.selector.takes_row.val();
        self.updater.variable.next = self.selector.variable.val();
        Signals::link(self.from_switch.bus.val(), &mut self.check.bus);
        self.check.clear.next = self.clear.val();
        self.check.deduplicates.next = !self.is_direct.val();
        self.check.entry_valid.next = self.updater.exit_valid.val();
        Signals::link(self.updater.exit.val(), &mut self.check.entry);

        Signals::link(self.from_switch.bus.val(), &mut self.commit.bus);
        self.commit.clear.next = self.clear.val();
        self.commit.valid.next = self.check.exit_valid.val();
        Signals::link(self.check.exit.val(), &mut self.commit.stage);
        Signals::link(self.files.position.val(), &mut self.commit.stage.selection.position);
        self.commit.finished.next = self.check.finished.val();
        self.commit.is_duplicate.next = self.check.is_duplicate.val();
        Signals::link(self.check.origin.val(), &mut self.commit.origin);
        Signals::link(self.check.target.val(), &mut self.commit.target);
        self.commit.list_is_empty.next = self.list_is_empty.val();
        Signals::link(self.commit.change.val(), &mut self.change);
        Signals::link(self.commit.rebuilt.val(), &mut self.rebuilt);

        Signals::link(self.from_switch.bus.val(), &mut self.results.bus);
        self.results.clear.next = self.clear.val();
        Signals::link(self.results.formats.val(), &mut self.formats);
        Signals::link(self.check.exit.val(), &mut self.results.stage);
        self.results.is_match.next = self.check.finished.val() & self.list_is_empty.val();
        self.results.push.next = (self.check.exit_valid.val() & self.check.exit.selection.passes.val())
            | self.commit.emits.val()
            | (self.change.appends.val() & !self.has_place.val());
        self.results.bad_skip.next = self.commit.bad_skip.val();
        self.results.cancel.next = self.check.exit_valid.val() & !self.results.push.val();
        self.results.taken.next = self.from_switch.has_room.val();
        self.to_switch.reserve.next = self.results.valid.val() & self.from_switch.has_room.val();
        self.to_switch.valid.next = self.to_switch.reserve.val();
        Signals::link(self.results.token.val(), &mut self.to_switch.token);
        self.reported.next = self.memory_fails.val() & (self.reported.val() | self.from_switch.has_room.val());
        if self.memory_fails.val() {
            self.to_switch.reserve.next = self.from_switch.has_room.val() & !self.reported.val();
            self.to_switch.token.cause.next = Cause::Memory;
        }
    }
}
