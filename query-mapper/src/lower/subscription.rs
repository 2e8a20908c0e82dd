//! A subscriber's operators that another query runs. Their rows are that query's tokens, so they take no hardware.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use weir_sql::{self as sql, Operator, Plan, Subscription, Supply};

use super::builder::Builder;
use super::relation::Relation;
use crate::ir::{Graph, NodeId, Operand, Placement};
use crate::refusal::{Remedy, Result};

const START_AFRESH: Remedy = Remedy::Hint(
    "copy the view's CREATE VIEW into this query, which starts its state anew from this query's first row",
);

/// What each node of the plans so far has become, by the plan's number.
#[derive(Clone, Debug, Default)]
pub struct Published(BTreeMap<usize, Arc<[Relation]>>);

impl Published {
    pub fn insert(&mut self, plan: usize, relations: Arc<[Relation]>) {
        self.0.insert(plan, relations);
    }
}

/// The queries beside which a plan is lowered.
#[derive(Clone, Copy)]
pub struct Publishers<'a> {
    pub plans: &'a [Plan],
    pub published: &'a Published,
    pub running: &'a Placement,
}

/// `own` lowers the operator as if it were the plan's own.
pub fn lower(
    builder: &mut Builder,
    publishers: Option<Publishers>,
    (id, publisher): (sql::NodeId, usize),
    input: &Relation,
    own: impl FnOnce(&mut Builder) -> Result<Relation>,
) -> Result<Relation> {
    let found = publishers.and_then(|all| Some((&all.plans[publisher], all.published.0.get(&publisher)?, all.running)));
    let Some((plan, relations, running)) = found else {
        return Err(builder.refuse("this belongs to a query that has yet to be added", START_AFRESH));
    };
    let not_kept = |builder: &Builder| {
        builder.refuse("the added query needs state of this that no running output has kept", START_AFRESH)
    };
    let subscription = builder.plan.subscription(id, plan).ok_or_else(|| not_kept(builder))?;
    let operator = &builder.plan.nodes[id].operator;
    let mut relation = shared(operator, &subscription, plan, relations);
    let has_state = |node: &NodeId| builder.graph[*node].kind.operation().is_none_or(|unit| unit.storage.is_some());
    let needed = builder.graph.reachable(producers(builder.graph, &relation));
    if needed.into_iter().filter(has_state).any(|node| !running.locations.contains_key(&node)) {
        return Err(not_kept(builder));
    }
    for (column, supply) in relation.columns.iter_mut().zip(&subscription.columns) {
        if let &Supply::Recomputed(index) = supply {
            *column = builder.checked(input, input.columns[index]);
        }
    }
    // How far the rows are behind the clock depends on which column this plan takes for their time.
    if operator.works_in_place() {
        relation.clock = input.clock;
    } else if matches!(operator, Operator::TimeWindow(_) | Operator::Top(_)) {
        relation.clock = own(builder)?.clock;
    }
    Ok(relation)
}

/// The nodes of a `publisher` that must go on running until a `subscriber` is added.
pub fn held_for(graph: &Graph, subscriber: &Plan, publisher: &Plan, relations: &[Relation]) -> BTreeSet<NodeId> {
    let nodes = (0..subscriber.nodes.len()).filter(|&id| subscriber.publisher(id) == Some(publisher.number()));
    let relation = |id: sql::NodeId| {
        Some(shared(&subscriber.nodes[id].operator, &subscriber.subscription(id, publisher)?, publisher, relations))
    };
    nodes.filter_map(relation).flat_map(|relation| producers(graph, &relation)).collect()
}

/// The publisher's rows, with the subscriber's columns as far as they are shared.
fn shared(operator: &Operator, subscription: &Subscription, publisher: &Plan, relations: &[Relation]) -> Relation {
    let theirs = &relations[subscription.node];
    let column =
        |supply: &Supply| if let &Supply::Shared(column) = supply { theirs.columns[column] } else { Operand::Null };
    // The publisher's rows may wait for a RANGE frame that the subscriber does not read.
    let is_early = matches!(operator, Operator::Over(_)) && operator.works_in_place();
    let rows = if is_early { &relations[publisher.nodes[subscription.node].inputs[0]] } else { theirs };
    Relation { columns: subscription.columns.iter().map(column).collect(), ..rows.clone() }
}

/// The nodes that give a relation its rows and columns.
pub(super) fn producers(graph: &Graph, relation: &Relation) -> Vec<NodeId> {
    let of_columns = relation.columns.iter().filter_map(|column| graph[column.value()?].producer);
    relation.rows.iter().filter_map(|&tag| graph[tag].producer).chain(of_columns).collect()
}
