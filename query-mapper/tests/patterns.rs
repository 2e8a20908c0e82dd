//! The automata that patterns become, as `explain` shows them.

use std::path::Path;

use weir_bitstreams::Engine;
use weir_query_mapper::{MapError, Mapping};

fn map(engine: &Engine, measures: &str, pattern: &str, definitions: &str) -> Result<Mapping, MapError> {
    let sql = format!(
        "CREATE STREAM s (t INT, k INT, v INT);
         SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k MEASURES {measures} PATTERN ({pattern}) DEFINE {definitions});"
    );
    Mapping::new(engine, &[weir_sql::compile(Path::new("q.sql"), &sql, engine.width()).unwrap()], false)
}

/// The lines of the explanation that start with `word`.
fn lines(word: &str, pattern: &str, definitions: &str) -> Vec<String> {
    let steps = map(&Engine::STANDARD, "COUNT(*) AS n", pattern, definitions).unwrap().explain().blocks;
    steps
        .into_iter()
        .flat_map(|block| block.lines)
        .map(|line| line.text)
        .filter(|text| text.starts_with(word))
        .collect()
}

fn states(pattern: &str) -> Vec<String> {
    lines("state", pattern, "A AS v > 0")
}

#[test]
fn ways_are_in_order_of_preference() {
    assert_eq!(states("A B* C"), ["state s1: A -> s2", "state s2: B -> s2, else C -> match"]);
    assert_eq!(states("A B*? C"), ["state s1: A -> s2", "state s2: C -> match, else B -> s2"]);
    assert_eq!(states("A+"), ["state s1: A -> s1 (a match so far)"]);
    assert_eq!(states("A+?"), ["state s1: A -> match"]);
}

#[test]
fn equal_states_are_merged() {
    assert_eq!(states("PERMUTE(A, B, C, D, E)").len(), 31);
    assert_eq!(states(&format!("{}A{} B", "(".repeat(30), ")+".repeat(30))), states("A+ B"));
}

#[test]
fn only_conditions_on_registers_lengthen_the_loop() {
    assert_eq!(lines("loop", "A B", "B AS v > PREV(v) * 2"), ["loop: 2 cycles, for which a key's next row waits"]);
    assert_eq!(lines("loop", "A B", "B AS v > A.v"), ["loop: 29 cycles, for which a key's next row waits"]);
}
