//! Expressions as operations of units.

use weir_bitstreams::Opcode;
use weir_sql::{Binary, Comparison, Expr, Op, Program, Rounding, Unary, word_range};

use super::{Channel, Lowering};
use crate::work::{Operand, Operation};

impl Lowering<'_> {
    pub fn expression(&mut self, on: &Channel, expression: &Expr) -> Operand {
        self.expressions(on, [expression])[0]
    }

    /// The expressions over the channel's columns.
    pub fn expressions<'e>(&mut self, on: &Channel, expressions: impl IntoIterator<Item = &'e Expr>) -> Vec<Operand> {
        let program = Program::new(expressions);
        let merged = merged_into_user(&program);
        // A step's value, or for a merged step the operands that its user has yet to combine.
        let mut steps: Vec<Vec<Operand>> = Vec::with_capacity(program.steps.len());
        for (index, &(op, span)) in program.steps.iter().enumerate() {
            let step = self.at(span, |this| match op {
                Op::Binary(binary, left, right) if is_associative(binary) => {
                    let mut take =
                        |step: usize| if merged[step] { std::mem::take(&mut steps[step]) } else { steps[step].clone() };
                    let mut operands = take(left);
                    operands.extend(take(right));
                    if merged[index] { operands } else { vec![this.balanced(on, binary, &operands)] }
                }
                _ => vec![this.step(on, op.map(|&step| steps[step][0]))],
            });
            steps.push(step);
        }
        program.results.iter().map(|&step| steps[step][0]).collect()
    }

    /// A tree takes fewer columns than a chain.
    fn balanced(&mut self, on: &Channel, binary: Binary, operands: &[Operand]) -> Operand {
        if let [only] = operands {
            return *only;
        }
        let (left, right) = operands.split_at(operands.len().div_ceil(2));
        let (left, right) = (self.balanced(on, binary, left), self.balanced(on, binary, right));
        self.step(on, Op::Binary(binary, left, right))
    }

    fn step(&mut self, on: &Channel, op: Op<Operand>) -> Operand {
        let zero = Operand::Constant(0);
        match op {
            Op::Column(index) => on.columns[index],
            Op::Constant(word) => word.map_or(Operand::Null, Operand::Constant),
            Op::Parameter(index) => Operand::Parameter(index),
            Op::Unary(Unary::Negate, value) => self.compute(on, Opcode::Subtract, zero, value),
            Op::Unary(Unary::Abs, value) => self.compute(on, Opcode::Abs, zero, value),
            Op::Unary(Unary::Not, value) => self.compute(on, Opcode::Equal, value, zero),
            Op::Unary(Unary::IsNull, value) => self.compute(on, Opcode::IsNull, value, Operand::Null),
            Op::Unary(Unary::Try, value) => self.compute(on, Opcode::Try, value, Operand::Null),
            Op::Binary(Binary::Remainder, a, b) => self.divide(on, Opcode::Remainder, a, 1, b),
            Op::Binary(binary, a, b) => match opcode(binary) {
                (opcode, false) => self.compute(on, opcode, a, b),
                (opcode, true) => self.compute(on, opcode, b, a),
            },
            Op::Divide { dividend, factor, divisor, rounding } => {
                let opcode = match rounding {
                    Rounding::TowardZero => Opcode::Divide,
                    Rounding::HalfAway => Opcode::DivideHalfAway,
                    Rounding::Floor => Opcode::DivideFloor,
                    Rounding::Ceiling => Opcode::DivideCeiling,
                };
                self.divide(on, opcode, dividend, factor, divisor)
            }
            Op::If(condition, then, otherwise) => self.select(on, condition, then, otherwise),
            Op::CheckRange { mut value, low, high } => {
                let word = word_range(self.plan.word_bits);
                if low > *word.start() {
                    value = self.compute(on, Opcode::AtLeast, value, Operand::Constant(low));
                }
                if high < *word.end() {
                    value = self.compute(on, Opcode::AtMost, value, Operand::Constant(high));
                }
                value
            }
        }
    }

    pub fn divide(&mut self, on: &Channel, opcode: Opcode, a: Operand, factor: i64, b: Operand) -> Operand {
        let operation = Operation { opcode, a, b, factor, scope: on.scope.clone(), ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }
}

/// Regrouping these changes no value, no NULL and no fault.
fn is_associative(binary: Binary) -> bool {
    use Binary::{And, BitAnd, BitOr, BitXor, Coalesce, Or, WrappingAdd};
    matches!(binary, And | Or | Coalesce | BitAnd | BitOr | BitXor | WrappingAdd | Binary::Min | Binary::Max)
}

/// For each step, whether its one user is the same associative operation.
fn merged_into_user(program: &Program) -> Vec<bool> {
    let mut users = vec![0; program.steps.len()];
    let mut merged = vec![false; program.steps.len()];
    program.steps.iter().flat_map(|(op, _)| op.operands()).chain(&program.results).for_each(|&step| users[step] += 1);
    for (op, _) in &program.steps {
        if let Op::Binary(binary, left, right) = *op {
            for step in [left, right] {
                let is_same = matches!(program.steps[step].0, Op::Binary(inner, ..) if inner == binary);
                merged[step] = is_same && is_associative(binary) && users[step] == 1;
            }
        }
    }
    merged
}

/// The opcode, and whether its operands change places.
fn opcode(binary: Binary) -> (Opcode, bool) {
    let ordering = |comparison, less, less_or_equal| match comparison {
        Comparison::Equal => (Opcode::Equal, false),
        Comparison::NotEqual => (Opcode::NotEqual, false),
        Comparison::Less => (less, false),
        Comparison::LessOrEqual => (less_or_equal, false),
        Comparison::Greater => (less, true),
        Comparison::GreaterOrEqual => (less_or_equal, true),
    };
    let opcode = match binary {
        Binary::Compare(comparison) => return ordering(comparison, Opcode::Less, Opcode::LessOrEqual),
        Binary::CompareUnsigned(comparison) => return ordering(comparison, Opcode::Below, Opcode::BelowOrEqual),
        Binary::Add => Opcode::Add,
        Binary::Subtract => Opcode::Subtract,
        Binary::Multiply => Opcode::Multiply,
        Binary::Remainder => Opcode::Remainder,
        Binary::And => Opcode::And,
        Binary::Or => Opcode::Or,
        Binary::Coalesce => Opcode::Coalesce,
        Binary::Min => Opcode::Min,
        Binary::Max => Opcode::Max,
        Binary::BitAnd => Opcode::BitAnd,
        Binary::BitOr => Opcode::BitOr,
        Binary::BitXor => Opcode::BitXor,
        Binary::WrappingAdd => Opcode::WrappingAdd,
        Binary::WrappingSubtract => Opcode::WrappingSubtract,
        Binary::WrappingMultiply => Opcode::WrappingMultiply,
        Binary::ShiftLeft => Opcode::ShiftLeft,
        Binary::ShiftRightArithmetic => Opcode::ShiftRight,
        Binary::ShiftRightLogical => Opcode::ShiftRightLogical,
    };
    (opcode, false)
}
