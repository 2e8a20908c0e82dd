//! Traces columns back through the operators that leave their values as they are.

use crate::{Aggregate, AggregateKind, Expr, Node, Operator, Output, OverFunction, Plan, Term};

impl Plan {
    /// The input, by its place among the node's, and the column of it that a column repeats. A group's key repeats
    /// that of its rows. A union's columns have no single one.
    pub(crate) fn repeated(&self, node: &Node, column: usize) -> Option<(usize, usize)> {
        let width = |side: usize| self.nodes[node.inputs[side]].columns.len();
        let of_first = |value: Option<&Expr>| Some((0, value?.as_column()?));
        match &node.operator {
            Operator::Scan(_) | Operator::Union => None,
            Operator::Project(values) => of_first(values.get(column)),
            Operator::TimeWindow(window) => of_first(window.keys.get(column.checked_sub(2)?)),
            Operator::Match(pattern) => of_first(pattern.keys.get(column)),
            _ => {
                let starts = (0..node.inputs.len()).map(|side| (side, (0..side).map(width).sum::<usize>()));
                let (side, start) = starts.take_while(|&(_, start)| start <= column).last()?;
                (column - start < width(side)).then_some((side, column - start))
            }
        }
    }

    /// The column of the only input from which a column picks one value, or whose time it bounds.
    fn picked(&self, node: &Node, column: usize) -> Option<usize> {
        let input = &self.nodes[*node.inputs.first()?];
        let chosen = |aggregate: &Aggregate| match aggregate.kind {
            AggregateKind::Min | AggregateKind::Max | AggregateKind::First | AggregateKind::Last => {
                aggregate.argument.as_column()
            }
            AggregateKind::Greatest { word, .. } => aggregate.arguments().nth(word.into())?.as_column(),
            _ => None,
        };
        let made = || column - input.columns.len();
        match &node.operator {
            Operator::TimeWindow(_) if column < 2 => input.time,
            Operator::TimeWindow(window) => chosen(&window.aggregates[column.checked_sub(2 + window.keys.len())?]),
            Operator::RowWindow(window) => chosen(&window.aggregates[made()]),
            Operator::Lead(lead) => lead.values[made()].0.as_column(),
            Operator::Over(over) => match &over.functions[made()] {
                OverFunction::Aggregate(aggregate, _) => chosen(aggregate),
                OverFunction::Lag { value, default, .. } => {
                    value.as_column().filter(|_| default.as_constant() == Some(None))
                }
                _ => None,
            },
            Operator::Match(pattern) => {
                match &pattern.terms[pattern.measures[column.checked_sub(pattern.keys.len())?].as_column()?] {
                    Term::Current(value) | Term::Previous { value, .. } => value.as_column(),
                    Term::First(navigation) | Term::Last(navigation) => navigation.value.as_column(),
                    Term::Aggregate { aggregate, .. } => chosen(aggregate),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// For each of an output's result columns: the streams' columns that all its values come from, each after its
    /// stream. A computed one has none.
    pub fn origins(&self, output: &Output) -> Vec<Vec<(usize, usize)>> {
        let mut origins: Vec<Vec<Vec<(usize, usize)>>> = vec![];
        for node in &self.nodes[..=output.node] {
            let of = |(side, column): (usize, usize)| origins[node.inputs[side]][column].clone();
            let origin = |column| match node.operator {
                Operator::Scan(stream) => vec![(stream, self.streams[stream].used[column])],
                Operator::Union => {
                    let branches = Vec::from_iter((0..node.inputs.len()).map(|side| of((side, column))));
                    let mut all = if branches.iter().any(Vec::is_empty) { vec![] } else { branches.concat() };
                    all.sort_unstable();
                    all.dedup();
                    all
                }
                _ => self.repeated(node, column).or_else(|| Some((0, self.picked(node, column)?))).map_or(vec![], of),
            };
            origins.push((0..node.columns.len()).map(origin).collect());
        }
        let own = origins.swap_remove(output.node);
        let Some(finish) = &output.finish else { return own };
        let values = &finish.values[..finish.columns.len()];
        values.iter().map(|value| value.as_column().map_or(vec![], |column| own[column].clone())).collect()
    }
}
