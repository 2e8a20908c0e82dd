//! What a frozen circuit's Verilog says of itself: its query, and the layout of its beats.

use strum::VariantArray;
use weir_bitstreams::{BeatKind, Cause, Link, Signal};
use weir_query_mapper::Mapping;
use weir_sql::{Column, Type};

use super::RESET_CYCLES;
use crate::Workload;

/// Lines for [`weir_rtl::comment`]. None starts with the user's text.
pub(super) fn describe(workload: &Workload, mapping: &Mapping) -> Vec<String> {
    let introduction = vec![
        "This circuit is that engine frozen: it runs the query below, and takes no configuration. It takes rows from"
            .into(),
        format!(
            "power-up. A reset empties it of all rows and state, and it takes rows again {} cycles later.",
            RESET_CYCLES + 1
        ),
        format!("A late row {}.", if workload.drops_late { "is dropped and counted" } else { "is an error" }),
    ];
    let link = Link::new(mapping.engine());
    [
        introduction,
        sources(workload),
        inputs(workload, mapping, link),
        outputs(workload, mapping, link),
        values(workload, link),
    ]
    .join(&String::new())
}

fn sources(workload: &Workload) -> Vec<String> {
    let mut lines = Vec::new();
    for (path, text) in workload.plans.iter().flat_map(|plan| plan.sources.files()) {
        // The folder is left out, so that the Verilog is the same wherever it is made.
        lines.push(format!("From {}:", path.file_name().unwrap_or_default().display()));
        lines.extend(text.lines().map(|line| format!("  | {line}")));
    }
    lines
}

fn inputs(workload: &Workload, mapping: &Mapping, link: Link) -> Vec<String> {
    let kind = bits("tuser", link.flags_end(), Link::KIND_BITS);
    let mut lines = vec![
        format!(
            "Input beats, on s_axis. {kind} is {} for a row, {} to say that the stream's time has reached the",
            BeatKind::Row as u8,
            BeatKind::Tick as u8
        ),
        format!(
            "value in the lowest word, and {} to end the input. Words that are not listed should be 0.",
            BeatKind::End as u8
        ),
    ];
    for (stream, layout) in workload.streams().iter().zip(mapping.input_layouts()) {
        let Some(layout) = layout else { continue };
        lines.push(format!("  tid = {}: stream {}", layout.tid, stream.name));
        let beats = layout.beats().count();
        for (words, number) in layout.beats().zip(1..) {
            let kind = if number < beats { BeatKind::Tick } else { BeatKind::Row };
            lines.extend((beats > 1).then(|| format!("   beat {number} of {beats}, of kind {}:", kind as u8)));
            for (index, word) in (0..).zip(words) {
                let scaling = if word.factor == 1 { String::new() } else { format!(", times {}", word.factor) };
                lines.push(column(link, index, &stream.columns[stream.used[word.column]]) + &scaling);
            }
        }
    }
    lines
}

fn outputs(workload: &Workload, mapping: &Mapping, link: Link) -> Vec<String> {
    let (is_signal, sequence) =
        (bits("tuser", link.flags_end(), 1), bits("tuser", link.sequence_offset(), Link::SEQUENCE_BITS));
    let mut lines = vec![format!(
        "Output beats, on m_axis. {is_signal} is 0 for a row. {sequence} numbers the input row behind the beat."
    )];
    let outputs: Vec<_> = workload.outputs().collect();
    for layout in mapping.output_layouts() {
        let output = outputs[layout.output];
        lines.push(format!("  tdest = {}: output {}", layout.tdest, output.name));
        for beat in 0..layout.beats {
            lines.extend((layout.beats > 1).then(|| format!("   beat {} of {}:", beat + 1, layout.beats)));
            let here = layout.words.iter().zip(&output.columns).filter(|(word, _)| *word / link.words == beat);
            lines.extend(here.map(|(word, named)| column(link, (word % link.words) as u32, named)));
        }
    }
    let cause = bits("tdata", 0, Signal::CAUSE_BITS);
    lines.push(format!(
        "The last beat has tlast and {is_signal} set. Its {cause} is {} at the end of the input, or else an error:",
        Cause::End as u8
    ));
    let errors = Cause::VARIANTS.iter().filter(|cause| !matches!(cause, Cause::Row | Cause::End | Cause::Mark));
    let errors: Vec<_> = errors.map(|&cause| format!("{} {cause:?}", cause as u8)).collect();
    lines.extend(errors.chunks(6).map(|some| format!("  {}", some.join(", "))));
    lines
}

fn values(workload: &Workload, link: Link) -> Vec<String> {
    let mut lines = vec![
        format!(
            "A word is a two's-complement number. Text of up to {} ASCII characters is packed as Verilog packs a string.",
            link.word_bits / 8
        ),
        "The sender numbers other text, each distinct value once, and sets the word's top bit.".to_owned(),
    ];
    let mut dictionary = workload.plans[0].dictionary.clone();
    for text in workload.plans[0].dictionary.numbered() {
        let word = dictionary.encode(text) as u64 & weir_bitstreams::mask(link.word_bits);
        lines.push(format!("  The query's '{text}' is {}'h{word:x}.", link.word_bits));
    }
    lines
}

/// The line for the column in one word of a beat.
fn column(link: Link, word: u32, column: &Column) -> String {
    let (name, ty) = (&column.label(), &column.ty);
    let unit = match ty {
        Type::Double => ", as its binary64 magnitude, negated as an integer if it is negative".to_owned(),
        Type::Decimal { scale, .. } if *scale > 0 => format!(", in units of 1e-{scale}"),
        Type::Date => ", in days since 1970".to_owned(),
        Type::Timestamp { precision: 0 } => ", in seconds since 1970".to_owned(),
        Type::Timestamp { precision } => format!(", in units of 1e-{precision} seconds since 1970"),
        Type::Time { precision } => format!(", in units of 1e-{precision} seconds since midnight"),
        _ => String::new(),
    };
    let (value, null) = (bits("tdata", word * link.word_bits, link.word_bits), bits("tuser", word, 1));
    format!("    {value:<16} NULL if {null:<10} {name} {ty}{unit}")
}

fn bits(port: &str, low: u32, width: u32) -> String {
    if width == 1 { format!("{port}[{low}]") } else { format!("{port}[{}:{low}]", low + width - 1) }
}
