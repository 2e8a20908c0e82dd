//! A session that is broken off, or split into shards, against one that runs whole. `WEIR_SEEDS` sets the number of trials.

mod shards;
mod snapshots;

use weir::{Query, Result, Session};
use weir_testbenches::random::{self, C_FILE, Family, Trial};

const FAMILIES: [Family; 8] = [
    random::operators,
    random::window,
    random::pattern,
    random::join,
    random::operators,
    random::dataflow,
    random::composite_key,
    random::equi_join,
];

/// A stream's name, and its cells.
type Input = (String, Vec<Option<String>>);

fn trial(seed: u64) -> (Query, Vec<Input>) {
    let trial: Trial = FAMILIES[seed as usize % FAMILIES.len()](seed, 64);
    println!("{}", trial.sql);
    let c_file = format!("{}/{seed}-{:?}.c", env!("CARGO_TARGET_TMPDIR"), std::thread::current().id());
    std::fs::write(&c_file, trial.c.as_deref().unwrap_or("")).unwrap();
    let workload = trial.workload(64);
    let input = |(stream, row): &(usize, Vec<_>)| {
        let stream = &workload.streams()[*stream];
        let cells = weir_files::cells(stream.stored(), row, &workload.texts).into_iter().zip(stream.cells());
        // Half of the texts are too long for a word.
        let lengthen = |cell: String, is_text| {
            if is_text && cell.len().is_multiple_of(2) { cell + " is a long text" } else { cell }
        };
        (stream.name.clone(), cells.map(|(cell, column)| Some(lengthen(cell?, column.ty.is_text()))).collect())
    };
    (Query::new(&trial.sql.replace(C_FILE, &c_file)), trial.rows.iter().map(input).collect())
}

fn push(session: &mut Session, rows: &[Input]) -> Result<()> {
    rows.iter().try_for_each(|(stream, cells)| session.push(stream, cells.iter().map(Option::as_deref)))
}

/// The results from here on, each as a line. Outputs may overtake one another, so they are put in order.
fn finish(session: &mut Session, rows: &[Input]) -> Result<Vec<String>> {
    push(session, rows)?;
    session.finish()?;
    let mut results = session.take();
    results.sort_by(|a, b| a.output.cmp(&b.output));
    Ok(results.iter().map(|row| format!("{row:?}")).collect())
}

/// Keeps one simulator from trial to trial.
struct Bench(weir::Engine, Option<Session>);

impl Bench {
    /// `None` if the query does not fit.
    fn load(&mut self, query: &Query) -> Option<&mut Session> {
        let mut workload = weir::Workload::compile(query, &[], &self.0).unwrap();
        workload.carry_all_columns();
        workload.map(&self.0).ok()?;
        let session = self.1.take().map_or_else(|| Session::simulate(query, &self.0), |session| session.reload(query));
        Some(self.1.insert(session.unwrap()))
    }
}
