//! Turns a plan's operators into the word dataflow.

mod channel;
mod expression;
mod frames;
mod merges;
mod windows;

use std::collections::HashMap;

pub use channel::{Channel, Clocked};
pub use frames::Keyed;
use weir_bitstreams::Engine;
use weir_sql::{self as sql, Operator, Plan, Span};

use crate::graph::{Graph, Mask, NodeId, Origin, ValueId};
use crate::join::may_share_a_tag;
use crate::link::Sources;
use crate::operators::Lowered;
use crate::refusal::{Refusal, Result};
use crate::work::{Operation, Port, Work};

/// Lowering stops here, far past what any engine holds, so that a huge query is refused quickly.
const MOST_OPERATIONS: usize = 20_000;

/// The state of lowering one plan. It makes whatever might be needed; what no port depends on is never placed.
pub struct Lowering<'a> {
    pub graph: &'a mut Graph,
    pub engine: &'a Engine,
    pub plan: &'a Plan,
    pub sources: &'a Sources,
    plan_number: usize,
    /// The place in the query that new nodes are for.
    pub span: Span,
    operations: HashMap<Operation, NodeId>,
    tables: HashMap<(Mask, Vec<ValueId>), NodeId>,
}

/// Returns the ports of each of the plan's outputs, which are numbered from `first_output`, and what each of its nodes
/// has become.
pub fn lower(
    graph: &mut Graph,
    engine: &Engine,
    sources: &Sources,
    plan: &Plan,
    plan_number: usize,
    first_output: usize,
) -> Result<(Vec<Vec<NodeId>>, Vec<Lowered>)> {
    let (operations, tables) = Default::default();
    let mut lowering =
        Lowering { graph, engine, plan, sources, plan_number, span: Span::default(), operations, tables };
    let (mut channels, mut lowered) = (Vec::<Channel>::new(), Vec::new());
    for node in &plan.nodes {
        lowering.span = node.span;
        let inputs: Vec<&Channel> = node.inputs.iter().map(|&input| &channels[input]).collect();
        let first = lowering.graph.next_node();
        let channel = lowering.operator(node, &inputs)?;
        lowered.push(Lowered { rows: channel.rows.clone(), made: first..lowering.graph.next_node() });
        channels.push(channel);
        if lowering.operations.len() > MOST_OPERATIONS {
            let needed = format!("over {MOST_OPERATIONS}");
            return Err(Refusal::shortage(node.span, "operation units", needed, engine.units(), "lanes"));
        }
    }
    let outputs = plan.outputs.iter().zip(first_output..);
    let ports = outputs.map(|(output, number)| lowering.ports(output.node, number, &channels));
    Ok((ports.collect::<Result<_>>()?, lowered))
}

impl Lowering<'_> {
    fn operator(&mut self, node: &sql::Node, inputs: &[&Channel]) -> Result<Channel> {
        match &node.operator {
            Operator::Scan(stream) => self.scan(*stream),
            Operator::Filter(condition) => {
                let condition = self.expression(inputs[0], condition);
                Ok(self.filter(inputs[0], condition))
            }
            Operator::Project(columns) => {
                Ok(Channel { columns: self.expressions(inputs[0], columns), ..inputs[0].clone() })
            }
            Operator::Union => self.union(inputs, node.time.is_some()),
            Operator::TimeWindow(window) => self.time_window(node, window, inputs[0]),
            Operator::RowWindow(window) => self.row_window(window, inputs[0]),
            Operator::Over(over) => self.over(node, over, inputs[0]),
            Operator::AsOf(join) => self.as_of(node, join, inputs[0], inputs[1]),
            Operator::Positional => self.positional(inputs[0], inputs[1]),
            Operator::Match(recognize) => self.recognize(node, recognize, inputs[0]),
            Operator::Join(join) => self.join(node, join, inputs),
        }
    }

    fn scan(&self, stream: usize) -> Result<Channel> {
        let source = self.sources.streams[stream].as_ref();
        let source = source.ok_or_else(|| self.refuse("the link does not carry this stream", "load the query anew"))?;
        if source.shares_tag && !may_share_a_tag(self.plan, self.engine, stream) {
            return Err(
                self.refuse("only a join of many ways can tell this stream from others", "load the queries together")
            );
        }
        let clock = source.timing.map(|timing| {
            let clock = self.sources.clocks[timing.clock];
            Clocked { tag: clock.ordered, tick: clock.tick, lag: 0 }
        });
        let columns = source.columns.iter().map(|&value| crate::work::Operand::Value(value)).collect();
        Ok(Channel::of(source.ordered, source.families.clone(), columns, clock))
    }

    /// Each branch of a final union leaves by a port of its own, and so needs no units to line its columns up.
    fn ports(&mut self, node: sql::NodeId, output: usize, channels: &[Channel]) -> Result<Vec<NodeId>> {
        let (mut ports, mut pending) = (Vec::new(), vec![node]);
        while let Some(index) = pending.pop() {
            let (node, channel) = (&self.plan.nodes[index], &channels[index]);
            self.span = node.span;
            if matches!(node.operator, Operator::Union) && node.time.is_none() {
                pending.extend(node.inputs.iter().rev());
                continue;
            }
            let words = channel.columns.len();
            Refusal::within(node.span, "words in an output beat", words, self.engine.link_words, "link_words")?;
            if ports.len() == self.engine.outputs {
                let needed = format!("over {}", ports.len());
                return Err(Refusal::shortage(node.span, "output ports", needed, ports.len(), "outputs"));
            }
            let columns = channel.columns.iter().map(|&column| self.in_slot(channel, column)).collect();
            ports.push(self.add(Work::Port(Port { output, rows: channel.rows.clone(), columns })));
        }
        Ok(ports)
    }

    pub fn add(&mut self, work: Work) -> NodeId {
        self.graph.add(work, Origin { plan: self.plan_number, span: self.span })
    }

    pub fn refuse(&self, message: impl Into<String>, help: &str) -> Refusal {
        Refusal::new(self.span, message, help)
    }
}

/// Adds the item if it is new.
pub fn position_in<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
