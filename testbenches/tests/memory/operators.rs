//! The operators that keep much state, alone and feeding one another.

use weir_bitstreams::Engine;
use weir_testbenches::engines::with_tiny_caches;
use weir_testbenches::harness::{Verdict, compare, seeds};
use weir_testbenches::random;

use crate::{keyed_trial, start};

#[test]
fn random_queries_agree_with_the_reference() {
    let engines = [(with_tiny_caches(), 0.3, 60), (with_tiny_caches(), 0.0, 1), (Engine::MEDIUM, 0.2, 200)];
    for (engine, share, latency) in engines {
        let mut transport = start(&engine, share, 4 << 30, latency);
        let trial = |seed| random::operators(seed + 10_000 * latency, 64);
        let verdicts: Vec<Verdict> = seeds(40).map(|seed| compare(&trial(seed), &engine, &mut transport)).collect();
        let ended = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Finished(1..))).count();
        assert!(2 * ended > verdicts.len(), "{verdicts:?}");
    }
}

#[test]
fn their_keys_outgrow_the_chip() {
    let engine = with_tiny_caches();
    let mut transport = start(&engine, 0.2, 64 << 20, 30);
    let best =
        |rows| format!("SELECT t, k, v FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) <= {rows}");
    let sessions = "TABLE(SESSION(TABLE s PARTITION BY k, DESCRIPTOR(t), 400)) GROUP BY k, window_end";
    for query in [
        "SELECT k, SUM(v), COUNT(DISTINCT v) FROM s GROUP BY k",
        "SELECT k, COUNT(DISTINCT v) FROM s [SIZE 1500 TIME] GROUP BY k",
        &format!("SELECT k, window_end, SUM(v) FROM {sessions}"),
        &best(1),
        &best(2),
        &best(12),
        "SELECT t, LEAD(v, 2) OVER (PARTITION BY k ORDER BY t) FROM s",
        "SELECT a.t, b.t FROM s a LEFT JOIN s b ON a.k = b.k AND b.t BETWEEN a.t + 1 AND a.t + 500",
        "SELECT a.t, b.t FROM s a LEFT JOIN s b ON a.k = b.k AND a.v > b.v",
        "SELECT a.t, b.t FROM s a ASOF LEFT JOIN s b ON a.k = b.k AND a.t < b.t",
    ] {
        let verdict = compare(&keyed_trial(query, 4000, 1200), &engine, &mut transport);
        assert!(matches!(verdict, Verdict::Finished(900..)), "{verdict:?}: {query}");
    }
}
