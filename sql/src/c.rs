//! C functions: an included file is parsed, and each call is inlined and unrolled into an expression.

mod ast;
mod call;
mod double;
mod expression;
mod fraction;
mod graph;
mod headers;
mod integer;
mod interpreter;
mod lexer;
mod limits;
mod memory;
mod parse;
mod place;
mod sequence;
mod standard;
mod statement;
#[cfg(test)]
mod tests;
mod types;
mod variable;
mod window;

use std::collections::HashMap;
use std::rc::Rc;

use ast::{Item, Name, Variable};
pub use call::{Callee, Inlined, Input, Signature, State};
use headers::Headers;
use interpreter::Interpreter;
use lexer::Kind;
use types::{Struct, Type};
use variable::sized;
pub use window::WindowInput;

use crate::hint::Hint;
use crate::{Diagnostic, Sources, Span};

/// Why some C is refused.
#[derive(Debug)]
pub struct Refusal {
    span: Span,
    message: String,
    hint: Option<Hint>,
}

type Result<T, E = Refusal> = std::result::Result<T, E>;

impl Refusal {
    fn new(span: Span, message: impl Into<String>, hint: impl Into<Option<Hint>>) -> Self {
        Refusal { span, message: message.into(), hint: hint.into() }
    }

    pub fn diagnostic(self, sources: &Sources) -> Diagnostic {
        sources.diagnostic(self.span, self.message).hint(self.hint)
    }
}

fn refuse<T>(span: Span, message: impl Into<String>, hint: impl Into<Option<Hint>>) -> Result<T> {
    Err(Refusal::new(span, message, hint))
}

/// What a query's included files define.
pub struct Library {
    /// Holds the constants and the functions. Each call runs on a copy.
    interpreter: Rc<Interpreter>,
    types: HashMap<String, Type>,
}

impl Library {
    pub fn new(word_bits: u32) -> Self {
        Library { interpreter: Rc::new(Interpreter::new(word_bits)), types: HashMap::new() }
    }

    /// Adds the text of the file with that number in the [`Sources`].
    pub fn include(&mut self, text: &str, file: u32) -> Result<()> {
        if text.len() > limits::FILE_BYTES {
            let message = format!("a C file must have at most {} bytes, not {}", limits::FILE_BYTES, text.len());
            return refuse(Span { file, start: 0, end: 0 }, message, None);
        }
        let (tokens, headers) = lexer::tokens(text, file)?;
        let mut rest = &tokens[..];
        while rest.first().is_some_and(|token| token.kind != Kind::End) {
            let item;
            (rest, item) = parse::item(rest, &self.types)?;
            self.declare(item, &headers)?;
        }
        Ok(())
    }

    /// The function of that name. SQL ignores letter case, so that counts only between functions that it alone parts.
    pub fn function(&self, name: &str) -> Option<Callee> {
        let alike = self.interpreter.functions.iter().filter(|(own, _)| own.eq_ignore_ascii_case(name));
        let (_, function) = alike.min_by_key(|(own, _)| (*own != name, *own))?;
        Some(Callee::new(&self.interpreter, function))
    }

    /// Of its functions.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.interpreter.functions.keys().map(String::as_str)
    }

    fn interpreter(&mut self) -> &mut Interpreter {
        Rc::make_mut(&mut self.interpreter)
    }

    fn declare(&mut self, item: Item, headers: &Headers) -> Result<()> {
        match item {
            Item::Nothing => {}
            Item::Function(function) => {
                self.check_new(&function.name)?;
                if headers.may_declare(&function.name.text) {
                    let message =
                        "a standard header may declare a function of this name too, and g++ could call that one";
                    return refuse(function.name.span, message, Hint::Rename);
                }
                self.interpreter().functions.insert(function.name.text.clone(), Rc::new(function));
            }
            Item::Struct { names, members, span } => {
                let (mut fields, mut cells) = (Vec::new(), 0);
                for member in &members {
                    let ty = self.plain_type(member)?;
                    cells += ty.layout().cells;
                    fields.push((member.name.text.clone(), ty));
                    if cells > limits::CELLS {
                        break;
                    }
                }
                let ty = sized(Type::Struct(Rc::new(Struct::new(fields))), span)?;
                names.into_iter().try_for_each(|name| self.name_type(name, &ty))?;
            }
            Item::Alias(aliases) => {
                for alias in aliases {
                    let ty = self.plain_type(&alias)?;
                    self.name_type(alias.name, &ty)?;
                }
            }
            Item::Constants(constants) => {
                for constant in constants {
                    self.check_new(&constant.name)?;
                    if !constant.specifier.constant {
                        return refuse(
                            constant.name.span,
                            "a variable outside functions must be const",
                            Hint::DeclareConst,
                        );
                    }
                    let place = self.interpreter().declare(&constant)?;
                    self.interpreter().globals.insert(constant.name.text, place);
                }
            }
        }
        Ok(())
    }

    /// The type of a field or an alias.
    fn plain_type(&mut self, variable: &Variable) -> Result<Type> {
        match self.interpreter().declared_type(variable)? {
            Some(ty) if !variable.reference && !variable.specifier.is_static && variable.initial.is_none() => Ok(ty),
            _ => {
                let message = "this must have a named type, with no &, no static and no initial value";
                refuse(variable.name.span, message, None)
            }
        }
    }

    fn name_type(&mut self, name: Name, ty: &Type) -> Result<()> {
        if self.types.get(&name.text) != Some(ty) {
            self.check_new(&name)?;
            self.types.insert(name.text, ty.clone());
        }
        Ok(())
    }

    fn check_new(&self, Name { text, span }: &Name) -> Result<()> {
        let Interpreter { functions, globals, .. } = &*self.interpreter;
        if functions.contains_key(text) || globals.contains_key(text) || self.types.contains_key(text) {
            return refuse(*span, format!("{text} is defined twice"), Hint::Rename);
        }
        Ok(())
    }
}
