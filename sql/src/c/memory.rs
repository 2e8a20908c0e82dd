//! The interpreter's memory: values, where they lie, and how they are read and written.

use super::graph::Id;
use super::integer::Number;
use super::interpreter::Interpreter;
use super::limits::CELLS;
use super::types::Type;
use super::{Result, refuse};
use crate::hint::Hint;
use crate::{Binary, Span};

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub cells: Vec<Id>,
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Value { ty: Type::Integer(number.ty), cells: vec![number.id] }
    }
}

/// Where a value lies in memory.
#[derive(Clone)]
pub struct Place {
    pub ty: Type,
    pub constant: bool,
    /// Conditions, of which one holds, each with a first cell. There are several after an index that is not known.
    pub choices: Vec<(Id, usize)>,
    /// The indices, and conditions, that the choices depend on.
    pub selectors: Vec<Id>,
    pub lifetime: Lifetime,
    /// It is an array parameter, which is a pointer in C++.
    pub is_pointer: bool,
}

/// How long a place lasts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Variable,
    /// A temporary, which lasts as long as a reference that is bound to it.
    Temporary,
    /// A temporary that a function has passed on, which no reference keeps alive.
    Expression,
}

impl Interpreter {
    /// A copy of the memory.
    pub fn snapshot(&mut self) -> Vec<Id> {
        self.graph.work += self.memory.len() / 64;
        self.memory.clone()
    }

    /// Puts `then` in place of the memory where the condition holds. Cells that only one has are out of scope.
    pub fn merge(&mut self, condition: Id, then: &[Id]) {
        self.memory.truncate(then.len());
        for (cell, &then) in self.memory.iter_mut().zip(then).filter(|(cell, then)| **cell != **then) {
            *cell = self.graph.select(condition, then, *cell);
        }
    }

    pub fn allocate(&mut self, value: Value, constant: bool, span: Span) -> Result<Place> {
        if self.memory.len() + value.cells.len() > CELLS {
            return refuse(span, format!("variables must hold at most {CELLS} integers in all"), None);
        }
        let choices = vec![(self.graph.constant(1), self.memory.len())];
        self.invariant.truncate(self.memory.len());
        self.memory.extend(value.cells);
        self.invariant.resize(self.memory.len(), false);
        Ok(Place {
            ty: value.ty,
            constant,
            choices,
            selectors: Vec::new(),
            lifetime: Lifetime::Variable,
            is_pointer: false,
        })
    }

    pub fn temporary(&mut self, value: Value, span: Span) -> Result<Place> {
        Ok(Place { lifetime: Lifetime::Temporary, ..self.allocate(value, true, span)? })
    }

    /// One of two places of the same type.
    pub fn either(&mut self, condition: Id, then: Place, otherwise: Place) -> Place {
        let (opposite, zero) = (self.graph.not(condition), self.graph.constant(0));
        let (mut choices, mut selectors) = (Vec::new(), vec![condition]);
        for (taken, place) in [(condition, &then), (opposite, &otherwise)] {
            choices
                .extend(place.choices.iter().map(|&(own, start)| (self.graph.binary(Binary::And, taken, own), start)));
            selectors.extend(place.selectors.iter().map(|&own| self.graph.select(taken, own, zero)));
        }
        let (constant, is_pointer) = (then.constant || otherwise.constant, then.is_pointer || otherwise.is_pointer);
        Place { choices, selectors, constant, is_pointer, ..then }
    }

    pub fn zero(&mut self, ty: &Type) -> Value {
        self.graph.work += ty.layout().cells / 64;
        Value { ty: ty.clone(), cells: vec![self.graph.constant(0); ty.layout().cells] }
    }

    /// Like [`load`](Self::load), but refuses a number that certainly has no value.
    pub fn read(&mut self, place: &Place, span: Span) -> Result<Value> {
        let value = self.load(place);
        if value.ty.is_number() && self.unset.contains(&value.cells[0]) && !self.unevaluated {
            return refuse(span, "this variable is read before it has a value", Hint::Initialise);
        }
        Ok(value)
    }

    pub fn load(&mut self, place: &Place) -> Value {
        let (&(_, last), others) = place.choices.split_last().expect("a place has at least one choice");
        let count = place.ty.layout().cells;
        self.graph.work += count / 64;
        if !self.unevaluated {
            self.accesses.reads.extend(place.choices.iter().map(|&(_, start)| start..start + count));
        }
        let cell = |offset: usize| {
            // The last choice needs no test.
            let default = self.memory[last + offset];
            let chosen = others.iter().rev().fold(default, |cell, &(condition, start)| {
                self.graph.select(condition, self.memory[start + offset], cell)
            });
            // An index outside its array must fault even if no choice is left to test it.
            if chosen != default && place.selectors.len() == 1 {
                chosen
            } else {
                self.graph.after(&place.selectors, chosen)
            }
        };
        Value { ty: place.ty.clone(), cells: (0..count).map(cell).collect() }
    }

    pub fn store(&mut self, place: &Place, cells: &[Id]) {
        for &(condition, start) in &place.choices {
            self.accesses.writes.extend((!self.unevaluated).then_some(start..start + cells.len()));
            for (stored, &cell) in self.memory[start..].iter_mut().zip(cells) {
                *stored = self.graph.select(condition, cell, *stored);
            }
        }
    }
}
