//! Runs expressions for the place that they name (lvalues), and assigns to it.

use super::ast::{Arithmetic, Expression, ExpressionKind, Infix, Name};
use super::interpreter::Interpreter;
use super::memory::{Lifetime, Place, Value};
use super::standard::extremum;
use super::types::Type;
use super::{Result, refuse};
use crate::bounds::Bounds;
use crate::hint::Hint;
use crate::{Binary, Comparison, Span, names};

pub struct Assignment {
    place: Place,
    pub old: Value,
    pub new: Value,
    /// Whether it may change a variable that chose its target, as `t[t[0]] = 1` does.
    moves_target: bool,
}

impl Interpreter {
    /// Where an expression's value lies. One that names no variable gets a place of its own.
    pub fn place(&mut self, expression: &Expression) -> Result<Place> {
        let span = expression.span;
        self.nested(span, |interpreter| match &*expression.kind {
            ExpressionKind::Name(name) => interpreter.variable(name, span),
            ExpressionKind::Index(array, index) => interpreter.element(array, index, span),
            ExpressionKind::Member(object, field) => interpreter.member(object, field),
            ExpressionKind::Conditional(test, then, otherwise) => interpreter.chosen(test, [then, otherwise], span),
            ExpressionKind::Assign { target, operator, value, postfix: false } => {
                let Assignment { place, moves_target, .. } = interpreter.assign(target, *operator, value, span)?;
                if moves_target {
                    let message = "this changes what its own target depends on, and g++ may look the target up again";
                    return refuse(span, message, Hint::SplitStatement);
                }
                Ok(place)
            }
            ExpressionKind::Chain(first, links) if let [others @ .., (Infix::Comma, last)] = &links[..] => {
                for operand in [first].into_iter().chain(others.iter().map(|(_, operand)| operand)) {
                    interpreter.value(operand)?;
                }
                interpreter.place(last)
            }
            ExpressionKind::Call(name, arguments)
                if let (Some(comparison), [a, b]) = (extremum(name), &arguments[..])
                    && !interpreter.functions.contains_key(name) =>
            {
                interpreter.extremum_place(comparison, [a, b], span)
            }
            _ => interpreter.value(expression).and_then(|value| interpreter.temporary(value, span)),
        })
    }

    fn variable(&self, name: &str, span: Span) -> Result<Place> {
        let local = self.frames.last().and_then(|frame| frame.variables.iter().rfind(|(own, _)| own == name));
        match (local, self.globals.get(name)) {
            (Some((_, None)), _) => {
                refuse(span, format!("in its own initial value, {name} means the new variable"), None)
            }
            (Some((_, Some(place))), _) | (None, Some(place)) => Ok(place.clone()),
            (None, None) => refuse(span, format!("{name} is not declared"), None),
        }
    }

    /// `?:` names a variable if both its arms name one of the same type, and is otherwise a copy.
    fn chosen(&mut self, test: &Expression, arms: [&Expression; 2], span: Span) -> Result<Place> {
        let (condition, [(then, a), (otherwise, b)]) = self.arms(test, arms, |interpreter, arm| {
            let place = interpreter.place(arm)?;
            let value = interpreter.load(&place);
            Ok((place, value))
        })?;
        match [then.lifetime, otherwise.lifetime] {
            [Lifetime::Variable, Lifetime::Variable] if then.ty == otherwise.ty => {
                Ok(self.either(condition, then, otherwise))
            }
            lifetimes => {
                // A reference that `min` or `max` gave may name a variable, or may not outlast the statement.
                if then.ty == otherwise.ty
                    && !lifetimes.contains(&Lifetime::Temporary)
                    && !self.unevaluated
                    && lifetimes.contains(&Lifetime::Expression)
                {
                    return refuse(span, "a reference to this choice could be to a temporary of min or max", None);
                }
                let value = self.choose(condition, a, b, span)?;
                Ok(Place { is_pointer: then.is_pointer || otherwise.is_pointer, ..self.temporary(value, span)? })
            }
        }
    }

    fn member(&mut self, object: &Expression, name: &Name) -> Result<Place> {
        let place = self.place(object)?;
        let Type::Struct(definition) = &place.ty else {
            return refuse(object.span, format!("this must be a struct, not {}", place.ty.kind()), None);
        };
        let Some(field) = definition.fields.iter().find(|field| field.name == name.text) else {
            let hint = names::suggest(&name.text, definition.fields.iter().map(|field| field.name.as_str()));
            return refuse(name.span, format!("the struct has no field {}", name.text), hint);
        };
        let choices = place.choices.iter().map(|(condition, start)| (*condition, start + field.offset)).collect();
        Ok(Place { ty: field.ty.clone(), choices, ..place })
    }

    fn element(&mut self, array: &Expression, index: &Expression, span: Span) -> Result<Place> {
        let start = self.mark();
        let mut place = self.place(array)?;
        let Type::Array(element, length) = &place.ty else {
            return refuse(array.span, format!("this must be an array, not {}", place.ty.kind()), None);
        };
        let index = self.unsequenced(start, span, |interpreter| interpreter.number(index))?.id;
        let allowed = Bounds::new(0, *length as i64 - 1);
        if let Some(index) = self.graph.value(index).filter(|&index| !allowed.holds(index.into()) && !self.unevaluated)
        {
            return refuse(span, format!("the index must be from 0 to {}, not {index}", allowed.high), None);
        }
        self.graph.span = span;
        let index = self.graph.check(index, allowed);
        let Bounds { low, high } = self.graph[index].bounds.clamped(allowed);
        self.charge((high - low) as usize * place.choices.len(), span)?;
        let mut choices = Vec::new();
        for &(outer, start) in &place.choices {
            for position in low..=high {
                let here = self.graph.with_constant(Binary::Compare(Comparison::Equal), index, position as i64);
                let cell = start + position as usize * element.layout().cells;
                choices.push((self.graph.binary(Binary::And, outer, here), cell));
            }
        }
        place.selectors.extend(self.graph.value(index).is_none().then_some(index));
        Ok(Place { ty: Type::clone(element), choices, is_pointer: false, ..place })
    }

    pub fn assign(
        &mut self,
        target: &Expression,
        operator: Option<Arithmetic>,
        source: &Expression,
        span: Span,
    ) -> Result<Assignment> {
        // The right side goes first, as in C++17, unless it needs the left side's type.
        let start = self.mark();
        let early = if source.is_list() { None } else { Some(self.value(source)?) };
        let middle = self.mark();
        let place = self.unsequenced(start, span, |interpreter| interpreter.place(target))?;
        let moves_target = self.has_read_since(middle, &place);
        if place.constant {
            return refuse(target.span, "this is const, or not a variable", None);
        }
        if let Type::Array(..) = place.ty {
            return refuse(target.span, "an array cannot be assigned to", None);
        }
        let list = |interpreter: &mut Self| interpreter.initialised(source, &place.ty);
        let right = early.map_or_else(|| self.unsequenced(start, span, list), Ok)?;
        let old = if operator.is_some() { self.read(&place, target.span)? } else { self.load(&place) };
        let new = match operator {
            Some(operator) => self.arithmetic(operator, old.clone(), right, span)?,
            None => right,
        };
        let new = self.converted(new, &place.ty, span)?;
        self.store(&place, &new.cells);
        Ok(Assignment { place, old, new, moves_target })
    }
}
