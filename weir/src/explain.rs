//! Shows a query's plan, and where its operations sit on the engine.

mod picture;
mod plan;

use std::collections::BTreeSet;

pub(crate) use plan::describe;
use weir_bitstreams::Block;
use weir_query_mapper::{ExplainedBlock, ExplainedLine, Explanation, KeptState, Mapping, Throughput};
use weir_sql::{Plan, Span, Split, Stream, Unshardable};

use crate::Workload;
use crate::run::OperatorStatistics;

/// The characters shown of a piece of SQL.
const SQL_WIDTH: usize = 60;
/// From so many cycles a row on, a query counts as slow.
const SLOW_CYCLES: f64 = 1.25;

/// What `weir explain` prints for the workload's first query.
pub fn text(workload: &Workload, mapping: &Mapping) -> String {
    let (plan, explanation) = (&workload.plans[0], mapping.explain());
    let words = mapping.image().load(mapping.engine()).len();
    let sections = [
        ("Plan", plan::operators(plan)),
        ("On the host (a feed that no host touches cannot have these)", plan::host_work(plan)),
        ("Input beats", plan::input_layouts(plan, mapping)),
        ("Output beats", plan::wide_output_layouts(plan, mapping)),
        ("Mapping (w is a word of the row, t a tag)", steps(plan, &explanation)),
        ("State", state(plan, &explanation)),
        ("Sharding", sharding(plan)),
        (
            "Timing",
            [
                throughput(plan, &explanation),
                vec![latency(&explanation), format!("configuration: {words} words, at one a cycle")],
            ]
            .concat(),
        ),
        ("Resources", resources(&explanation)),
    ];
    let section = |(title, lines): (&str, Vec<String>)| format!("{title}\n  {}\n", lines.join("\n  "));
    sections.into_iter().filter(|(_, lines)| !lines.is_empty()).map(section).collect::<Vec<_>>().join("\n")
}

/// A drawing of the grid with that query on it.
pub fn svg(workload: &Workload, mapping: &Mapping) -> String {
    picture::draw(&workload.plans[0], mapping, &mapping.explain())
}

/// A table of what each operator did in a run.
pub fn operators(operators: &[OperatorStatistics]) -> String {
    let row = |OperatorStatistics { number, operator, figures, .. }: &OperatorStatistics| {
        let peaks: Vec<_> =
            figures.peak_state.iter().map(|(parameter, peak)| format!("{peak} `{parameter}`")).collect();
        let [rows, stalls] = [figures.rows, figures.stall_cycles].map(|count| count.to_string());
        vec![format!("#{number} {operator}"), rows, stalls, peaks.join(", ")]
    };
    let header = ["operator", "rows", "stall cycles", "peak state"].map(str::to_owned).to_vec();
    aligned([header].into_iter().chain(operators.iter().map(row)).collect()).join("\n")
}

fn steps(plan: &Plan, explanation: &Explanation) -> Vec<String> {
    let mut lines = vec![];
    for block in &explanation.blocks {
        lines.push(format!("{}: {}", block.block, block.rate));
        let row = |line: &ExplainedLine| {
            let unit = line.unit.map(|(column, unit)| format!("column {column} unit {unit}"));
            let unit = unit.or(line.cycles_a_row.map(|cycles| format!("{cycles:5.2} cycles")));
            let source = (line.span != Span::default()).then(|| format!("-- {}", sql(plan, line.span, SQL_WIDTH)));
            vec![unit.unwrap_or_default(), one_line(&line.text, usize::MAX), source.unwrap_or_default()]
        };
        lines.extend(aligned(block.lines.iter().map(row).collect()).into_iter().map(|line| format!("  {line}")));
    }
    lines
}

fn state(plan: &Plan, explanation: &Explanation) -> Vec<String> {
    let row = |KeptState { what, how_long, place, is_unbounded, span }: &KeptState| {
        let growth = if *is_unbounded { "may grow without end" } else { "" };
        let source = format!("-- {}", sql(plan, *span, SQL_WIDTH));
        vec![format!("room for {what}"), format!("kept {how_long}"), format!("in {place}"), growth.to_owned(), source]
    };
    aligned(explanation.state.iter().map(row).collect())
}

fn sharding(plan: &Plan) -> Vec<String> {
    let line = |(stream, split): (&Stream, Split)| match split {
        Split::By(columns) => {
            let names = BTreeSet::from_iter(columns.iter().map(|&column| &*stream.columns[column].name));
            format!("{}: split by {}", stream.name, Vec::from_iter(names).join(", "))
        }
        Split::Anywhere => format!("{}: split in any way", stream.name),
        Split::Everywhere => format!("{}: whole on every shard", stream.name),
    };
    match weir_sql::sharding(plan) {
        Ok(splits) => {
            let read = plan.streams.iter().zip(splits).filter(|(stream, _)| stream.read);
            read.map(|own| one_line(&line(own), usize::MAX)).collect()
        }
        Err(Unshardable { span, reason }) => vec![format!("none, since {reason}  -- {}", sql(plan, span, SQL_WIDTH))],
    }
}

/// The pace to expect. Where that may be slow, also what it rests on and what costs most.
fn throughput(plan: &Plan, explanation: &Explanation) -> Vec<String> {
    let (usual, worst) = (&explanation.throughput, &explanation.worst);
    let pace = |&Throughput { cycles_a_row, slowest, .. }: &Throughput| match cycles_a_row {
        ..SLOW_CYCLES => "about 1 cycle a row".to_owned(),
        _ => format!("about {cycles_a_row:.*} cycles a row, set by: {slowest}", usize::from(cycles_a_row < 10.0)),
    };
    let mut lines = vec![format!("throughput: {}", pace(usual))];
    if worst.cycles_a_row > SLOW_CYCLES * usual.cycles_a_row {
        lines.push("  if a condition passes half of its rows, and 16 rows go into each pane or match".to_owned());
        lines.push(format!("  {}, if every row passes and has results of its own", pace(worst)));
    }
    let costliest = usual.costliest.filter(|_| usual.cycles_a_row >= SLOW_CYCLES);
    lines.extend(
        costliest.map(|(span, cycles)| {
            format!("costliest: {}, at about {cycles:.1} cycles a row", sql(plan, span, SQL_WIDTH))
        }),
    );
    lines
}

fn latency(explanation: &Explanation) -> String {
    match explanation.latency {
        Some(cycles) => format!("latency: {cycles} cycles from a row's input beat to its output beat"),
        None => "latency: depends on the rows".to_owned(),
    }
}

fn resources(explanation: &Explanation) -> Vec<String> {
    let row = |&(name, used, total): &(&str, usize, usize)| {
        vec![name.to_owned(), format!("{used:>4}"), format!("{:>4}", total.saturating_sub(used))]
    };
    let header = ["", "used", "free"].map(str::to_owned).to_vec();
    aligned([header].into_iter().chain(explanation.resources.iter().map(row)).collect())
}

/// Pads the cells into columns, leaving out those that are empty throughout.
fn aligned(rows: Vec<Vec<String>>) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        cells.map(|(cell, &width)| format!("{cell:width$}  ")).collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

fn sql(plan: &Plan, span: Span, width: usize) -> String {
    one_line(plan.sources.text(span), width)
}

/// At most `width` characters, none of which a terminal or XML would stumble over.
fn one_line(text: &str, width: usize) -> String {
    let is_gap = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let line = text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.chars().count() <= width { line } else { line.chars().take(width - 1).chain(['…']).collect() }
}

/// The lane that a block is, if it is one.
fn lane(block: &ExplainedBlock) -> Option<usize> {
    if let Block::Lane(lane) = block.block { Some(lane) } else { None }
}
