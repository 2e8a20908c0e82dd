//! Why a run stops, in the user's terms.

use anyhow::anyhow;
use weir_files::Place;
use weir_sql::reference::{Cause, State};
use weir_sql::{Fault, FaultKind, Plan, Span, Type};

use crate::Workload;
use crate::run::{Reason, Stop};

/// A name or a value that the caller gave does not suit the query. The command then exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// The engine ran out of room while rows flowed. The results before it are right.
#[derive(Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub struct Full {
    /// The engine parameter that bounds what ran out, or `memory`.
    pub parameter: &'static str,
    /// An engine with more room for it. `None` if no engine has more.
    pub larger_engine: Option<Box<crate::Engine>>,
    pub(crate) capacity: Capacity,
    pub(crate) diagnostic: weir_sql::Diagnostic,
}

/// The room that an engine gives the operator at `span` in one of the workload's plans.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    pub plan: usize,
    pub span: Span,
    pub state: State,
    pub room: usize,
}

/// Names the row's file and line, the place in the query, and the ways out.
pub fn describe(
    Stop { reason, row }: Stop,
    workload: &Workload,
    place: impl Fn(u64) -> Option<Place>,
) -> anyhow::Error {
    let place = row.and_then(place);
    let error = match reason {
        Reason::Query(plan, cause) => describe_cause(cause, &workload.plans[plan], place.as_ref()),
        Reason::Capacity(full) => full.into(),
        Reason::Engine(error) => error,
    };
    match (place, row) {
        (Some(place), _) => error.context(place),
        (None, Some(row)) => error.context(format!("input row {}", row + 1)),
        (None, None) => error,
    }
}

fn describe_cause(cause: Cause, plan: &Plan, place: Option<&Place>) -> anyhow::Error {
    let stream = place.map(|place| &plan.streams[place.stream]);
    let column = stream.and_then(|stream| Some(format!("column {}", stream.columns[stream.time?].name)));
    let column = column.unwrap_or_else(|| "the time column".to_owned());
    match cause {
        Cause::LateRow => anyhow!(
            "the row is late: {column} is further behind the largest time so far than its watermark allows\n  \
             = help: give the WATERMARK a longer delay, sort the files first with --sort, \
             or drop late rows with --late drop"
        ),
        Cause::NullTime => anyhow!("{column} must hold a time, not NULL, since it puts the stream in order"),
        Cause::Fault(fault) => describe_fault(fault, plan),
        Cause::BadSkip(span) => {
            let message = "AFTER MATCH SKIP TO needs a row of this variable that is not the match's first";
            plan.sources.diagnostic(span, message).help("use SKIP TO NEXT ROW, or name a later variable").into()
        }
    }
}

fn describe_fault(Fault { kind, span }: Fault, plan: &Plan) -> anyhow::Error {
    const SHOWN: usize = 120;
    const TRY: &str = "TRY(...) gives NULL where an expression fails";
    let text = plan.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ");
    let text: String = text.chars().take(SHOWN).collect();
    let (message, help) = match kind {
        FaultKind::Overflow
            if ["VAR", "STDDEV", "COVAR", "CORR"].iter().any(|name| called(&text).starts_with(name)) =>
        {
            (format!("overflow in `{text}`: a sum that it needs is too large"), "CAST its arguments to DOUBLE")
        }
        FaultKind::Overflow if has_long_numbers(plan) => {
            (format!("overflow in `{text}`: the result does not fit its type"), "use smaller scales or units")
        }
        FaultKind::Overflow => (
            format!("overflow in `{text}`: the result does not fit a {}-bit word", plan.word_bits),
            if plan.word_bits < 64 { "use a 64-bit engine or smaller scales" } else { "use smaller scales or units" },
        ),
        FaultKind::DivisionByZero => {
            (format!("division by zero in `{text}`"), "guard the divisor, as NULLIF(x, 0) does")
        }
        // In C it may also be an index, a shift count or a variable with no value, which no type mends.
        FaultKind::OutOfRange if !plan.is_sql(span.file) => {
            let message = format!("overflow in `{text}`: the value is out of range, or undefined in C");
            return plan.sources.diagnostic(span, message).help(TRY).into();
        }
        FaultKind::OutOfRange if let Some(domain) = domain(&text) => {
            (format!("`{text}` is out of range: {domain}"), "guard it with CASE")
        }
        FaultKind::OutOfRange => (format!("overflow in `{text}`: the value is out of range"), "use a wider type"),
    };
    plan.sources.diagnostic(span, message).help(format!("{help}; {TRY}")).into()
}

/// Whether an overflow may be that of a DOUBLE or of a wide DECIMAL.
fn has_long_numbers(plan: &Plan) -> bool {
    plan.nodes.iter().flat_map(|node| &node.columns).any(|column| column.ty == Type::Double || column.ty.is_wide())
}

/// The function whose call the text starts with.
fn called(text: &str) -> String {
    let name = text.split_once('(').map_or("", |(name, _)| name.trim());
    if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') { name.to_ascii_uppercase() } else { String::new() }
}

/// What the function that is called in this text takes, if that is not every number.
fn domain(call: &str) -> Option<&'static str> {
    Some(match called(call).as_str() {
        "LN" | "LOG10" | "LOG2" => "a logarithm takes a number above 0",
        "SQRT" => "a square root takes no negative number",
        "POWER" | "POW" => "a negative number has only whole powers",
        "EMA" => "alpha must be above 0 and at most 1",
        _ => return None,
    })
}
