//! The last stage of a successor.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::Matching;
use weir_rtl::prelude::*;

use super::pool::Change;
use super::register::Register;
use super::selector::Stage;
use super::waiting_keys::Rebuilt;
use crate::fabric::{Bus, settings};

settings! { SkipSettings(Matching) { flags: skips; } }

module! {
    /// Stores a successor, or lets it out if it is finished and nothing is preferred to it. A match that leaves ends the
    /// partial matches that started before the row it skips to.
    ///
    /// A successor a cycle, within the cycle. Costs two comparators.
    pub struct Commit(engine: &Engine) {
        pub bus: Bus<In>,
        /// Abandons the list.
        pub clear: Flag<In>,
        /// Each pattern skips to a variable.
        pub skips: Vec<Flag<Out>> = many(engine.pipeline_patterns, |_| Flag::default()),
        /// The outputs of the [`SuccessorCheck`](super::successor_check::SuccessorCheck).
        pub valid: Flag<In>,
        pub stage: Stage<In> = Stage::new(engine),
        pub finished: Flag<In>,
        pub is_duplicate: Flag<In>,
        pub origin: Register<In> = Register::new(engine.width()),
        pub target: Register<In> = Register::new(engine.width()),
        /// No earlier change has appended to the new list.
        pub list_is_empty: Flag<In>,
        pub change: Change<Out> = Change::new(engine),
        pub rebuilt: Rebuilt<Out> = Rebuilt::new(engine),
        /// The successor leaves as a match, and AFTER MATCH SKIP has no row to go to.
        pub emits: Flag<Out>,
        pub bad_skip: Flag<Out>,

        settings: Vec<SkipSettings> = many(engine.pipeline_patterns, |_| SkipSettings::new(&Matching::new(engine))),
        /// A match of this row has said where the next may start.
        skipping: Flag<Control>,
        resume: Word<Reg> = engine.width(),
        /// No successor of this start has been stored yet.
        opening: Flag<Reg>,
        /// The new list holds a match so far.
        accepts: Flag<Control>,
        survives: Flag<Local>,
    }
}

impl Logic for Commit {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.settings.len() {
            Signals::link(self.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = i.into();
            self.skips[i].next = self.settings[i].skips.val();
        }
        self.change.valid.next = self.valid.val() & !self.stage.selection.passes.val();
        self.survives.next = self.change.valid.val()
            & self.stage.selection.has_successor.val()
            & !self.is_duplicate.val()
            & !(self.skipping.val() & self.origin.known.val() & (self.origin.value.val() < self.resume.val()));
        self.emits.next = self.survives.val() & self.finished.val() & self.list_is_empty.val();
        self.change.appends.next = self.survives.val() & !self.emits.val();
        Signals::link(self.stage.selection.position.val(), &mut self.change.position);
        Signals::link(self.stage.successor.val(), &mut self.change.partial);
        self.change.partial.status.opens.next = self.opening.val() | self.stage.successor.status.opens.val();
        if self.change.valid.val() {
            self.opening.next = self.change.partial.status.opens.val() & !self.change.appends.val();
        }

        if self.emits.val()
            & self.skips[self.stage.selection.position.list.pattern.val().index()].val()
            & self.origin.known.val()
        {
            self.skipping.next = true;
            self.resume.next = self.target.value.val();
            self.bad_skip.next = !self.stage.successor.status.failed.val()
                & (!self.target.known.val() | (self.target.value.val() == self.origin.value.val()));
        }

        self.rebuilt.valid.next = self.change.valid.val() & self.change.position.last.val();
        self.rebuilt.context.next = self.change.position.list.context.val();
        self.rebuilt.fresh.next = self.change.position.list.fresh.val();
        self.rebuilt.accepts.next =
            self.accepts.val() | (self.change.appends.val() & self.change.partial.status.accepts.val());
        self.accepts.next = self.rebuilt.accepts.val();
        if self.rebuilt.valid.val() | self.clear.val() {
            self.skipping.next = false;
            self.accepts.next = false;
        }
    }
}
