//! Tokens to syntax, with nom. This file has the input type and the parsers of single tokens.

mod declaration;
mod expression;
mod literal;
mod statement;

use std::collections::HashMap;
use std::iter::{Copied, Enumerate};
use std::slice::Iter;

use nom::error::{ErrorKind, ParseError};
use nom::{Finish, Needed, Parser};

use super::ast::{Item, Name};
use super::lexer::{Kind, Token};
use super::limits::NESTING;
use super::types::Type;
use super::{Refusal, Result};
use crate::Span;
use crate::hint::Hint;

/// The first item of `tokens`, and the tokens after it. `types` names the structs and aliases declared so far.
pub fn item<'a>(tokens: &'a [Token<'a>], types: &HashMap<String, Type>) -> Result<(&'a [Token<'a>], Item)> {
    let input = Tokens { tokens, types, depth: 0, last: Span::default() };
    let (rest, item) = declaration::item(input).finish().map_err(Error::into_refusal)?;
    Ok((&tokens[tokens.len() - rest.tokens.len()..], item))
}

#[derive(Clone, Copy)]
struct Tokens<'a> {
    tokens: &'a [Token<'a>],
    types: &'a HashMap<String, Type>,
    depth: usize,
    /// The token before these.
    last: Span,
}

type Parsed<'a, T> = nom::IResult<Tokens<'a>, T, Error<'a>>;

enum Error<'a> {
    Expected(&'static str, Token<'a>),
    Refused(Refusal),
}

impl<'a> Tokens<'a> {
    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(ahead).copied().unwrap_or(Token { kind: Kind::End, text: "", span: self.last })
    }

    fn next_text(&self) -> &'a str {
        self.peek(0).text
    }

    fn after(self, count: usize) -> Self {
        nom::Input::take_from(&self, count)
    }

    /// From the first of these tokens to the last before `rest`.
    fn until(&self, rest: Tokens) -> Span {
        self.peek(0).span.to(rest.last)
    }

    fn expected<T>(&self, what: &'static str) -> Parsed<'a, T> {
        Err(nom::Err::Error(Error::Expected(what, self.peek(0))))
    }

    fn refuse<T>(&self, message: impl Into<String>, hint: impl Into<Option<Hint>>) -> Parsed<'a, T> {
        Err(nom::Err::Failure(Error::Refused(Refusal::new(self.peek(0).span, message, hint))))
    }

    /// Parses one level further in.
    fn nested<T>(self, parse: impl FnOnce(Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        if self.depth >= NESTING {
            return self.refuse(format!("C must nest at most {NESTING} deep"), None);
        }
        let (rest, parsed) = parse(Tokens { depth: self.depth + 1, ..self })?;
        Ok((Tokens { depth: self.depth, ..rest }, parsed))
    }
}

fn symbol<'a>(text: &'static str) -> impl Fn(Tokens<'a>) -> Parsed<'a, Span> + Copy {
    move |input| if input.next_text() == text { Ok((input.after(1), input.peek(0).span)) } else { input.expected(text) }
}

const KEYWORDS: [&str; 11] =
    ["double", "if", "else", "for", "return", "break", "continue", "struct", "typedef", "true", "false"];

fn name(input: Tokens) -> Parsed<Name> {
    match input.peek(0) {
        Token { kind: Kind::Name, text, span } if !KEYWORDS.contains(&text) && unsupported(text).is_none() => {
            Ok((input.after(1), Name { text: text.into(), span }))
        }
        _ => input.expected("a name"),
    }
}

/// Parts up to `close`, with a comma between them and perhaps after the last.
fn list<'a, T>(
    part: fn(Tokens<'a>) -> Parsed<'a, T>,
    close: &'static str,
) -> impl Fn(Tokens<'a>) -> Parsed<'a, Vec<T>> {
    use nom::branch::alt;
    use nom::combinator::peek;
    move |input| until(nom::sequence::terminated(part, alt((symbol(","), peek(symbol(close))))), close).parse(input)
}

/// Parts up to `close`.
fn until<'a, T>(
    part: impl Parser<Tokens<'a>, Output = T, Error = Error<'a>>,
    close: &'static str,
) -> impl Parser<Tokens<'a>, Output = Vec<T>, Error = Error<'a>> {
    nom::multi::many_till(part, symbol(close)).map(|(parts, _)| parts)
}

/// What a token that the grammar has no place for is part of, and a way round.
fn unsupported(text: &str) -> Option<(&'static str, Option<Hint>)> {
    Some(match text {
        "while" | "do" => ("while loops", Some(Hint::BoundedLoop)),
        "switch" | "case" | "default" => ("switch statements", Some(Hint::SwitchAsIf)),
        "goto" => ("goto statements", None),
        "float" => ("floats", Some(Hint::UseDouble)),
        "new" | "delete" | "nullptr" | "NULL" => ("pointers", None),
        "->" => ("pointers", Some(Hint::UseReference)),
        "\"" => ("strings", None),
        "enum" => ("enumerations", Some(Hint::EnumAsDefines)),
        "union" | "class" => ("unions and classes", None),
        "template" | "namespace" | "operator" | "extern" | "asm" | "try" | "throw" | "volatile" | "__int128" => {
            ("features such as this", None)
        }
        _ => return None,
    })
}

impl Error<'_> {
    fn into_refusal(self) -> Refusal {
        match self {
            Error::Refused(refusal) => refusal,
            Error::Expected(what, found) => match unsupported(found.text) {
                Some((feature, hint)) => Refusal::new(found.span, format!("{feature} are not supported"), hint),
                None => {
                    let what = if what.contains(' ') { what.to_owned() } else { format!("`{what}`") };
                    let text = format!("`{}`", found.text.escape_debug());
                    let shown = if found.kind == Kind::End { "the end of the file" } else { &text };
                    Refusal::new(found.span, format!("expected {what}, not {shown}"), None)
                }
            },
        }
    }
}

impl<'a> ParseError<Tokens<'a>> for Error<'a> {
    fn from_error_kind(input: Tokens<'a>, _: ErrorKind) -> Self {
        Error::Expected("more C", input.peek(0))
    }

    fn append(_: Tokens<'a>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> nom::Input for Tokens<'a> {
    type Item = Token<'a>;
    type Iter = Copied<Iter<'a, Token<'a>>>;
    type IterIndices = Enumerate<Self::Iter>;

    fn input_len(&self) -> usize {
        self.tokens.len()
    }

    fn take(&self, count: usize) -> Self {
        Tokens { tokens: &self.tokens[..count], ..*self }
    }

    fn take_from(&self, count: usize) -> Self {
        let (taken, tokens) = self.tokens.split_at(count);
        Tokens { tokens, last: taken.last().map_or(self.last, |token| token.span), ..*self }
    }

    fn take_split(&self, count: usize) -> (Self, Self) {
        (self.take_from(count), self.take(count))
    }

    fn position<P: Fn(Self::Item) -> bool>(&self, predicate: P) -> Option<usize> {
        self.iter_elements().position(predicate)
    }

    fn iter_elements(&self) -> Self::Iter {
        self.tokens.iter().copied()
    }

    fn iter_indices(&self) -> Self::IterIndices {
        self.iter_elements().enumerate()
    }

    fn slice_index(&self, count: usize) -> Result<usize, Needed> {
        if count <= self.tokens.len() { Ok(count) } else { Err(Needed::new(count - self.tokens.len())) }
    }
}
