//! The operators of a plan while it is built, and which of their columns follow time.

use std::collections::HashMap;

use crate::facts::Facts;
use crate::{Binary, Column, Expr, JoinWindow, Node, NodeId, Op, Operator, Span, TimeExtent, Type};

/// Whether a column can be its node's time column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TimeOrder {
    None,
    /// It comes from streams that have no time column yet.
    Possible,
    Known,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Properties {
    pub facts: Facts,
    pub order: TimeOrder,
    /// The interval join, and its side, whose time this is. The greater of both sides' follows time.
    side: Option<(NodeId, usize)>,
    /// It is a time that has been moved by a constant.
    is_shifted: bool,
    /// It comes from a window's bounds, so it never falls, even where it cannot be the time column.
    pub rises: bool,
    pub edge: Option<Edge>,
}

/// A column that lies a fixed distance from the end of its row's window.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub window: NodeId,
    /// The windows end at each `offset + n × slide`.
    pub slide: i64,
    pub offset: i64,
    /// From the end to the column.
    pub shift: i64,
}

/// Unlike a plan's, these nodes may come before their inputs or lead nowhere.
#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub properties: Vec<Vec<Properties>>,
    /// The nodes on the longest path from a stream to each node.
    pub chains: Vec<usize>,
    /// Copies of nodes whose users rely on different time columns.
    copies: HashMap<(NodeId, usize), NodeId>,
}

impl Graph {
    /// Adds a node whose columns are those that it carries from its inputs, and then `made`.
    pub fn add(&mut self, operator: Operator, inputs: Vec<NodeId>, made: Vec<(Column, Facts)>, span: Span) -> NodeId {
        let (mut columns, mut properties) = (Vec::new(), Vec::new());
        for (side, &input) in inputs.iter().enumerate().filter(|_| operator.carries_inputs()) {
            columns.extend(self.nodes[input].columns.iter().cloned());
            properties
                .extend((0..self.properties[input].len()).map(|column| self.carried(&operator, side, input, column)));
        }
        for (index, (column, facts)) in made.into_iter().enumerate() {
            let edge = self.edge(&operator, &inputs, index, column.ty);
            let (order, side) = match &operator {
                Operator::Scan(_) if column.ty.suits_a_time_column() => (TimeOrder::Possible, None),
                Operator::Project(values) => self.projected(&values[index], column.ty, inputs[0]),
                Operator::Union => (
                    inputs.iter().map(|&input| self.properties[input][index].order).min().unwrap_or(TimeOrder::None),
                    None,
                ),
                Operator::TimeWindow(_) if edge.is_some() => (TimeOrder::Known, None),
                _ => (TimeOrder::None, None),
            };
            let (is_shifted, rises) = match &operator {
                Operator::Project(values) => {
                    let TimeShift { base, ticks, .. } = TimeShift::of(&values[index]);
                    let was_shifted = base.as_column().is_some_and(|base| self.properties[inputs[0]][base].is_shifted);
                    (ticks != 0 || was_shifted, self.rises(inputs[0], &values[index]))
                }
                Operator::Union => (inputs.iter().any(|&input| self.properties[input][index].is_shifted), false),
                Operator::TimeWindow(_) => (false, edge.is_some()),
                _ => (false, false),
            };
            columns.push(column);
            properties.push(Properties { facts, order, side, is_shifted, rises, edge });
        }
        self.push(Node { operator, inputs, columns, time: None, span, lineage: Vec::new() }, properties)
    }

    /// Puts a filter between a node and one of its inputs.
    pub fn filter_input(&mut self, node: NodeId, side: usize, condition: Expr) {
        let (input, span) = (self.nodes[node].inputs[side], condition.span());
        let filter = self.add(Operator::Filter(condition), vec![input], Vec::new(), span);
        self.nodes[filter].time = self.nodes[input].time;
        self.nodes[node].inputs[side] = filter;
    }

    /// That of the `index`-th column that a new node makes.
    fn edge(&self, operator: &Operator, inputs: &[NodeId], index: usize, ty: Type) -> Option<Edge> {
        let window = self.nodes.len();
        match operator {
            Operator::TimeWindow(own) => match (own.extent, index) {
                (TimeExtent::Fixed { size, slide, offset }, 0 | 1) => {
                    let offset = ((i128::from(offset) + i128::from(size)) % i128::from(slide)) as i64;
                    Some(Edge { window, slide, offset, shift: if index == 0 { -size } else { 0 } })
                }
                (TimeExtent::Session { .. }, 1) => Some(Edge { window, slide: 1, offset: 0, shift: 0 }),
                _ => None,
            },
            Operator::Project(values) => {
                let TimeShift { base, factor, ticks } = TimeShift::of(&values[index]);
                let column =
                    base.as_column().filter(|&column| factor == 1 && self.nodes[inputs[0]].columns[column].ty == ty)?;
                let edge = self.properties[inputs[0]][column].edge?;
                Some(Edge { shift: edge.shift.checked_add(ticks)?, ..edge })
            }
            _ => None,
        }
    }

    /// Where the value lies in its row's window, if it can be the node's time column.
    pub fn edge_of(&self, node: NodeId, value: &Expr) -> Option<Edge> {
        let properties = self.properties[node].get(value.as_column()?)?;
        properties.edge.filter(|_| properties.order == TimeOrder::Known)
    }

    fn push(&mut self, node: Node, properties: Vec<Properties>) -> NodeId {
        self.chains.push(1 + node.inputs.iter().map(|&input| self.chains[input]).max().unwrap_or(0));
        self.properties.push(properties);
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn carried(&self, operator: &Operator, side: usize, input: NodeId, column: usize) -> Properties {
        let before = self.properties[input][column];
        let is_time = self.nodes[input].time == Some(column);
        let known_if = |known: bool| if known && is_time { TimeOrder::Known } else { TimeOrder::None };
        let (facts, rises) =
            (Facts { faulty: false, ..before.facts }, before.rises && matches!(operator, Operator::Over(_)));
        let mut after = Properties { facts, order: TimeOrder::None, side: None, rises, ..before };
        match operator {
            Operator::Filter(_) => return before,
            Operator::Join(join) => {
                if let JoinWindow::Interval { low, high } = join.window {
                    after.order = known_if(if side == 0 { high <= 0 } else { low >= 0 });
                    after.side = is_time.then_some((self.nodes.len(), side));
                }
            }
            Operator::Lead(_) => {}
            Operator::Top(top) => after.order = known_if(top.extent.reach() == Some(1)),
            Operator::AsOf(as_of) if side > 0 => after.facts.nullable |= as_of.outer,
            _ if side > 0 => {}
            _ => after.order = if operator.needs_time() { known_if(true) } else { before.order },
        }
        after
    }

    fn projected(&self, value: &Expr, ty: Type, input: NodeId) -> (TimeOrder, Option<(NodeId, usize)>) {
        // A column follows time only while it counts the same lengths of time.
        let is_same = |column: usize, factor: i64| {
            let from = self.nodes[input].columns[column].ty;
            (ty.is_time() && from.is_time() || ty.is_integer() && from.is_integer())
                && factor.checked_mul(ty.tick()) == Some(from.tick())
        };
        let properties =
            |value: &Expr| Some(self.properties[input][value.as_column().filter(|&column| is_same(column, 1))?]);
        if let Op::Binary(Binary::Max, a, b) = value.op()
            && let (Some(Properties { side: Some(a), .. }), Some(Properties { side: Some(b), .. })) =
                (properties(a), properties(b))
        {
            return (if a.0 == b.0 && a.1 != b.1 { TimeOrder::Known } else { TimeOrder::None }, None);
        }
        let source = time_source(value).filter(|&(column, factor)| is_same(column, factor));
        let order = source.map_or(TimeOrder::None, |(column, _)| self.properties[input][column].order);
        (order, properties(value).and_then(|properties| properties.side))
    }

    /// Whether a value of the node's rows never falls.
    pub fn rises(&self, node: NodeId, value: &Expr) -> bool {
        let value = match value.op() {
            Op::Divide { dividend, divisor, .. } if divisor.as_constant().flatten() > Some(0) => dividend,
            _ => value,
        };
        time_source(value).is_some_and(|(column, _)| self.properties[node][column].rises)
    }

    pub fn order_of(&self, node: NodeId, value: &Expr) -> TimeOrder {
        value.as_column().map_or(TimeOrder::None, |column| self.properties[node][column].order)
    }

    pub fn may_be_time(&self, node: NodeId, value: &Expr) -> bool {
        self.order_of(node, value) != TimeOrder::None
    }

    /// The time column of a node for which the query names none: the first that has not been moved, if there is one.
    pub fn default_time(&self, node: NodeId) -> Option<usize> {
        let known = |is_shifted: bool| {
            self.properties[node].iter().position(|own| own.order == TimeOrder::Known && own.is_shifted == is_shifted)
        };
        known(false).or(self.nodes[node].time).or(known(true))
    }

    /// The node, or a copy of it, with `column` as its time column. A stream that has none gets one.
    pub fn with_time(&mut self, node: NodeId, column: usize) -> Option<NodeId> {
        if self.nodes[node].time == Some(column) {
            return Some(node);
        }
        if self.properties[node][column].order == TimeOrder::None {
            return None;
        }
        if let Some(&copy) = self.copies.get(&(node, column)) {
            return Some(copy);
        }
        let mut inputs = self.nodes[node].inputs.clone();
        let (timed_inputs, source) = match &self.nodes[node].operator {
            Operator::Scan(_) => {
                self.fix_time(node, Some(column));
                return Some(node);
            }
            Operator::TimeWindow(_) | Operator::Join(_) => (0, column),
            Operator::Union => (inputs.len(), column),
            Operator::Project(values) => time_source(&values[column]).map_or((0, column), |(source, _)| (1, source)),
            _ => (1, column),
        };
        for input in &mut inputs[..timed_inputs] {
            *input = self.with_time(*input, source)?;
        }
        let timed = Node { inputs, time: Some(column), ..self.nodes[node].clone() };
        if self.nodes[node].time.is_none() {
            self.nodes[node] = timed;
            return Some(node);
        }
        let copy = self.push(timed, self.properties[node].clone());
        self.copies.insert((node, column), copy);
        Some(copy)
    }

    /// Settles a Scan's time column, or that it has none.
    pub fn fix_time(&mut self, scan: NodeId, time: Option<usize>) {
        self.nodes[scan].time = time;
        for (column, properties) in self.properties[scan].iter_mut().enumerate() {
            properties.order = if Some(column) == time { TimeOrder::Known } else { TimeOrder::None };
        }
    }
}

/// A value as `base × factor + ticks`, with a positive factor.
pub(crate) struct TimeShift<'a> {
    pub base: &'a Expr,
    factor: i64,
    ticks: i64,
}

impl<'a> TimeShift<'a> {
    pub fn of(value: &'a Expr) -> Self {
        let step = |&TimeShift { base, factor, ticks }: &Self| {
            let Op::Binary(op, a, b) = base.op() else { return None };
            let (base, constant) = match (a.as_constant(), b.as_constant()) {
                (Some(constant), None) if *op == Binary::Add => (b, constant?),
                (_, constant) => (a, constant??),
            };
            let scaled = factor.checked_mul(constant)?;
            Some(match op {
                Binary::Add => TimeShift { base, factor, ticks: ticks.checked_add(scaled)? },
                Binary::Subtract => TimeShift { base, factor, ticks: ticks.checked_sub(scaled)? },
                Binary::Multiply if constant > 0 => TimeShift { base, factor: scaled, ticks },
                _ => return None,
            })
        };
        let mut shift = TimeShift { base: value, factor: 1, ticks: 0 };
        while let Some(further) = step(&shift) {
            shift = further;
        }
        shift
    }
}

impl Node {
    /// The nanoseconds that a Project adds to its time column.
    pub fn time_shift(&self) -> i128 {
        let (Operator::Project(values), Some(time)) = (&self.operator, self.time) else { return 0 };
        i128::from(TimeShift::of(&values[time]).ticks) * i128::from(self.columns[time].ty.tick())
    }
}

/// The column that `value` is a multiple of, but for a constant, and that factor.
fn time_source(value: &Expr) -> Option<(usize, i64)> {
    let shift = TimeShift::of(value);
    Some((shift.base.as_column()?, shift.factor))
}
