//! The pattern pipeline as a person reads it. In its text `s2` is a state, and `r1` a register of a partial match.

use weir_bitstreams::settings::{Update, Way};
use weir_sql::Span;

use super::{Advance, Recall};
use crate::graph::NodeId;
use crate::{Mapping, Task};

/// From one row of a key to the next, with no block between the halves. The pipeline's contract gives it.
const SHORTEST_LOOP: usize = 11;

impl Mapping {
    pub(crate) fn describe_recall(&self, recall: &Recall) -> String {
        let (rows, starts, steps) = (self.tags(&recall.rows), self.tags(&recall.starts), self.tags([&recall.steps]));
        let mut text =
            format!("{steps} is a copy of {rows} for each partial match of its key, and for a start on {starts}");
        for (register, &value) in recall.shown.iter().enumerate() {
            if self.placement.slots.contains_key(&value) {
                text += &format!(", {} = r{register}", self.words(&[value]));
            }
        }
        text
    }

    pub(crate) fn describe_advance(&self, advance: &Advance) -> String {
        let (steps, matches) = (self.tags([&advance.steps]), self.tags([&advance.matches]));
        let room = self.engine.partial_matches;
        format!("advances {steps}; a match is {matches}, with register n in word n; holds {room} partial matches")
    }

    /// The loop, the automaton and the registers, a line each.
    pub(crate) fn pattern_tasks(&self, node: NodeId, advance: &Advance) -> Vec<Task> {
        let task = |node: NodeId, text: String| Task {
            unit: None,
            text,
            plan: self.graph[node].origin.plan,
            span: self.graph[node].origin.span,
        };
        let mut lines = vec![self.describe_loop(node, advance)];
        let (start, empty) = (advance.automaton.start, advance.automaton.start_accepts);
        lines.push(format!("automaton: starts in s{start}{}", if empty { ", an empty match" } else { "" }));
        for (state, ways) in advance.automaton.states.iter().enumerate().skip(1) {
            let ways: Vec<String> = ways.iter().map(|way| describe_way(advance, way)).collect();
            lines.push(format!("state s{state}: {}", ways.join(", else ")));
        }
        for variable in &advance.variables {
            let condition = variable.condition.map_or("any row".to_owned(), |value| self.words(&[value]));
            lines.push(format!("variable {}: {condition}", variable.name));
        }
        lines.extend(advance.within.map(|w| format!("within: r{} > {}", w.began, self.words(&[w.horizon]))));
        lines.extend(
            advance.skip.map(|s| format!("skip: a match ends those whose r{} is below its r{}", s.origin, s.target)),
        );
        let registers = advance.registers.iter().enumerate();
        let registers =
            registers.map(|(number, register)| task(register.site, self.describe_register(advance, number)));
        lines.into_iter().map(|line| Task { span: Span::default(), ..task(node, line) }).chain(registers).collect()
    }

    fn describe_loop(&self, node: NodeId, advance: &Advance) -> String {
        let index = |node: NodeId| self.placement.position(self.placement.spots[&node]).0;
        let between = &self.placement.chain[index(advance.recall) + 1..index(node)];
        let latencies: Vec<_> = between.iter().map(|&block| self.latency(&self.step(block))).collect();
        let cycles = SHORTEST_LOOP + latencies.iter().flatten().sum::<usize>();
        let bound = if latencies.contains(&None) { "at least " } else { "" };
        format!("loop: {bound}{cycles} cycles, for which a key's next row waits")
    }

    fn describe_register(&self, advance: &Advance, number: usize) -> String {
        let updating = advance.variables.iter().filter(|variable| variable.updates[number].0 != Update::Keep);
        let updates = updating.map(|variable| {
            let (update, operand) = variable.updates[number];
            format!(", {update:?}({}) on {}", self.words(operand.as_slice()), variable.name)
        });
        let blank = if advance.registers[number].zeroed { "0" } else { "NULL" };
        format!("register r{number}: starts as {blank}{}", updates.collect::<String>())
    }
}

fn describe_way(advance: &Advance, way: &Way) -> String {
    let name = &advance.variables[way.variable].name;
    match way {
        Way { target: 0, .. } => format!("{name} -> match"),
        Way { target, accepts: true, .. } => format!("{name} -> s{target} (a match so far)"),
        Way { target, .. } => format!("{name} -> s{target}"),
    }
}
