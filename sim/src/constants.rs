//! Finds the bits that can never change while some inputs are held.
//!
//! The proof is by induction from the present state. Every bit is first assumed to keep its present value. The
//! assumption is withdrawn for free inputs, for state that the next edge changes, and then for whatever those can
//! reach, until nothing more is withdrawn.

use weir_rtl::netlist::{Node, NodeId, Op, mask};

use crate::interpreter::Interpreter;
use crate::memories::Memories;
use crate::model::{DelayLine, Model, Source};
use crate::worklist::{Item, Worklist};

pub(crate) struct Constants<'a> {
    model: &'a Model,
    /// Every node's present value.
    values: &'a [u64],
    /// The bits that may come to differ from their present value, for each node and each line.
    nodes: Vec<u64>,
    lines: Vec<u64>,
    /// Whether each RAM may be written.
    written: Vec<bool>,
    /// The bits that may ever be set in each RAM.
    used_bits: Vec<u64>,
}

impl<'a> Constants<'a> {
    /// For a settled interpreter, with a flag for each input slot that is held.
    pub fn find(interpreter: &'a Interpreter, held: &[bool]) -> Self {
        Self::find_with(interpreter, held, |_| false)
    }

    /// As if the pinned lines could not be written.
    pub fn find_with(interpreter: &'a Interpreter, held: &[bool], is_pinned: impl Fn(usize) -> bool) -> Self {
        let Interpreter { model, values, memories, .. } = interpreter;
        Self::search(model, values, memories, interpreter.worklist(), held, is_pinned)
    }

    /// For a folded model, as if its rare flags could not be set.
    pub fn speculate(model: &'a Model, values: &'a [u64], memories: &Memories, held: &[bool]) -> Self {
        Self::search(model, values, memories, Worklist::new(model), held, |line| model.is_unset_rare_flag(line))
    }

    fn search(
        model: &'a Model,
        values: &'a [u64],
        memories: &Memories,
        mut work: Worklist,
        held: &[bool],
        is_pinned: impl Fn(usize) -> bool,
    ) -> Self {
        let mut found = Self {
            model,
            values,
            nodes: vec![0; model.nodes.len()],
            lines: vec![0; model.lines.len()],
            written: vec![false; model.rams.len()],
            used_bits: model
                .rams
                .iter()
                .map(|ram| ram.memory().map_or(u64::MAX, |memory| memories.used_bits[memory]))
                .collect(),
        };
        work.wake_state();
        for (id, node) in (0..).map(NodeId).zip(&model.nodes) {
            if matches!(node.op, Op::Input { word, .. } if !held[word as usize]) {
                found.nodes[id.index()] = mask(node.width);
                work.wake_readers(Item::Node(id));
            }
        }
        loop {
            while let Some(id) = work.next_node() {
                let bits = found.varying_in_node(model.nodes[id.index()]);
                if widen(&mut found.nodes[id.index()], bits) {
                    work.wake_readers(Item::Node(id));
                }
            }
            let (lines, rams) = work.take_state();
            if lines.is_empty() && rams.is_empty() {
                return found;
            }
            for line in lines.into_iter().filter(|&line| !is_pinned(line)) {
                let bits = found.varying_in_line(&model.lines[line]);
                if widen(&mut found.lines[line], bits) {
                    work.wake_readers(Item::Line(line));
                }
            }
            for ram in rams {
                let [write, _, data] = model.rams[ram].operands().map(|id| found.most(id));
                if write != 0
                    && widen(&mut found.used_bits[ram], data) | !std::mem::replace(&mut found.written[ram], true)
                {
                    work.wake_readers(Item::Ram(ram));
                }
            }
        }
    }

    /// Puts the constants into the model, or a copy with further parts, and leaves out all that is then dead.
    pub fn fold(&self, model: &Model) -> Model {
        let node = |id: NodeId| {
            let node = model.nodes[id.index()];
            match (node.op, self.nodes.get(id.index())) {
                (_, Some(0)) => Node { op: Op::Const(self.value(id)), ..node },
                (Op::Register(line), None) if self.lines.get(line as usize) == Some(&0) => {
                    Node { op: Op::Const(model.line_output(line as usize)), ..node }
                }
                _ => node,
            }
        };
        let may_change = |ram: usize| self.written.get(ram).is_none_or(|&written| written && self.used_bits[ram] != 0);
        let is_kept = |ram: usize| model.rams[ram].kept && may_change(ram);
        // Most of an engine is dead by now, and need not be simplified.
        let mut model = model.live_part(node, is_kept);
        let builder = model.open(|_, _, _| None);
        model.close(builder);
        model
    }

    /// For compiled code, which does not track what it stores.
    pub fn note_used_bits(&self, memories: &mut Memories) {
        for (ram, &bits) in self.model.rams.iter().zip(&self.used_bits) {
            if let Some(memory) = ram.memory() {
                memories.used_bits[memory] = bits;
            }
        }
    }

    pub fn is_steady(&self, line: usize) -> bool {
        self.lines[line] == 0
    }

    /// For a pinned line: it is steady only because of its pin.
    pub fn could_change(&self, line: usize) -> bool {
        self.varying_in_line(&self.model.lines[line]) != 0
    }

    fn value(&self, id: NodeId) -> u64 {
        self.values[id.index()]
    }

    fn varying(&self, id: NodeId) -> u64 {
        self.nodes[id.index()]
    }

    /// The bits that are always set, which is also the least value.
    fn least(&self, id: NodeId) -> u64 {
        self.value(id) & !self.varying(id)
    }

    /// The bits that may be set, which is also the greatest value.
    fn most(&self, id: NodeId) -> u64 {
        self.value(id) | self.varying(id)
    }

    fn varying_in_line(&self, line: &DelayLine) -> u64 {
        let entering = match line.source {
            Source::Node(node) => self.varying(node),
            Source::Product { factors, .. } if factors.iter().any(|&factor| self.most(factor) == 0) => 0,
            Source::Division { operands: [high, _, divisor], .. } if self.least(high) >= self.most(divisor) => 0,
            source if source.operands().iter().all(|&operand| self.varying(operand) == 0) => 0,
            _ => mask(line.width),
        };
        let next = line.next(self.values);
        self.model.cells[line.cells.clone()].iter().fold(entering, |bits, cell| bits | (cell ^ next))
    }

    fn varying_in_node(&self, node: Node) -> u64 {
        use Op::*;
        let varying = |id| self.varying(id);
        let bits = match node.op {
            Register(line) => self.lines[line as usize],
            Read { memory, address } if self.written[memory as usize] || varying(address) != 0 => {
                self.used_bits[memory as usize]
            }
            op if op.operands().all(|operand| varying(operand) == 0) => 0,
            Not(a) => varying(a),
            And(a, b) => (varying(a) | varying(b)) & self.most(a) & self.most(b),
            Or(a, b) => (varying(a) | varying(b)) & !self.least(a) & !self.least(b),
            Xor(a, b) => varying(a) | varying(b),
            Add(a, b) => {
                let sum = self.most(a).saturating_add(self.most(b));
                from_lowest(varying(a) | varying(b)) & u64::MAX.unbounded_shr(sum.leading_zeros())
            }
            Sub(a, b) => from_lowest(varying(a) | varying(b)),
            Eq(a, b) => u64::from((self.value(a) ^ self.value(b)) & !varying(a) & !varying(b) == 0),
            Lt(a, b) => u64::from(self.least(a) < self.most(b) && self.most(a) >= self.least(b)),
            Shl(a, _) | Shr(a, _) | SignedShr(a, _) if self.most(a) == 0 => 0,
            Mux(c, a, b) if varying(c) != 0 => varying(a) | varying(b) | (self.value(a) ^ self.value(b)),
            Mux(c, a, b) => varying(if self.value(c) != 0 { a } else { b }),
            // These only move bits, so they move the varying ones alike.
            Shl(a, b) | Shr(a, b) | SignedShr(a, b) if varying(b) == 0 && a != b => self.moved(node, a),
            Slice(a, _) | ZeroExtend(a) | SignExtend(a) => self.moved(node, a),
            _ => u64::MAX,
        };
        bits & mask(node.width)
    }

    fn moved(&self, node: Node, operand: NodeId) -> u64 {
        let bits = |id| Some(if id == operand { self.varying(id) } else { self.value(id) });
        node.evaluate(&self.model.nodes, bits).expect("the operation is pure")
    }
}

/// Adds `more` to `bits`, and tells whether any was new.
fn widen(bits: &mut u64, more: u64) -> bool {
    std::mem::replace(bits, *bits | more) != *bits
}

/// All bits from the lowest set one up, which is as far as a carry reaches.
fn from_lowest(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}
