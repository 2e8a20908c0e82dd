//! Runs the manual's examples, a page in a directory of its own that has `examples/`.
//!
//! A fenced block after a line that ends with ``name`:` is saved as that file. In a `console` block each `$` line is
//! run, must succeed, and must print the lines below it, where `...` stands for any text.

use std::path::Path;

use super::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn is_like(printed: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return printed == shown };
    let Some(printed) = printed.strip_prefix(start) else { return false };
    (0..=printed.len()).filter_map(|at| printed.get(at..)).any(|tail| is_like(tail, rest))
}

fn with_examples() -> Folder {
    let folder = Folder(TempDir::new().unwrap());
    std::os::unix::fs::symlink(format!("{ROOT}/examples"), folder.0.path().join("examples")).unwrap();
    folder
}

fn follow(page: &str) {
    let (folder, text) = (with_examples(), std::fs::read_to_string(format!("{ROOT}/docs/{page}")).unwrap());
    let programs = Path::new(env!("CARGO_BIN_EXE_weir")).with_file_name("");
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let (pieces, mut commands) = (text.split("```").collect::<Vec<_>>(), 0);
    for pair in pieces.chunks_exact(2) {
        let (language, body) = pair[1].split_once('\n').unwrap();
        if let Some(lead) = pair[0].trim_end().strip_suffix("`:") {
            folder.put(lead.rsplit('`').next().unwrap(), body);
        } else if language == "console" {
            for example in format!("\n{}", body.trim_end()).split("\n$ ").skip(1) {
                let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
                let mut shell = Command::new("sh");
                let output =
                    shell.args(["-c", command]).current_dir(folder.0.path()).env("PATH", &path).output().unwrap();
                assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
                let printed = String::from_utf8(output.stdout).unwrap();
                assert!(is_like(printed.trim_end(), shown), "{page}: {command}\nprints\n{printed}\nand not\n{shown}");
                commands += 1;
            }
        } else {
            assert_ne!(language, "sql", "{page} has SQL that no file holds:\n{body}");
        }
    }
    assert!(commands > 0, "{page} has no example");
}

#[test]
fn first_query() {
    follow("first-query.md");
}

#[test]
fn language() {
    follow("language.md");
}

#[test]
fn numbers() {
    follow("numbers.md");
}

#[test]
fn groups() {
    follow("groups.md");
}

#[test]
fn text() {
    follow("text.md");
}

#[test]
fn flink() {
    follow("flink.md");
}

#[test]
fn cookbook() {
    follow("cookbook.md");
}

#[test]
fn calendar() {
    follow("calendar.md");
}

#[test]
fn c_functions() {
    follow("c-functions.md");
}

#[test]
fn commands() {
    follow("commands.md");
}

#[test]
fn configuration() {
    follow("configuration.md");
}

#[test]
fn dataflows() {
    follow("dataflows.md");
}

#[test]
fn joins() {
    follow("joins.md");
}

#[test]
fn patterns() {
    follow("patterns.md");
}

#[test]
fn memory() {
    follow("memory.md");
}

#[test]
fn sequencer() {
    follow("sequencer.md");
}

#[test]
fn order() {
    follow("order.md");
}

#[test]
fn adding_an_operation() {
    follow("adding-an-operation.md");
}

#[test]
fn engines() {
    follow("engines.md");
}

#[test]
fn boards() {
    follow("boards.md");
}

#[test]
fn feeds() {
    follow("feeds.md");
}

#[test]
fn cluster() {
    follow("cluster.md");
}

#[test]
fn simulator() {
    follow("simulator.md");
}

#[test]
fn medium_runs_every_example() {
    let folder = with_examples();
    let names = std::fs::read_dir(format!("{ROOT}/examples")).unwrap().map(|entry| entry.unwrap().file_name());
    let queries: Vec<_> =
        names.filter_map(|name| name.into_string().ok()).filter(|name| name.ends_with(".sql")).collect();
    assert!(!queries.is_empty());
    for query in queries {
        let [got, wanted] = ["--engine medium", "--backend reference"]
            .map(|flag| ended(folder.weir(&format!("run examples/{query} {flag}")).output().unwrap(), 0, &[]));
        assert_eq!(got, wanted, "{query}");
    }
}
