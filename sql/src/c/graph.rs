//! Builds word operations, each once and only where it is needed. No value here is ever NULL.

use std::collections::{HashMap, HashSet};

use super::fraction::Double;
use crate::bounds::{self, Bounds};
use crate::{Binary, Comparison, Expr, Op, Span, Unary};

/// A node of a [`Graph`]. Operands have lower numbers than their users.
pub type Id = usize;

#[derive(Clone)]
pub struct Graph {
    pub word_bits: u32,
    /// The place in the C file that new operations get.
    pub span: Span,
    /// Counts what has been done, to bound it.
    pub work: usize,
    /// The doubles that are also known as fractions.
    pub fractions: HashMap<Id, Double>,
    nodes: Vec<Node>,
    ids: HashMap<Op<Id>, Id>,
}

#[derive(Clone)]
pub struct Node {
    pub op: Op<Id>,
    pub expr: Expr,
    pub bounds: Bounds,
    pub may_fault: bool,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    pub fn new(word_bits: u32) -> Self {
        Graph {
            word_bits,
            span: Span::default(),
            work: 0,
            fractions: HashMap::new(),
            nodes: Vec::new(),
            ids: HashMap::new(),
        }
    }

    pub fn column(&mut self, index: usize, bounds: Bounds) -> Id {
        self.insert(Node { op: Op::Column(index), expr: Expr::column(index, self.span), bounds, may_fault: false })
    }

    pub fn constant(&mut self, value: i64) -> Id {
        let expr = Expr::constant(Some(value), self.span);
        self.insert(Node { op: Op::Constant(Some(value)), expr, bounds: Bounds::new(value, value), may_fault: false })
    }

    pub fn value(&self, id: Id) -> Option<i64> {
        self[id].expr.as_constant().flatten()
    }

    pub fn binary(&mut self, op: Binary, left: Id, right: Id) -> Id {
        self.apply(Op::Binary(op, left, right))
    }

    pub fn with_constant(&mut self, op: Binary, left: Id, right: i64) -> Id {
        let right = self.constant(right);
        self.binary(op, left, right)
    }

    pub fn not(&mut self, condition: Id) -> Id {
        self.apply(Op::Unary(Unary::Not, condition))
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        self.apply(Op::If(condition, then, otherwise))
    }

    /// The value, or a fault where it lies outside `allowed`.
    pub fn check(&mut self, value: Id, allowed: Bounds) -> Id {
        let Bounds { low, high } = allowed.clamped(Bounds::word(self.word_bits));
        self.apply(Op::CheckRange { value, low: low as i64, high: high as i64 })
    }

    /// The value, or the fault of one of `others`.
    pub fn after(&mut self, others: &[Id], mut value: Id) -> Id {
        for &other in others {
            if self[other].may_fault {
                let zero = self.binary(Binary::BitXor, other, other);
                let zero = self.check(zero, Bounds::new(0, 0));
                value = self.binary(Binary::Add, value, zero);
            }
        }
        value
    }

    pub fn apply(&mut self, op: Op<Id>) -> Id {
        self.work += 1;
        if let Some(id) = self.ids.get(&op).copied().or_else(|| self.simplified(op)) {
            return id;
        }
        let expr = Expr::folded(op.map(|&id| self[id].expr.clone()), self.span, self.word_bits);
        if let Some(&operand) = op.operands().find(|&&id| self[id].expr.address() == expr.address()) {
            return operand;
        }
        let (bounds, faults) = bounds::of(op.map(|&id| self[id].bounds), self.word_bits);
        let may_fault = faults || op.operands().any(|&id| self[id].may_fault);
        let only_value = (bounds.low == bounds.high && !may_fault).then_some(bounds.low as i64);
        match expr.as_constant().flatten().or(only_value) {
            Some(value) => self.constant(value),
            None => self.insert(Node { op, expr, bounds, may_fault }),
        }
    }

    fn insert(&mut self, node: Node) -> Id {
        *self.ids.entry(node.op).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn is(&self, id: Id, value: i64) -> bool {
        self.value(id) == Some(value)
    }

    /// Something cheaper that the bounds of the operands, or their form, allow.
    fn simplified(&mut self, op: Op<Id>) -> Option<Id> {
        let is_truth = |id: Id| self[id].bounds.within(Bounds::new(0, 1));
        match op {
            Op::If(condition, then, otherwise) => self.simplified_choice(condition, then, otherwise),
            Op::CheckRange { value, low, high } => self[value].bounds.within(Bounds::new(low, high)).then_some(value),
            Op::Unary(Unary::Abs, value) => (self[value].bounds.low >= 0).then_some(value),
            Op::Unary(Unary::Not, value) => match self[value].op {
                Op::Unary(Unary::Not, inner) => Some(inner),
                Op::Binary(Binary::Compare(own), a, b) => Some(self.binary(Binary::Compare(own.negated()), a, b)),
                _ => None,
            },
            Op::Binary(Binary::Compare(Comparison::NotEqual), a, b) if is_truth(a) && self.is(b, 0) => Some(a),
            Op::Binary(Binary::And | Binary::Or | Binary::Min | Binary::Max, a, b) if a == b => Some(a),
            Op::Binary(Binary::BitAnd, a, b) => {
                let mask = self.value(b).filter(|mask| *mask >= 0 && mask & mask.wrapping_add(1) == 0)?;
                self[a].bounds.within(Bounds::new(0, mask)).then_some(a)
            }
            _ => None,
        }
    }

    fn simplified_choice(&mut self, condition: Id, then: Id, otherwise: Id) -> Option<Id> {
        match (self[condition].op, self.value(then), self.value(otherwise)) {
            _ if then == otherwise => Some(then),
            (_, Some(1), Some(0)) => Some(condition),
            (_, Some(0), Some(1)) => Some(self.not(condition)),
            (Op::Unary(Unary::Not, inner), ..) => Some(self.select(inner, otherwise, then)),
            _ => self.order(condition).and_then(|(small, large)| self.spelled_out(small, large, then, otherwise)),
        }
    }

    /// The two values that a condition puts in order, the smaller first.
    fn order(&self, condition: Id) -> Option<(Id, Id)> {
        match self[condition].op {
            Op::Binary(Binary::Compare(Comparison::Less | Comparison::LessOrEqual), a, b) => Some((a, b)),
            Op::Binary(Binary::Compare(Comparison::Greater | Comparison::GreaterOrEqual), a, b) => Some((b, a)),
            _ => None,
        }
    }

    /// `a < b ? then : otherwise` as a minimum, a maximum or a distance.
    fn spelled_out(&mut self, a: Id, b: Id, then: Id, otherwise: Id) -> Option<Id> {
        if (then, otherwise) == (a, b) {
            Some(self.binary(Binary::Min, a, b))
        } else if (then, otherwise) == (b, a) {
            Some(self.binary(Binary::Max, a, b))
        } else if self.is_difference(then, b, a) && self.is_difference(otherwise, a, b) {
            let most = self[then].bounds.high.max(self[otherwise].bounds.high).max(0);
            // One check stands for both arms', so neither may have had a tighter one.
            if [then, otherwise].iter().any(|&arm| {
                arm != a && arm != b && matches!(self[arm].op, Op::CheckRange { high, .. } if i128::from(high) < most)
            }) {
                return None;
            }
            let difference = if self.is(a, 0) { b } else { self.binary(Binary::Subtract, a, b) };
            let distance = self.apply(Op::Unary(Unary::Abs, difference));
            Some(self.check(distance, Bounds::new(0, most)))
        } else {
            None
        }
    }

    fn is_difference(&self, id: Id, a: Id, b: Id) -> bool {
        id == a && self.is(b, 0) || self[self.unchecked(id)].op == Op::Binary(Binary::Subtract, a, b)
    }

    /// The value under a range check, or else the node itself.
    pub fn unchecked(&self, id: Id) -> Id {
        if let Op::CheckRange { value, .. } = self[id].op { value } else { id }
    }

    /// What `values` come to where `condition` is true.
    pub fn assuming(&mut self, condition: Id, values: &[Id]) -> Vec<Id> {
        let mut known: HashMap<Id, bool> = HashMap::new();
        let mut ordered: HashSet<(Id, Id)> = HashSet::new();
        let mut facts = vec![(condition, true)];
        while let Some((id, truth)) = facts.pop() {
            if !self[id].bounds.within(Bounds::new(0, 1)) || known.insert(id, truth).is_some() {
                continue;
            }
            facts.push((self.not(id), !truth));
            ordered.extend(self.order(id).filter(|_| truth));
            match (self[id].op, truth) {
                (Op::Binary(Binary::And, a, b), true) | (Op::Binary(Binary::Or, a, b), false) => {
                    facts.extend([(a, truth), (b, truth)]);
                }
                (Op::If(choice, a, b), _) if self.is(a, (!truth).into()) => facts.extend([(choice, false), (b, truth)]),
                (Op::If(choice, a, b), _) if self.is(b, (!truth).into()) => facts.extend([(choice, true), (a, truth)]),
                _ => {}
            }
        }
        let mut rebuilt: Vec<Id> = Vec::new();
        for id in 0..values.iter().max().map_or(0, |last| last + 1) {
            self.span = self[id].expr.span();
            rebuilt.push(match (known.get(&id), self[id].op) {
                (Some(&truth), _) => self.constant(truth.into()),
                (_, Op::Binary(op @ (Binary::Min | Binary::Max), a, b))
                    if ordered.contains(&(a, b)) || ordered.contains(&(b, a)) =>
                {
                    rebuilt[if ordered.contains(&(a, b)) == (op == Binary::Min) { a } else { b }]
                }
                (_, op) => self.apply(op.map(|&operand| rebuilt[operand])),
            });
        }
        values.iter().map(|&id| rebuilt[id]).collect()
    }
}
