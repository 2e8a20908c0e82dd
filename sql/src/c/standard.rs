//! The functions of the standard library: `abs` and its like, `std::min`, `std::max`, and those of `<math.h>`.

use super::ast::{Arithmetic, Expression};
use super::expression::{double, proved};
use super::graph::Id;
use super::interpreter::Interpreter;
use super::memory::{Lifetime, Place, Value};
use super::types::{Integer, Type};
use super::{Result, refuse};
use crate::hint::Hint;
use crate::{Binary, Comparison, Op, Rounding, Span, Unary};

/// The name that the lexer gives to `abs` where the headers declare it for `int` alone.
pub const INT_ABS: &str = "::abs";

/// A function of doubles, on its arguments' numbers.
fn math(name: &str) -> Option<Op<usize>> {
    let unary = match name {
        "pow" => return Some(Op::Binary(Binary::Power, 0, 1)),
        "fmod" => return Some(Op::Binary(Binary::FloatRemainder, 0, 1)),
        "fmin" => return Some(Op::Binary(Binary::Min, 0, 1)),
        "fmax" => return Some(Op::Binary(Binary::Max, 0, 1)),
        "fabs" => Unary::Abs,
        "sqrt" => Unary::Sqrt,
        "exp" => Unary::Exp,
        "log" => Unary::Ln,
        "log2" => Unary::Log2,
        "log10" => Unary::Log10,
        "floor" => Unary::Whole(Rounding::Floor),
        "ceil" => Unary::Whole(Rounding::Ceiling),
        "trunc" => Unary::Whole(Rounding::TowardZero),
        "round" => Unary::Whole(Rounding::HalfAway),
        _ => return None,
    };
    Some(Op::Unary(unary, 0))
}

/// For `min` or `max`, the comparison under which it gives its first argument.
pub fn extremum(name: &str) -> Option<Comparison> {
    match name.trim_start_matches("std::") {
        "min" => Some(Comparison::LessOrEqual),
        "max" => Some(Comparison::GreaterOrEqual),
        _ => None,
    }
}

impl Interpreter {
    pub fn standard_call(&mut self, name: &str, arguments: &[Expression], span: Span) -> Result<Value> {
        let value = match (name.trim_start_matches("std::"), arguments) {
            (_, [a, b]) if let Some(comparison) = extremum(name) => {
                let (is_first, [(_, a), (_, b)]) = self.extremum_arguments(comparison, [a, b], span)?;
                return self.choose(is_first, a, b, span);
            }
            _ if let Some(op) = math(name).filter(|op| op.operands().count() == arguments.len()) => {
                let start = self.mark();
                let argument = |argument| {
                    let value =
                        self.unsequenced(start, span, |interpreter| interpreter.initialised(argument, &Type::Double));
                    Ok(value?.cells[0])
                };
                let ids = arguments.iter().map(argument).collect::<Result<Vec<Id>>>()?;
                self.graph.span = span;
                return proved(
                    (self.graph.word_bits == 64).then(|| double(self.graph.apply(op.map(|&at| ids[at])))),
                    span,
                );
            }
            ("abs" | INT_ABS, [argument]) => self.value(argument)?,
            ("labs", [argument]) => self.initialised(argument, &Type::Integer(Integer::LONG))?,
            ("llabs", [argument]) => self.initialised(argument, &Type::Integer(Integer::LONG_LONG))?,
            _ => {
                let message = format!(
                    "there is no function {name} of {} arguments; only abs, min, max and some of <math.h> are built in",
                    arguments.len()
                );
                return refuse(span, message, None);
            }
        };
        match value.ty {
            Type::Integer(ty) if !ty.promoted().signed => return refuse(span, "abs takes no unsigned number", None),
            Type::Integer(ty) if ty.promoted() == Integer::INT => {}
            _ if name == INT_ABS => return refuse(span, "with these headers, abs takes only an int", Hint::StdAbs),
            _ => {}
        }
        let zero = self.zero(&Type::Integer(Integer::INT));
        let negated = self.arithmetic(Arithmetic::Subtract, zero.clone(), value.clone(), span)?;
        let is_negative = self.compare(Comparison::Less, value.clone(), zero, span)?;
        self.choose(is_negative, negated, value, span)
    }

    /// `min` and `max` give a reference to one of their arguments.
    pub fn extremum_place(&mut self, comparison: Comparison, arguments: [&Expression; 2], span: Span) -> Result<Place> {
        let (is_first, [(first, a), (second, b)]) = self.extremum_arguments(comparison, arguments, span)?;
        if a.ty == Type::Double && [&first, &second].iter().any(|place| place.lifetime != Lifetime::Variable) {
            let value = self.choose(is_first, a, b, span)?;
            return Ok(Place { lifetime: Lifetime::Expression, ..self.temporary(value, span)? });
        }
        let lasts = first.lifetime == Lifetime::Variable && second.lifetime == Lifetime::Variable;
        let lifetime = if lasts { Lifetime::Variable } else { Lifetime::Expression };
        Ok(Place { constant: true, lifetime, ..self.either(is_first, first, second) })
    }

    /// Whether the first argument is the result, and both arguments.
    fn extremum_arguments(
        &mut self,
        comparison: Comparison,
        [first, second]: [&Expression; 2],
        span: Span,
    ) -> Result<(Id, [(Place, Value); 2])> {
        let start = self.mark();
        let first = self.place(first)?;
        let second = self.unsequenced(start, span, |interpreter| interpreter.place(second))?;
        let (a, b) = (self.read(&first, span)?, self.read(&second, span)?);
        if a.ty != b.ty {
            return refuse(span, "min and max take two arguments of the same type", Hint::CastArguments);
        }
        Ok((self.compare(comparison, a.clone(), b.clone(), span)?, [(first, a), (second, b)]))
    }
}
