//! C text to tokens, with `#define`s expanded.

use std::collections::HashMap;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while, take_while1};
use nom::character::complete::{anychar, char, none_of, one_of, satisfy};
use nom::combinator::{opt, recognize, value};
use nom::multi::many0_count;
use nom::{IResult, Parser};

use super::limits::{MACRO_DEPTH, TOKENS};
use super::{Outcome, refuse};
use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    Character,
    Symbol,
    LineEnd,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

const LONG_SYMBOLS: [&str; 22] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=",
    "^=", "->", "::",
];

/// The limits that the standard headers define.
const STANDARD_MACROS: &str = include_str!("standard.h");

/// Spaces, comments and joined lines, but no line's end.
fn blank(text: &str) -> IResult<&str, usize> {
    many0_count(alt((
        take_while1(|c: char| c != '\n' && c.is_whitespace() || c == '\u{feff}'),
        recognize((char('\\'), opt(char('\r')), char('\n'))),
        recognize((tag("//"), many0_count(alt((tag("\\\n"), tag("\\\r\n"), recognize(none_of("\n"))))))),
        recognize((tag("/*"), take_until("*/"), tag("*/"))),
    )))
    .parse(text)
}

fn kind(text: &str) -> IResult<&str, Kind> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let in_number =
        alt((recognize((one_of("eE"), one_of("+-"))), recognize(satisfy(|c| in_name(c) || ".'".contains(c)))));
    let long_symbol = |text| LONG_SYMBOLS.iter().map(|symbol| tag(*symbol)(text)).find(Result::is_ok);
    alt((
        value(Kind::LineEnd, char('\n')),
        value(Kind::Number, (opt(char('.')), satisfy(|c| c.is_ascii_digit()), many0_count(in_number))),
        value(Kind::Name, (satisfy(in_name), take_while(in_name))),
        value(
            Kind::Character,
            (char('\''), opt((char('\\'), anychar)), take_till(|c| c == '\'' || c == '\n'), char('\'')),
        ),
        value(Kind::Symbol, |text| {
            long_symbol(text).unwrap_or_else(|| alt((tag("/*"), recognize(anychar))).parse(text))
        }),
    ))
    .parse(text)
}

/// The tokens as they are written.
fn scan(text: &str, file: u32) -> Outcome<Vec<Token<'_>>> {
    let offset = |rest: &str| (text.len() - rest.len()) as u32;
    let mut tokens = Vec::new();
    let mut rest = text;
    loop {
        let start = blank(rest).map_or(rest, |(start, _)| start);
        let Ok((after, kind)) = kind(start) else { return Ok(tokens) };
        let span = Span { file, start: offset(start), end: offset(after) };
        if start.starts_with("/*") {
            return refuse(span, "this comment never ends", "close it with */");
        }
        tokens.push(Token { kind, text: &start[..start.len() - after.len()], span });
        rest = after;
    }
}

/// The tokens that the parser reads, with an End last.
pub fn tokens(text: &str, file: u32) -> Outcome<Vec<Token<'_>>> {
    let mut expander = Expander::default();
    for written in [scan(STANDARD_MACROS, file)?, scan(text, file)?] {
        for line in written.split(|token| token.kind == Kind::LineEnd) {
            match line {
                [hash, directive @ ..] if hash.text == "#" => expander.obey(directive)?,
                _ => line.iter().try_for_each(|token| expander.expand(*token, &mut Vec::new()))?,
            }
        }
    }
    let end = text.trim_end().len() as u32;
    expander.tokens.push(Token { kind: Kind::End, text: "", span: Span { file, start: end, end } });
    Ok(expander.tokens)
}

#[derive(Default)]
struct Expander<'a> {
    macros: HashMap<&'a str, Vec<Token<'a>>>,
    tokens: Vec<Token<'a>>,
    /// Counts macros too, since they may expand to nothing.
    seen: usize,
}

impl<'a> Expander<'a> {
    fn obey(&mut self, line: &[Token<'a>]) -> Outcome<()> {
        let Some((directive, rest)) = line.split_first() else { return Ok(()) };
        match (directive.text, rest) {
            ("pragma", _) | ("include", [Token { text: "<", .. }, ..]) => {}
            ("include", _) => {
                return refuse(directive.span, "only standard headers can be included", "copy its text into this file");
            }
            ("define", [name, open, ..]) if open.text == "(" && open.span.start == name.span.end => {
                return refuse(name.span, "a macro cannot take arguments", "write it as a function");
            }
            ("define", [name, body @ ..]) if name.kind == Kind::Name => {
                drop(self.macros.insert(name.text, body.into()))
            }
            ("undef", [name]) => drop(self.macros.remove(name.text)),
            (other, _) => {
                let message = format!("this #{other} is not supported");
                return refuse(directive.span, message, "use only #include <...>, #define NAME value and #undef NAME");
            }
        }
        Ok(())
    }

    /// `open` names the macros being expanded, which do not expand again.
    fn expand(&mut self, token: Token<'a>, open: &mut Vec<&'a str>) -> Outcome<()> {
        self.seen += 1;
        if self.seen > TOKENS {
            return refuse(token.span, format!("a C file must expand to at most {TOKENS} tokens"), "shorten it");
        }
        let Some(body) = self.macros.get(token.text).filter(|_| !open.contains(&token.text)).cloned() else {
            match self.tokens.last() {
                Some(last) if last.text == "std" && token.text == "::" => drop(self.tokens.pop()),
                _ => self.tokens.push(token),
            }
            return Ok(());
        };
        if open.len() == MACRO_DEPTH {
            return refuse(token.span, format!("macros must nest at most {MACRO_DEPTH} deep"), "write the value out");
        }
        open.push(token.text);
        body.into_iter().try_for_each(|part| self.expand(Token { span: token.span, ..part }, open))?;
        open.pop();
        Ok(())
    }
}
