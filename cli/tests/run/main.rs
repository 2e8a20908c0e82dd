//! The commands from end to end.

mod advice;
mod beats;
mod changes;
mod compile;
mod explain;
mod feeds;
mod fit;
mod inferred;
mod large_engines;
mod limits;
mod live;
mod manual;
mod stats;
mod stored;
mod tables;
mod text;
mod timely;
mod verify;
mod waveforms;

use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const STREAM: &str = "CREATE STREAM s (t INT, name VARCHAR, n BIGINT, WATERMARK FOR t AS t);";
const ROWS: &str = "t,name,n\n1,first of all,10\n2,b,20\n3,the third one,30\n4,the last one,40\n";

/// Quick to build and to step.
const TINY: &str = "base = 'small'\nlanes = 2\ncolumns = 3\nrow_words = 6\npatterns = 0\nsorters = 0\nkeys = 16\n";

/// A directory with `q.sql` and `s.csv`.
struct Folder(TempDir);

impl Folder {
    fn new(statements: &str, rows: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.put("q.sql", &format!("{STREAM}\n{statements}"));
        folder.put("s.csv", rows);
        folder
    }

    fn put(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn get(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn count_files(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    fn weir(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_weir"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a command on the [`TINY`] engine.
    fn tiny(&self, arguments: &str) -> Output {
        self.put("tiny.toml", TINY);
        self.weir(&format!("{arguments} --engine tiny.toml")).output().unwrap()
    }

    /// Runs a command in a shell, with so many KiB of address space.
    fn limited(&self, kibibytes: u64, arguments: &str) -> Output {
        let line = format!("ulimit -v {kibibytes}; exec {} {arguments}", env!("CARGO_BIN_EXE_weir"));
        Command::new("sh").args(["-c", &line]).current_dir(self.0.path()).output().unwrap()
    }

    fn command(&self, flags: &str) -> Command {
        self.weir(&format!("run q.sql --backend reference {flags}"))
    }

    fn run(&self, flags: &str) -> Output {
        self.command(&format!("--input s=s.csv {flags}")).output().unwrap()
    }
}

/// Checks the status and that standard error has the words, and returns standard output.
#[track_caller]
fn ended(output: Output, status: i32, words: &[&str]) -> String {
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{said}");
    assert!(words.iter().all(|word| said.contains(word)), "{said:?} must name {words:?}");
    String::from_utf8(output.stdout).unwrap()
}
