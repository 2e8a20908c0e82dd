//! Finds the columns by which a query's streams can be split among engines, with no change of result.
//!
//! A split is right if all the rows that meet in an operator have the same value in the column that splits them. So that
//! column must reach each operator that keeps state unchanged, and be one of its keys.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Expr, JoinWindow, Node, Operator, Plan, Span};

/// Further ways to split a node's rows are not followed, which can only lead to a refusal.
const MAX_CANDIDATES: usize = 256;

/// How one stream's rows go to the shards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Split {
    /// By a hash of these, as indices into its columns. Streams that meet have theirs in the same order.
    By(Vec<usize>),
    /// Each row may go to any.
    Anywhere,
    /// Each row goes to all, since it is a lookup table's.
    Everywhere,
}

/// The operator that needs the rows of several shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unshardable {
    pub span: Span,
    /// A clause about "it".
    pub reason: &'static str,
}

/// A split that is right for a node and all before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The column that splits each stream. Other streams may be split in any way.
    by: BTreeMap<usize, usize>,
    /// The node's columns that have that value.
    carriers: BTreeSet<usize>,
}

impl Candidate {
    /// Both splits at once, with `carriers`, if they agree.
    fn and(&self, other: &Self, carriers: BTreeSet<usize>) -> Option<Self> {
        let agree = other.by.iter().all(|(stream, column)| self.by.get(stream).is_none_or(|own| own == column));
        agree.then(|| Candidate { by: self.by.iter().chain(&other.by).map(|(&s, &c)| (s, c)).collect(), carriers })
    }

    fn is_key(&self, key: &Expr) -> bool {
        key.as_column().is_some_and(|column| self.carriers.contains(&column))
    }

    /// Whether it asks no more than another, and gives no less.
    fn covers(&self, other: &Self) -> bool {
        self.by.iter().all(|(stream, column)| other.by.get(stream) == Some(column))
            && self.carriers.is_superset(&other.carriers)
    }
}

fn best(candidates: impl IntoIterator<Item = Candidate>) -> Vec<Candidate> {
    let (mut candidates, mut kept) = (Vec::from_iter(candidates), Vec::<Candidate>::new());
    candidates.sort_by_key(|own| (own.by.len(), usize::MAX - own.carriers.len()));
    for candidate in candidates {
        if kept.len() < MAX_CANDIDATES && !kept.iter().any(|own| own.covers(&candidate)) {
            kept.push(candidate);
        }
    }
    kept
}

/// The splits that are right for two sets of rows at once.
fn pairs(
    left: &[Candidate],
    right: &[Candidate],
    carriers: impl Fn(&Candidate, &Candidate) -> BTreeSet<usize>,
) -> Vec<Candidate> {
    best(left.iter().flat_map(|a| right.iter().filter_map(|b| a.and(b, carriers(a, b))).collect::<Vec<_>>()))
}

/// For each of the plan's streams, how it is split.
pub fn sharding(plan: &Plan) -> Result<Vec<Split>, Unshardable> {
    // `None` stands for rows that every shard has, since they come of lookup tables alone.
    let mut nodes: Vec<Option<Vec<Candidate>>> = vec![];
    for node in &plan.nodes {
        let inputs = Vec::from_iter(node.inputs.iter().map(|&input| nodes[input].as_deref()));
        nodes.push(match node.operator {
            Operator::Scan(stream) => (!plan.streams[stream].is_lookup_table()).then(|| {
                let columns = plan.streams[stream].used.iter().enumerate();
                let by = |(at, &column)| Candidate { by: [(stream, column)].into(), carriers: [at].into() };
                columns.map(by).chain([Candidate::default()]).collect()
            }),
            _ if inputs.iter().all(Option::is_none) => None,
            _ => Some(candidates(plan, node, &inputs).map_err(|reason| Unshardable { span: node.span, reason })?),
        });
    }
    let mut whole = vec![Candidate::default()];
    for output in &plan.outputs {
        let refuse = |reason| Unshardable { span: plan.nodes[output.node].span, reason };
        if let Some(sort) = output.finish.as_ref().and_then(|finish| finish.sort.as_ref()) {
            return Err(Unshardable { span: sort.span, reason: "it sorts all the results" });
        }
        whole = pairs(&whole, nodes[output.node].as_ref().ok_or(refuse(REPEATED))?, |_, _| BTreeSet::new());
        whole.first().ok_or(refuse("it needs its rows split by other columns than an earlier output does"))?;
    }
    // Splits that are each right are right together, and spread the rows better.
    let alike = Vec::from_iter(whole.iter().filter(|own| own.by.keys().eq(whole[0].by.keys())));
    let split = |(index, stream): (usize, &crate::Stream)| match whole[0].by.get(&index) {
        Some(_) => Split::By(alike.iter().map(|own| own.by[&index]).collect()),
        None if stream.is_lookup_table() => Split::Everywhere,
        None => Split::Anywhere,
    };
    Ok(plan.streams.iter().enumerate().map(split).collect())
}

const REPEATED: &str = "it gives rows of a lookup table, which every shard would repeat";

fn candidates(plan: &Plan, node: &Node, inputs: &[Option<&[Candidate]>]) -> Result<Vec<Candidate>, &'static str> {
    // An input's candidates for which `is_right` holds, with their carriers among the node's own columns.
    let through = |side: usize, is_right: &dyn Fn(&Candidate) -> bool| {
        let is_outer = side > 0 && matches!(&node.operator, Operator::AsOf(join) if join.outer);
        let carry = |own: &Candidate| {
            let carries = |&column: &usize| {
                plan.repeated(node, column).is_some_and(|(from, column)| from == side && own.carriers.contains(&column))
            };
            Candidate {
                by: own.by.clone(),
                carriers: (0..node.columns.len()).filter(|_| !is_outer).filter(carries).collect(),
            }
        };
        best(inputs[side].into_iter().flatten().filter(|own| is_right(own)).map(carry))
    };
    let keyed = |keys: &[Expr]| match keys {
        [] => Err("it has no key, and so needs all the rows"),
        _ => Ok(through(0, &|own| keys.iter().any(|key| own.is_key(key)))),
    };
    let joined = |keys: &[Vec<Expr>]| {
        let split = Vec::from_iter((0..inputs.len()).filter(|&side| inputs[side].is_some()));
        if let [side] = split[..] {
            return Ok(through(side, &|_| true));
        }
        let on_key = |key: usize| {
            let sides = split.iter().map(|&side| through(side, &|own| own.is_key(&keys[side][key])));
            sides.reduce(|left, right| pairs(&left, &right, |a, b| &a.carriers | &b.carriers)).unwrap_or_default()
        };
        match keys[0].len() {
            0 => Err("it joins on no equal columns"),
            count => Ok(best((0..count).flat_map(on_key))),
        }
    };
    let found = match &node.operator {
        Operator::Scan(_) | Operator::Filter(_) | Operator::Project(_) => through(0, &|_| true),
        Operator::Union => {
            let branches =
                inputs.iter().map(|input| input.map(<[_]>::to_vec)).collect::<Option<Vec<_>>>().ok_or(REPEATED)?;
            let both = |left: Vec<_>, right: Vec<_>| pairs(&left, &right, |a, b| &a.carriers & &b.carriers);
            branches.into_iter().reduce(both).unwrap_or_default()
        }
        Operator::TimeWindow(window) => keyed(&window.keys)?,
        Operator::RowWindow(window) => keyed(&window.keys)?,
        Operator::Over(over) => keyed(&over.keys)?,
        Operator::Lead(lead) => keyed(&lead.keys)?,
        Operator::Top(top) => keyed(&top.keys)?,
        Operator::Match(pattern) => keyed(&pattern.keys)?,
        Operator::Join(join) if matches!(join.window, JoinWindow::Rows(_)) => {
            return Err("its windows count the rows of all keys");
        }
        Operator::Join(join) => joined(&join.keys)?,
        Operator::AsOf(_) if inputs[0].is_none() => return Err(REPEATED),
        Operator::AsOf(join) => joined(&join.keys)?,
        Operator::Positional => return Err("it pairs rows by their places among all"),
    };
    if found.is_empty() {
        return Err("it has no key that is a stream's own column, and also a key of each operator before it");
    }
    Ok(found)
}
