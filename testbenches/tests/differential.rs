//! The engine against the reference evaluator, on seeded random queries, rows and stalls, with words of 32 and of 64
//! bits. Each family runs on one engine with no reset, so every query follows another's leftovers. `WEIR_SEEDS` sets
//! the number of trials.

use weir_bitstreams::Engine;
use weir_testbenches::engines::{engine, for_joins};
use weir_testbenches::harness::{Verdict, compare_family, compare_meetings_beside_others, share_with_rows};
use weir_testbenches::random::{self, Family, TABLE_KEYS};

/// Makes each function of the word width a module with a test for each width.
macro_rules! at_both_widths {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn with_32_bits() {
                super::$name(32);
            }

            #[test]
            fn with_64_bits() {
                super::$name(64);
            }
        }
    )*};
}

at_both_widths!(
    filters,
    windows,
    patterns,
    nested_patterns,
    joins,
    band_joins,
    equi_joins,
    multiway_joins,
    dataflows,
    meetings,
    meetings_beside_another_query,
    composite_keys,
    full_engines,
);

/// With several of every block, so that branches can meet in any way.
const ROOMY: &str = "lanes = 10\ncolumns = 3\nrow_words = 10\nlink_words = 6\ntags = 44\nstates = 20\nkey_tables = 5
    key_words = 1\nkeys = 64\nstate_words = 256\nmerges = 6\nmerge_depth = 256\njoins = 3\njoin_window = 512\njoin_ways = 2
    compare_lanes = 2\npatterns = 2\npartial_matches = 64\npattern_states = 16\npattern_variables = 2\npattern_ways = 2
    match_registers = 4\nsorter_depth = 32\nstreams = 3";

const FOR_PATTERNS: &str = "keys = 1024\nkey_tables = 1\nmerges = 0\njoins = 0";

/// At least half of the trials must run to the end and give rows, or agreement would show little.
fn agree(family: Family, count: u64, engine: &Engine, stall: f64) {
    let verdicts = compare_family(family, count, engine, stall);
    assert!(share_with_rows(&verdicts) >= 0.5, "{verdicts:?}");
}

fn filters(word_bits: u32) {
    agree(random::filter, 30, &engine(word_bits, ""), 0.3);
}

fn windows(word_bits: u32) {
    agree(random::window, 50, &engine(word_bits, ""), 0.3);
}

fn patterns(word_bits: u32) {
    agree(random::pattern, 24, &engine(word_bits, FOR_PATTERNS), 0.0);
}

fn nested_patterns(word_bits: u32) {
    agree(random::nested_pattern, 24, &engine(word_bits, FOR_PATTERNS), 0.6);
}

fn joins(word_bits: u32) {
    agree(random::join, 20, &engine(word_bits, ""), 0.3);
}

fn band_joins(word_bits: u32) {
    agree(random::band_join, 20, &for_joins(word_bits, "compare_lanes = 8"), 0.0);
    agree(random::band_join, 12, &for_joins(word_bits, "compare_lanes = 64\njoin_bands = 1"), 0.6);
}

fn equi_joins(word_bits: u32) {
    agree(random::equi_join, 16, &for_joins(word_bits, "compare_lanes = 2"), 0.1);
}

fn multiway_joins(word_bits: u32) {
    agree(random::multiway_join, 12, &for_joins(word_bits, "compare_lanes = 2"), 0.0);
    // So few tags that the streams have to share one.
    agree(random::multiway_join, 12, &for_joins(word_bits, "compare_lanes = 2\ntags = 6"), 0.6);
}

fn dataflows(word_bits: u32) {
    agree(random::dataflow, 40, &engine(word_bits, ""), 0.3);
}

fn meetings(word_bits: u32) {
    agree(random::meeting, 40, &engine(word_bits, ROOMY), 0.3);
}

fn meetings_beside_another_query(word_bits: u32) {
    let verdicts = compare_meetings_beside_others(16, &engine(word_bits, ROOMY));
    assert!(share_with_rows(&verdicts) > 0.3, "{verdicts:?}");
}

/// The harness accepts an engine's lack of room only if the reference has needed more.
fn composite_keys(word_bits: u32) {
    let sizes = format!("keys = {TABLE_KEYS}\njoin_window = {}\ncompare_lanes = 2", 2 * TABLE_KEYS);
    let verdicts = compare_family(random::composite_key, 14, &engine(word_bits, &sizes), 0.0);
    assert!(share_with_rows(&verdicts) > 0.6 && verdicts.contains(&Verdict::RanOut("keys")), "{verdicts:?}");
}

fn full_engines(word_bits: u32) {
    let sizes =
        "keys = 16\nmerge_depth = 16\nstate_words = 256\npartial_matches = 16\njoin_window = 16\nsorter_depth = 8
        compare_lanes = 2\nmemory_ports = 0";
    let engine = engine(word_bits, sizes);
    let families: [Family; 4] = [random::window, random::pattern, random::dataflow, random::equi_join];
    let verdicts = families.map(|family| compare_family(family, 20, &engine, 0.6)).concat();
    for parameter in ["keys", "merge_depth", "partial_matches", "join_window", "sorter_depth"] {
        assert!(verdicts.contains(&Verdict::RanOut(parameter)), "{parameter}: {verdicts:?}");
    }
    assert!(share_with_rows(&verdicts) > 0.3, "{verdicts:?}");
}

#[test]
fn the_narrow_presets() {
    for (family, engine) in
        [(random::window as Family, Engine::SMALL), (random::pattern, Engine::SMALL), (random::filter, Engine::PAPER)]
    {
        let verdicts = compare_family(family, 24, &engine, 0.3);
        assert!(share_with_rows(&verdicts) > 0.1, "{verdicts:?}");
    }
}
