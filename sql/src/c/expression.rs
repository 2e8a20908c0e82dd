//! Runs expressions for their values.

use super::ast::{Arithmetic, Expression, ExpressionKind, Infix, Prefix};
use super::graph::Id;
use super::integer::Number;
use super::interpreter::Interpreter;
use super::memory::Value;
use super::place::Assignment;
use super::sequence::Mark;
use super::types::{Integer, Type};
use super::{Result, refuse};
use crate::hint::Hint;
use crate::{Binary, Comparison, Span};

const POINTER_BYTES: usize = 8;

fn boolean(id: Id) -> Value {
    Number { id, ty: Integer::BOOL }.into()
}

pub fn double(id: Id) -> Value {
    Value { ty: Type::Double, cells: vec![id] }
}

/// The result of an operation on doubles, if the engine has it.
pub fn proved<T>(result: Option<T>, span: Span) -> Result<T> {
    let message =
        "g++ computes this in double, which a 32-bit engine lacks, and integers cannot be proved to give the same";
    result.map_or_else(|| refuse(span, message, Hint::WiderEngine), Ok)
}

impl Value {
    fn number(&self) -> Option<Number> {
        if let Type::Integer(ty) = self.ty { Some(Number { id: self.cells[0], ty }) } else { None }
    }
}

impl Interpreter {
    pub fn value(&mut self, expression: &Expression) -> Result<Value> {
        let span = expression.span;
        self.nested(span, |interpreter| match &*expression.kind {
            &ExpressionKind::Integer(value, ty) => {
                interpreter.graph.literal(value, ty).map(Value::from).ok_or_else(|| interpreter.too_wide(span))
            }
            &ExpressionKind::Double(value) => Ok(double(interpreter.graph.double_constant(value))),
            ExpressionKind::Name(_) | ExpressionKind::Index(..) | ExpressionKind::Member(..) => {
                interpreter.place(expression).and_then(|place| interpreter.read(&place, span))
            }
            ExpressionKind::Prefix(prefix, operand) => interpreter.prefix(*prefix, operand, span),
            ExpressionKind::Chain(first, links) => {
                let start = interpreter.mark();
                links.iter().try_fold(interpreter.value(first)?, |left, (operator, right)| {
                    interpreter.infix(*operator, (left, start), right, span.to(right.span))
                })
            }
            ExpressionKind::Conditional(test, then, otherwise) => {
                let (condition, [then, otherwise]) = interpreter.arms(test, [then, otherwise], Self::value)?;
                interpreter.choose(condition, then, otherwise, span)
            }
            ExpressionKind::Assign { target, operator, value, postfix } => {
                let Assignment { old, new, .. } = interpreter.assign(target, *operator, value, span)?;
                Ok(if *postfix { old } else { new })
            }
            ExpressionKind::Cast(ty, operand) => interpreter.initialised(operand, ty),
            ExpressionKind::Call(name, arguments) => interpreter.call(name, arguments, span),
            ExpressionKind::List(_) => refuse(span, "a list in braces has no type here", None),
        })
    }

    fn too_wide(&self, span: Span) -> super::Refusal {
        let message = format!("this number does not fit a {}-bit word", self.graph.word_bits);
        super::Refusal::new(span, message, (self.graph.word_bits < 64).then_some(Hint::WiderEngine))
    }

    pub fn number(&mut self, expression: &Expression) -> Result<Number> {
        let value = self.value(expression)?;
        let refusal = || refuse(expression.span, format!("this must be an integer, not {}", value.ty.kind()), None);
        value.number().map_or_else(refusal, Ok)
    }

    pub fn condition(&mut self, expression: &Expression) -> Result<Id> {
        Ok(self.initialised(expression, &Type::Integer(Integer::BOOL))?.cells[0])
    }

    pub fn type_of(&mut self, expression: &Expression) -> Result<Type> {
        Ok(self.without_effect(|interpreter| interpreter.value(expression))?.ty)
    }

    pub fn without_effect<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let never = self.graph.constant(0);
        self.only_if(never, run)
    }

    /// Runs a part of an expression whose effects count only where the condition holds.
    fn only_if<T>(&mut self, condition: Id, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (before, unevaluated) = (self.snapshot(), self.unevaluated);
        self.unevaluated |= self.graph.value(condition) == Some(0);
        let result = run(self)?;
        self.unevaluated = unevaluated;
        let after = std::mem::replace(&mut self.memory, before);
        self.merge(condition, &after);
        Ok(result)
    }

    /// C's implicit conversion, which is also its cast.
    pub fn converted(&mut self, value: Value, to: &Type, span: Span) -> Result<Value> {
        self.graph.span = span;
        let cells = match (&value.ty, to) {
            (from, to) if from == to => value.cells,
            (_, Type::Void) => Vec::new(),
            (&Type::Integer(ty), &Type::Integer(to)) => vec![self.graph.convert(Number { id: value.cells[0], ty }, to)],
            (Type::Double, &Type::Integer(to)) => vec![proved(self.graph.truncated_double(value.cells[0], to), span)?],
            (&Type::Integer(ty), Type::Double) => vec![self.graph.integer_to_double(Number { id: value.cells[0], ty })],
            (from, to) if from.kind() == to.kind() => {
                return refuse(span, format!("this is {} of another type", from.kind()), None);
            }
            (from, to) => return refuse(span, format!("this must be {}, not {}", to.kind(), from.kind()), None),
        };
        Ok(Value { ty: to.clone(), cells })
    }

    fn prefix(&mut self, prefix: Prefix, operand: &Expression, span: Span) -> Result<Value> {
        match prefix {
            Prefix::Plus | Prefix::Minus => {
                let operator = if matches!(prefix, Prefix::Plus) { Arithmetic::Add } else { Arithmetic::Subtract };
                let (zero, value) = (self.zero(&Type::Integer(Integer::INT)), self.value(operand)?);
                self.arithmetic(operator, zero, value, span)
            }
            Prefix::Not => self.condition(operand).map(|condition| boolean(self.graph.not(condition))),
            Prefix::Complement => self.number(operand).map(|number| self.graph.complement(number).into()),
            Prefix::SizeOf => {
                let place = self.without_effect(|interpreter| interpreter.place(operand))?;
                let bytes = if place.is_pointer { POINTER_BYTES } else { place.ty.layout().bytes };
                Ok(Number { id: self.graph.constant(bytes as i64), ty: Integer::unsigned(64) }.into())
            }
        }
    }

    /// `start` is where the left operand began to run.
    fn infix(
        &mut self,
        operator: Infix,
        (left, start): (Value, Mark),
        right: &Expression,
        span: Span,
    ) -> Result<Value> {
        let mut operand = || self.unsequenced(start, span, |interpreter| interpreter.value(right));
        match operator {
            Infix::Comma => self.value(right),
            Infix::Arithmetic(operator) => operand().and_then(|right| self.arithmetic(operator, left, right, span)),
            Infix::Compare(comparison) => {
                operand().and_then(|right| self.compare(comparison, left, right, span)).map(boolean)
            }
            Infix::And | Infix::Or => {
                let left = self.converted(left, &Type::Integer(Integer::BOOL), span)?.cells[0];
                let is_and = matches!(operator, Infix::And);
                let undecided = if is_and { left } else { self.graph.not(left) };
                let right = self.only_if(undecided, |interpreter| interpreter.condition(right))?;
                Ok(boolean(self.graph.binary(if is_and { Binary::And } else { Binary::Or }, left, right)))
            }
        }
    }

    fn doubles(&mut self, operands: [Value; 2], span: Span) -> Result<[Id; 2]> {
        let [a, b] = operands.map(|value| match &value.ty {
            ty if ty.is_number() => Ok(self.converted(value, &Type::Double, span)?.cells[0]),
            ty => refuse(span, format!("an operand must be a number, not {}", ty.kind()), None),
        });
        Ok([a?, b?])
    }

    pub fn arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value, span: Span) -> Result<Value> {
        self.graph.span = span;
        if let (Some(a), Some(b)) = (left.number(), right.number()) {
            return Ok(self.graph.arithmetic(operator, a, b).into());
        }
        let [a, b] = self.doubles([left, right], span)?;
        if !matches!(operator, Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply | Arithmetic::Divide) {
            return refuse(span, "this operator takes integers, not a double", None);
        }
        Ok(double(self.graph.double_operation(operator, [a, b])))
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value, span: Span) -> Result<Id> {
        self.graph.span = span;
        if let (Some(a), Some(b)) = (left.number(), right.number()) {
            return Ok(self.graph.compare(comparison, a, b));
        }
        let [a, b] = self.doubles([left, right], span)?;
        proved(self.graph.double_comparison(comparison, [a, b]), span)
    }

    /// Runs the condition of a `?:`, and each arm where it is taken.
    pub fn arms<T>(
        &mut self,
        test: &Expression,
        [then, otherwise]: [&Expression; 2],
        run: fn(&mut Self, &Expression) -> Result<T>,
    ) -> Result<(Id, [T; 2])> {
        let condition = self.condition(test)?;
        let opposite = self.graph.not(condition);
        let before = self.snapshot();
        let then = self.only_if(condition, |interpreter| run(interpreter, then))?;
        let after_then = std::mem::replace(&mut self.memory, before);
        let otherwise = self.only_if(opposite, |interpreter| run(interpreter, otherwise))?;
        self.merge(condition, &after_then);
        Ok((condition, [then, otherwise]))
    }

    /// One of two values, in their common type.
    pub fn choose(&mut self, condition: Id, then: Value, otherwise: Value, span: Span) -> Result<Value> {
        let ty = match (&then.ty, &otherwise.ty) {
            (Type::Integer(a), Type::Integer(b)) if a != b => Type::Integer(a.common(*b)),
            (Type::Double, _) | (_, Type::Double) => {
                let arms = self.doubles([then, otherwise], span)?;
                return Ok(double(self.graph.double_choice(condition, arms)));
            }
            (ty, _) => ty.clone(),
        };
        let (then, otherwise) = (self.converted(then, &ty, span)?, self.converted(otherwise, &ty, span)?);
        let cells = then.cells.iter().zip(otherwise.cells).map(|(&a, b)| self.graph.select(condition, a, b)).collect();
        Ok(Value { ty, cells })
    }
}
