//! From a query's text to its syntax tree.

pub(crate) mod ast;
mod expression;
mod lexer;
mod parser;
mod pattern;
mod query;
mod statement;
mod table;

use crate::{Diagnostic, Sources};

/// Parses `text`, which is file 0 of `sources`.
pub(crate) fn parse(sources: &Sources, text: &str) -> Result<Vec<ast::Statement>, Diagnostic> {
    parser::Parser::new(sources, lexer::tokens(sources, text)?).statements()
}
