//! Declarations: a variable's type, its initial value, and what a reference refers to.

use std::rc::Rc;

use super::ast::{Expression, ExpressionKind, Variable};
use super::graph::Id;
use super::interpreter::Interpreter;
use super::limits::{CELLS, NESTING};
use super::memory::{Lifetime, Place, Value};
use super::types::Type;
use super::{Result, refuse};
use crate::Span;
use crate::bounds::Bounds;
use crate::hint::Hint;

impl Interpreter {
    /// Makes a local or global variable.
    pub fn declare(&mut self, variable: &Variable) -> Result<Place> {
        let (start, span) = (self.mark(), variable.name.span);
        let place = self.bind(variable, variable.initial.as_ref(), false)?;
        if place.lifetime == Lifetime::Expression {
            return refuse(span, "this would refer to a temporary that ends with the statement", Hint::CopyResult);
        }
        let is_invariant =
            place.constant && !variable.reference && self.accessed_since(start).all(|cell| self.invariant[cell]);
        if is_invariant {
            self.invariant[place.choices[0].1..].fill(true);
        } else if variable.specifier.is_static && !self.frames.is_empty() {
            return refuse(
                span,
                "a static variable keeps its value from the first call, so it must be a constant",
                None,
            );
        }
        Ok(Place { lifetime: Lifetime::Variable, ..place })
    }

    /// A variable's type with its array lengths, or `None` for `auto`.
    pub fn declared_type(&mut self, variable: &Variable) -> Result<Option<Type>> {
        let span = variable.name.span;
        let Some(mut ty) = variable.specifier.ty.clone() else { return Ok(None) };
        if ty == Type::Void {
            return refuse(span, "a variable cannot be void", None);
        }
        for length in variable.lengths.iter().rev() {
            let length = match (length, variable.initial.as_ref().map(|initial| &*initial.kind)) {
                (Some(length), _) => self.number(length).map(|number| self.graph.value(number.id))?,
                (None, Some(ExpressionKind::List(elements))) => Some(self.count_elements(&ty, elements, span)?),
                (None, _) => None,
            };
            let Some(length) = length.filter(|length| (1..=CELLS as i64).contains(length)) else {
                let message = format!("an array's length must be a constant from 1 to {CELLS}");
                return refuse(span, message, None);
            };
            ty = sized(Type::Array(Rc::new(ty), length as usize), span)?;
        }
        Ok(Some(ty))
    }

    /// The length of an array that has this list, whose elements may go without braces of their own.
    fn count_elements(&mut self, element: &Type, list: &[Expression], span: Span) -> Result<i64> {
        if element.layout().depth == 0 {
            return Ok(list.len() as i64);
        }
        self.without_effect(|interpreter| {
            let (mut elements, mut count) = (list.iter().peekable(), 0);
            while elements.peek().is_some() {
                interpreter.fill_part(element, &mut elements, &mut Vec::new(), span)?;
                count += 1;
            }
            Ok(count)
        })
    }

    /// What a variable holds until it is given a value: a fault, which points to its declaration.
    fn unset_value(&mut self, ty: &Type, span: Span) -> Value {
        self.graph.span = span;
        // The graph shares equal operations, so each declaration checks a number of its own.
        let number = self.graph.constant(i64::from(span.start) + 1);
        let fault = self.graph.check(number, Bounds::new(0, 0));
        self.unset.insert(fault);
        let mut value = self.zero(ty);
        value.cells.fill(fault);
        value
    }

    /// Makes a variable or a parameter from what it starts as.
    pub fn bind(&mut self, variable: &Variable, initial: Option<&Expression>, is_parameter: bool) -> Result<Place> {
        let (constant, span) = (variable.specifier.constant, variable.name.span);
        let is_open_array = is_parameter && matches!(variable.lengths[..], [None]);
        let ty = if is_open_array { None } else { self.declared_type(variable)? };
        let is_array = is_open_array || matches!(ty, Some(Type::Array(..)));
        let value = match (initial, &ty) {
            (Some(initial), _) if (variable.reference || is_parameter && is_array) && !initial.is_list() => {
                let place = self.place(initial)?;
                let fits = match (&ty, &place.ty) {
                    (Some(Type::Array(wanted, _)), Type::Array(element, _)) => wanted == element,
                    (None, Type::Array(element, _)) if is_array => variable.specifier.ty.as_ref() == Some(element),
                    (wanted, given) => wanted.as_ref().map_or(!is_array, |wanted| wanted == given),
                };
                match &ty {
                    _ if fits => {
                        let is_pointer = place.is_pointer || !variable.reference;
                        return Ok(Place { constant: constant || place.constant, is_pointer, ..place });
                    }
                    Some(ty) if constant => {
                        let value = self.read(&place, initial.span)?;
                        self.converted(value, ty, initial.span)?
                    }
                    _ => {
                        return refuse(initial.span, "this must have the very type that refers to it", None);
                    }
                }
            }
            (Some(initial), Some(ty)) => self.initialised(initial, ty)?,
            (Some(initial), None) => self.value(initial)?,
            (None, Some(ty)) => self.unset_value(ty, span),
            (None, None) => return refuse(span, "an auto variable needs a value", None),
        };
        if ty.is_none() && matches!(value.ty, Type::Array(..)) {
            return refuse(
                span,
                "auto makes a pointer of an array, and pointers are not supported",
                Hint::AutoReference,
            );
        }
        self.allocate(value, constant, span)
    }

    /// The value of an expression or a list in braces, as a given type.
    pub fn initialised(&mut self, initial: &Expression, ty: &Type) -> Result<Value> {
        let ExpressionKind::List(elements) = &*initial.kind else {
            let value = self.value(initial)?;
            return self.converted(value, ty, initial.span);
        };
        let mut elements = elements.iter().peekable();
        let mut cells = Vec::new();
        self.fill(ty, &mut elements, &mut cells, initial.span)?;
        match elements.next() {
            Some(spare) => refuse(spare.span, "the list has more values than there are places", None),
            None => Ok(Value { ty: ty.clone(), cells }),
        }
    }

    /// Fills the parts of `ty` from a list. An inner array or struct may go without braces of its own.
    fn fill(&mut self, ty: &Type, elements: &mut Elements, cells: &mut Vec<Id>, span: Span) -> Result<()> {
        let parts: Vec<&Type> = match ty {
            Type::Struct(definition) => definition.fields.iter().map(|field| &field.ty).collect(),
            Type::Array(element, length) => vec![element; *length],
            scalar => vec![scalar],
        };
        parts.into_iter().try_for_each(|part| self.fill_part(part, elements, cells, span))
    }

    fn fill_part(&mut self, part: &Type, elements: &mut Elements, cells: &mut Vec<Id>, span: Span) -> Result<()> {
        let Some(&element) = elements.peek() else {
            cells.extend(self.zero(part).cells);
            return Ok(());
        };
        if element.is_list() || part.layout().depth == 0 || self.type_of(element)? == *part {
            elements.next();
            cells.extend(self.nested(span, |interpreter| interpreter.initialised(element, part))?.cells);
            Ok(())
        } else {
            self.nested(span, |interpreter| interpreter.fill(part, elements, cells, span))
        }
    }
}

type Elements<'a> = std::iter::Peekable<std::slice::Iter<'a, Expression>>;

impl Expression {
    pub fn is_list(&self) -> bool {
        matches!(*self.kind, ExpressionKind::List(_))
    }
}

/// The type, unless it is too large or too deep.
pub fn sized(ty: Type, span: Span) -> Result<Type> {
    let layout = ty.layout();
    if !(1..=CELLS).contains(&layout.cells) {
        return refuse(span, format!("a type must hold 1 to {CELLS} integers, not {}", layout.cells), None);
    }
    if layout.depth > NESTING {
        return refuse(span, format!("types must nest at most {NESTING} deep"), None);
    }
    Ok(ty)
}
