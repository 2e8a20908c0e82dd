//! Goes through every combination of one row from each of a key's lists.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::step::{Action, QUEUE_DEPTH, Step, Task};
use crate::fabric::Outbox;

bundle! {
    /// A list of more than one row.
    struct Wheel<R>(engine: &Engine) {
        side: Word<R> = engine.side_bits(),
        oldest: Word<R> = engine.place_bits(),
        newest: Word<R> = engine.place_bits(),
    }
}

bundle! {
    /// The row that a wheel shows next, unless it is `exhausted`.
    struct Notch<R>(engine: &Engine) {
        successor: Word<R> = engine.place_bits(),
        exhausted: Flag<R>,
    }
}

module! {
    /// Turns tasks into steps that name single rows. It meets the oldest row of each list, and then turns the lists of
    /// several rows like an odometer, meeting only the rows that change. It moves while `may_move`, says at once
    /// whether the move `emits`, and shows it as `step` a cycle later. After a Fail, rows meet nothing.
    ///
    /// A task a cycle. Further combinations take a cycle each with one wheel, and under two with more. Costs a link of
    /// block RAM for each row.
    pub struct Walker(engine: &Engine) {
        pub clear: Flag<In>,
        pub has_room: Flag<Out>,
        pub reserve: Flag<In>,
        pub forgo: Flag<In>,
        pub valid: Flag<In>,
        pub task: Task<In> = Task::new(engine),
        pub may_move: Flag<In>,
        pub emits: Flag<Out>,
        pub has_move: Flag<Out>,
        pub step: Step<Out> = Step::new(engine),

        tasks: Outbox<Task<In>, Task<Out>> = Outbox::new(QUEUE_DEPTH, Task::new(engine), Task::new(engine)),
        current_valid: Flag<Control>,
        current: Task<Reg> = Task::new(engine),
        /// The current task is a list of more than one row.
        several: Flag<Reg>,
        starts: Flag<Local>,
        mounts: Flag<Local>,
        failed: Flag<Control>,
        links: Memory<Word<In>, Word<Out>> =
            Memory::block(engine.join_window, Word::new(engine.place_bits()), Word::new(engine.place_bits())),
        wheels: Memory<Wheel<In>, Wheel<Out>> =
            Memory::distributed(engine.join_ways, Wheel::new(engine), Wheel::new(engine)),
        notches: Memory<Notch<In>, Notch<Out>> =
            Memory::distributed(engine.join_ways, Notch::new(engine), Notch::new(engine)),
        mounted: Word<Control> = engine.side_bits(),
        turning: Flag<Control>,
        turns: Flag<Local>,
        level: Word<Reg> = engine.side_bits(),
        notch: Notch<Local> = Notch::new(engine),
        /// A wheel moved in the last cycle, so its notch is still on its way from `links`.
        settling: Flag<Control>,
        settling_level: Word<Reg> = engine.side_bits(),
        settling_exhausted: Flag<Reg>,

        moves: Flag<Local>,
        chosen: Step<Local> = Step::new(engine),
        moved_valid: Flag<Control>,
        moved: Step<Reg> = Step::new(engine),
    }
}

impl Logic for Walker {
    #[hdl_gen]
    fn update(&mut self) {
        self.has_room.next = self.tasks.has_room.val();
        self.tasks.reserve.next = self.reserve.val();
        self.tasks.forgo.next = self.forgo.val();
        self.tasks.push.next = self.valid.val();
        Signals::link(self.task.val(), &mut self.tasks.data);
        self.tasks.pop.next = !self.current_valid.val() | self.starts.val();
        if self.tasks.pop.val() {
            self.current_valid.next = self.tasks.has_head.val();
            if self.tasks.has_head.val() {
                Signals::link(self.tasks.head.val(), &mut self.current);
                self.several.next = (self.tasks.head.step.action.val() == Action::Meet)
                    & (self.tasks.head.step.place.val() != self.tasks.head.newest.val());
            }
        }

        // Start a task.
        self.starts.next = self.current_valid.val() & self.may_move.val() & !self.turning.val();
        self.moves.next = self.starts.val() & !(self.failed.val() & (self.current.step.action.val() == Action::Meet));
        self.mounts.next = self.starts.val() & self.several.val() & !self.failed.val();
        Signals::link(self.current.step.val(), &mut self.chosen);
        self.links.write.next = self.starts.val() & self.current.linked.val();
        self.links.write_address.next = self.current.newest.val();
        self.links.write_data.next = self.current.step.place.val();
        self.wheels.write.next = self.mounts.val();
        self.wheels.write_address.next = self.mounted.val();
        self.wheels.write_data.side.next = self.current.step.side.val();
        self.wheels.write_data.oldest.next = self.current.step.place.val();
        self.wheels.write_data.newest.next = self.current.newest.val();
        if self.mounts.val() {
            self.mounted.next = self.mounted.val() + 1;
            self.level.next = self.mounted.val();
            self.settling_level.next = self.mounted.val();
            self.settling_exhausted.next = false;
        }
        if self.starts.val() & !self.failed.val() {
            self.failed.next = self.current.step.action.val() == Action::Fail;
            self.turning.next = (self.current.step.action.val() == Action::Meet)
                & self.current.step.emits.val()
                & (self.several.val() | self.mounted.val().any());
        }

        // Turn the last wheel. One that is exhausted goes back to its start, and carries to the one before.
        self.notches.write.next = self.settling.val();
        self.notches.write_address.next = self.settling_level.val();
        self.notches.write_data.successor.next = self.links.read_data.val();
        self.notches.write_data.exhausted.next = self.settling_exhausted.val();
        self.notches.read_address.next = self.level.val();
        self.wheels.read_address.next = self.level.val();
        Signals::link(self.notches.read_data.val(), &mut self.notch);
        if self.settling.val() & (self.settling_level.val() == self.level.val()) {
            Signals::link(self.notches.write_data.val(), &mut self.notch);
        }
        if self.turning.val() {
            self.chosen.action.next = Action::Meet;
            self.chosen.side.next = self.wheels.read_data.side.val();
            self.chosen.place.next = self.notch.successor.val();
            self.chosen.emits.next = !self.notch.exhausted.val();
            self.chosen.releases.next = false;
            if self.notch.exhausted.val() {
                self.chosen.place.next = self.wheels.read_data.oldest.val();
            }
            if self.notch.exhausted.val() & !self.level.val().any() {
                self.turning.next = false;
                self.mounted.next = 0.into();
            } else {
                self.turns.next = self.may_move.val();
            }
        }
        if self.turns.val() {
            self.moves.next = true;
            self.settling_level.next = self.level.val();
            self.settling_exhausted.next =
                !self.notch.exhausted.val() & (self.notch.successor.val() == self.wheels.read_data.newest.val());
            self.level.next = self.mounted.val() - 1;
            if self.notch.exhausted.val() {
                self.level.next = self.level.val() - 1;
            }
        }
        self.links.read.next = self.mounts.val() | self.turns.val();
        self.links.read_address.next = self.chosen.place.val();
        self.settling.next = self.links.read.val();

        self.emits.next = self.moves.val() & self.chosen.emits.val();
        self.moved_valid.next = self.moves.val();
        if self.moves.val() {
            Signals::link(self.chosen.val(), &mut self.moved);
        }
        self.has_move.next = self.moved_valid.val();
        Signals::link(self.moved.val(), &mut self.step);

        self.tasks.clear.next = self.clear.val();
        if self.clear.val() {
            self.current_valid.next = false;
            self.failed.next = false;
            self.mounted.next = 0.into();
            self.turning.next = false;
            self.moved_valid.next = false;
        }
    }
}
