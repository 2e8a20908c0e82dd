//! A long `CASE WHEN x < a THEN … WHEN x < b THEN …` of constants, such as a time zone's offsets, as a binary search in
//! tables that the sequencer holds. That takes four operations for each doubling of the steps, and not two for each step.

use weir_bitstreams::Opcode;
use weir_sql::{Binary, Comparison, Op, Program, word_range};

use super::builder::Builder;
use super::relation::Relation;
use crate::ir::Operand;

/// Fewer cost less as comparisons, even in the sequencer.
const MIN_STEPS: usize = 16;

/// The value of the first of the rising `bounds` that `x` is below, or the one value more.
pub struct StepFunction {
    /// A step of the program.
    pub x: usize,
    bounds: Vec<i64>,
    values: Vec<i64>,
}

/// What `x` is compared with, the bound, the value below it, and the step that gives the value otherwise.
fn link(program: &Program, step: usize) -> Option<(usize, i64, i64, usize)> {
    let op = |step: usize| program.steps[step].0;
    let Op::If(condition, then, otherwise) = op(step) else { return None };
    let Op::Binary(Binary::Compare(Comparison::Less), x, bound) = op(condition) else { return None };
    let (Op::Constant(bound), Op::Constant(value)) = (op(bound), op(then)) else { return None };
    Some((x, bound?, value?, otherwise))
}

impl StepFunction {
    /// For each step that heads a long chain, the function that its ELSE is. The head itself passes on a fault of `x`.
    pub fn find(builder: &Builder, program: &Program) -> Vec<Option<StepFunction>> {
        let mut is_head = vec![builder.engine.sequencers > 0; program.steps.len()];
        let mut functions: Vec<_> = program.steps.iter().map(|_| None).collect();
        for head in (0..program.steps.len()).rev() {
            let Some((x, _, _, mut step)) = link(program, head).filter(|_| is_head[head]) else { continue };
            let mut function = StepFunction { x, bounds: Vec::new(), values: Vec::new() };
            while let Some((own, bound, value, otherwise)) = link(program, step)
                && own == x
                && function.bounds.last().is_none_or(|&last| last < bound)
            {
                function.bounds.push(bound);
                function.values.push(value);
                (is_head[step], step) = (false, otherwise);
            }
            // What the lanes can hold keeps its row a cycle.
            if let Op::Constant(Some(last)) = program.steps[step].0
                && function.bounds.len() >= MIN_STEPS.max(builder.engine.units() / 2)
            {
                function.values.push(last);
                functions[head] = Some(function);
            }
        }
        functions
    }

    pub fn lower(&self, builder: &mut Builder, on: &Relation, x: Operand) -> Operand {
        let largest = *word_range(builder.plan.word_bits).end();
        let known = builder.known_or(on, x, largest);
        let load = |builder: &mut Builder, index: Operand, table: Vec<i64>| match table[..] {
            [only] => Operand::Constant(only),
            _ => builder.table_word(on, table, index),
        };
        // The bounds that `x` has reached are counted from the top bit down. Missing ones lie at the front, and all reach them.
        let places = (self.bounds.len() + 1).next_power_of_two();
        let missing = places - 1 - self.bounds.len();
        let bound = |index: usize| index.checked_sub(missing).map_or(-largest - 1, |index| self.bounds[index]);
        let mut reached = Operand::Constant(0);
        for stride in (0..places.ilog2()).rev().map(|bit| 1 << bit) {
            let middle = load(builder, reached, (stride - 1..places).step_by(2 * stride).map(bound).collect());
            let bit = builder.compute(on, Opcode::LessOrEqual, middle, known);
            reached = match reached {
                Operand::Constant(_) => bit,
                _ => {
                    let twice = builder.compute(on, Opcode::WrappingAdd, reached, reached);
                    builder.compute(on, Opcode::WrappingAdd, twice, bit)
                }
            };
        }
        let index = builder.compute(on, Opcode::WrappingSubtract, reached, Operand::Constant(missing as i64));
        load(builder, index, self.values.clone())
    }
}
