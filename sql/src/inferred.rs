//! Declares the streams that a query leaves out, from the columns of their inputs.

use std::path::Path;

use crate::bind::Binder;
use crate::syntax::ast::Statement;
use crate::{Column, Diagnostic, Loader, Plan, Sources, Span, Type, syntax};

/// The name of the file among a plan's sources that has those declarations.
pub(crate) const DECLARATIONS: &str = "<the inputs' columns>";

/// A column of an input that knows its types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputColumn {
    Typed(Column),
    /// SQL has no type for it.
    Foreign {
        name: String,
        ty: String,
    },
}

/// Where `text` first has `name`, in any letter case, and not as a part of a longer one.
fn mention(text: &str, name: &str) -> Option<usize> {
    let (text, name) = (text.to_ascii_lowercase(), name.to_ascii_lowercase());
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut starts = text.match_indices(&name).map(|(start, _)| start);
    starts.find(|&start| !text[..start].ends_with(is_word) && !text[start + name.len()..].starts_with(is_word))
}

/// Whether a query has this name, but declares no stream, view or output by it.
pub fn leaves_undeclared(text: &str, name: &str) -> bool {
    let mut sources = Sources::default();
    sources.add(Path::new(""), text.trim_start_matches('\u{feff}'));
    let declares = |statement: &Statement| match statement {
        Statement::Stream(stream) => stream.name.is(name),
        Statement::View(view) | Statement::Output(view) => view.name.is(name),
        _ => false,
    };
    mention(text, name).is_some() && syntax::parse(&sources, 0).is_ok_and(|all| !all.iter().any(declares))
}

/// Like [`compile_with`](crate::compile_with), with a stream for each of the `inputs`. A foreign column is an error only
/// if the query uses it.
pub fn compile_inferred(
    path: &Path,
    text: &str,
    word_bits: u32,
    load: Loader<'_>,
    inputs: &[(String, Vec<InputColumn>)],
) -> Result<Plan, Diagnostic> {
    let mut compile =
        |stand_in| Binder::new(word_bits, load).declaring(&declare(inputs, stand_in)).compile(path, text, &[]);
    let foreign = inputs.iter().enumerate().flat_map(|(stream, (_, columns))| {
        columns.iter().filter_map(move |column| match column {
            InputColumn::Foreign { name, ty } => Some((stream, name, ty)),
            InputColumn::Typed(_) => None,
        })
    });
    if foreign.clone().next().is_none() {
        return compile(None);
    }
    // With stand-ins, `*` finds them too.
    let trial = compile(Some(Type::Text { length: None }));
    let is_used = |&(stream, name, _): &(usize, &String, _)| match &trial {
        Ok(plan) => plan.streams[stream].used.iter().any(|&used| plan.streams[stream].columns[used].name == *name),
        Err(error) => mention(error.marked(), name).is_some(),
    };
    let Some((stream, name, ty)) = foreign.into_iter().find(is_used) else { return trial.and_then(|_| compile(None)) };
    let place = mention(text, name).map(|start| (start, name.len())).or(text.find('*').map(|start| (start, 1)));
    let ((start, length), mut sources) = (place.unwrap_or_default(), Sources::default());
    let span = Span { file: sources.add(path, text), start: start as u32, end: (start + length) as u32 };
    let problem = format!("column {name} of {} is of the type {ty}, which Weir lacks", inputs[stream].0);
    Err(sources.diagnostic(span, problem))
}

/// Foreign columns get the type `stand_in`, or are left out.
fn declare(inputs: &[(String, Vec<InputColumn>)], stand_in: Option<Type>) -> String {
    let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let column = |column: &InputColumn| match column {
        InputColumn::Typed(column) => Some(format!("{} {}", quoted(&column.name), column.type_name())),
        InputColumn::Foreign { name, .. } => Some(format!("{} {}", quoted(name), stand_in?)),
    };
    let stream = |(name, columns): &(String, Vec<InputColumn>)| {
        format!("CREATE STREAM {} ({});\n", quoted(name), Vec::from_iter(columns.iter().filter_map(column)).join(", "))
    };
    inputs.iter().map(stream).collect()
}
