//! Takes the hits of a scan one at a time, while the scan goes on.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::compare::{group_lanes, groups, lane_bits};
use super::scanner::Hits;
use super::step::{Action, Task};

module! {
    /// Turns `hits` into the step that they announce, if any, and a Meet for each lane, the lowest first. A `task` is
    /// `valid` only while `has_room`.
    ///
    /// A task a cycle, with a latency of 1.
    pub struct Picker(engine: &Engine) {
        pub clear: Flag<In>,
        pub has_hits: Flag<In>,
        pub hits: Hits<In> = Hits::new(engine),
        pub pop: Flag<Out>,
        pub has_room: Flag<In>,
        pub valid: Flag<Out>,
        pub task: Task<Out> = Task::new(engine),

        active: Flag<Control>,
        left: Hits<Reg> = Hits::new(engine),
        /// The announcement or a lower group goes first.
        deferred: Vec<Flag<Local>> = many(groups(engine) + 1, |_| Flag::default()),
        rests: Vec<Word<Local>> = many(groups(engine), |_| Word::new(group_lanes(engine) as u32)),
        more: Flag<Local>,
        lowest: Word<Local> = group_lanes(engine) as u32,
        /// For each bit of a lane's number in its group, the lanes that have it.
        digits: Vec<Word<Fixed>> = digits(group_lanes(engine)),
        lanes: Vec<Word<Local>> = many(address_bits(group_lanes(engine)) as usize + 1, |_| Word::new(lane_bits(engine))),
        line: Word<Local> = engine.place_bits(),
        _lane_bits: usize = lane_bits(engine) as usize,
        _group_lanes: usize = group_lanes(engine),
    }
}

fn digits(lanes: usize) -> Vec<Word<Fixed>> {
    many(address_bits(lanes) as usize, |digit| {
        Word::fixed(lanes as u32, (0..lanes as u64).map(|lane| (lane >> digit & 1) << lane).sum())
    })
}

impl Logic for Picker {
    #[hdl_gen]
    fn update(&mut self) {
        self.deferred[0].next = self.left.line.announces.val();
        for i in 0..self.rests.len() {
            self.deferred[i + 1].next = self.deferred[i].val() | self.left.groups[i].val().any();
            self.rests[i].next = self.left.groups[i].val();
            if !self.deferred[i].val() {
                self.rests[i].next = self.left.groups[i].val() & (self.left.groups[i].val() - 1);
                self.lowest.next = self.left.groups[i].val() ^ self.rests[i].val();
                self.lanes[0].next = (i * self._group_lanes).into();
            }
            if self.rests[i].val().any() {
                self.more.next = true;
            }
        }
        for i in 0..self.digits.len() {
            self.lanes[i + 1].next =
                self.lanes[i].val().replace_bit(i, (self.lowest.val() & self.digits[i].val()).any());
        }

        self.valid.next = self.active.val() & self.has_room.val();
        Signals::link(self.left.line.step.val(), &mut self.task.step);
        self.line.next = self.left.line.number.val();
        if !self.left.line.announces.val() {
            self.task.step.action.next = Action::Meet;
            self.task.step.side.next = (self.left.line.step.side.val() == 0).into();
            self.task.step.place.next = (self.line.val() << self._lane_bits) | self.lanes[self.digits.len()].val();
            self.task.step.emits.next = true;
            self.task.step.releases.next = false;
        }
        self.task.newest.next = self.task.step.place.val();

        self.pop.next = !self.active.val() | (self.has_room.val() & !self.more.val());
        if self.pop.val() {
            self.active.next = self.has_hits.val();
            if self.has_hits.val() {
                Signals::link(self.hits.val(), &mut self.left);
            }
        } else if self.has_room.val() {
            self.left.line.announces.next = false;
            Signals::link(self.rests.val(), &mut self.left.groups);
        }
        if self.clear.val() {
            self.active.next = false;
        }
    }
}
