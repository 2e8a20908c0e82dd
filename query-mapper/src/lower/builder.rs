//! Emits nodes into the graph. Equal operations are emitted once (value numbering).

use std::collections::HashMap;

use weir_bitstreams::{Engine, Opcode};
use weir_sql::{self as sql, Plan, Span, word_range};

use super::bounds::Bounds;
use super::choices::Choices;
use super::division::Divisions;
use super::lowered::Expiry;
use super::reciprocal::Term;
use super::relation::{EventTime, Relation};
use crate::ir::{
    Graph, Inputs, Mask, NodeId, NodeKind, Operand, Operation, Origin, SlotConstraint, TagId, TokenClasses, Value,
    ValueId,
};
use crate::refusal::{Refusal, Remedy, Result};

/// An aggregate, the words of its rows, its writers and its storage.
pub type MonoidKey = (weir_sql::AggregateKind, Vec<Operand>, Mask, crate::ir::Storage);

/// The state of lowering one plan.
pub struct Builder<'a> {
    pub graph: &'a mut Graph,
    pub engine: &'a Engine,
    pub bounds: Bounds,
    pub plan: &'a Plan,
    pub inputs: &'a Inputs,
    /// The place in the query that new nodes are for.
    pub span: Span,
    /// The key tables that operators may share, by their rows and keys.
    pub tables: HashMap<(Mask, Vec<ValueId>), NodeId>,
    /// That of the operator being lowered.
    pub expiry: Option<Expiry>,
    /// The key tables of its aggregates with DISTINCT, by their keys.
    pub distinct_tables: Vec<(Vec<ValueId>, crate::ir::Storage)>,
    /// The words of the aggregates that have several, which give a column each.
    pub monoids: HashMap<MonoidKey, Vec<Operand>>,
    plan_number: usize,
    operations: HashMap<Operation, NodeId>,
    pub choices: Choices,
    /// What the key tables of the operator being lowered say of themselves.
    pub wants_memory: bool,
    divisions: Divisions,
    /// What stands for the divisions that need no divider.
    quotients: HashMap<Operation, Operand>,
}

impl<'a> Builder<'a> {
    pub fn new(
        graph: &'a mut Graph,
        engine: &'a Engine,
        inputs: &'a Inputs,
        plan: &'a Plan,
        plan_number: usize,
        divisions: Divisions,
        choices: Choices,
    ) -> Self {
        let bounds = Bounds::of(engine);
        let (span, tables, operations, quotients) = Default::default();
        Builder {
            choices,
            graph,
            engine,
            bounds,
            plan,
            inputs,
            span,
            tables,
            expiry: None,
            wants_memory: false,
            distinct_tables: Vec::new(),
            monoids: HashMap::new(),
            plan_number,
            operations,
            divisions,
            quotients,
        }
    }

    pub fn add(&mut self, kind: NodeKind) -> NodeId {
        self.graph.add(kind, Origin { plan: self.plan_number, span: self.span })
    }

    /// Runs `make`, with the nodes that it emits standing for another place in the query.
    pub fn at<T>(&mut self, span: Span, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let made = make(self);
        self.span = outer;
        made
    }

    pub fn refuse(&self, message: impl Into<String>, remedy: Remedy) -> Refusal {
        Refusal::new(self.span, message, remedy)
    }

    pub fn operation_count(&self) -> usize {
        self.operations.len()
    }

    /// An operation on the relation's tokens. Returns its result, and the tag that it gives where that is true.
    pub fn operation(&mut self, on: &Relation, mut operation: Operation) -> (ValueId, TagId) {
        // A unit has one constant.
        let is_constant = |operand| matches!(operand, Operand::Constant(_) | Operand::Parameter(_));
        if is_constant(operation.a) && is_constant(operation.b) && operation.a != operation.b {
            operation.b = Operand::Value(self.in_slot(on, operation.b));
        }
        if let Some(&node) = self.operations.get(&operation)
            && let NodeKind::Operation(_, value, tag) = self.graph[node].kind
        {
            return (value, tag);
        }
        let (producer, may_fault) = (Some(self.graph.next_node()), self.result_may_fault(&operation));
        let value = self.graph.value(Value {
            producer,
            classes: on.classes.clone(),
            constraint: SlotConstraint::Any,
            may_fault,
        });
        let tag = self.graph.tag(producer);
        let node = self.add(NodeKind::Operation(operation.clone(), value, tag));
        self.operations.insert(operation, node);
        (value, tag)
    }

    fn result_may_fault(&self, operation: &Operation) -> bool {
        use Opcode::{Count, Scale, Sum, Try};
        let Operation { opcode, a, b, c, raises, .. } = *operation;
        let inherits = [a.value(), b.value(), c].into_iter().flatten().any(|value| self.graph[value].may_fault);
        match opcode {
            Sum => true,
            Count => self.engine.word_bits < 64,
            _ if raises || opcode == Try => false,
            Scale => inherits || b != Operand::Constant(0),
            _ => inherits || operation.may_fail(),
        }
    }

    /// Whether the operand may hold a fault in place of a number.
    pub fn may_fault(&self, operand: Operand) -> bool {
        operand.value().is_some_and(|value| self.graph[value].may_fault)
    }

    /// `a` and `b` combined by a unit.
    pub fn compute(&mut self, on: &Relation, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        let operation = Operation { opcode, a, b, scope: on.scope.clone(), ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }

    /// `a × factor ÷ b`.
    pub fn divide(&mut self, on: &Relation, opcode: Opcode, a: Operand, factor: i64, b: Operand) -> Operand {
        let operation = Operation { opcode, a, b, factor, scope: on.scope.clone(), ..Operation::default() };
        if let Some(&quotient) = self.quotients.get(&operation) {
            return quotient;
        }
        let Some(recipe) = self.divisions.recipe(&operation, self.span, self.plan.word_bits) else {
            return Operand::Value(self.operation(on, operation).0);
        };
        let mut results = Vec::new();
        for (opcode, left, right) in recipe.steps {
            let [left, right] = [left, right].map(|term| match term {
                Term::Dividend => a,
                Term::Constant(word) => Operand::Constant(word),
                Term::Step(step) => results[step],
            });
            results.push(self.compute(on, opcode, left, right));
        }
        *self.quotients.entry(operation).or_insert(results[results.len() - 1])
    }

    /// `a` where the condition is true, and `b` elsewhere.
    pub fn select(&mut self, on: &Relation, condition: Operand, a: Operand, b: Operand) -> Operand {
        let c = Some(self.in_slot(on, condition));
        let operation = Operation { opcode: Opcode::Select, a, b, c, scope: on.scope.clone(), ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }

    /// `a` on the tokens that meet `when`, and `b` on the relation's others.
    pub fn pick(&mut self, on: &Relation, when: &Mask, a: Operand, b: Operand) -> Operand {
        let (scope, when) = (on.scope.clone(), when.clone());
        let operation = Operation { opcode: Opcode::Pick, a, b, scope, when, ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }

    /// The table's word at `index`.
    pub fn table_word(&mut self, on: &Relation, table: Vec<i64>, index: Operand) -> Operand {
        let operation = Operation { a: index, table, scope: on.scope.clone(), ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }

    /// The operand, with `otherwise` in place of a NULL or a fault.
    pub fn known_or(&mut self, on: &Relation, operand: Operand, otherwise: i64) -> Operand {
        let tried =
            if self.may_fault(operand) { self.compute(on, Opcode::Try, operand, Operand::Null) } else { operand };
        self.compute(on, Opcode::Coalesce, tried, Operand::Constant(otherwise))
    }

    /// The operand as a word of the row, which is all that a block can read.
    pub fn in_slot(&mut self, on: &Relation, operand: Operand) -> ValueId {
        let moved = Operation { a: operand, scope: on.scope.clone(), ..Operation::default() };
        operand.value().unwrap_or_else(|| self.operation(on, moved).0)
    }

    /// The rows for which the condition is true. A faulty condition stops the run.
    pub fn filter(&mut self, on: &Relation, condition: Operand) -> Relation {
        if condition == Operand::Constant(1) {
            return on.clone();
        }
        // The unit that computes a condition can give the tag too.
        let producer = condition.value().and_then(|value| self.graph[value].producer).map(|node| &self.graph[node]);
        let computes = producer.and_then(|node| node.kind.operation()).filter(|operation| {
            operation.scope == on.scope
                && operation.when.is_empty()
                && !operation.needs_sequencer()
                && operation.opcode.decides()
        });
        let test = computes.cloned().unwrap_or(Operation { a: condition, ..Operation::default() });
        let span = producer.filter(|_| computes.is_some()).map_or(self.span, |node| node.origin.span);
        let test = Operation { scope: Mask::new(), when: on.rows.clone(), raises: true, ..test };
        let (_, tag) = self.at(span, |this| this.operation(on, test));
        Relation { rows: Mask::from([tag]), ..on.clone() }
    }

    /// A tag for the relation's rows that nothing else reads or will be given.
    pub fn private_tag(&mut self, relation: &Relation) -> TagId {
        let mark = Operation { a: Operand::Constant(1), when: relation.rows.clone(), ..Operation::default() };
        let (_, tag) = self.operation(relation, mark.clone());
        self.operations.remove(&mark);
        tag
    }

    /// The operand, with any fault on one of the relation's rows raised.
    pub fn checked(&mut self, on: &Relation, operand: Operand) -> Operand {
        if !self.may_fault(operand) {
            return operand;
        }
        let (scope, when) = (on.scope.clone(), on.rows.clone());
        Operand::Value(
            self.operation(on, Operation { a: operand, scope, when, raises: true, ..Operation::default() }).0,
        )
    }

    /// The relation as a stateful operator takes it in: with no fault in any column.
    pub fn checked_columns(&mut self, relation: &Relation) -> Relation {
        Relation { columns: relation.columns.iter().map(|&c| self.checked(relation, c)).collect(), ..relation.clone() }
    }

    /// The relation's clock, which the operator being lowered cannot do without.
    pub fn clock(&self, relation: &Relation) -> Result<EventTime> {
        relation.clock.ok_or_else(|| self.refuse("these rows are not in the order of any stream's time", Remedy::None))
    }

    /// Word 0 of the relation's tokens.
    pub fn time(&mut self, relation: &Relation) -> Operand {
        let (classes, constraint) = (relation.classes.clone(), SlotConstraint::Time);
        Operand::Value(self.graph.value(Value { producer: None, classes, constraint, may_fault: false }))
    }

    /// How many of the clock's ticks make one tick of a node's time column.
    pub fn clock_ticks_per_tick(&self, node: sql::NodeId, clock: EventTime) -> Result<i64> {
        let node = &self.plan.nodes[node];
        let factor = node.time.map_or(1, |time| node.columns[time].ty.tick() / clock.tick);
        let message = "this time is finer than that of the running streams";
        if factor > 0 { Ok(factor) } else { Err(self.refuse(message, Remedy::LOAD_TOGETHER)) }
    }

    /// A span of time as a word.
    pub fn duration(&self, ticks: i128) -> Result<i64> {
        i64::try_from(ticks).ok().filter(|ticks| word_range(self.plan.word_bits).contains(ticks)).ok_or_else(|| {
            let message =
                format!("this span of time must fit a {}-bit word, in ticks of its clock", self.plan.word_bits);
            self.refuse(message, Remedy::for_ticks(ticks))
        })
    }

    /// A word that the next node, a block, puts into the tokens of `classes`.
    pub fn block_result(&mut self, classes: &TokenClasses, constraint: SlotConstraint) -> ValueId {
        let producer = Some(self.graph.next_node());
        self.graph.value(Value { producer, classes: classes.clone(), constraint, may_fault: false })
    }

    /// A tag that the next node gives.
    pub fn new_tag(&mut self) -> TagId {
        self.graph.tag(Some(self.graph.next_node()))
    }
}
