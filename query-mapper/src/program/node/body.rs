//! The operations inside a routine.

use super::operation;
use crate::ir::{Argument, Body, NodeId};
use crate::program::translator::Translator;

/// The body's results for these parameters. A fault in the first so many is raised.
pub fn run(
    translator: &mut Translator,
    node: NodeId,
    body: &Body,
    parameters: &[Argument],
    raised: usize,
) -> Vec<Argument> {
    let (graph, start) = (translator.placed.graph, translator.instructions.len());
    translator.values.extend(body.parameters.iter().copied().zip(parameters.iter().copied()));
    for &step in &body.operations {
        let register = translator.register();
        translator.values.insert(graph[step].kind.results()[0], register);
        translator.node = Some(step);
        operation::translate(translator, step, node);
    }
    translator.node = Some(node);
    let results: Vec<Argument> = body.results.iter().map(|&result| translator.operand(result)).collect();
    let may_fault = body.results.iter().map(|result| result.value().is_some_and(|value| graph[value].may_fault));
    for (&result, _) in results.iter().zip(may_fault).take(raised).filter(|(_, may_fault)| *may_fault) {
        match translator.instructions[start..].iter_mut().find(|instruction| instruction.target == result) {
            Some(instruction) => instruction.raises = true,
            None => translator.raise(result),
        }
    }
    results
}
