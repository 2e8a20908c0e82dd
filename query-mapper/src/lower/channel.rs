//! A plan node's rows as tokens, and the steps that every operator is built from.

use weir_bitstreams::Opcode;
use weir_sql::{self as sql, word_range};

use super::Lowering;
use crate::graph::{Families, Home, Mask, NodeId, TagId, Value, ValueId};
use crate::refusal::Result;
use crate::work::{Operand, Operation, Wait, Work};

#[derive(Clone, Debug)]
pub struct Channel {
    /// The tokens that are its rows.
    pub rows: Mask,
    /// The tokens on which its expressions are computed: its rows, and those that a filter has taken away. So an
    /// expression need not wait for the filter, and branches can share it.
    pub scope: Mask,
    pub families: Families,
    pub columns: Vec<Operand>,
    /// `None` if its tokens keep no time.
    pub clock: Option<Clocked>,
}

/// The time column, in ticks of the clock, is word 0 less `lag`.
#[derive(Clone, Copy, Debug)]
pub struct Clocked {
    pub tag: TagId,
    /// The nanoseconds in a tick.
    pub tick: i64,
    pub lag: i64,
}

impl Channel {
    /// The tokens that a stream or a block makes.
    pub fn of(tag: TagId, families: Families, columns: Vec<Operand>, clock: Option<Clocked>) -> Self {
        Channel { rows: Mask::from([tag]), scope: Mask::from([tag]), families, columns, clock }
    }
}

impl Lowering<'_> {
    /// An operation on the channel's tokens. An equal one is made only once.
    pub fn operation(&mut self, on: &Channel, mut operation: Operation) -> (ValueId, TagId) {
        // A unit has one constant.
        let is_constant = |operand| matches!(operand, Operand::Constant(_) | Operand::Parameter(_));
        if is_constant(operation.a) && is_constant(operation.b) && operation.a != operation.b {
            operation.b = Operand::Value(self.in_slot(on, operation.b));
        }
        if let Some(&node) = self.operations.get(&operation)
            && let Work::Operation(_, value, tag) = self.graph[node].work
        {
            return (value, tag);
        }
        let (producer, may_fault) = (Some(self.graph.next_node()), self.may_fault(&operation));
        let value =
            self.graph.value(Value { producer, families: on.families.clone(), home: Home::Anywhere, may_fault });
        let tag = self.graph.tag(producer);
        let node = self.add(Work::Operation(operation.clone(), value, tag));
        self.operations.insert(operation, node);
        (value, tag)
    }

    fn may_fault(&self, operation: &Operation) -> bool {
        use Opcode::{Abs, Add, AtLeast, AtMost, Count, Multiply, Subtract, Sum, Try};
        let Operation { opcode, a, b, c, raises, .. } = *operation;
        let inherits = [a.value(), b.value(), c].into_iter().flatten().any(|value| self.graph[value].may_fault);
        match opcode {
            Sum => true,
            Count => self.engine.word_bits < 64,
            _ if raises || opcode == Try => false,
            _ => inherits || opcode.divides() || matches!(opcode, Add | Subtract | Abs | Multiply | AtMost | AtLeast),
        }
    }

    pub fn compute(&mut self, on: &Channel, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        let operation = Operation { opcode, a, b, scope: on.scope.clone(), ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }

    pub fn select(&mut self, on: &Channel, condition: Operand, a: Operand, b: Operand) -> Operand {
        let c = Some(self.in_slot(on, condition));
        let operation = Operation { opcode: Opcode::Select, a, b, c, scope: on.scope.clone(), ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }

    /// `a` on the tokens that meet `when`, and `b` on the channel's others.
    pub fn pick(&mut self, on: &Channel, when: &Mask, a: Operand, b: Operand) -> Operand {
        let (scope, when) = (on.scope.clone(), when.clone());
        let operation = Operation { opcode: Opcode::Pick, a, b, scope, when, ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }

    /// The operand as a word of the row, which is all that a block can read.
    pub fn in_slot(&mut self, on: &Channel, operand: Operand) -> ValueId {
        let moved = Operation { a: operand, scope: on.scope.clone(), ..Operation::default() };
        operand.value().unwrap_or_else(|| self.operation(on, moved).0)
    }

    /// The rows for which the condition is true. A faulty condition stops the run.
    pub fn filter(&mut self, on: &Channel, condition: Operand) -> Channel {
        if condition == Operand::Constant(1) {
            return on.clone();
        }
        // The unit that computes a condition can give the tag too.
        let producer = condition.value().and_then(|value| self.graph[value].producer).map(|node| &self.graph[node]);
        let computes = producer
            .and_then(|node| node.work.operation())
            .filter(|operation| operation.scope == on.scope && operation.when.is_empty() && operation.opcode.decides());
        let test = computes.cloned().unwrap_or(Operation { a: condition, ..Operation::default() });
        let span = producer.filter(|_| computes.is_some()).map_or(self.span, |node| node.origin.span);
        let test = Operation { scope: Mask::new(), when: on.rows.clone(), raises: true, ..test };
        let (_, tag) = self.at(span, |this| this.operation(on, test));
        Channel { rows: Mask::from([tag]), ..on.clone() }
    }

    /// The operand, with any fault on one of the channel's rows raised.
    pub fn checked(&mut self, on: &Channel, operand: Operand) -> Operand {
        if operand.value().is_none_or(|value| !self.graph[value].may_fault) {
            return operand;
        }
        let (scope, when) = (on.scope.clone(), on.rows.clone());
        Operand::Value(
            self.operation(on, Operation { a: operand, scope, when, raises: true, ..Operation::default() }).0,
        )
    }

    /// The channel as a stateful operator takes it in: with no fault in any column.
    pub fn admitted(&mut self, channel: &Channel) -> Channel {
        Channel { columns: channel.columns.iter().map(|&c| self.checked(channel, c)).collect(), ..channel.clone() }
    }

    /// The channel's clock, which the operator being lowered cannot do without.
    pub fn clock(&self, channel: &Channel) -> Result<Clocked> {
        channel.clock.ok_or_else(|| {
            self.refuse("these rows are not in the order of any stream's time", "take the time from a stream's column")
        })
    }

    /// The clock's ticks in one of those of a node's time column.
    pub fn ticks_in_one(&self, node: sql::NodeId, clock: Clocked) -> Result<i64> {
        let node = &self.plan.nodes[node];
        let factor = node.time.map_or(1, |time| node.columns[time].ty.tick() / clock.tick);
        let message = "this time is finer than that of the running streams";
        if factor > 0 { Ok(factor) } else { Err(self.refuse(message, "load the queries together")) }
    }

    /// A span of time as a word.
    pub fn duration(&self, ticks: i128) -> Result<i64> {
        i64::try_from(ticks).ok().filter(|ticks| word_range(self.plan.word_bits).contains(ticks)).ok_or_else(|| {
            let message =
                format!("this span of time must fit a {}-bit word, in ticks of its clock", self.plan.word_bits);
            self.refuse(message, "use a shorter one or coarser times")
        })
    }

    /// A word that the next node, a block, puts into the tokens of `families`.
    pub fn made_by_block(&mut self, families: &Families, home: Home) -> ValueId {
        let producer = Some(self.graph.next_node());
        self.graph.value(Value { producer, families: families.clone(), home, may_fault: false })
    }

    /// A tag that the next node gives.
    pub fn new_tag(&mut self) -> TagId {
        self.graph.tag(Some(self.graph.next_node()))
    }

    /// Copies of the rows, each of which comes once the clock is past its time and `wait` more. Also returns the merge.
    pub fn delayed(&mut self, channel: &Channel, wait: i64, after: Vec<NodeId>) -> Result<(Channel, NodeId)> {
        let clock = self.clock(channel)?;
        let lag = self.duration(i128::from(clock.lag) + i128::from(wait))?;
        let (released, time) = (self.new_tag(), self.made_by_block(&channel.families, Home::Time));
        let carries = channel.columns.iter().filter_map(|column| column.value()).collect();
        let rows = channel.rows.clone();
        let merge = self.add(Work::Wait(Wait { rows, carries, clock: clock.tag, wait, released, after }));
        let mut copies = Channel::of(released, channel.families.clone(), vec![], Some(Clocked { lag, ..clock }));
        for &column in &channel.columns {
            // The merge has moved the time on.
            let is_moved = wait != 0 && column.value().is_some_and(|value| self.graph[value].home == Home::Time);
            let column = match is_moved {
                true => self.compute(&copies, Opcode::WrappingSubtract, Operand::Value(time), Operand::Constant(wait)),
                false => column,
            };
            copies.columns.push(column);
        }
        Ok((copies, merge))
    }

    /// Runs `make` with its nodes standing for another place in the query.
    pub fn at<T>(&mut self, span: sql::Span, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let made = make(self);
        self.span = outer;
        made
    }
}
