//! Keeps the tables of `docs/configuration.md` true. With `WEIR_UPDATE_DOCS` set, it writes them.

use std::fmt::Debug;

use strum::VariantArray;
use weir_bitstreams::settings::sequencer::{Action, Constant, Instruction, Mode, Sequencing};
use weir_bitstreams::settings::*;
use weir_bitstreams::word::{self, Command};
use weir_bitstreams::{Engine, Opcode};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/configuration.md");
const MARK: &str = "<!-- bitstreams/tests/manual.rs writes the rest of this page. -->\n";

fn bits(offset: u32, bits: u32) -> String {
    if bits == 1 { offset.to_string() } else { format!("{}:{offset}", offset + bits - 1) }
}

fn codes<T: Debug>(title: &str, names: impl IntoIterator<Item = T>, first: usize) -> String {
    let items: Vec<String> = names.into_iter().zip(first..).map(|(name, code)| format!("{code} {name:?}")).collect();
    let lines: Vec<String> = items.chunks(6).map(|line| line.join(", ").replace('"', "")).collect();
    format!("\n### {title}\n\n{}\n", lines.join(",\n"))
}

fn record(name: &str, place: &str, fields: Vec<Field>) -> String {
    let row = |list: &[Field]| {
        let Field { name, meaning, index, offset, bits: width } = list[0];
        let count = if list.len() > 1 { format!(" × {}", list.len()) } else { String::new() };
        format!("| `{name}`{count} | {index} | {} | {meaning} |\n", bits(offset, width))
    };
    let rows: String = fields.chunk_by(|a, b| a.name == b.name).map(row).collect();
    format!("\n### {name}\n\n{place}.\n\n| Field | Index | Bits | Meaning |\n|---|---|---|---|\n{rows}")
}

fn tables() -> String {
    let engine = &Engine::STANDARD;
    macro_rules! records {
        ($($record:ident: $place:expr,)*) => {
            [$(record(stringify!($record), &$place, $record::new(engine).fields())),*].concat()
        };
    }
    let layout = [
        bits(word::BLOCK_OFFSET, word::BLOCK_BITS),
        bits(word::PART_OFFSET, word::PART_BITS),
        bits(word::INDEX_OFFSET, word::INDEX_BITS),
        bits(0, word::PAYLOAD_BITS),
    ];
    let records = records! {
        Route: "Block 0, the part with the number of the block that is fed",
        Stream: "The input, the part with the stream's `tid`",
        Sorting: "A sorter, part 0",
        SortingSpill: "A sorter, part 0",
        Ticking: "A sorter, part 0",
        Split: "A lane, part 0",
        Operation: "A lane, a part for each unit from 1, column by column",
        Division: "A divider's part",
        Storage: "A state unit's part",
        Grouping: "A key table, a part for each share",
        Closing: format!("A key table, a part for each share from {}", Paging::FIRST_PART),
        Sliding: format!("A key table, a part for each share from {}", Paging::FIRST_PART),
        Paging: format!("The first key table, a part for each share from {}", Paging::FIRST_PART),
        Wait: "A merge, a part for each tap. `rows`, `keeps` and `clock` count only in part 0",
        Spill: "A merge, part 0",
        Recalling: "A pattern's recall block, a part for each share",
        Matching: "A pattern's advance block, a part for each share",
        PatternSpill: format!("The advance block, part {}", PatternSpill::PART),
        Pipelining: format!("The advance block, part {}", Pipelining::PART),
        PatternVariable: format!("The advance block, a part for each variable from {}", PatternVariable::FIRST_PART),
        PatternState: format!("The advance block, a part for each state from {}", PatternState::FIRST_PART),
        Joining: format!("A join, part {}", Joining::PART),
        Bands: format!("A join, part {}", Bands::PART),
        Assembly: format!("A join, part {}", Assembly::PART),
        JoinSpill: format!("A join, part {}", JoinSpill::PART),
        JoinSide: format!("A join, a part for each side from {}", JoinSide::FIRST_PART),
        Sequencing: "The sequencer, part 0",
        Instruction: "The sequencer. Address `n`, from 4 on, is in part `n / 4`, and `4 * (n % 4)` is added to each index",
        Constant: "The sequencer, with the register's address as for an instruction",
        Port: "The output, a part for each port",
    };
    [
        format!(
            "\n## Codes\n\n### Bits of a word\n\n| Block | Part | Index | Payload |\n|---|---|---|---|\n| {} |\n",
            layout.join(" | ")
        ),
        codes("Commands", Command::VARIANTS, 0),
        codes("Blocks of `standard`", engine.blocks().iter().map(ToString::to_string), 1),
        codes("Opcodes", Opcode::VARIANTS, 0),
        codes("Updates of a pattern's registers", Update::VARIANTS, 0),
        codes("Actions of the sequencer", Action::VARIANTS, 0),
        codes("Modes of its operands", Mode::VARIANTS, 0),
        format!("\n## Records of `standard`\n{records}"),
    ]
    .concat()
}

#[test]
fn the_page_has_the_tables_that_the_code_gives() {
    let read = || std::fs::read_to_string(PAGE).unwrap();
    let wanted = format!("{}{MARK}{}", read().split_once(MARK).unwrap().0, tables());
    if std::env::var_os("WEIR_UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &wanted).unwrap();
    }
    assert!(read() == wanted, "run `WEIR_UPDATE_DOCS=1 cargo test -p weir-bitstreams` to update the page");
}
