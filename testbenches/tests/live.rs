//! Loads, and changes to an engine that runs.

use std::path::Path;

use weir::run::Run;
use weir::transport::{Beat, Stalls, Transport};
use weir::{Change, Workload};
use weir_bitstreams::{Cause, Engine, Link};
use weir_query_mapper::Mapping;
use weir_sql::reference::Evaluator;
use weir_sql::{Plan, Word};
use weir_testbenches::harness::simulated;

const ENGINE: &str = "keys = 64\nminor_keys = 64\nstate_words = 256\nmerge_depth = 64\npartial_matches = 64\njoin_window = 64\ncompare_lanes = 2";

const FIRST: &str = "CREATE STREAM s (t INT, k INT, v INT, WATERMARK FOR t AS t); CREATE PARAMETER p INT DEFAULT 3;
    INSERT INTO totals SELECT t, SUM(v) OVER (PARTITION BY k ORDER BY t ROWS UNBOUNDED PRECEDING) AS n FROM s;";

const ADDED: [&str; 10] = [
    "SELECT t, v * v AS square FROM s WHERE v > p",
    "SELECT t, v / 3 AS third FROM s",
    "SELECT t, v - LAG(v, 5) OVER (PARTITION BY k ORDER BY t) AS step FROM s",
    "SELECT t, MAX(v) OVER (ORDER BY t ROWS 2 PRECEDING) AS top FROM s WHERE k < 3",
    "SELECT window_end, k, SUM(v) AS n FROM s [SIZE 6 ADVANCE 3 TIME] GROUP BY k",
    "SELECT a.t, b.v FROM s a ASOF JOIN (SELECT * FROM s WHERE v > 6) b ON a.k = b.k AND a.t >= b.t",
    "SELECT v + 1 AS n FROM (SELECT v FROM s WHERE k = 1 UNION ALL SELECT k FROM s WHERE v < 5)",
    "SELECT * FROM s MATCH_RECOGNIZE (ORDER BY t MEASURES A.t AS u PATTERN (A B) DEFINE A AS v < p, B AS v > A.v)",
    "SELECT a.t, b.v FROM s a [ROWS 3] JOIN (SELECT * FROM s WHERE v > 4) b [ROWS 2] ON a.k = b.k",
    "SELECT a.t, b.v FROM s a [ROWS 2] JOIN s b [ROWS 2] ON ABS(a.v - b.k) < 2",
];

fn engine() -> Engine {
    ENGINE.parse().unwrap()
}

/// The first query, and then each of the others with an output of its own.
fn plans(added: impl Iterator<Item = &'static str>) -> Vec<Plan> {
    let mut plans = vec![weir_sql::compile(Path::new("first.sql"), FIRST, 64).unwrap()];
    for (index, query) in added.enumerate() {
        let (text, no_files) = (format!("INSERT INTO o{index} {query};"), &mut |_: &Path| Ok(String::new()));
        plans.push(weir_sql::compile_added(Path::new("added.sql"), &text, &plans[0], no_files).unwrap());
    }
    weir_sql::share_link(&mut plans);
    plans
}

/// An add that fits, a drop or a set; never a drop of the first output.
fn random_change(random: &mut fastrand::Rng, mapping: &mut Mapping, plans: &[Plan], next_plan: &mut usize) -> Change {
    loop {
        let running: Vec<usize> = mapping.output_layouts().iter().skip(1).map(|layout| layout.output).collect();
        match random.u8(..5) {
            0 => return Change::Set { parameter: 0, value: Some(random.i64(0..10)) },
            1 | 2 if !running.is_empty() => {
                let output = running[random.usize(..running.len())];
                mapping.drop_output(output);
                return Change::Drop(output);
            }
            _ => {
                *next_plan += 1;
                if mapping.add(*next_plan - 1, plans).is_ok() {
                    return Change::Add(*next_plan - 1);
                }
            }
        }
    }
}

#[test]
fn a_thousand_changes_fall_between_rows_and_leak_nothing() {
    check_changes(engine(), 1000);
}

#[test]
fn so_do_changes_to_an_engine_whose_sequencer_does_most() {
    let few = "lanes = 2\ncolumns = 3\nmultipliers = 0\nstates = 2\nkey_tables = 1\nmerges = 1\npatterns = 0";
    let none = "lanes = 1\nstates = 0\ndividers = 0\nkey_tables = 0\nmerges = 0\npatterns = 0\njoins = 0";
    for sizes in [few, none] {
        check_changes(format!("{ENGINE}\n{sizes}").parse().unwrap(), 120);
    }
}

fn check_changes(engine: Engine, changes: usize) {
    let mut random = fastrand::Rng::with_seed(7);
    let workload = Workload::of(plans((0..changes).map(|_| ADDED[random.usize(..ADDED.len())])), vec![]);
    let mut mapping = workload.map(&engine).unwrap();
    let first_image = mapping.image();
    let mut transport = simulated(&engine, Stalls { share: 0.3, seed: 7 });
    let mut hardware = Run::load(&workload, mapping.clone(), &mut transport).unwrap();
    let mut evaluators = vec![(0, Evaluator::new(&workload.plans[0], false))];
    let (mut got, mut wanted) = (vec![vec![]; changes + 1], vec![vec![]; changes + 1]);
    let mut sink = |output: usize, row: &[Word]| got[output].push(row.to_vec());

    let (mut next_plan, mut time, mut parameter) = (1, 0, Some(3));
    for _ in 0..changes {
        for _ in 0..random.usize(..8) {
            // Rising times, so that the reference and the engine hold back the same rows when an output is dropped.
            time += random.i64(1..3);
            let row = [Some(time), Some(random.i64(0..5)), Some(random.i64(0..10))];
            hardware.push(&[(0, &row)], &mut sink).unwrap();
            for (plan, evaluator) in &mut evaluators {
                evaluator.push(0, &row, &mut |_, row: &[Word]| wanted[*plan].push(row.to_vec())).unwrap();
            }
        }
        let change = random_change(&mut random, &mut mapping, &workload.plans, &mut next_plan);
        hardware.change(change, &mut sink).unwrap();
        match change {
            Change::Set { value, .. } => parameter = value,
            Change::Add(plan) => evaluators.push((plan, Evaluator::new(&workload.plans[plan], false))),
            Change::Drop(output) => evaluators.retain(|(plan, _)| *plan != output),
        }
        evaluators.iter_mut().for_each(|(_, evaluator)| evaluator.set_parameter(0, parameter));
    }
    hardware.finish(&mut sink).unwrap();
    for (plan, evaluator) in &mut evaluators {
        evaluator.finish(&mut |_, row: &[Word]| wanted[*plan].push(row.to_vec())).unwrap();
    }
    for (plan, (got, wanted)) in got.iter().zip(&wanted).enumerate() {
        assert_eq!(got, wanted, "{}", workload.plans[plan].sources.files().next().unwrap().1);
    }
    assert!(got.iter().filter(|rows| !rows.is_empty()).count() > changes / 5);

    evaluators.iter().skip(1).for_each(|(plan, _)| mapping.drop_output(*plan));
    assert_eq!(mapping.image(), first_image);
}

fn first_query() -> (Workload, Vec<u64>) {
    let workload = Workload::of(plans([].into_iter()), vec![]);
    let words = workload.map(&engine()).unwrap().image().load(&engine());
    (workload, words)
}

fn causes(transport: &mut dyn Transport, words: &[u64]) -> Vec<Cause> {
    let mut causes = Vec::new();
    let receiver =
        &mut |beat: &Beat| causes.extend(beat.signal(Link::new(&engine())).unwrap().map(|signal| signal.cause));
    transport.configure(words, receiver).unwrap();
    causes
}

#[test]
fn a_damaged_cut_off_or_foreign_load_is_refused_and_the_next_one_runs() {
    let (workload, words) = first_query();
    let mut transport = simulated(&engine(), Stalls::default());
    let foreign = workload.map(&Engine::STANDARD).unwrap().image().load(&Engine::STANDARD);
    let flipped =
        (0..words.len()).map(|at| [&words[..at], &[words[at] ^ 1 << (at * 7 % 64)], &words[at + 1..]].concat());
    for bad in flipped.chain([words[..words.len() - 1].to_vec(), foreign]) {
        assert_eq!(causes(&mut transport, &bad), [Cause::BadLoad]);
    }

    let mut hardware = Run::load(&workload, workload.map(&engine()).unwrap(), &mut transport).unwrap();
    let mut got = Vec::new();
    let mut sink = |_, row: &[Word]| got.push(row.to_vec());
    let rows = [[1, 4, 10].map(Some), [2, 4, 5].map(Some)];
    hardware.push(&Vec::from_iter(rows.iter().map(|row| (0, &row[..]))), &mut sink).unwrap();
    hardware.finish(&mut sink).unwrap();
    assert_eq!(got, [[1, 10].map(Some), [2, 15].map(Some)]);
}

#[test]
fn a_load_in_mid_stream_lets_out_no_wrong_row_and_forgets_an_error() {
    let compile = |query: &str| {
        let text = format!("CREATE STREAM s (v INT); {query}");
        Workload::of(vec![weir_sql::compile(Path::new("query.sql"), &text, 64).unwrap()], vec![])
    };
    let (failing, plain) = (compile("SELECT 100 / v AS n FROM s"), compile("SELECT v FROM s"));
    let plain_words = plain.map(&engine()).unwrap().image().load(&engine());
    let mut transport = simulated(&engine(), Stalls::default());
    for zero_at in [50, 300] {
        let mut hardware = Run::load(&failing, failing.map(&engine()).unwrap(), &mut transport).unwrap();
        let rows: Vec<[Word; 1]> = (0..200).map(|at| [Some(if at == zero_at { 0 } else { 4 })]).collect();
        let sent = hardware
            .push(&Vec::from_iter(rows.iter().map(|row| (0, &row[..]))), &mut |_, row| assert_eq!(row, [Some(25)]));
        assert_eq!(sent.is_ok(), zero_at > rows.len());
        drop(hardware);
        transport.configure(&plain_words, &mut |beat| assert!(beat.tlast || beat.tdata[0] == 25)).unwrap();

        let mut got = Vec::new();
        let beats = [Beat { tdata: vec![9], tuser: 0, route: 0, tlast: false }, Beat::end(Link::new(&engine()))];
        transport.send(&beats.into_iter().collect(), &mut |beat| got.push(beat.tdata[0])).unwrap();
        transport.finish(&mut |beat| got.push(beat.tdata[0])).unwrap();
        assert_eq!(got, [9, Cause::End as u64]);
    }
}
