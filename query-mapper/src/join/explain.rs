//! Says which method a join has, why, and what a row costs at worst.

use super::{Join, Method};
use crate::Mapping;

impl Mapping {
    pub(crate) fn describe_join(&self, join: &Join) -> String {
        let (lanes, ways) = (self.engine.compare_lanes, join.sides.len());
        let method = match &join.method {
            Method::Keyed if ways == 2 => "equi-join by key table, because the sides have a key".to_owned(),
            Method::Keyed => format!("OptAMJoin with a count for each key, because {ways} sides share a key"),
            Method::Scan { bands, .. } if bands.is_empty() => {
                "nested loops, because the sides have neither a key nor a band that the compare lanes can test"
                    .to_owned()
            }
            Method::Scan { bands, .. } => {
                let bands: Vec<String> = bands.iter().map(|[low, high]| format!("{low} to {high}")).collect();
                let bands = bands.join(" and ");
                format!("CellJoin on {lanes} compare lanes, because the sides have no key; right less left is {bands}")
            }
        };
        let sides = join.sides.iter().enumerate().map(|(index, side)| {
            let rows = side.stream.map_or_else(|| self.tags(&side.rows), |tid| format!("stream {tid}"));
            let held = match join.interval {
                Some(interval) => format!("{} ticks and at most {} rows", interval.lifetimes[index], side.places.len()),
                None => format!("{} rows", side.places.len()),
            };
            format!("{rows} by ({}) keeps ({}) for {held}", self.words(&side.operands), self.words(&side.kept))
        });
        format!("{method}; {}; joined as {}", sides.collect::<Vec<_>>().join(", "), self.tags([&join.joined]))
    }

    pub(crate) fn join_rate(&self, join: &Join) -> String {
        let ways = join.sides.len();
        // A timed row is checked for expiry when it comes and again when it goes.
        let upkeep = if join.interval.is_some() { 6 } else { 2 };
        match join.method {
            Method::Keyed if ways == 2 => format!("at most {} cycles a row, and 1 for each partner", upkeep + 1),
            Method::Keyed => format!(
                "at most 5 cycles a row; once all sides hold its key, {} more and at most 2 for each combination",
                ways - 1
            ),
            Method::Scan { .. } => {
                // A window may start and end within a line.
                let lines = join.largest_window().div_ceil(self.engine.compare_lanes) + 2;
                format!("at most {} cycles a row, and 1 for each pair that the lanes let through", lines.max(upkeep))
            }
        }
    }
}
