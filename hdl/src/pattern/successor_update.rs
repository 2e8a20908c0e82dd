//! Updates a successor's registers.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::{Matching, PatternVariable, Update};
use weir_rtl::prelude::*;

use super::register::RegisterUpdater;
use super::selector::Stage;
use crate::fabric::{Bus, CellCrosspoint, settings};

settings! {
    VariableSettings(PatternVariable) {
        words: condition;
        flags: tested;
        lists: updates, operands;
    }
}

settings! { LabelSettings(Matching) { words: first_variable; } }

module! {
    /// Holds the settings of all patterns' variables, and updates a successor's registers as the variable that takes
    /// the row says.
    ///
    /// A successor a cycle, never stalled, with a latency of 2. Costs, for each register, a multiplexer of the row and
    /// a [`RegisterUpdater`].
    pub struct SuccessorUpdate(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        /// Each variable has a condition.
        pub tested: Vec<Flag<Out>> = many(engine.pattern_variables, |_| Flag::default()),
        /// The slot of each variable's condition.
        pub conditions: Vec<Word<Out>> = many(engine.pattern_variables, |_| Word::new(engine.slot_bits())),
        pub entry_valid: Flag<In>,
        pub entry: Stage<In> = Stage::new(engine),
        /// The successor takes the row, as `variable`. Otherwise its registers stay as they are.
        pub takes_row: Flag<In>,
        pub variable: Word<In> = engine.pattern_variable_bits(),
        pub exit_valid: Flag<Out>,
        pub exit: Stage<Out> = Stage::new(engine),

        variables: Vec<VariableSettings> =
            many(engine.pattern_variables, |_| VariableSettings::new(&PatternVariable::new(engine))),
        patterns: Vec<LabelSettings> = many(engine.pipeline_patterns, |_| LabelSettings::new(&Matching::new(engine))),
        label: Word<Local> = engine.pattern_variable_bits(),
        operands: Vec<CellCrosspoint> =
            many(engine.match_registers, |_| CellCrosspoint::of_cells(engine.row_words, engine.width())),
        condition: Word<Local> = engine.slot_bits(),
        updaters: Vec<RegisterUpdater> = many(engine.match_registers, |_| RegisterUpdater::new(engine)),
        updating_valid: Flag<Control>,
        updating: Stage<Reg> = Stage::new(engine),
        updated_valid: Flag<Control>,
        /// Its registers are the updaters'.
        updated: Stage<Reg> = Stage::new(engine),
        _first_variable: usize = PatternVariable::FIRST_PART,
    }
}

impl Logic for SuccessorUpdate {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.variables.len() {
            Signals::link(self.bus.val(), &mut self.variables[i].bus);
            self.variables[i].part.next = (self._first_variable + i).into();
            self.tested[i].next = self.variables[i].tested.val();
            self.conditions[i].next = self.variables[i].condition.val();
        }
        for i in 0..self.patterns.len() {
            Signals::link(self.bus.val(), &mut self.patterns[i].bus);
            self.patterns[i].part.next = i.into();
        }
        self.label.next = self.variable.val()
            - self.patterns[self.entry.selection.position.list.pattern.val().index()].first_variable.val();

        Signals::link(self.updated.val(), &mut self.exit);
        for i in 0..self.updaters.len() {
            self.updaters[i].valid.next =
                self.entry_valid.val() & !self.entry.selection.passes.val() & self.entry.selection.has_successor.val();
            self.updaters[i].action.next = Update::Keep;
            if self.takes_row.val() {
                self.updaters[i].action.next = self.variables[self.variable.val().index()].updates[i].val().into();
            }
            self.updaters[i].variable.next = self.label.val();
            self.operands[i].way.next = self.variables[self.variable.val().index()].operands[i].val();
            Signals::link(self.entry.token.cells.val(), &mut self.operands[i].ways);
            Signals::link(self.operands[i].picked.val(), &mut self.updaters[i].operand);
            Signals::link(self.entry.successor.registers[i].val(), &mut self.updaters[i].before);
            Signals::link(self.updaters[i].after.val(), &mut self.exit.successor.registers[i]);
        }

        // A successor whose condition has faulted keeps that fault's signal as its state.
        self.condition.next = self.variables[self.variable.val().index()].condition.val();
        self.updating_valid.next = self.entry_valid.val() & !self.clear.val();
        if self.entry_valid.val() {
            Signals::link(self.entry.val(), &mut self.updating);
            if self.takes_row.val() & self.entry.successor.status.failed.val() {
                self.updating.successor.status.state.next =
                    self.entry.token.cells[self.condition.val().index()].value.val();
            }
        }
        self.updated_valid.next = self.updating_valid.val() & !self.clear.val();
        if self.updating_valid.val() {
            Signals::link(self.updating.val(), &mut self.updated);
        }
        self.exit_valid.next = self.updated_valid.val();
    }
}
