//! Peephole rules that leave fewer negations to compute. Those that stay often merge with a branch.

use weir_rtl::netlist::{Builder, NodeId, Op};

use crate::model::Model;

pub(super) fn remove_negations(model: &mut Model) {
    let builder =
        model.open_with(|builder, op, width| rewrite(builder, op, width).unwrap_or_else(|| builder.add(op, width)));
    model.close(builder);
}

fn rewrite(builder: &mut Builder, op: Op, width: u32) -> Option<NodeId> {
    match op {
        // De Morgan's laws.
        Op::And(a, b) | Op::Or(a, b) if let (Op::Not(a), Op::Not(b)) = (builder.op(a), builder.op(b)) => {
            let dual = if matches!(op, Op::And(..)) { builder.or(a, b) } else { builder.and(a, b) };
            Some(builder.not(dual))
        }
        // An ALU subtracts by adding the complement and 1.
        Op::Add(sum, one) if let (Op::Add(a, b), Some(1)) = (builder.op(sum), builder.value(one)) => {
            let (a, b) = if matches!(builder.op(a), Op::Not(_)) { (b, a) } else { (a, b) };
            let subtrahend = matches!(builder.op(b), Op::Not(_) | Op::Const(_)).then(|| builder.not(b))?;
            Some(builder.add(Op::Sub(a, subtrahend), width))
        }
        _ => None,
    }
}
