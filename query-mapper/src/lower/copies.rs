//! Several tokens for one, where a closing key has several rows to give.

use super::builder::Builder;
use super::disjoint::make_disjoint;
use super::partition::Partitioned;
use super::relation::Relation;
use super::state::cyclic_counter;
use crate::ir::Operand;

/// So many copies of each of the `source`'s tokens, and each copy's number from 1. The `rows` may include such a token, and then
/// come before its copies.
pub fn copies(builder: &mut Builder, rows: &mut Relation, source: &Relation, count: usize) -> (Relation, Operand) {
    let overlaps = !rows.classes.is_disjoint(&source.classes);
    let branches = overlaps.then(|| rows.clone()).into_iter().chain(vec![source.clone(); count]).collect();
    let (mut branches, _) = make_disjoint(builder, branches);
    if overlaps {
        *rows = branches.remove(0);
    }
    let copies = Relation {
        columns: source.columns.clone(),
        clock: source.clock,
        ..Relation::together(&Vec::from_iter(&branches))
    };
    let number = if count == 1 {
        Operand::Constant(1)
    } else {
        cyclic_counter(builder, &Partitioned::without_keys(&copies), count, 1)
    };
    (copies, number)
}
