//! What the translations of all nodes share: where values and tags are, state, and the flow of tokens.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Deref, DerefMut};

use weir_bitstreams::settings::sequencer::Slot;
use weir_bitstreams::{Cause, Opcode, Signal};

use super::code::{Array, Code, NEVER, Test, ZERO, constant, is_true};
use super::memory::Request;
use super::tags::{Bits, Tags};
use crate::ir::{Argument, Mask, NodeId, Operand, PlacedGraph, Program, SlotConstraint, TagId, ValueId};

pub const SEQUENCE: Argument = Argument::Slot(0, Slot::Sequence);
pub const SIGNAL: Argument = Argument::Slot(0, Slot::Signal);

/// What the set-up writes when a node is new.
#[derive(Clone, Copy)]
pub enum Initial {
    Register(Argument, Argument),
    Word(Array, Argument),
    /// So many words.
    Words(Array, usize, Argument),
}

/// Instructions that run on the tokens of one mask.
struct Section {
    mask: Mask,
    end: Argument,
}

pub struct Translator<'a> {
    pub placed: PlacedGraph<'a>,
    pub code: Code,
    pub tags: Tags,
    /// What is known of the program so far.
    pub program: Program,
    pub requests: BTreeMap<NodeId, Request>,
    pub initials: BTreeMap<NodeId, Vec<Initial>>,
    /// The values that operations here have made.
    pub values: BTreeMap<ValueId, Argument>,
    /// The results of each routine.
    pub routines: BTreeMap<NodeId, Vec<Argument>>,
    /// The vector part is being made.
    pub is_vector: bool,
    /// Copies of the slots that results have taken.
    pub displaced: BTreeMap<usize, Argument>,
    /// Where the token that is on its way returns to, and where the scalar part ends.
    pub link: Argument,
    pub exit: Argument,
    /// Where the state lies.
    allocated: &'a Program,
    /// The words of the tokens that nodes here make, by node and slot.
    results: BTreeMap<(NodeId, usize), Argument>,
    contexts: BTreeMap<NodeId, Argument>,
    section: Option<Section>,
    /// What has been computed for the tokens of each mask.
    known: HashMap<(Mask, Opcode, [Argument; 3]), Argument>,
}

impl Deref for Translator<'_> {
    type Target = Code;

    fn deref(&self) -> &Code {
        &self.code
    }
}

impl DerefMut for Translator<'_> {
    fn deref_mut(&mut self) -> &mut Code {
        &mut self.code
    }
}

impl<'a> Translator<'a> {
    pub fn new(placed: PlacedGraph<'a>, allocated: &'a Program) -> Self {
        let mut code = Code::default();
        let (link, exit) = (code.register(), code.label());
        let (program, requests, initials, values, displaced, results, contexts, section, known) = Default::default();
        let tags = Tags::new(placed);
        Translator {
            placed,
            code,
            tags,
            program,
            requests,
            initials,
            values,
            routines: BTreeMap::new(),
            is_vector: true,
            displaced,
            link,
            exit,
            allocated,
            results,
            contexts,
            section,
            known,
        }
    }

    pub fn value(&mut self, value: ValueId) -> Argument {
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let definition = &self.placed.graph[value];
        let maker = definition.producer.filter(|&node| self.placed.is_in_sequencer(node));
        match (maker, definition.constraint) {
            (Some(maker), SlotConstraint::Fixed(slot)) => self.result(maker, slot),
            (Some(_), SlotConstraint::Any) => *self.values.entry(value).or_insert_with(|| self.code.register()),
            _ => self.slot(self.placed.slot(value).expect("a value that enters the sequencer has a slot")),
        }
    }

    /// What a slot held when the token came.
    pub fn slot(&self, slot: usize) -> Argument {
        let words = self.placed.engine.row_words;
        self.displaced.get(&slot).copied().unwrap_or(Argument::Slot(slot / words, Slot::Cell(slot % words)))
    }

    pub fn operand(&mut self, operand: Operand) -> Argument {
        match operand {
            Operand::Null => Argument::Null,
            Operand::Constant(word) => Argument::Constant(word),
            Operand::Parameter(index) => Argument::Parameter(index),
            Operand::Value(value) => self.value(value),
        }
    }

    /// A word of the tokens that a node makes.
    pub fn result(&mut self, node: NodeId, slot: usize) -> Argument {
        *self.results.entry((node, slot)).or_insert_with(|| self.code.register())
    }

    /// The current token's context from a key table.
    pub fn context(&mut self, table: NodeId) -> Argument {
        match self.placed.context_field(table) {
            Some(field) => Argument::Slot(0, Slot::Context(field)),
            None => *self.contexts.entry(table).or_insert_with(|| self.code.register()),
        }
    }

    /// The contexts, rows or partial matches for which a node has room: a power of two.
    pub fn room(&self, node: NodeId) -> usize {
        self.allocated.rooms.get(&node).copied().unwrap_or(2)
    }

    /// So many words of the node's own state.
    pub fn words(&mut self, node: NodeId, count: usize) -> Array {
        let request = self.requests.entry(node).or_default();
        let first = self.allocated.allocations.get(&node).map_or(0, |allocation| allocation.words.start);
        let used = request.words(|owner| self.allocated.rooms.get(&owner).copied().unwrap_or(0));
        request.fixed += count;
        Array(first + used)
    }

    /// The same, for each of those that `owner` has [`room`](Self::room) for.
    pub fn array(&mut self, node: NodeId, owner: NodeId, each: usize) -> Array {
        let array = self.words(node, 0);
        *self.requests.entry(node).or_default().each.entry(owner).or_default() += each;
        array
    }

    /// A register of the node's own, which keeps its value from one token to the next.
    pub fn variable(&mut self, node: NodeId, initial: Argument) -> Argument {
        let request = self.requests.entry(node).or_default();
        let first = self.allocated.allocations.get(&node).map_or(0, |allocation| allocation.registers.start);
        let register = Argument::Scalar(first + request.registers);
        request.registers += 1;
        self.initially(node, Initial::Register(register, initial));
        register
    }

    pub fn initially(&mut self, node: NodeId, initial: Initial) {
        self.initials.entry(node).or_default().push(initial);
    }

    /// Goes on with the tokens of the mask.
    pub fn run_on(&mut self, mask: &Mask) {
        if self.section.as_ref().is_none_or(|section| section.mask != *mask) {
            self.run_on_all();
            let (end, bits) = (self.code.label(), self.bits(mask));
            let test = self.meets(&bits);
            self.unless(test, end);
            self.section = Some(Section { mask: mask.clone(), end });
        }
    }

    /// Notes that all tokens meet the mask.
    pub fn assume(&mut self, mask: &Mask) {
        self.section = Some(Section { mask: mask.clone(), end: self.code.label() });
    }

    /// Ends the section. In the vector part, what follows must be a When or a Done.
    pub fn run_on_all(&mut self) {
        if let Some(section) = self.section.take() {
            self.code.bind(section.end);
        }
    }

    /// The same, at a point where other tokens may join.
    pub fn forget(&mut self) {
        self.run_on_all();
        self.known.clear();
    }

    /// Computes this once for the tokens of the section. The operands must not change meanwhile.
    pub fn shared(&mut self, opcode: Opcode, operands: [Argument; 3]) -> Argument {
        let mask = self.section.as_ref().map(|section| section.mask.clone()).unwrap_or_default();
        *self.known.entry((mask, opcode, operands)).or_insert_with(|| self.code.compute3(opcode, operands))
    }

    /// Notes that a word has changed, so that nothing computed from it is used again.
    pub fn changes(&mut self, word: Argument) {
        self.known.retain(|(_, _, operands), _| !operands.contains(&word));
    }

    /// Whether all tokens of the section meet the mask.
    pub fn covers_section(&self, mask: &Mask) -> bool {
        self.section.as_ref().is_some_and(|section| self.placed.graph.covers(mask, &section.mask))
    }

    /// Whether a token of the section meets the mask, as a word.
    pub fn flag(&mut self, mask: &Mask) -> Argument {
        self.flagged(mask, 1)
    }

    /// `flag` for a token of the section that meets the mask, and 0 for another.
    pub fn flagged(&mut self, mask: &Mask, flag: i64) -> Argument {
        if self.covers_section(mask) {
            return Argument::Constant(flag);
        }
        let words = self.tags.words.clone().into_iter().zip(self.bits(mask)).filter(|(_, bits)| *bits != 0);
        let met = words.fold(None, |any, (word, bits)| {
            let met = self.shared(Opcode::BitAnd, [word, Argument::Constant(bits as i64), Argument::Constant(flag)]);
            Some(any.map_or(met, |any| self.shared(Opcode::BitOr, [any, met, Argument::Null])))
        });
        met.unwrap_or(ZERO)
    }

    pub fn bits<'t>(&self, tags: impl IntoIterator<Item = &'t TagId>) -> Bits {
        self.tags.bits(self.placed, tags)
    }

    /// Holds if the current token has any of these tags.
    pub fn meets(&mut self, bits: &Bits) -> Test {
        self.has_any(&self.tags.words.clone(), bits)
    }

    /// The same, for a copy of its tags.
    pub fn has_any(&mut self, tags: &[Argument], bits: &Bits) -> Test {
        let words = tags.iter().zip(bits).filter(|(_, bits)| **bits != 0);
        let tests: Vec<Test> =
            words.map(|(&word, &bits)| (Opcode::BitAnd, word, Argument::Constant(bits as i64))).collect();
        if tests.len() < 2 {
            return tests.first().copied().unwrap_or(NEVER);
        }
        // An earlier When of the vector part may have left tokens out, and this one is for all.
        let next = self.code.label();
        self.jump(next);
        self.bind(next);
        let any = tests.into_iter().fold(ZERO, |any, (opcode, word, bits)| {
            let met = self.compute(opcode, word, bits);
            self.compute(Opcode::BitOr, any, met)
        });
        (Opcode::NotEqual, any, ZERO)
    }

    /// Whether the test holds, as a word.
    pub fn truth(&mut self, (opcode, a, b): Test) -> Argument {
        let result = self.compute(opcode, a, b);
        if opcode == Opcode::BitAnd { self.compute(Opcode::NotEqual, result, ZERO) } else { result }
    }

    /// Whether the current token is the end of the input.
    pub fn is_end(&mut self) -> Argument {
        let test = self.meets(&self.tags.end());
        self.truth(test)
    }

    /// Gives the current token these tags too.
    pub fn add_tags(&mut self, bits: &Bits) {
        for (word, &bits) in self.tags.words.clone().into_iter().zip(bits).filter(|(_, bits)| **bits != 0) {
            self.set(word, Opcode::BitOr, word, Argument::Constant(bits as i64));
        }
    }

    /// Gives it just these.
    pub fn set_tags(&mut self, bits: &Bits) {
        for (word, &bits) in self.tags.words.clone().into_iter().zip(bits) {
            self.assign(word, Argument::Constant(bits as i64));
        }
    }

    /// The scalar part's `if`.
    pub fn when(&mut self, test: Test, then: impl FnOnce(&mut Self)) {
        let end = self.code.label();
        self.unless(test, end);
        then(self);
        self.bind(end);
    }

    /// Runs the body for as long as the test, which is computed before each round, holds.
    pub fn repeat(&mut self, test: impl FnOnce(&mut Self) -> Test, body: impl FnOnce(&mut Self)) {
        let top = self.here();
        let test = test(self);
        self.when(test, |this| {
            body(this);
            this.jump(top);
        });
    }

    /// Runs code that sends tokens of its own down the chain. The current token's tags, and `words`, are put back after.
    pub fn interrupt(&mut self, words: &[Argument], body: impl FnOnce(&mut Self)) {
        let places = [&self.tags.words[..], &[self.link], words].concat();
        let saved: Vec<Argument> = places.iter().map(|&place| self.copy(place)).collect();
        body(self);
        places.into_iter().zip(saved).for_each(|(place, saved)| self.assign(place, saved));
    }

    /// Runs code that takes the current token's place, and gets a copy of its tags. The token then goes no further.
    pub fn replace(&mut self, body: impl FnOnce(&mut Self, &[Argument])) {
        let link = self.link;
        let (back, tags) = (self.copy(link), self.tags.words.clone());
        let tags: Vec<Argument> = tags.into_iter().map(|word| self.copy(word)).collect();
        body(self, &tags);
        self.jump(back);
    }

    /// Takes the current token through the chain from `rest` on, and comes back.
    pub fn send(&mut self, rest: Argument) {
        self.code.call(rest, self.link);
    }

    /// Where the word is true, the token becomes this error of the node's, and goes no further.
    pub fn fail_if(&mut self, condition: Argument, cause: Cause, node: NodeId) {
        self.when(is_true(condition), |this| {
            let signal = Signal { cause, site: this.placed.site(node) };
            this.assign(SIGNAL, constant(signal.code() as usize));
            this.code.jump(this.exit);
        });
    }
}
