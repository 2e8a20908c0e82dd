//! Four shards together give the rows of one engine.

use std::num::NonZeroUsize;

use weir::{Engine, Query, Session, Workload};
use weir_testbenches::harness::seeds;

use crate::{Bench, finish, push, trial};

const SHARDS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

#[test]
fn random_queries_that_can_be_sharded_give_the_same_rows() {
    let (mut bench, mut spread, mut refused) = (Bench(Engine::STANDARD, None), 0, 0);
    for seed in seeds(96) {
        let (query, rows) = trial(seed);
        let Some(session) = bench.load(&query) else { continue };
        let Ok(mut router) = session.router(SHARDS).inspect_err(|_| refused += 1) else { continue };
        let Ok(mut whole) = finish(session, &rows) else { continue };
        let route =
            |(stream, cells): &crate::Input| router.route(stream, &Vec::from_iter(cells.iter().map(Option::as_deref)));
        let routes: Vec<_> = rows.iter().map(route).collect::<Result<_, _>>().unwrap();
        let mut shards = vec![];
        for shard in 0..SHARDS.get() {
            let session = bench.load(&query).unwrap();
            for (at, route) in routes.iter().enumerate() {
                if let Some(time) = routes[at..].iter().filter_map(|later| later.time).min()
                    && route.shard.is_some()
                    && (at + shard) % 16 == 0
                {
                    session.advance(time).unwrap();
                }
                if route.shard.is_none_or(|own| own == shard) {
                    push(session, &rows[at..=at]).unwrap();
                }
            }
            shards.push(finish(session, &[]).unwrap());
        }
        spread += usize::from(shards.iter().filter(|rows| !rows.is_empty()).count() > 1);
        let mut together = shards.concat();
        together.sort();
        whole.sort();
        assert_eq!(together, whole);
    }
    assert!(spread >= 15 && refused >= 10, "{spread} trials were spread over shards, and {refused} refused");
}

const STREAMS: &str = "CREATE STREAM s (t BIGINT, k INT, g INT, v INT, WATERMARK FOR t AS t);
    CREATE STREAM u (t BIGINT, j INT, w INT, WATERMARK FOR t AS t); CREATE TABLE r (g INT, w INT, PRIMARY KEY (g));";

#[test]
fn explain_names_the_columns_or_the_operator() {
    let sums = |key| format!("INSERT INTO by_{key} SELECT {key}, SUM(v) FROM s [SIZE 9 TIME] GROUP BY {key}");
    for (query, said) in [
        ("SELECT v FROM s WHERE k > 1", "s: split in any way\n"),
        ("SELECT k, g, SUM(v) FROM s [SIZE 9 TIME] GROUP BY k, g", "s: split by g, k\n"),
        ("SELECT g, MAX(n) FROM (SELECT k, g, SUM(v) AS n FROM s GROUP BY k, g) GROUP BY g", "s: split by g\n"),
        ("SELECT v, w FROM s JOIN u ON k = j AND u.t BETWEEN s.t AND s.t + 5", "s: split by k\n  u: split by j\n"),
        ("SELECT k, SUM(w) FROM s JOIN r ON s.g = r.g GROUP BY k", "s: split by k\n  r: whole on every shard\n"),
        ("SELECT SUM(v) FROM s [SIZE 9 TIME]", "none, since it has no key"),
        ("SELECT k % 2, SUM(v) FROM s GROUP BY k % 2", "none, since it has no key that is a stream's own column"),
        ("SELECT v, w FROM s [ROWS 4], u [ROWS 4] WHERE k = j", "none, since its windows count the rows of all keys"),
        ("SELECT v FROM s ORDER BY v", "none, since it sorts all the results"),
        (&format!("{}; {}", sums("k"), sums("g")), "none, since it needs its rows split by other columns"),
    ] {
        let workload = Workload::compile(&Query::new(&format!("{STREAMS} {query};")), &[], &Engine::STANDARD).unwrap();
        let text = weir::explain::text(&workload, &workload.map(&Engine::STANDARD).unwrap());
        assert!(text.contains(&format!("Sharding\n  {said}")), "{query}\n{text}");
    }
}

#[test]
fn time_alone_closes_a_quiet_shard_s_window() {
    let query = "CREATE STREAM s (t TIMESTAMP(3), k INT, WATERMARK FOR t AS t - INTERVAL '2' SECOND);
        SELECT k, COUNT(*) FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(t), INTERVAL '1' MINUTE)) GROUP BY k, window_start, window_end;";
    let mut session = Session::simulate(&Query::new(query), &Engine::MEDIUM).unwrap();
    session.push("s", ["1970-01-01 00:00:10", "1"]).unwrap();
    for (time, results) in [(59_999_999_999, 0), (60_000_000_000, 1)] {
        session.advance(time).and_then(|()| session.flush()).unwrap();
        assert_eq!(session.take().len(), results);
    }
    session.push("s", ["1970-01-01 00:01:00", "1"]).and_then(|()| session.finish()).unwrap();
    assert_eq!(session.take().len(), 1);
}
