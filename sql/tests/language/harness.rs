//! Compiles a query over a few streams, and runs it on the reference evaluator.

use std::path::Path;

use weir_sql::reference::{Cause, Evaluator};
use weir_sql::{Column, Diagnostic, Parameter, Plan, Type, Word};

pub const STREAMS: &str = "
    CREATE STREAM s (t INT, k VARCHAR, a BIGINT, d DECIMAL(8,2), WATERMARK FOR t AS t);
    CREATE STREAM r (t INT, k VARCHAR, b INT, WATERMARK FOR t AS t);
    CREATE STREAM x (ts TIMESTAMP(3), v INT);
    CREATE STREAM y (ts TIMESTAMP(0), w INT);\n";

pub fn compile(query: &str) -> Result<Plan, Diagnostic> {
    weir_sql::compile(Path::new("query.sql"), &format!("{STREAMS}{query}"), 64)
}

pub fn plan(query: &str) -> Plan {
    compile(query).unwrap_or_else(|error| panic!("{error}"))
}

fn cell(plan: &Plan, words: &[Word], ty: Type) -> String {
    let Some(word) = words[0] else { return "NULL".to_owned() };
    let number = words[1..].iter().flatten().fold(i128::from(word), |high, &low| high << 64 | i128::from(low as u64));
    let (scale, sign) = (usize::from(ty.scale()), if word < 0 { "-" } else { "" });
    let (size, one) = (number.unsigned_abs(), 10u128.pow(ty.scale().into()));
    match ty {
        Type::Text { .. } => plan.dictionary.decode(word).unwrap().into_owned(),
        Type::Boolean => (word == 1).to_string(),
        Type::Double => format!("{:?}", weir_sql::double::value(word)),
        _ if scale > 0 => format!("{sign}{}.{:0scale$}", size / one, size % one),
        _ => number.to_string(),
    }
}

/// Runs rows such as `s 1,A,5,NULL; r 2,A,7`, and gives the results in the same form, or the kind of a fault.
pub fn run(plan: &Plan, rows: &str) -> String {
    let (mut results, mut dictionary) = (Vec::new(), plan.dictionary.clone());
    let mut sink = |output: usize, words: &[Word]| {
        let cells = Column::runs(&plan.outputs[output].columns)
            .flat_map(|(column, run)| words[run].chunks(column.ty.words()).map(|words| cell(plan, words, column.ty)));
        results.push(cells.collect::<Vec<_>>().join(","));
    };
    let mut evaluator = Evaluator::new(plan, false);
    let pushed = rows.split("; ").try_for_each(|row| {
        let (name, cells) = row.split_once(' ').unwrap();
        let index = plan.streams.iter().position(|stream| stream.name == name).unwrap();
        let (stream, cells) = (&plan.streams[index], cells.split(',').collect::<Vec<_>>());
        let word = |&column: &usize| {
            let reader = Parameter { name: String::new(), ty: stream.columns[column].ty, default: None };
            reader.parse(cells[column], plan.word_bits, &mut dictionary).unwrap()
        };
        let mut completion = weir_sql::Completion::new(stream, plan.word_bits);
        let mut row = completion.stored.used.iter().map(word).collect();
        completion.apply(&mut row, || &mut dictionary).unwrap();
        evaluator.push(index, &row, &mut sink)
    });
    match pushed.and_then(|()| evaluator.finish(&mut sink)).map_err(|failure| failure.cause) {
        Ok(()) => results.join("; "),
        Err(Cause::Fault(fault)) => format!("{:?}", fault.kind),
        Err(cause) => format!("{cause:?}"),
    }
}
