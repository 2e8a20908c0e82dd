//! Packages, frozen circuits and devices, on simulated boards.

mod ethernet;
mod frozen;
mod lite;
mod memory;
mod packages;
mod rates;
mod registers;
mod rings;
mod serial;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;
use weir::{Engine, Query, Workload};

/// A directory with the files of `files/`, and rows for their stream in `s.csv`.
struct Folder(TempDir);

fn beside(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/boards").join(name)
}

impl Folder {
    fn new(rows: usize) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for entry in beside("files").read_dir().unwrap().map(Result::unwrap) {
            std::fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        let row = |t: usize| {
            format!("{t},{},{}\n", t % 3, if t % 11 == 5 { String::new() } else { (t * 37 % 100).to_string() })
        };
        std::fs::write(folder.path("s.csv"), format!("t,k,n\n{}", (0..rows).map(row).collect::<String>())).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn get(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn engine(&self, name: &str) -> Engine {
        self.get(name).parse().unwrap()
    }

    fn workload(&self, query: &str, engine: &Engine) -> Workload {
        Workload::compile(&Query::open(self.path(query)).unwrap(), &[], engine).unwrap()
    }

    fn call(&self, line: &str) -> Output {
        let mut words = line.split_whitespace();
        let program = words.next().map(|name| if name == "weir" { env!("CARGO_BIN_EXE_weir") } else { name }).unwrap();
        Command::new(program).current_dir(self.0.path()).args(words).output().unwrap()
    }

    /// What a command that must succeed prints.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.call(line);
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn refuses(&self, line: &str, words: &[&str]) {
        self.refuses_with(1, line, words);
    }

    #[track_caller]
    fn refuses_with(&self, code: i32, line: &str, words: &[&str]) {
        let Output { status, stderr, .. } = self.call(line);
        let said = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(code), "{said}");
        assert!(words.iter().all(|word| said.contains(word)), "{said:?} must name {words:?}");
    }

    /// The right result of `weir run` with these flags.
    fn expected(&self, flags: &str) -> String {
        let rows = self.run(&format!("weir run {flags} --input s=s.csv --backend reference"));
        assert!(rows.lines().count() > 3, "{rows}");
        rows
    }
}
