//! State that lasts as long as the input does.

use weir_bitstreams::Opcode;
use weir_sql::{JoinWindow, Operator, Plan, TimeExtent, word_range};

use super::builder::Builder;
use super::relation::Relation;
use crate::ir::{Interval, Operand};

/// The shortest tick, in nanoseconds, in which any time of the years 1 to 9999 is within half of a 64-bit word's range.
const SAFE_TICK: i64 = 1000;

fn joins_for_good(operator: &Operator) -> bool {
    matches!(operator, Operator::Join(join) if join.window == JoinWindow::Unbounded)
}

/// Whether the operator's keys are likely to be many.
pub fn wants_memory(plan: &Plan, operator: &Operator) -> bool {
    let has_many = match operator {
        Operator::TimeWindow(window) => !matches!(window.extent, TimeExtent::Fixed { .. }),
        Operator::AsOf(as_of) => as_of.offset.is_none() || as_of.life.is_some(),
        Operator::Top(_) | Operator::Lead(_) => true,
        _ => false,
    };
    has_many || operator.has_distinct() || plan.nodes.iter().any(|node| joins_for_good(&node.operator))
}

/// Its streams with no time column then need a 0 in word 0.
pub fn may_join_for_good(plan: &Plan) -> bool {
    plan.nodes.iter().any(|node| joins_for_good(&node.operator) || node.operator.keeps_lists())
}

/// The interval of a join that keeps every row. An array lets a row go once word 0 has risen by more than a word holds, so a
/// time that is far enough from 0 for that stops the run.
pub fn for_good(builder: &mut Builder, inputs: &mut [Relation]) -> Interval {
    let longest = *word_range(builder.plan.word_bits).end();
    let has_times =
        inputs.iter().flat_map(|input| &input.classes).all(|&class| builder.graph.keeps_time(&[class].into()));
    let is_safe = builder.plan.word_bits == 64 && builder.inputs.clocks.iter().all(|clock| clock.tick >= SAFE_TICK);
    for input in inputs.iter_mut().filter(|_| has_times && !is_safe) {
        let time = builder.time(input);
        let twice = builder.compute(input, Opcode::Add, time, time);
        let is_known = builder.compute(input, Opcode::Coalesce, twice, Operand::Constant(0));
        let fits = builder.compute(input, Opcode::Equal, is_known, is_known);
        *input = builder.filter(input, fits);
    }
    Interval { clock: None, lifetimes: [longest; 2], has_times }
}
