//! Runs expressions.

use super::bounds::Bounds;
use super::fraction::Fraction;
use super::graph::Id;
use super::integer::Number;
use super::machine::{Machine, Place, Value};
use super::syntax::{Arithmetic, Expression, Form, Infix, Name, Prefix};
use super::types::{Integer, Type};
use super::{Outcome, refuse};
use crate::{Binary, Comparison, Span};

fn boolean(id: Id) -> Value {
    Number { id, ty: Integer::BOOL }.into()
}

fn fraction(parts: Fraction) -> Value {
    Value { ty: Type::Fraction, cells: parts.into() }
}

impl Value {
    fn number(&self) -> Option<Number> {
        if let Type::Integer(ty) = self.ty { Some(Number { id: self.cells[0], ty }) } else { None }
    }
}

impl Machine {
    pub fn value(&mut self, expression: &Expression) -> Outcome<Value> {
        let span = expression.span;
        self.nested(span, |machine| match &*expression.form {
            &Form::Integer(value, ty) => {
                machine.graph.literal(value, ty).map(Value::from).ok_or_else(|| machine.too_wide(span))
            }
            &Form::Fraction(above, below) => {
                machine.graph.fraction(above, below).map(fraction).ok_or_else(|| machine.too_wide(span))
            }
            Form::Name(_) | Form::Index(..) | Form::Member(..) => {
                machine.place(expression).map(|place| machine.load(&place))
            }
            Form::Prefix(prefix, operand) => machine.prefix(*prefix, operand, span),
            Form::Chain(first, links) => links.iter().try_fold(machine.value(first)?, |left, (operator, right)| {
                machine.infix(*operator, left, right, span.to(right.span))
            }),
            Form::Conditional(condition, then, otherwise) => machine.conditional(condition, then, otherwise, span),
            Form::Assign { target, operator, value, postfix } => {
                machine.assign(target, *operator, value, *postfix, span)
            }
            Form::Cast(ty, operand) => machine.initialised(operand, ty),
            Form::Call(name, arguments) => machine.call(name, arguments, span),
            Form::List(_) => refuse(span, "a list in braces has no type here", "write the type before it"),
        })
    }

    fn too_wide(&self, span: Span) -> super::Refusal {
        let message = format!("this number does not fit a {}-bit word", self.graph.word_bits);
        super::Refusal::new(span, message, "use fewer digits, or an engine with wider words")
    }

    pub fn number(&mut self, expression: &Expression) -> Outcome<Number> {
        let value = self.value(expression)?;
        let refusal = || refuse(expression.span, format!("this must be an integer, not {}", value.ty.kind()), "");
        value.number().map_or_else(refusal, Ok)
    }

    pub fn condition(&mut self, expression: &Expression) -> Outcome<Id> {
        Ok(self.initialised(expression, &Type::Integer(Integer::BOOL))?.cells[0])
    }

    pub fn type_of(&mut self, expression: &Expression) -> Outcome<Type> {
        let never = self.graph.constant(0);
        Ok(self.only_if(never, |machine| machine.value(expression))?.ty)
    }

    /// Runs a part of an expression whose effects count only where the condition holds.
    fn only_if<T>(&mut self, condition: Id, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (before, unevaluated) = (self.snapshot(), self.unevaluated);
        self.unevaluated |= self.graph.value(condition) == Some(0);
        let result = run(self)?;
        self.unevaluated = unevaluated;
        let after = std::mem::replace(&mut self.memory, before);
        self.merge(condition, &after);
        Ok(result)
    }

    /// Where an expression's value lies. One that names no variable gets a place of its own.
    pub fn place(&mut self, expression: &Expression) -> Outcome<Place> {
        let span = expression.span;
        self.nested(span, |machine| match &*expression.form {
            Form::Name(name) => {
                let local =
                    machine.frames.last().and_then(|frame| frame.variables.iter().rfind(|(own, _)| own == name));
                let place = local.map(|(_, place)| place).or(machine.globals.get(name)).cloned();
                place.map_or_else(|| refuse(span, format!("{name} is not declared"), "declare it before its use"), Ok)
            }
            Form::Index(array, index) => machine.element(array, index, span),
            Form::Member(object, field) => machine.member(object, field),
            _ => machine.value(expression).and_then(|value| machine.allocate(value, true, span)),
        })
    }

    fn member(&mut self, object: &Expression, name: &Name) -> Outcome<Place> {
        let place = self.place(object)?;
        let Type::Struct(definition) = &place.ty else {
            return refuse(object.span, format!("this must be a struct, not {}", place.ty.kind()), "");
        };
        let Some(field) = definition.fields.iter().find(|field| field.name == name.text) else {
            let names: Vec<&str> = definition.fields.iter().map(|field| field.name.as_str()).collect();
            return refuse(
                name.span,
                format!("the struct has no field {}", name.text),
                &format!("it has {}", names.join(", ")),
            );
        };
        let choices = place.choices.iter().map(|(condition, start)| (*condition, start + field.offset)).collect();
        Ok(Place { ty: field.ty.clone(), constant: place.constant, choices })
    }

    fn element(&mut self, array: &Expression, index: &Expression, span: Span) -> Outcome<Place> {
        let place = self.place(array)?;
        let Type::Array(element, length) = &place.ty else {
            return refuse(array.span, format!("this must be an array, not {}", place.ty.kind()), "");
        };
        let (index, allowed) = (self.number(index)?.id, Bounds::new(0, *length as i64 - 1));
        if let Some(index) = self.graph.value(index).filter(|&index| !allowed.holds(index.into()) && !self.unevaluated)
        {
            return refuse(span, format!("the index must be from 0 to {}, not {index}", allowed.high), "");
        }
        self.graph.span = span;
        let index = self.graph.check(index, allowed);
        let Bounds { low, high } = self.graph[index].bounds.clamped(allowed);
        self.spend((high - low) as usize * place.choices.len(), span)?;
        let mut choices = Vec::new();
        for &(outer, start) in &place.choices {
            for position in low..=high {
                let here = self.graph.with_constant(Binary::Compare(Comparison::Equal), index, position as i64);
                let cell = start + position as usize * element.layout().cells;
                choices.push((self.graph.binary(Binary::And, outer, here), cell));
            }
        }
        Ok(Place { ty: Type::clone(element), constant: place.constant, choices })
    }

    fn assign(
        &mut self,
        target: &Expression,
        operator: Option<Arithmetic>,
        source: &Expression,
        postfix: bool,
        span: Span,
    ) -> Outcome<Value> {
        // The right side goes first, as in C++17, unless it needs the left side's type.
        let early = if source.is_list() { None } else { Some(self.value(source)?) };
        let place = self.place(target)?;
        if place.constant {
            return refuse(target.span, "this is const, or not a variable", "copy it to a variable first");
        }
        let old = self.load(&place);
        let right = early.map_or_else(|| self.initialised(source, &place.ty), Ok)?;
        let new = match operator {
            Some(operator) => self.arithmetic(operator, old.clone(), right, span)?,
            None => right,
        };
        let new = self.converted(new, &place.ty, span)?;
        self.store(&place, &new.cells);
        Ok(if postfix { old } else { new })
    }

    fn prefix(&mut self, prefix: Prefix, operand: &Expression, span: Span) -> Outcome<Value> {
        match prefix {
            Prefix::Plus | Prefix::Minus => {
                let operator = if matches!(prefix, Prefix::Plus) { Arithmetic::Add } else { Arithmetic::Subtract };
                let (zero, value) = (self.zero(&Type::Integer(Integer::INT)), self.value(operand)?);
                self.arithmetic(operator, zero, value, span)
            }
            Prefix::Not => self.condition(operand).map(|condition| boolean(self.graph.not(condition))),
            Prefix::Complement => self.number(operand).map(|number| self.graph.complement(number).into()),
            Prefix::SizeOf => {
                let bytes = self.type_of(operand)?.layout().bytes;
                Ok(Number { id: self.graph.constant(bytes as i64), ty: Integer::unsigned(64) }.into())
            }
        }
    }

    fn infix(&mut self, operator: Infix, left: Value, right: &Expression, span: Span) -> Outcome<Value> {
        match operator {
            Infix::Comma => self.value(right),
            Infix::Arithmetic(operator) => {
                self.value(right).and_then(|right| self.arithmetic(operator, left, right, span))
            }
            Infix::Compare(comparison) => {
                self.value(right).and_then(|right| self.compare(comparison, left, right, span)).map(boolean)
            }
            Infix::And | Infix::Or => {
                let left = self.converted(left, &Type::Integer(Integer::BOOL), span)?.cells[0];
                let is_and = matches!(operator, Infix::And);
                let undecided = if is_and { left } else { self.graph.not(left) };
                let right = self.only_if(undecided, |machine| machine.condition(right))?;
                Ok(boolean(self.graph.binary(if is_and { Binary::And } else { Binary::Or }, left, right)))
            }
        }
    }

    fn as_fraction(&mut self, value: Value, span: Span) -> Outcome<Fraction> {
        if value.number().is_none() && value.ty != Type::Fraction {
            return refuse(span, format!("an operand must be a number, not {}", value.ty.kind()), "");
        }
        self.converted(value, &Type::Fraction, span).map(|value| [value.cells[0], value.cells[1]])
    }

    pub fn arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value, span: Span) -> Outcome<Value> {
        self.graph.span = span;
        if let (Some(a), Some(b)) = (left.number(), right.number()) {
            return Ok(self.graph.arithmetic(operator, a, b).into());
        }
        let (a, b) = (self.as_fraction(left, span)?, self.as_fraction(right, span)?);
        let refusal = || refuse(span, "this operator takes integers, not a decimal", "cast the decimal first");
        self.graph.fraction_arithmetic(operator, a, b).map(fraction).map_or_else(refusal, Ok)
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value, span: Span) -> Outcome<Id> {
        self.graph.span = span;
        if let (Some(a), Some(b)) = (left.number(), right.number()) {
            return Ok(self.graph.compare(comparison, a, b));
        }
        let (a, b) = (self.as_fraction(left, span)?, self.as_fraction(right, span)?);
        Ok(self.graph.compare_fractions(comparison, a, b))
    }

    fn conditional(
        &mut self,
        test: &Expression,
        then: &Expression,
        otherwise: &Expression,
        span: Span,
    ) -> Outcome<Value> {
        let condition = self.condition(test)?;
        let opposite = self.graph.not(condition);
        let before = self.snapshot();
        let then = self.only_if(condition, |machine| machine.value(then))?;
        let after_then = std::mem::replace(&mut self.memory, before);
        let otherwise = self.only_if(opposite, |machine| machine.value(otherwise))?;
        self.merge(condition, &after_then);
        self.choose(condition, then, otherwise, span)
    }

    /// One of two values, in their common type.
    pub fn choose(&mut self, condition: Id, then: Value, otherwise: Value, span: Span) -> Outcome<Value> {
        let ty = match (&then.ty, &otherwise.ty) {
            (Type::Integer(a), Type::Integer(b)) if a != b => Type::Integer(a.common(*b)),
            (_, Type::Fraction) => Type::Fraction,
            (ty, _) => ty.clone(),
        };
        let (then, otherwise) = (self.converted(then, &ty, span)?, self.converted(otherwise, &ty, span)?);
        let cells = then.cells.iter().zip(otherwise.cells).map(|(&a, b)| self.graph.select(condition, a, b)).collect();
        Ok(Value { ty, cells })
    }
}
