//! The sequencer against the reference evaluator. The engines have so few units and blocks that it gets nearly all of
//! each random query, or a part that lies between lanes.

use weir_testbenches::engines::engine;
use weir_testbenches::harness::{Verdict, compare_family, compare_meetings_beside_others, share_with_rows};
use weir_testbenches::random::{self, Family};

/// One unit, and no block but the sorter.
const BARE: &str = "lanes = 1\ncolumns = 1\ncolumn_units = 1\nmultipliers = 0\nshifters = 0\ndividers = 0\nstates = 0
    key_tables = 0\npatterns = 0\nmerges = 0\njoins = 0\ntags = 24\nrow_words = 8\nsequencer_words = 65536";

/// One block of each kind, but lanes with hardly any of the costly units.
const MIXED: &str = "lanes = 3\ncolumns = 3\ncolumn_units = 2\nmultipliers = 1\nshifters = 0\ndividers = 0\nstates = 2
    key_tables = 1\nkeys = 1024\nmerges = 1\ncompare_lanes = 2\njoin_window = 512\ntags = 12\nrow_words = 7
    match_registers = 4\nsequencer_words = 65536";

/// Beats so narrow that most rows take several, and so few registers that batches are small.
const NARROW: &str =
    "lanes = 2\nrow_words = 4\nlink_words = 3\nkey_words = 1\nkeys = 1024\ncompare_lanes = 2\ntags = 12
    join_window = 512\nsequencer_registers = 256\nsequencer_words = 65536\nsorter_depth = 256";

fn agree(family: Family, count: u64) {
    for (word_bits, sizes, stall) in [(64, BARE, 0.3), (32, BARE, 0.0), (64, MIXED, 0.3), (32, NARROW, 0.3)] {
        println!("{word_bits} bits, {sizes}");
        let verdicts = compare_family(family, count, &engine(word_bits, sizes), stall);
        assert!(share_with_rows(&verdicts) >= 0.4, "{verdicts:?}");
        assert!(sizes != BARE || !verdicts.contains(&Verdict::TooLarge), "{verdicts:?}");
    }
}

macro_rules! families {
    ($($family:ident: $count:literal,)*) => {$(
        #[test]
        fn $family() {
            agree(random::$family, $count);
        }
    )*};
}

families! {
    filter: 12,
    window: 20,
    pattern: 12,
    nested_pattern: 10,
    join: 10,
    band_join: 5,
    equi_join: 6,
    multiway_join: 5,
    dataflow: 15,
    meeting: 15,
}

#[test]
fn a_query_that_is_added_beside_another() {
    for sizes in [BARE, MIXED] {
        let verdicts = compare_meetings_beside_others(10, &engine(64, sizes));
        assert!(share_with_rows(&verdicts) > 0.3, "{verdicts:?}");
    }
}

/// The harness accepts a lack of room only if the reference has needed more.
#[test]
fn state_that_is_full_is_an_error() {
    let engine = engine(64, &BARE.replace("65536", "512"));
    let families: [Family; 4] = [random::window, random::pattern, random::dataflow, random::equi_join];
    let verdicts = families.map(|family| compare_family(family, 10, &engine, 0.3)).concat();
    assert!(verdicts.contains(&Verdict::RanOut("sequencer_words")), "{verdicts:?}");
}
