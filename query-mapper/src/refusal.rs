//! Why a query cannot be mapped.

use std::fmt;

use weir_sql::{Diagnostic, Span};

#[derive(Debug, thiserror::Error)]
pub enum MapError {
    /// The query does not fit, or asks for what the hardware cannot do.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
    #[error("the mapper's own check refused its placement, which is a fault in Weir: {0}")]
    Unsound(String),
}

/// A refusal that has yet to be set in the query's text.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub span: Span,
    pub message: String,
    pub help: String,
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Refusal { span, message: message.into(), help: help.into() }
    }

    /// The query needs more of something than the engine has free.
    pub fn shortage(span: Span, resource: &str, needed: impl fmt::Display, free: usize, parameter: &str) -> Self {
        let message =
            format!("the query is too large for the engine: it needs {needed} {resource}, and {free} are free");
        Refusal::new(span, message, raise(parameter))
    }

    /// Refuses unless `needed` is at most `free`.
    pub fn within(span: Span, resource: &str, needed: usize, free: usize, parameter: &str) -> Result<()> {
        if needed <= free { Ok(()) } else { Err(Refusal::shortage(span, resource, needed, free, parameter)) }
    }
}

pub fn raise(parameter: &str) -> String {
    format!("raise `{parameter}` in an engine file, or make the query smaller")
}
