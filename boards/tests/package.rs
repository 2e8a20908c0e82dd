//! The files of a package.

use weir_bitstreams::Engine;
use weir_boards::{Board, Target, package};

fn on(board: Board) -> Target {
    Target { board: Some(board), ..Target::default() }
}

#[test]
fn every_verilog_file_starts_with_the_engines_fingerprint_and_parameters() {
    let engine: Engine = "base = 'paper'\nlanes = 1\nkey_tables = 0".parse().unwrap();
    let mut files = package(&engine, &on(Board::Arty), None).unwrap();
    files.retain(|(name, _)| name.ends_with(".v"));
    assert_eq!(files.len(), 8);
    for (name, text) in files {
        let mut banner = text.lines().map_while(|line| line.strip_prefix("//"));
        assert!(banner.next().unwrap().contains(&format!("{:#x}", engine.fingerprint())), "{name}");
        assert_eq!(banner.collect::<Vec<_>>().join("\n").parse(), Ok(engine.clone()), "{name}");
    }
}

#[test]
#[ignore = "slow"]
fn the_engine_that_a_refusal_offers_fits_the_board() {
    let large: Engine = "base = 'small'\nlanes = 1\nkeys = 1048576".parse().unwrap();
    for board in [Board::Arty, Board::Vc709, Board::Zc706, Board::Kv260] {
        let refusal = package(&large, &on(board), None).unwrap_err().to_string();
        let offered = refusal.split_once("--engine ").unwrap().1.split(',').next().unwrap();
        let files = package(&Engine::preset(offered).unwrap(), &on(board), None).unwrap();
        assert!(files.iter().any(|(name, _)| *name == "build.tcl"));
    }
}
