//! Runs statements and calls.
//!
//! A `return`, `break` or `continue` sets its memory aside as an [`Exit`], and the code after it runs as if it had not
//! been taken. The exits are merged back where they land, the earliest with the highest priority.

use std::rc::Rc;

use super::graph::Id;
use super::limits::ROUNDS;
use super::machine::{Frame, Machine, Place, Value};
use super::syntax::{Arithmetic, Expression, Function, Loop, Statement};
use super::types::{Integer, Type};
use super::{Outcome, refuse};
use crate::{Binary, Comparison, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Jump {
    Return,
    Break,
    Continue,
}

#[derive(Clone)]
pub struct Exit {
    jump: Jump,
    /// It is taken where this holds and no earlier exit is taken.
    condition: Id,
    memory: Vec<Id>,
    span: Span,
}

/// Whether the end of a statement can be reached.
type FallsThrough = bool;

impl Machine {
    pub fn call(&mut self, name: &str, arguments: &[Expression], span: Span) -> Outcome<Value> {
        let Some(function) = self.functions.get(name).cloned() else { return self.standard(name, arguments, span) };
        if self.frames.iter().any(|frame| Rc::ptr_eq(&frame.function, &function)) {
            return refuse(span, "recursion is not supported", "write a for loop with constant bounds");
        }
        if arguments.len() != function.parameters.len() {
            let message = format!("{name} takes {} arguments, not {}", function.parameters.len(), arguments.len());
            return refuse(span, message, "");
        }
        let height = self.memory.len();
        // g++ evaluates arguments from right to left.
        let bound =
            function.parameters.iter().zip(arguments).rev().map(|(own, given)| self.bind(own, Some(given), true));
        let mut places = bound.collect::<Outcome<Vec<_>>>()?;
        places.reverse();
        let result = self.run(&function, places)?;
        self.memory.truncate(height);
        Ok(result)
    }

    /// The functions of the standard library that are known here.
    fn standard(&mut self, name: &str, arguments: &[Expression], span: Span) -> Outcome<Value> {
        let zero = self.zero(&Type::Integer(Integer::INT));
        let (a, b, if_less, otherwise) = match (name, arguments) {
            ("abs" | "labs" | "llabs", [argument]) => {
                let long = Type::Integer(Integer::LONG);
                let value = if name == "abs" { self.value(argument)? } else { self.initialised(argument, &long)? };
                let negated = self.arithmetic(Arithmetic::Subtract, zero.clone(), value.clone(), span)?;
                (value.clone(), zero, negated, value)
            }
            ("min" | "max", [a, b]) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                if name == "min" { (a.clone(), b.clone(), a, b) } else { (a.clone(), b.clone(), b, a) }
            }
            _ => {
                let help = "define it in this file; only abs, labs, llabs, min and max are built in";
                return refuse(span, format!("there is no function {name} of {} arguments", arguments.len()), help);
            }
        };
        let less = self.compare(Comparison::Less, a, b, span)?;
        self.choose(less, if_less, otherwise, span)
    }

    /// Runs a function's body on parameters that are already in memory.
    pub fn run(&mut self, function: &Rc<Function>, parameters: Vec<Place>) -> Outcome<Value> {
        let zero = self.zero(&function.result);
        let result = self.allocate(zero, false, function.name.span)?;
        let variables = function.parameters.iter().map(|own| own.name.text.clone()).zip(parameters).collect();
        self.frames.push(Frame { function: function.clone(), result: result.clone(), variables, exits: Vec::new() });
        let falls_through = self.block(&function.body)?;
        if falls_through && function.result != Type::Void {
            let message = format!("{} can reach its end without a return", function.name.text);
            return refuse(function.name.span, message, "end it with a return statement");
        }
        self.land(Jump::Return, 0, falls_through);
        match self.frames.pop().and_then(|mut frame| frame.exits.pop()) {
            Some(stray) => refuse(stray.span, "this must stand in a loop", "use return"),
            None => Ok(self.load(&result)),
        }
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("statements run only inside a function")
    }

    /// Runs code whose variables end with it.
    fn scoped(&mut self, run: impl FnOnce(&mut Self) -> Outcome<FallsThrough>) -> Outcome<FallsThrough> {
        let (variables, height, span) = (self.frame().variables.len(), self.memory.len(), self.graph.span);
        let falls_through = self.nested(span, run)?;
        self.frame().variables.truncate(variables);
        self.memory.truncate(height);
        Ok(falls_through)
    }

    fn block(&mut self, statements: &[Statement]) -> Outcome<FallsThrough> {
        self.scoped(|machine| statements.iter().try_fold(true, |live, next| Ok(live && machine.statement(next)?)))
    }

    fn body(&mut self, statement: &Statement) -> Outcome<FallsThrough> {
        self.block(if let Statement::Block(statements) = statement {
            statements
        } else {
            std::slice::from_ref(statement)
        })
    }

    fn statement(&mut self, statement: &Statement) -> Outcome<FallsThrough> {
        let (jump, span) = match statement {
            Statement::Declare(variables) => {
                for variable in variables {
                    self.spend(1, variable.name.span)?;
                    let place = self.bind(variable, variable.initial.as_ref(), false)?;
                    self.frame().variables.push((variable.name.text.clone(), place));
                }
                return Ok(true);
            }
            Statement::Evaluate(expression) => return self.value(expression).map(|_| true),
            Statement::Block(statements) => return self.block(statements),
            Statement::If(condition, then, otherwise) => return self.branch(condition, then, otherwise),
            Statement::For(parts) => return self.scoped(|machine| machine.unroll(parts)),
            Statement::Return(value, span) => {
                let result = self.frame().result.clone();
                let value = match value {
                    Some(value) => self.initialised(value, &result.ty)?,
                    None => self.converted(Value { ty: Type::Void, cells: Vec::new() }, &result.ty, *span)?,
                };
                self.store(&result, &value.cells);
                (Jump::Return, span)
            }
            Statement::Break(span) => (Jump::Break, span),
            Statement::Continue(span) => (Jump::Continue, span),
        };
        let always = self.graph.constant(1);
        self.exit(jump, always, *span);
        Ok(false)
    }

    fn exit(&mut self, jump: Jump, condition: Id, span: Span) {
        let memory = self.snapshot();
        self.frame().exits.push(Exit { jump, condition, memory, span });
    }

    /// Narrows the exits from `first` on to where `condition` holds.
    fn guard(&mut self, first: usize, condition: Id) {
        for exit in self.frames.last_mut().into_iter().flat_map(|frame| &mut frame.exits[first..]) {
            exit.condition = self.graph.binary(Binary::And, condition, exit.condition);
        }
    }

    fn branch(&mut self, test: &Expression, then: &Statement, otherwise: &Statement) -> Outcome<FallsThrough> {
        let condition = self.condition(test)?;
        if let Some(known) = self.graph.value(condition) {
            return self.body(if known == 0 { otherwise } else { then });
        }
        let (before, first) = (self.snapshot(), self.frame().exits.len());
        let then_falls = self.body(then)?;
        self.guard(first, condition);
        let (after_then, first) = (std::mem::replace(&mut self.memory, before), self.frame().exits.len());
        let otherwise_falls = self.body(otherwise)?;
        self.graph.span = test.span;
        if then_falls {
            let opposite = self.graph.not(condition);
            self.guard(first, opposite);
            let taken = if otherwise_falls { condition } else { self.graph.constant(1) };
            self.merge(taken, &after_then);
        }
        Ok(then_falls || otherwise_falls)
    }

    /// Merges the exits of one kind, from `first` on, into the memory.
    fn land(&mut self, jump: Jump, first: usize, falls_through: FallsThrough) -> FallsThrough {
        let mut none_taken = self.graph.constant(1);
        let mut landing = Vec::new();
        for exit in self.frame().exits.split_off(first) {
            if exit.jump == jump {
                let not_taken = self.graph.not(exit.condition);
                none_taken = self.graph.binary(Binary::And, none_taken, not_taken);
                landing.push(exit);
            } else {
                let condition = self.graph.binary(Binary::And, none_taken, exit.condition);
                self.frame().exits.push(Exit { condition, ..exit });
            }
        }
        let mut reached = falls_through;
        for exit in landing.into_iter().rev() {
            let taken = if reached { exit.condition } else { self.graph.constant(1) };
            self.graph.span = exit.span;
            self.merge(taken, &exit.memory);
            reached = true;
        }
        reached
    }

    fn unroll(&mut self, Loop { start, condition, next, body, span }: &Loop) -> Outcome<FallsThrough> {
        self.statement(start)?;
        let first = self.frame().exits.len();
        for _ in 0..=ROUNDS {
            if let Some(condition) = condition {
                let goes_on = self.condition(condition)?;
                let stops = self.graph.not(goes_on);
                match self.graph.value(stops) {
                    Some(0) => {}
                    Some(_) => return Ok(self.land(Jump::Break, first, true)),
                    None => self.exit(Jump::Break, stops, *span),
                }
            }
            let round = self.frame().exits.len();
            let falls_through = self.body(body)?;
            if !self.land(Jump::Continue, round, falls_through) {
                return Ok(self.land(Jump::Break, first, false));
            }
            next.iter().try_for_each(|next| self.value(next).map(drop))?;
        }
        let message = format!("a loop must have constant bounds and at most {ROUNDS} rounds");
        refuse(*span, message, "count to a constant, and leave early with break")
    }
}
