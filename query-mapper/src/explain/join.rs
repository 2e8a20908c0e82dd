//! A join array in words: which method it uses and why, and what a row costs at worst.

use weir_bitstreams::memory::{BEAT_WORDS, SCAN_ROWS};

use super::notation::{tags, words};
use crate::ir::{Join, JoinMethod, MemoryMap, NodeId, PlacedGraph};

/// What a scan of memory takes beside its lines: two trips at the usual latency.
const SCAN_CYCLES: usize = 120;

pub fn describe(placed: PlacedGraph, node: NodeId, join: &Join) -> String {
    let lanes = if join.fits_chip(placed.engine) { placed.engine.compare_lanes } else { SCAN_ROWS * BEAT_WORDS };
    let ways = join.sides.len();
    let method = match &join.method {
        JoinMethod::Keyed if placed.is_in_sequencer(node) => "hash join, because the sides have a key".to_owned(),
        _ if placed.is_in_sequencer(node) => "nested loops, because the sides have no key".to_owned(),
        JoinMethod::Keyed if !join.fits_chip(placed.engine) => {
            "hash join in memory, because the sides have a key and their windows outgrow the chip".to_owned()
        }
        JoinMethod::Keyed if ways == 2 => "equi-join by key table, because the sides have a key".to_owned(),
        JoinMethod::Keyed => format!("OptAMJoin with a count for each key, because {ways} sides share a key"),
        JoinMethod::Scan { bands, .. } if bands.is_empty() => {
            "nested loops, because the sides have neither a key nor a band that the compare lanes can test".to_owned()
        }
        JoinMethod::Scan { bands, .. } => {
            let bands: Vec<String> = bands.iter().map(|[low, high]| format!("{low} to {high}")).collect();
            let bands = bands.join(" and ");
            format!("CellJoin on {lanes} compare lanes, because the sides have no key; right less left is {bands}")
        }
    };
    let sides = join.sides.iter().enumerate().map(|(index, side)| {
        let rows = side.stream.map_or_else(|| tags(placed, &side.rows), |tid| format!("stream {tid}"));
        let held = match join.interval {
            Some(interval) if interval.clock.is_none() => {
                format!("good, and at most {} rows", MemoryMap(placed).join_room(node, join))
            }
            Some(interval) => {
                let room = MemoryMap(placed).join_room(node, join);
                format!("{} ticks and at most {room} rows", interval.lifetimes[index])
            }
            None => format!("{} rows", side.places.len()),
        };
        format!("{rows} by ({}) keeps ({}) for {held}", words(placed, &side.operands), words(placed, &side.kept))
    });
    format!("{method}; {}; joined as {}", sides.collect::<Vec<_>>().join(", "), tags(placed, [&join.joined]))
}

pub fn rate(placed: PlacedGraph, join: &Join) -> String {
    let ways = join.sides.len();
    let upkeep = upkeep(join);
    match join.method {
        JoinMethod::Keyed if !join.fits_chip(placed.engine) => {
            format!("about {} cycles a row, and 3 to 20 for each partner", usual_cycles(placed, join))
        }
        JoinMethod::Scan { .. } if !join.fits_chip(placed.engine) => format!(
            "at most about {} cycles a row, which up to {SCAN_ROWS} rows that wait share, and 3 for each pair that the lanes let through",
            join.largest_window() / BEAT_WORDS + SCAN_CYCLES
        ),
        JoinMethod::Keyed if ways == 2 => format!("at most {} cycles a row, and 1 for each partner", upkeep + 1),
        JoinMethod::Keyed => format!(
            "at most 5 cycles a row; once all sides hold its key, {} more and at most 2 for each combination",
            ways - 1
        ),
        JoinMethod::Scan { .. } => {
            format!("at most {} cycles a row, and 1 for each pair that the lanes let through", full_scan(placed, join))
        }
    }
}

/// What a row costs that finds no partner. A window of rows soon fills, and one of time need not.
pub fn usual_cycles(placed: PlacedGraph, join: &Join) -> usize {
    match join.method {
        JoinMethod::Keyed if !join.fits_chip(placed.engine) => 8 + join.sides.len(),
        JoinMethod::Scan { .. } if !join.fits_chip(placed.engine) => {
            (join.largest_window() / BEAT_WORDS + SCAN_CYCLES) / SCAN_ROWS
        }
        JoinMethod::Scan { .. } if join.interval.is_none() => full_scan(placed, join),
        _ => upkeep(join),
    }
}

/// A timed row is checked for expiry when it comes and again when it goes.
fn upkeep(join: &Join) -> usize {
    if join.interval.is_some() { 6 } else { 2 }
}

/// A window may start and end within a line.
fn full_scan(placed: PlacedGraph, join: &Join) -> usize {
    (join.largest_window().div_ceil(placed.engine.compare_lanes) + 2).max(upkeep(join))
}
