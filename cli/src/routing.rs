//! Which file each stream and output has.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use weir::{Usage, Workload};
use weir_files::{Destination, Location, Source};
use weir_sql::Stream;

use crate::flags::Route;
use crate::terminal::warn;

fn by_name(routes: &[Route]) -> impl Iterator<Item = (&str, &Location)> {
    routes.iter().map(|route| (route.name.as_str(), &route.location))
}

/// Each stream with its `--input`, or else with its own `'path'`.
pub fn sources(workload: &Workload, inputs: &[Route]) -> Result<Vec<Source>, Usage> {
    sources_where(workload, inputs, |_| true)
}

/// The same, but only the `wanted` streams are read.
pub fn sources_where(workload: &Workload, inputs: &[Route], wanted: fn(&Stream) -> bool) -> Result<Vec<Source>, Usage> {
    let help = |name: &str| format!("give it one with --input {name}=PATH, or WITH ('path' = '...')");
    workload.sources(by_name(inputs), wanted, help)
}

/// Without `--output` or a table's own path, `result` or an only output goes to standard output, and any other is only counted.
pub fn destinations(workload: &Workload, outputs: &[Route]) -> Result<Vec<Destination>, Usage> {
    let mut locations = workload.output_locations(by_name(outputs))?;
    // For each output, the table whose path it takes.
    let mut tables = vec![];
    for (output, location) in workload.outputs().zip(&mut locations) {
        let table = output.table.filter(|&table| location.is_none() && workload.own_location(table).is_some());
        if let Some(table) = table {
            *location = file_of_table(workload, table)?;
        }
        tables.push(table.map(|table| &workload.streams()[table]));
    }
    if let Some(main) = workload.output("result").ok().or((locations.len() == 1).then_some(0)) {
        locations[main].get_or_insert(Location::Standard);
    }
    let named = || workload.outputs().zip(&locations);
    let mut standard = named().filter(|(_, location)| **location == Some(Location::Standard));
    if let (Some((first, _)), Some((second, _))) = (standard.next(), standard.next()) {
        return Err(Usage(format!("standard output can take one output, not both {} and {}", first.name, second.name)));
    }
    let destination = |((output, location), table): ((&weir_sql::Output, &Option<Location>), Option<&Stream>)| {
        let location = location.clone().unwrap_or_else(|| {
            warn([format!("output {0} is not kept; keep it with --output {0}=PATH", output.name)]);
            Location::new("/dev/null")
        });
        let plain = Destination::new(output.result_columns(), location);
        table.into_iter().try_fold(plain, Destination::as_declared).map_err(|error| Usage(error.to_string()))
    };
    named().zip(tables).map(destination).collect()
}

/// Where a declared table's `'path'` has its rows written. As in Flink, a path with no ending is a directory. Each run adds a file to it.
fn file_of_table(workload: &Workload, table: usize) -> Result<Option<Location>, Usage> {
    let options = &workload.streams()[table].options;
    let location = workload.own_location(table);
    let Some(Location::Path(directory)) = location.clone().filter(|_| options.contains_key("connector")) else {
        return Ok(location);
    };
    if directory.extension().is_some() && !directory.is_dir() || directory.exists() && !directory.is_dir() {
        return Ok(location);
    }
    std::fs::create_dir_all(&directory)
        .map_err(|error| Usage(format!("cannot make the directory {}: {error}", directory.display())))?;
    let format = options.get("format").map_or("csv", String::as_str);
    let ending = if format.eq_ignore_ascii_case("json") { "jsonl" } else { format };
    Ok((0..)
        .map(|part| directory.join(format!("part-{part}.{ending}")))
        .find(|path| !path.exists())
        .map(Location::Path))
}

/// Refuses to write over a file that the run reads, or to write one file twice.
pub fn refuse_clashes<'a>(
    workload: &Workload,
    sources: &[Source],
    written: impl Iterator<Item = &'a Location>,
) -> Result<()> {
    let queries = workload.files.iter().cloned().map(Location::Path);
    let mut read: Vec<PathBuf> = queries.filter_map(|query| query.file()).collect();
    for location in sources.iter().filter_map(|source| source.location.as_ref()) {
        read.extend(location.expand()?.iter().filter_map(Location::file));
    }
    let mut taken = vec![];
    for file in written.filter_map(Location::file) {
        ensure!(
            !read.contains(&file),
            Usage(format!("{} is read by this run, so it cannot be an output", file.display()))
        );
        ensure!(!taken.contains(&file), Usage(format!("{} can hold one output, not two", file.display())));
        taken.push(file);
    }
    Ok(())
}
