//! Each trial is saved at a random row, and resumed in another process.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use weir::{Engine, Query, Session};
use weir_testbenches::engines::with_tiny_caches;
use weir_testbenches::harness::seeds;

use crate::{Bench, finish, push, trial};

/// Tells this test's program that it is the other process, and where the snapshots are.
const FOLDER: &str = "WEIR_SNAPSHOTS";

fn resume_all(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>() {
        let (seed, at) = path.file_name().unwrap().to_str().unwrap().split_once('-').unwrap();
        let mut session = Session::resume(&fs::read(&path).unwrap()).unwrap();
        let results = finish(&mut session, &trial(seed.parse().unwrap()).1[at.parse().unwrap()..]).unwrap();
        fs::write(&path, results.join("\n")).unwrap();
    }
}

#[test]
fn a_new_process_gives_the_rows_of_an_unbroken_run() {
    if let Some(folder) = env::var_os(FOLDER) {
        return resume_all(folder.as_ref());
    }
    let (folder, mut wanted, mut spilled) = (tempfile::tempdir().unwrap(), vec![], 0);
    let mut benches = [Engine::STANDARD, with_tiny_caches()].map(|engine| Bench(engine, None));
    for seed in seeds(48) {
        let ((query, rows), bench) = (trial(seed), &mut benches[usize::from(seed % 3 > 0)]);
        let Some(Ok(whole)) = bench.load(&query).map(|session| finish(session, &rows)) else { continue };
        let (session, at) = (bench.load(&query).unwrap(), fastrand::Rng::with_seed(seed).usize(0..=rows.len()));
        push(session, &rows[..at]).unwrap();
        let file = folder.path().join(format!("{seed}-{at}"));
        fs::write(&file, session.snapshot().unwrap()).unwrap();
        spilled += usize::from(session.statistics().hardware.unwrap().memory_written_bytes > 0);
        assert_eq!(finish(session, &rows[at..]).unwrap(), whole, "the saved session must go on");
        wanted.push((file, whole.join("\n")));
    }
    let mut other = Command::new(env::current_exe().unwrap());
    let other = other.arg("a_new_process_gives").env(FOLDER, folder.path()).output().unwrap();
    assert!(other.status.success(), "{}", String::from_utf8_lossy(&other.stdout));
    wanted.iter().for_each(|(file, whole)| assert_eq!(fs::read_to_string(file).unwrap(), *whole, "{file:?}"));
    assert!(wanted.iter().filter(|(_, whole)| !whole.is_empty()).count() >= 20 && spilled >= 3, "{spilled}");
}

#[test]
fn changes_texts_tables_and_unsorted_rows_are_saved() {
    let query = Query::new(
        "CREATE STREAM s (t BIGINT, name VARCHAR, v INT, WATERMARK FOR t AS t - 2);
         CREATE TABLE r (name VARCHAR, w INT, PRIMARY KEY (name));
         CREATE PARAMETER least INT DEFAULT 0;
         INSERT INTO gone SELECT t FROM s;
         INSERT INTO sorted SELECT s.name, t, w FROM s JOIN r ON s.name = r.name WHERE v > least ORDER BY t DESC;",
    );
    let run = |breaks: bool| {
        let mut session = Session::simulate(&query.clone().drop_late_rows(true), &Engine::STANDARD).unwrap();
        let restart = |mut own: Session| if breaks { Session::resume(&own.snapshot().unwrap()).unwrap() } else { own };
        session.push("r", ["the long name 1", "7"]).unwrap();
        session = restart(session);
        assert!(session.push("r", ["the long name 1", "8"]).unwrap_err().to_string().contains("must be unique"));
        for t in 0..400 {
            let time = if t % 50 == 49 { t - 9 } else { t };
            session.push("s", [&*time.to_string(), &format!("the long name {}", t % 7), &(t % 5).to_string()]).unwrap();
            match t {
                20 | 21 | 250 => session.set("least", &(t % 3).to_string()).unwrap(),
                90 => {
                    let added = "INSERT INTO sums SELECT name, SUM(v), 'a long constant' AS c FROM s [SIZE 60 TIME] GROUP BY name;";
                    session.add(&Query::new(added)).unwrap();
                }
                120 => session.drop_output("gone").unwrap(),
                100 | 270 => session = restart(session),
                _ => {}
            }
        }
        (finish(&mut session, &[]).unwrap(), session.statistics().rows_in, session.statistics().late_rows)
    };
    let whole = run(false);
    assert!(whole.0.len() > 150 && whole.2 == 8, "{whole:?}");
    assert_eq!(run(true), whole);
}

#[test]
fn a_damaged_snapshot_and_another_release_s_are_refused() {
    let query = Query::new("CREATE STREAM s (v INT); SELECT v FROM s;");
    let snapshot = Session::simulate(&query, &Engine::SMALL).unwrap().snapshot().unwrap();
    let refusal = |bytes: &[u8]| Session::resume(bytes).err().expect("it must be refused").to_string();
    let line = snapshot.iter().position(|&byte| byte == b'\n').unwrap();
    // The first ten bytes of gzip have no check, and most of them no meaning.
    for at in (line + 11..snapshot.len()).step_by(97) {
        let mut damaged = snapshot.clone();
        damaged[at] ^= 0xff;
        assert!(refusal(&damaged).contains("damaged") && refusal(&snapshot[..at]).contains("damaged"));
    }
    assert!(refusal(b"").contains("no snapshot"));
    let older = [b"Weir snapshot of release 0.0.7", &snapshot[line..]].concat();
    assert!(refusal(&older).contains("from release 0.0.7 of Weir"));
}
