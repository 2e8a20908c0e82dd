//! POSITIONAL JOIN: the n-th left row beside the n-th right row.
//!
//! Each side writes its rows into ring buffers, and a row of the side that is behind reads its partner from the
//! other's.

use weir_bitstreams::Opcode;

use crate::ir::{Bound, Mask, Operand, Operation, Storage};
use crate::lower::builder::Builder;
use crate::lower::choices::longest_ring;
use crate::lower::disjoint::make_disjoint;
use crate::lower::partition::Partitioned;
use crate::lower::relation::Relation;
use crate::lower::state::{row_position, running_total, state_operation};
use crate::refusal::Result;

pub fn lower(builder: &mut Builder, left: &Relation, right: &Relation) -> Result<Relation> {
    let sides = vec![builder.checked_columns(left), builder.checked_columns(right)];
    let (sides, both) = make_disjoint(builder, sides);
    let both = Relation { clock: None, ..both };
    let depth = longest_ring(builder.engine) >> builder.choices.ring_halvings;
    let (one, zero) = (Operand::Constant(1), Operand::Constant(0));

    let counts = [0, 1].map(|side| builder.pick(&both, &sides[side].rows, one, Operand::Null));
    let left_lead = running_total(builder, &Partitioned::without_keys(&both), Opcode::Count, counts, &Mask::new());
    let right_lead = builder.compute(&both, Opcode::WrappingSubtract, zero, left_lead);
    let lead = builder.pick(&both, &sides[0].rows, left_lead, right_lead);
    let (opcode, b, scope) = (Opcode::AtMost, Operand::Constant(depth as i64), both.scope.clone());
    let bounded = Operation { opcode, a: lead, b, scope, stands_for: Some(Bound::Lead), ..Operation::default() };
    let lead = Operand::Value(builder.operation(&both, bounded).0);
    let completes_a_pair = builder.compute(&both, Opcode::LessOrEqual, lead, zero);
    let mut pairs = builder.filter(&both, completes_a_pair);

    let positions = [0, 1].map(|side| row_position(builder, &Partitioned::without_keys(&sides[side])));
    let position = builder.pick(&both, &sides[0].rows, positions[0], positions[1]);
    for (own, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
        let (ring, reads) = (depth.ilog2(), other.rows.clone());
        let storage = Storage { ring, positioned: true, stores_operand: true, reads, ..Storage::default() };
        for &column in &own.columns {
            let stored = state_operation(builder, &both, &own.rows, Opcode::Last, [column, position], storage.clone());
            pairs.columns.push(builder.pick(&both, &own.rows, column, stored));
        }
    }
    Ok(pairs)
}
