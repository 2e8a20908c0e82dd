//! Runs C on unknown inputs: a variable's cells hold nodes of the graph, both arms of a branch are run, and the two
//! memories that they leave are merged by the condition. This file has the memory and the variables.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::graph::{Graph, Id};
use super::integer::Number;
use super::limits::{CELLS, INLINED_NESTING, NESTING, WORK};
use super::statement::Exit;
use super::syntax::{Expression, Form, Function, Variable};
use super::types::{Integer, Type};
use super::{Outcome, refuse};
use crate::Span;

#[derive(Clone)]
pub struct Machine {
    pub graph: Graph,
    /// A stack of cells.
    pub memory: Vec<Id>,
    pub globals: HashMap<String, Place>,
    pub functions: BTreeMap<String, Rc<Function>>,
    /// The calls that are open, the innermost last.
    pub frames: Vec<Frame>,
    /// Whether the code being run is an operand that C would not evaluate, and is run only for its type.
    pub unevaluated: bool,
    depth: usize,
}

#[derive(Clone)]
pub struct Frame {
    pub function: Rc<Function>,
    pub result: Place,
    /// Later ones hide earlier ones.
    pub variables: Vec<(String, Place)>,
    pub exits: Vec<Exit>,
}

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
}

impl Machine {
    pub fn new(word_bits: u32) -> Self {
        Machine {
            graph: Graph::new(word_bits),
            memory: Vec::new(),
            globals: HashMap::new(),
            functions: BTreeMap::new(),
            frames: Vec::new(),
            unevaluated: false,
            depth: 0,
        }
    }

    /// Runs one statement or expression, if the limits allow.
    pub fn nested<T>(&mut self, span: Span, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.spend(1, span)?;
        if self.depth >= INLINED_NESTING {
            let message = format!("C must nest at most {INLINED_NESTING} deep once its calls are inlined");
            return refuse(span, message, "flatten the calls");
        }
        self.depth += 1;
        let outcome = run(self);
        self.depth -= 1;
        outcome
    }

    pub fn spend(&mut self, work: usize, span: Span) -> Outcome<()> {
        self.graph.work += work;
        if self.graph.work > WORK {
            let message = format!("a C function must unroll to at most {WORK} steps");
            return refuse(span, message, "shorten its loops and arrays");
        }
        Ok(())
    }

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

    pub fn allocate(&mut self, value: Value, constant: bool, span: Span) -> Outcome<Place> {
        if self.memory.len() + value.cells.len() > CELLS {
            return refuse(span, format!("variables must hold at most {CELLS} integers in all"), "shorten the arrays");
        }
        let choices = vec![(self.graph.constant(1), self.memory.len())];
        self.memory.extend(value.cells);
        Ok(Place { ty: value.ty, constant, choices })
    }

    pub fn zero(&mut self, ty: &Type) -> Value {
        self.graph.work += ty.layout().cells / 64;
        Value { ty: ty.clone(), cells: vec![self.graph.constant(0); ty.layout().cells] }
    }

    pub fn load(&mut self, place: &Place) -> Value {
        let mut value = self.zero(&place.ty);
        for (rank, &(condition, start)) in place.choices.iter().rev().enumerate() {
            // The last choice needs no test, unless a fault in the index would then go unseen.
            let is_default = rank == 0 && (place.choices.len() > 1 || !self.graph[condition].may_fault);
            for (cell, &stored) in value.cells.iter_mut().zip(&self.memory[start..]) {
                *cell = if is_default { stored } else { self.graph.select(condition, stored, *cell) };
            }
        }
        value
    }

    pub fn store(&mut self, place: &Place, cells: &[Id]) {
        for &(condition, start) in &place.choices {
            for (stored, &cell) in self.memory[start..].iter_mut().zip(cells) {
                *stored = self.graph.select(condition, cell, *stored);
            }
        }
    }

    /// A variable's type with its array lengths, or `None` for `auto`.
    pub fn declared_type(&mut self, variable: &Variable) -> Outcome<Option<Type>> {
        let span = variable.name.span;
        let Some(mut ty) = variable.specifier.ty.clone() else { return Ok(None) };
        if ty == Type::Void {
            return refuse(span, "a variable cannot be void", "give it an integer type or a struct");
        }
        for length in variable.lengths.iter().rev() {
            let length = match (length, variable.initial.as_ref().map(|initial| &*initial.form)) {
                (Some(length), _) => self.number(length).map(|number| self.graph.value(number.id))?,
                (None, Some(Form::List(elements))) => Some(elements.len() as i64),
                (None, _) => None,
            };
            let Some(length) = length.filter(|length| (1..=CELLS as i64).contains(length)) else {
                let message = format!("an array's length must be a constant from 1 to {CELLS}");
                return refuse(span, message, "write a number or a #define between the brackets");
            };
            ty = sized(Type::Array(Rc::new(ty), length as usize), span)?;
        }
        Ok(Some(ty))
    }

    /// Makes a variable or a parameter from what it starts as; with nothing, it starts as zero.
    pub fn bind(&mut self, variable: &Variable, initial: Option<&Expression>, is_parameter: bool) -> Outcome<Place> {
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
                    _ if fits => return Ok(Place { constant: constant || place.constant, ..place }),
                    Some(ty) if constant => {
                        let value = self.load(&place);
                        self.converted(value, ty, initial.span)?
                    }
                    _ => {
                        return refuse(initial.span, "this must have the very type that refers to it", "copy it first");
                    }
                }
            }
            (Some(initial), Some(ty)) => self.initialised(initial, ty)?,
            (Some(initial), None) => self.value(initial)?,
            (None, Some(ty)) => self.zero(ty),
            (None, None) => return refuse(span, "an auto variable needs a value", "name its type"),
        };
        if ty.is_none() && matches!(value.ty, Type::Array(..)) {
            return refuse(span, "auto makes a pointer of an array, and pointers are not supported", "write auto &");
        }
        if value.ty == Type::Fraction {
            return refuse(span, "a variable cannot hold a decimal", "give it an integer type, or use a #define");
        }
        self.allocate(value, constant, span)
    }

    /// The value of an expression or a list in braces, as a given type.
    pub fn initialised(&mut self, initial: &Expression, ty: &Type) -> Outcome<Value> {
        let Form::List(elements) = &*initial.form else {
            let value = self.value(initial)?;
            return self.converted(value, ty, initial.span);
        };
        let mut elements = elements.iter().peekable();
        let mut cells = Vec::new();
        self.fill(ty, &mut elements, &mut cells, initial.span)?;
        match elements.next() {
            Some(spare) => refuse(spare.span, "the list has more values than there are places", "remove this one"),
            None => Ok(Value { ty: ty.clone(), cells }),
        }
    }

    /// Fills the parts of `ty` from a list. An inner array or struct may go without braces of its own.
    fn fill(&mut self, ty: &Type, elements: &mut Elements, cells: &mut Vec<Id>, span: Span) -> Outcome<()> {
        let parts: Vec<&Type> = match ty {
            Type::Struct(definition) => definition.fields.iter().map(|field| &field.ty).collect(),
            Type::Array(element, length) => vec![element; *length],
            scalar => vec![scalar],
        };
        for part in parts {
            let Some(&element) = elements.peek() else {
                cells.extend(self.zero(part).cells);
                continue;
            };
            if element.is_list() || part.layout().depth == 0 || self.type_of(element)? == *part {
                elements.next();
                cells.extend(self.nested(span, |machine| machine.initialised(element, part))?.cells);
            } else {
                self.nested(span, |machine| machine.fill(part, elements, cells, span))?;
            }
        }
        Ok(())
    }

    /// C's implicit conversion, which is also its cast.
    pub fn converted(&mut self, value: Value, to: &Type, span: Span) -> Outcome<Value> {
        self.graph.span = span;
        let cells = match (&value.ty, to) {
            (from, to) if from == to => value.cells,
            (_, Type::Void) => Vec::new(),
            (&Type::Integer(ty), &Type::Integer(to)) => vec![self.graph.convert(Number { id: value.cells[0], ty }, to)],
            (&Type::Integer(ty), Type::Fraction) => {
                vec![self.graph.true_value(Number { id: value.cells[0], ty }), self.graph.constant(1)]
            }
            (Type::Fraction, Type::Integer(Integer::BOOL)) => vec![self.graph.truth(value.cells[0])],
            (Type::Fraction, Type::Integer(to)) => {
                let whole = self.graph.truncated(value.cells[0], value.cells[1]);
                vec![self.graph.check(whole, to.bounds())]
            }
            (from, to) if from.kind() == to.kind() => {
                return refuse(span, format!("this is {} of another type", from.kind()), "copy it part by part");
            }
            (from, to) => return refuse(span, format!("this must be {}, not {}", to.kind(), from.kind()), ""),
        };
        Ok(Value { ty: to.clone(), cells })
    }
}

type Elements<'a> = std::iter::Peekable<std::slice::Iter<'a, Expression>>;

impl Expression {
    pub fn is_list(&self) -> bool {
        matches!(*self.form, Form::List(_))
    }
}

/// The type, unless it is too large or too deep.
pub fn sized(ty: Type, span: Span) -> Outcome<Type> {
    let layout = ty.layout();
    if !(1..=CELLS).contains(&layout.cells) {
        return refuse(span, format!("a type must hold 1 to {CELLS} integers, not {}", layout.cells), "");
    }
    if layout.depth > NESTING {
        return refuse(span, format!("types must nest at most {NESTING} deep"), "flatten them");
    }
    Ok(ty)
}
