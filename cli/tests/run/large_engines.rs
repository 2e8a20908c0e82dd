//! Engines that are larger than the host's memory.

use weir_bitstreams::{Engine, PARAMETERS};

use super::*;

const TOTALS: &str = "SELECT t, SUM(n) OVER (PARTITION BY t ORDER BY t ROWS UNBOUNDED PRECEDING) AS total FROM s";
const RESULT: &str = "t,total\n1,10\n2,20\n3,30\n4,40\n";
const LIMIT_MIB: u64 = 1000;

/// `deep.toml` has over 2 GiB of RAM, and `largest.toml` has every parameter at its maximum.
fn folder() -> Folder {
    let folder = Folder::new(TOTALS, ROWS);
    let deep =
        "lanes = 12\ncolumns = 8\nstates = 144\ndeep_states = 144\nkeys = 1048576\nmerges = 8\nmerge_depth = 1048576";
    folder.put("deep.toml", deep);
    folder.put(
        "largest.toml",
        &PARAMETERS.iter().map(|key| format!("{} = {}\n", key.name, key.most)).collect::<String>(),
    );
    folder.put("shallow.toml", &Engine::SMALL.to_string());
    folder
}

fn limited(folder: &Folder, mebibytes: u64, arguments: &str) -> Output {
    folder.limited(mebibytes << 10, arguments)
}

/// The mebibytes that a refusal asks for.
#[track_caller]
fn needed(refusal: Output) -> u64 {
    let said = String::from_utf8_lossy(&refusal.stderr).into_owned();
    ended(refusal, 1, &["too large for this host", "smaller depths", "ulimit -v"]);
    said.split_once("about ").unwrap().1.split_once(" MiB").unwrap().0.parse().unwrap()
}

#[test]
fn both_ways_out_of_a_refusal_work() {
    let folder = folder();
    let run = |mebibytes, engine| limited(&folder, mebibytes, &format!("run q.sql --input s=s.csv --engine {engine}"));
    let more = needed(run(LIMIT_MIB, "deep.toml"));
    assert!(more > 2048);
    assert_eq!(ended(run(LIMIT_MIB + more, "deep.toml"), 0, &[]), RESULT);
    assert_eq!(ended(run(LIMIT_MIB, "shallow.toml"), 0, &[]), RESULT);
}

#[test]
#[ignore = "slow"]
fn the_freezer_refuses_or_runs_likewise() {
    let folder = folder();
    let freeze = |mebibytes| limited(&folder, mebibytes, "verilog -o frozen --freeze q.sql --engine deep.toml");
    ended(freeze(LIMIT_MIB + needed(freeze(LIMIT_MIB))), 0, &[]);
    assert!(folder.get("frozen/weir_engine.v").contains("[0:1048575]"));
}

#[test]
fn an_engine_with_too_much_logic_is_refused_before_it_is_elaborated() {
    let folder = folder();
    for command in ["run q.sql --input s=s.csv", "verilog -o rtl"] {
        assert!(needed(limited(&folder, 300, &format!("{command} --engine largest.toml"))) > 1000);
    }
}

#[test]
#[ignore = "slow"]
fn the_largest_engine_runs() {
    let folder = folder();
    // Enough rows for the circuit to be compiled.
    folder.put("s.csv", &format!("t,name,n\n{}", (1..=200).map(|t| format!("{t},a,{t}\n")).collect::<String>()));
    let rows = ended(folder.weir("run q.sql --input s=s.csv --engine largest.toml").output().unwrap(), 0, &[]);
    assert_eq!(rows, ended(folder.run(""), 0, &[]));
}
