//! A unit's operation in words, such as `w3 = Add(w1, 5)`.

use super::notation::{tags, words};
use crate::ir::{NodeId, Operand, Operation, PlacedGraph, Routine, TagId, ValueId};

pub fn describe(placed: PlacedGraph, node: NodeId, operation: &Operation, value: ValueId, tag: TagId) -> String {
    let operand = |operand| match operand {
        Operand::Null => None,
        Operand::Constant(word) => Some(word.to_string()),
        Operand::Parameter(index) => Some(format!("parameter {index}")),
        Operand::Value(value) => Some(words(placed, &[value])),
    };
    if !operation.table.is_empty() {
        let (result, place) = (words(placed, &[value]), operand(operation.a).unwrap_or_default());
        return format!("{result} = word {place} of a table of {}", operation.table.len());
    }
    if let Some(routine) = operation.routine.as_deref() {
        let (result, inputs) = (words(placed, &[value]), words(placed, &routine.inputs()));
        let steps = routine.body().map_or(0, |body| body.operations.len());
        return match routine {
            Routine::Recurrence { zeroed, .. } => {
                format!("{result} = {steps} steps on {inputs} and {} stored words", zeroed.len())
            }
            Routine::Frame { .. } => format!("{result} = a frame of {inputs}, combined in {steps} steps"),
            Routine::Result(index) => {
                format!("{result} = result {index} of {}", operand(operation.a).unwrap_or_default())
            }
        };
    }
    let operands = [operation.c.map(Operand::Value).and_then(operand), operand(operation.a), operand(operation.b)];
    let operands: Vec<String> = operands.into_iter().flatten().collect();
    let mut text = format!(
        "{}{} = {:?}({})",
        words(placed, &[value]),
        tags(placed, [&tag]),
        operation.opcode,
        operands.join(", ")
    );
    if !operation.when.is_empty() {
        text += &format!(" on {}", tags(placed, &operation.when));
    }
    if let (Some(storage), Some(depth)) = (&operation.storage, placed.state_words(node)) {
        let each = if storage.table.is_some() { " a key" } else { "" };
        text += &format!(", {} of {depth} words{each}", 1 << storage.ring);
    }
    text
}
