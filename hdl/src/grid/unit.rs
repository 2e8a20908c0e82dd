//! An operation unit, with its share of the switchbox.

use weir_bitstreams::settings::Operation;
use weir_bitstreams::word::PART_BITS;
use weir_bitstreams::{Cause, Engine, Extra, Opcode, Signal};
use weir_rtl::prelude::*;

use super::alu::Alu;
use super::combine::GUARD_BITS;
use super::divide::Divide;
use super::multiply::Multiply;
use super::operands::Operands;
use super::state::StateUnit;
use crate::fabric::{Bus, Cell, Token, settings};

settings! {
    OperationSettings(Operation) {
        words: opcode, a, b, c, target, site, scope, when, sets, constant;
        flags: a_constant, a_null, b_constant, b_null, raises;
    }
}

bundle! {
    /// What a unit does to a token as it leaves the column.
    pub struct Effect<R>(engine: &Engine) {
        /// `result` goes into the word `target`.
        writes: Flag<R>,
        target: Word<R> = engine.slot_bits(),
        result: Cell<R> = Cell::new(engine.width()),
        /// Tags that the token gains.
        tags: Word<R> = engine.tag_bits(),
        /// The token becomes the error whose signal is `code`.
        raises: Flag<R>,
        code: Word<R> = Signal::BITS,
        /// `result` is a word of state on its way to memory, with these guard bits.
        swaps: Flag<R>,
        guard: Word<R> = GUARD_BITS,
    }
}

module! {
    /// Picks operands from `entry`, and `1 + work_cycles` later gives the `effect` on that token, whose tags must then
    /// be on `leaving_tags`. While its [`Operation`] is all zeros it is not `active` and has no effect.
    ///
    /// A row a cycle, never stalled. Costs its [`Operands`], an [`Alu`], and its `extra`.
    pub struct Unit(engine: &Engine, shifts: bool, extra: Extra, work_cycles: usize, ways: usize) {
        pub bus: Bus<In>,
        /// The number of the unit's settings in its lane.
        pub part: Word<In> = PART_BITS,
        /// There is a token on `entry`.
        pub valid: Flag<In>,
        pub entry: Token<In> = Token::new(engine),
        /// Those of its words that may be operands.
        pub readable: Vec<Cell<In>> = many(ways, |_| Cell::new(engine.width())),
        /// The tags of the token that `effect` is for.
        pub leaving_tags: Word<In> = engine.tag_bits(),
        pub effect: Effect<Out> = Effect::new(engine),
        /// The unit has an operation.
        pub active: Flag<Out>,
        settings: OperationSettings = OperationSettings::new(&Operation::new(engine)),
        opcode: Choice<Local, Opcode>,
        site: Word<Local> = Signal::BITS,
        site_code: Word<Local> = Signal::BITS,
        in_use: Flag<Reg>,
        holds_state: Flag<Reg>,

        meets_when: Flag<Local>,
        operands: Operands = Operands::new(engine, ways, matches!(extra, Extra::State { .. })),

        alu: Vec<Alu> = many(usize::from(extra != Extra::Divider), |_| Alu::new(engine.width(), shifts)),
        early: Vec<Delay<Cell<In>, Cell<Out>>> = many(usize::from(extra != Extra::Divider), |_| {
            Delay::new(work_cycles, Cell::new(engine.width()), Cell::new(engine.width()))
        }),
        holds: Delay<Flag<In>, Flag<Out>> = Delay::new(work_cycles, Flag::default(), Flag::default()),
        multiply: Vec<Multiply> = many(usize::from(extra == Extra::Multiplier), |_| Multiply::new(engine.width())),
        divide: Vec<Divide> = many(usize::from(extra == Extra::Divider), |_| Divide::new(engine)),
        state: Vec<StateUnit> = match extra {
            Extra::State { words } => vec![StateUnit::new(engine, words)],
            _ => Vec::new(),
        },
        /// The result, or for a state unit its operand: what may raise a fault.
        judged: Cell<Local> = Cell::new(engine.width()),
        judges: Flag<Local>,
        _is_short: bool = work_cycles == 0,
        _cause_bits: usize = Signal::CAUSE_BITS as usize,
    }
}

impl Logic for Unit {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self.part.val();
        self.opcode.next = self.settings.opcode.val().into();
        self.site.next = self.settings.site.val();
        self.site_code.next = self.site.val() << self._cause_bits;
        self.in_use.next = (self.settings.scope.val() | self.settings.when.val()).any();
        self.active.next = self.in_use.val();
        self.holds_state.next = self.settings.opcode.val() >= Opcode::Sum;

        // Pick the operands.
        self.meets_when.next = (self.entry.tags.val() & self.settings.when.val()).any();
        self.operands.meets_when.next = self.meets_when.val();
        self.operands.sources[0].way.next = self.settings.a.val();
        self.operands.sources[0].is_constant.next = self.settings.a_constant.val();
        self.operands.sources[0].is_null.next = self.settings.a_null.val();
        self.operands.sources[1].way.next = self.settings.b.val();
        self.operands.sources[1].is_constant.next = self.settings.b_constant.val();
        self.operands.sources[1].is_null.next = self.settings.b_null.val();
        self.operands.constant.next = self.settings.constant.val();
        self.operands.selects.next = self.opcode.val() == Opcode::Select;
        self.operands.counts.next = self.opcode.val() == Opcode::Count;
        self.operands.condition.next = self.settings.c.val();
        Signals::link(self.readable.val(), &mut self.operands.words);

        // Compute, on whichever of these the unit has.
        for i in 0..self.alu.len() {
            self.alu[i].opcode.next = self.opcode.val();
            self.alu[i].site_code.next = self.site_code.val();
            Signals::link(self.operands.a.val(), &mut self.alu[i].a);
            Signals::link(self.operands.b.val(), &mut self.alu[i].b);
            self.alu[i].picks_a.next = self.operands.picks_a.val();
            Signals::link(self.alu[i].result.val(), &mut self.early[i].entry);
            Signals::link(self.early[i].exit.val(), &mut self.judged);
            self.holds.entry.next = self.alu[i].holds.val();
        }
        for i in 0..self.multiply.len() {
            self.multiply[i].a.next = self.operands.a.value.val();
            self.multiply[i].b.next = self.operands.b.value.val();
            self.multiply[i].opcode.next = self.opcode.val();
            self.multiply[i].site_code.next = self.site_code.val();
            Signals::link(self.early[i].exit.val(), &mut self.multiply[i].inherited);
            Signals::link(self.multiply[i].result.val(), &mut self.judged);
        }
        for i in 0..self.divide.len() {
            Signals::link(self.bus.val(), &mut self.divide[i].bus);
            self.divide[i].part.next = self.part.val();
            self.divide[i].opcode.next = self.opcode.val();
            self.divide[i].site_code.next = self.site_code.val();
            Signals::link(self.operands.a.val(), &mut self.divide[i].a);
            Signals::link(self.operands.b.val(), &mut self.divide[i].b);
            Signals::link(self.divide[i].result.val(), &mut self.judged);
        }
        Signals::link(self.judged.val(), &mut self.effect.result);
        for i in 0..self.state.len() {
            Signals::link(self.bus.val(), &mut self.state[i].bus);
            self.state[i].part.next = self.part.val();
            self.state[i].active.next = self.holds_state.val();
            self.state[i].opcode.next = self.opcode.val();
            self.state[i].site_code.next = self.site_code.val();
            self.state[i].cycle_top.next = self.settings.constant.val();
            self.state[i].valid.next = self.valid.val() & (self.entry.cause.val() == Cause::Row);
            self.state[i].writes.next = self.meets_when.val();
            self.state[i].tags.next = self.entry.tags.val();
            Signals::link(self.entry.contexts.val(), &mut self.state[i].contexts);
            self.state[i].guards.next = self.entry.sequence.val();
            Signals::link(self.operands.a.val(), &mut self.state[i].a);
            Signals::link(self.operands.b.val(), &mut self.state[i].b);
            if self.holds_state.val() {
                Signals::link(self.state[i].result.val(), &mut self.effect.result);
            }
        }

        self.effect.writes.next = (self.leaving_tags.val() & self.settings.scope.val()).any();
        self.effect.target.next = self.settings.target.val();
        self.judges.next = (self.leaving_tags.val() & self.settings.when.val()).any();
        self.effect.raises.next = self.judges.val() & self.settings.raises.val() & self.judged.fault.val();
        self.effect.code.next = self.judged.value.val();
        for i in 0..self.alu.len() {
            if self._is_short {
                self.effect.code.next = self.alu[i].code.val();
            }
        }
        if self.judges.val() & self.holds.exit.val() {
            self.effect.tags.next = self.settings.sets.val();
        }
        for i in 0..self.state.len() {
            self.operands.swaps.next = self.state[i].may_swap.val();
            self.operands.swap_slot.next = self.state[i].swap_slot.val();
            self.effect.guard.next = self.state[i].guard.val();
            if self.state[i].has_swapped.val() {
                self.effect.swaps.next = true;
                self.effect.writes.next = true;
                self.effect.target.next = self.state[i].swap_slot.val();
            }
        }
    }
}
