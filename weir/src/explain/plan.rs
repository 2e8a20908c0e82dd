//! A plan's operators and beats, a line each.

use weir_query_mapper::{LinkWord, Mapping, OutputLayout};
use weir_sql::{Column, JoinWindow, Node, Operator, Plan, RowExtent, TimeExtent};

use super::{SQL_WIDTH, aligned, one_line, sql};

pub fn operators(plan: &Plan) -> Vec<String> {
    let row = |(index, node): (usize, &Node)| {
        let inputs: Vec<String> = node.inputs.iter().map(|input| format!("#{}", input + 1)).collect();
        vec![format!("#{}", index + 1), inputs.join(" "), describe(plan, node)]
    };
    let outputs = plan.outputs.iter().map(|output| {
        let text = format!("output {} ({})", one_line(&output.name, SQL_WIDTH), names(output.result_columns().iter()));
        vec![String::new(), format!("#{}", output.node + 1), text]
    });
    aligned(plan.nodes.iter().enumerate().map(row).chain(outputs).collect())
}

pub fn describe(plan: &Plan, node: &Node) -> String {
    let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let keyed = |keys: usize| if keys == 0 { String::new() } else { format!(", by {}", count(keys, "key column")) };
    match &node.operator {
        Operator::Scan(stream) => {
            format!("scan {} ({})", one_line(&plan.streams[*stream].name, SQL_WIDTH), names(node.columns.iter()))
        }
        Operator::Filter(condition) => format!("filter {}", sql(plan, condition.span(), SQL_WIDTH)),
        Operator::Project(expressions) => format!("project {}", count(expressions.len(), "column")),
        Operator::Union => "union".to_owned(),
        Operator::TimeWindow(window) => {
            format!(
                "{}{}: {}",
                extent(window.extent),
                keyed(window.keys.len()),
                count(window.aggregates.len(), "aggregate")
            )
        }
        Operator::Top(top) => {
            format!("the best {} of {}{}", count(top.limit, "row"), extent(top.extent), keyed(top.keys.len()))
        }
        Operator::Lead(lead) => {
            format!("each row waits for {}{}", count(lead.rows, "later row"), keyed(lead.keys.len()))
        }
        Operator::RowWindow(window) => {
            let extent = match &window.extent {
                RowExtent::Tuples { size, advance } => format!("of {} every {advance}", count(*size, "row")),
                RowExtent::Until(condition) => format!("until {}", sql(plan, condition.span(), SQL_WIDTH)),
            };
            format!("windows {extent}{}: {}", keyed(window.keys.len()), count(window.aggregates.len(), "aggregate"))
        }
        Operator::Over(over) => {
            format!("a frame for each row{}: {}", keyed(over.keys.len()), count(over.functions.len(), "function"))
        }
        Operator::Match(found) => {
            format!("pattern of {}{}", count(found.variables.len(), "variable"), keyed(found.keys.len()))
        }
        Operator::Join(join) => {
            let window = match &join.window {
                JoinWindow::Interval { low, high } => format!("from {low} to {high} ticks apart"),
                JoinWindow::Unbounded => "of all rows, which stay in memory".to_owned(),
                JoinWindow::Rows(rows) => format!("among the latest {rows:?} rows"),
            };
            format!("join {window}{}", keyed(join.keys.first().map_or(0, Vec::len)))
        }
        Operator::AsOf(join) if join.offset.is_none() => format!("lookup{}", keyed(join.keys[0].len())),
        Operator::AsOf(join) => format!("as-of join{}", keyed(join.keys[0].len())),
        Operator::Positional => "positional join".to_owned(),
    }
}

fn extent(extent: TimeExtent) -> String {
    match extent {
        TimeExtent::Fixed { size, slide, .. } => format!("windows of {size} ticks every {slide}"),
        TimeExtent::Session { gap } => format!("sessions with a gap of {gap} ticks"),
        TimeExtent::Whole => "all the input".to_owned(),
    }
}

/// What the host computes, beside encoding and decoding.
pub fn host_work(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    for stream in plan.streams.iter().filter(|stream| stream.read) {
        let computed = stream
            .used
            .iter()
            .filter(|&&column| column >= stream.stored().len())
            .map(|&column| &stream.columns[column]);
        lines.extend(computed.map(|column| {
            format!(
                "as it encodes a row of {}: {}",
                one_line(&stream.name, SQL_WIDTH),
                one_line(&column.name, SQL_WIDTH)
            )
        }));
    }
    for (output, finish) in
        plan.outputs.iter().filter_map(|output| Some((one_line(&output.name, SQL_WIDTH), output.finish.as_ref()?)))
    {
        let computed = finish
            .columns
            .iter()
            .zip(&finish.values)
            .filter(|(column, value)| column.word == 0 && value.as_column().is_none());
        lines.extend(
            computed
                .map(|(column, _)| format!("as it decodes a row of {output}: {}", one_line(&column.name, SQL_WIDTH))),
        );
        lines.extend(
            finish.sort.iter().map(|sort| {
                format!("at the end of the input, it sorts {output} by {}", sql(plan, sort.span, SQL_WIDTH))
            }),
        );
    }
    lines
}

/// For each stream that is read, its `tid` and the column in each word, with a line for each beat of a row.
pub fn input_layouts(plan: &Plan, mapping: &Mapping) -> Vec<String> {
    let mut lines = Vec::new();
    for (stream, layout) in plan.streams.iter().zip(mapping.input_layouts()) {
        let Some(layout) = layout else { continue };
        let word = |(index, &LinkWord { column, factor }): (usize, &LinkWord)| {
            if factor == 0 {
                return format!("w{index} 0");
            }
            let scaled = if factor == 1 { String::new() } else { format!(" × {factor}") };
            format!("w{index} {}{scaled}", stream.columns[stream.used[column]].label())
        };
        let beats = layout.beats().count();
        for (words, number) in layout.beats().zip(1..) {
            let which = match beats {
                1 => String::new(),
                _ => format!(", beat {number} of {beats}, {}", if number < beats { "a tick" } else { "the row" }),
            };
            let words: Vec<String> = words.iter().enumerate().map(word).collect();
            let line = format!("{} (tid {}{which}): {}", stream.name, layout.tid, words.join(", "));
            lines.push(one_line(&line, usize::MAX));
        }
    }
    lines
}

/// For each output whose rows take several beats, its `tdest` and the column in each word, with a line for each beat.
pub fn wide_output_layouts(plan: &Plan, mapping: &Mapping) -> Vec<String> {
    let (mut lines, link_words) = (Vec::new(), mapping.engine().link_words);
    for OutputLayout { tdest, output, beats, words } in mapping.output_layouts() {
        let Some(output) = plan.outputs.get(output).filter(|_| beats > 1) else { continue };
        for beat in 0..beats {
            let word = |index: usize| {
                let column = words.iter().position(|&word| word == beat * link_words + index)?;
                Some(format!("w{index} {}", output.columns[column].label()))
            };
            let words: Vec<String> = (0..link_words).filter_map(word).collect();
            let line = format!("{} (tdest {tdest}, beat {} of {beats}): {}", output.name, beat + 1, words.join(", "));
            lines.push(one_line(&line, usize::MAX));
        }
    }
    lines
}

fn names<'a>(columns: impl Iterator<Item = &'a Column>) -> String {
    columns.map(|column| one_line(&column.name, SQL_WIDTH)).collect::<Vec<_>>().join(", ")
}
