//! Routines: their bodies are lowered like any expression, and what depends on their state is then set apart.

use std::collections::BTreeSet;

use weir_sql::{Expr, Recurrence};

use super::builder::Builder;
use super::expression::lower_expressions;
use super::partition::Partitioned;
use super::relation::Relation;
use crate::ir::{Body, Mask, NodeId, NodeKind, Operand, Operation, Routine, SlotConstraint, Storage, Value, ValueId};

/// Words that a routine gives its body.
pub fn parameters(builder: &mut Builder, on: &Relation, count: usize) -> Vec<Operand> {
    let value =
        Value { producer: None, classes: on.classes.clone(), constraint: SlotConstraint::Any, may_fault: false };
    (0..count).map(|_| Operand::Value(builder.graph.value(value.clone()))).collect()
}

/// The operations between the `parameters` and the `results`. The others stay outside, where a lane may take them.
pub fn body(builder: &Builder, parameters: &[Operand], results: Vec<Operand>) -> Body {
    let (graph, parameters) = (&*builder.graph, Vec::from_iter(parameters.iter().filter_map(|own| own.value())));
    let producers = results.iter().filter_map(|result| graph[result.value()?].producer);
    let (mut inside, mut operations) = (BTreeSet::from_iter(parameters.iter().copied()), Vec::new());
    let mut read: BTreeSet<ValueId> = results.iter().filter_map(|result| result.value()).collect();
    for node in graph.reachable(producers) {
        if let NodeKind::Operation(operation, value, _) = &graph[node].kind
            && operation.operands().any(|operand| inside.contains(&operand))
        {
            read.extend(operation.operands());
            inside.insert(*value);
            operations.push(node);
        }
    }
    let sites: Vec<NodeId> = operations.iter().copied().filter(|&node| graph[node].kind.may_fail()).collect();
    Body { parameters, operations, sites, inputs: read.difference(&inside).copied().collect(), results }
}

/// Its results for the rows of `on`, and whether each may be a fault.
pub fn run(
    builder: &mut Builder,
    on: &Relation,
    writers: &Mask,
    storage: Storage,
    routine: Routine,
    may_fault: &[bool],
) -> Vec<Operand> {
    let job = |routine| Operation { routine: Some(Box::new(routine)), scope: on.rows.clone(), ..Operation::default() };
    let (whole, _) = builder.operation(on, Operation { when: writers.clone(), storage: Some(storage), ..job(routine) });
    let result = |(index, &may_fault): (usize, &bool)| {
        let (value, _) = builder.operation(on, Operation { a: Operand::Value(whole), ..job(Routine::Result(index)) });
        builder.graph.set_may_fault(value, may_fault);
        Operand::Value(value)
    };
    may_fault.iter().enumerate().map(result).collect()
}

/// The result of each, with its arguments. They share one loop, so that their latencies overlap.
pub fn recurrences(builder: &mut Builder, partitioned: &Partitioned, all: &[(&Recurrence, &[Expr])]) -> Vec<Operand> {
    if all.is_empty() {
        return Vec::new();
    }
    let on = &partitioned.relation;
    let (mut words, mut zeroed, mut next, mut results) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (recurrence, arguments) in all {
        let own = parameters(builder, on, recurrence.next.len());
        let columns = own.iter().copied().chain(lower_expressions(builder, on, *arguments)).collect();
        let exprs = recurrence.next.iter().chain([&recurrence.result]);
        next.extend(lower_expressions(builder, &Relation { columns, ..on.clone() }, exprs));
        results.extend(next.pop());
        zeroed.extend(own.iter().map(|_| recurrence.is_zeroed));
        words.extend(own);
    }
    // A fault in a word is raised, and so is no longer in a result that repeats the word.
    let may_fault = next.iter().chain(&results).map(|&word| builder.may_fault(word) && !next.contains(&word));
    let may_fault: Vec<bool> = may_fault.collect();
    let body = body(builder, &words, [next, results].concat());
    let routine = Routine::Recurrence { body, zeroed, first_argument: Operand::Null };
    run(builder, on, &on.rows, partitioned.storage(), routine, &may_fault).split_off(words.len())
}
