//! Finds out what becomes of a successor.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::Matching;
use weir_rtl::prelude::*;

use super::deduplicator::Deduplicator;
use super::register::Register;
use super::selector::Stage;
use crate::fabric::{Bus, settings};

settings! { CheckSettings(Matching) { words: origin, target, deciding, strict; } }

module! {
    /// Fails a successor that has a fault in a strict register, and says whether it is finished or a duplicate.
    ///
    /// A successor a cycle, never stalled, with a latency of 1. Costs a [`Deduplicator`], and two multiplexers of the
    /// registers.
    pub struct SuccessorCheck(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets what is in flight.
        pub clear: Flag<In>,
        /// Otherwise an earlier stage has taken the duplicates out.
        pub deduplicates: Flag<In>,
        pub entry_valid: Flag<In>,
        pub entry: Stage<In> = Stage::new(engine),
        pub exit_valid: Flag<Out>,
        pub exit: Stage<Out> = Stage::new(engine),
        /// The successor on `exit` can take no more rows.
        pub finished: Flag<Out>,
        /// An earlier one has the same future.
        pub is_duplicate: Flag<Out>,
        /// The number of its first row.
        pub origin: Register<Out> = Register::new(engine.width()),
        /// The number of the row where the next match may start.
        pub target: Register<Out> = Register::new(engine.width()),

        settings: Vec<CheckSettings> = many(engine.pipeline_patterns, |_| CheckSettings::new(&Matching::new(engine))),
        pattern: Word<Local> = address_bits(engine.pipeline_patterns),
        fails: Vec<Flag<Local>> = many(engine.match_registers, |_| Flag::default()),
        failed_before: Vec<Flag<Local>> = many(engine.match_registers + 1, |_| Flag::default()),
        deduplicator: Deduplicator = Deduplicator::new(engine, engine.match_registers),
        checked_is_duplicate: Flag<Reg>,
        checked_valid: Flag<Control>,
        checked: Stage<Reg> = Stage::new(engine),
        checked_finished: Flag<Reg>,
        checked_origin: Register<Reg> = Register::new(engine.width()),
        checked_target: Register<Reg> = Register::new(engine.width()),
    }
}

impl Logic for SuccessorCheck {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.settings.len() {
            Signals::link(self.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = i.into();
        }
        self.pattern.next = self.entry.selection.position.list.pattern.val();

        // The first fault is the one that counts.
        self.failed_before[0].next = self.entry.successor.status.failed.val();
        for i in 0..self.fails.len() {
            self.fails[i].next = self.settings[self.pattern.val().index()].strict.val().get_bit(i)
                & self.entry.successor.registers[i].fault.val();
            self.failed_before[i + 1].next = self.failed_before[i].val() | self.fails[i].val();
        }
        self.deduplicator.deciding.next = self.settings[self.pattern.val().index()].deciding.val();
        self.deduplicator.future.state.next = self.entry.successor.status.state.val();
        Signals::link(self.entry.successor.registers.val(), &mut self.deduplicator.future.registers);
        self.checked_is_duplicate.next = self.deduplicator.is_duplicate.val();
        if self.entry_valid.val() & !self.entry.selection.passes.val() {
            self.deduplicator.forgets.next = self.entry.selection.independent.val();
            self.deduplicator.valid.next = self.deduplicates.val()
                & self.entry.selection.has_successor.val()
                & !self.entry.successor.status.accepts.val();
            Signals::link(self.entry.successor.val(), &mut self.checked.successor);
            self.checked_finished.next =
                self.entry.successor.status.failed.val() | !self.entry.successor.status.state.val().any();
            for i in 0..self.fails.len() {
                if self.fails[i].val() & !self.failed_before[i].val() {
                    self.checked_finished.next = true;
                    self.checked.successor.status.failed.next = true;
                    self.checked.successor.status.accepts.next = true;
                    self.checked.successor.status.state.next = self.entry.successor.registers[i].value.val();
                }
            }
            Signals::link(
                self.entry.successor.registers[self.settings[self.pattern.val().index()].origin.val().index()].val(),
                &mut self.checked_origin,
            );
            Signals::link(
                self.entry.successor.registers[self.settings[self.pattern.val().index()].target.val().index()].val(),
                &mut self.checked_target,
            );
        }
        if self.entry_valid.val() {
            Signals::link(self.entry.selection.val(), &mut self.checked.selection);
            Signals::link(self.entry.token.val(), &mut self.checked.token);
        }
        self.checked_valid.next = self.entry_valid.val() & !self.clear.val();

        self.exit_valid.next = self.checked_valid.val();
        Signals::link(self.checked.val(), &mut self.exit);
        self.finished.next = self.checked_finished.val();
        self.is_duplicate.next = self.checked_is_duplicate.val();
        Signals::link(self.checked_origin.val(), &mut self.origin);
        Signals::link(self.checked_target.val(), &mut self.target);
    }
}
