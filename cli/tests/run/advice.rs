//! Each way out that a failed run offers is followed, and must give the right rows.

use super::*;

/// Runs the `weir fit` command that a failed command offers, and returns the flag that its engine needs.
#[track_caller]
fn follow_fit(folder: &Folder, failed: Output) -> String {
    let said = String::from_utf8(failed.stderr).unwrap();
    let command = said.lines().find_map(|line| line.trim().strip_prefix("weir fit ")).expect(&said);
    let line = format!("exec {} fit {command}", env!("CARGO_BIN_EXE_weir"));
    ended(Command::new("sh").args(["-c", &line]).current_dir(folder.0.path()).output().unwrap(), 0, &[]);
    let flag = format!("--engine {}", command.rsplit(' ').next().unwrap());
    assert!(said.contains(&format!("use with {flag}")), "{said}");
    flag
}

#[track_caller]
fn run(folder: &Folder, flags: &str) -> String {
    ended(folder.weir(&format!("run q.sql --input s=s.csv {flags}")).output().unwrap(), 0, &[])
}

#[test]
fn a_refusal_for_size_gives_the_fit_command_that_solves_it() {
    let folder = Folder::new("SELECT n / t AS a, 100 / n AS b FROM s;", ROWS);
    std::fs::copy(folder.0.path().join("s.csv"), folder.0.path().join("it's;odd.csv")).unwrap();
    for command in [
        "run q.sql --input s=it's;odd.csv --sort",
        "run q.sql --input s=-",
        "explain q.sql",
        "verilog -o . --freeze q.sql",
    ] {
        let engine = follow_fit(&folder, folder.tiny(command));
        assert_eq!(run(&folder, &engine), "a,b\n10,10\n10,5\n10,3\n10,2\n", "{command}");
    }
    assert!(folder.get("fitted-4.toml").contains("dividers = 2"));
}

#[test]
fn so_does_a_query_that_cannot_be_added() {
    let folder = Folder::new("INSERT INTO first SELECT n / t AS a FROM s;", ROWS);
    folder.put("more.sql", "SELECT 100 / n AS b FROM s;");
    let engine = follow_fit(&folder, folder.tiny("run q.sql --input s=s.csv --add more.sql@2"));
    assert_eq!(run(&folder, &format!("{engine} --add more.sql@2")), "b\n3\n2\n");
}

#[test]
fn fit_is_not_offered_where_it_would_place_the_queries_otherwise() {
    let folder = Folder::new("INSERT INTO first SELECT t FROM s;", ROWS);
    folder.put("one.sql", "INSERT INTO one SELECT n / t AS a FROM s;");
    folder.put("two.sql", "SELECT 100 / n AS b FROM s;");
    let failed = folder.tiny("run q.sql --input s=s.csv --add two.sql@2 --drop first@0 --add one.sql@1");
    assert!(!String::from_utf8_lossy(&failed.stderr).contains("weir fit"));
    ended(failed, 1, &["`dividers` to 2"]);
}

#[test]
fn a_run_that_fills_the_engine_gives_the_fit_command_too() {
    let rows: String = (0..40).map(|t| format!("{t},a,{t}\n")).collect();
    let folder = Folder::new(
        "SELECT ROW_NUMBER() OVER (PARTITION BY n ORDER BY t) AS m FROM s;",
        &format!("t,name,n\n{rows}0,late,0\n"),
    );
    let engine = follow_fit(&folder, folder.tiny("run q.sql --input s=s.csv --late drop"));
    assert_eq!(run(&folder, &format!("{engine} --late drop")), format!("m\n{}", "1\n".repeat(40)));
}

#[test]
#[ignore = "slow"]
fn a_parameter_at_its_maximum_is_not_offered() {
    let folder = Folder::new("", &format!("t,name,n\n{}", "1,a,1\n".repeat(17 * 512 + 1)));
    folder.put(
        "q.sql",
        &format!("{} SELECT LAG(n) OVER (ORDER BY t) AS m FROM s;", STREAM.replace("AS t)", "AS t - 5)")),
    );
    folder.put("deep.toml", &TINY.replace("sorters = 0", "sorter_depth = 512"));
    let failed = folder.weir("run q.sql --input s=s.csv --engine deep.toml").output().unwrap();
    let said = String::from_utf8_lossy(&failed.stderr).into_owned();
    assert!(!said.contains("raise") && !said.contains("weir fit"), "{said}");
    ended(failed, 1, &["holds 512, and no engine holds more"]);
}

#[test]
fn the_ways_out_of_a_failed_expression_work() {
    let rows = "t,name,n\n1,a,0\n2,b,2000000000\n3,c,2000000000\n";
    let total = "SUM(n) OVER (ORDER BY t ROWS UNBOUNDED PRECEDING)";
    for (expression, advice, mended, engine, results) in [
        ("t / n", "NULLIF(x, 0)", "t / NULLIF(n, 0)", "small", "\"\"\n0\n0"),
        ("t / n", "TRY(...)", "TRY(t / n)", "small", "\"\"\n0\n0"),
        ("n + n", "TRY(...)", "TRY(n + n)", "small", "0\n\"\"\n\"\""),
        ("n + n", "64-bit engine", "n + n", "standard", "0\n4000000000\n4000000000"),
        ("CAST(n AS SMALLINT)", "wider type", "CAST(n AS INT)", "small", "0\n2000000000\n2000000000"),
        (total, "64-bit engine", total, "standard", "0\n2000000000\n4000000000"),
        (total, "TRY(...)", &format!("TRY({total})"), "small", "0\n2000000000\n\"\""),
    ] {
        let folder = Folder::new(&format!("SELECT {expression} AS m FROM s;"), rows);
        ended(folder.run("--engine small"), 1, &[advice]);
        folder.put("q.sql", &format!("{STREAM} SELECT {mended} AS m FROM s;"));
        assert_eq!(ended(folder.run(&format!("--engine {engine}")), 0, &[]), format!("m\n{results}\n"));
    }
}

#[test]
fn a_bad_index_in_c_is_offered_only_try() {
    let folder = Folder::new("INCLUDE 'f.c'; SELECT f(t) AS m FROM s;", ROWS);
    folder.put("f.c", "int f(int i) { int a[4] = {5, 6, 7, 8}; return a[i]; }");
    ended(folder.run(""), 1, &["line 5", "f.c:1", "help: TRY(...)"]);
    folder.put("q.sql", &folder.get("q.sql").replace("f(t)", "TRY(f(t))"));
    assert_eq!(ended(folder.run(""), 0, &[]), "m\n6\n7\n8\n\"\"\n");
}

#[test]
fn the_ways_out_of_a_late_row_work() {
    let folder = Folder::new("SELECT LAG(n) OVER (ORDER BY t) AS m FROM s;", "t,name,n\n2,a,1\n1,b,2\n3,c,3\n");
    ended(folder.run(""), 1, &["longer delay", "--sort", "--late drop"]);
    assert_eq!(ended(folder.run("--sort"), 0, &[]), "m\n\"\"\n2\n1\n");
    assert_eq!(ended(folder.run("--late drop"), 0, &["1 row late"]), "m\n\"\"\n1\n");
    folder.put("q.sql", &folder.get("q.sql").replace("AS t)", "AS t - 1)"));
    assert_eq!(ended(folder.run(""), 0, &[]), "m\n\"\"\n2\n1\n");
}

#[test]
fn the_ways_out_of_a_skip_to_nowhere_work() {
    let query = |skip: &str| {
        format!(
            "SELECT * FROM s MATCH_RECOGNIZE (ORDER BY t MEASURES A.t AS u AFTER MATCH SKIP TO {skip} PATTERN (A B) DEFINE A AS n > 0, B AS n > 0);"
        )
    };
    ended(Folder::new(&query("FIRST A"), ROWS).run(""), 1, &["SKIP TO NEXT ROW", "later variable"]);
    for skip in ["NEXT ROW", "FIRST B"] {
        assert_eq!(ended(Folder::new(&query(skip), ROWS).run(""), 0, &[]), "u\n1\n2\n3\n");
    }
}

#[test]
fn the_fit_command_has_the_parquet_file_that_declares_a_stream() {
    let folder = Folder::new("SELECT t, CAST(n AS INT) AS n FROM s;", ROWS);
    ended(folder.run("--output result=s.parquet"), 0, &[]);
    folder.put("q.sql", "SELECT n / t AS a, 100 / n AS b FROM s;");
    for command in ["explain", "verify", "run"] {
        let engine = follow_fit(&folder, folder.tiny(&format!("{command} q.sql --input s=s.parquet")));
        let output = folder.weir(&format!("run q.sql --input s=s.parquet {engine}")).output().unwrap();
        assert_eq!(ended(output, 0, &[]), "a,b\n10,10\n10,5\n10,3\n10,2\n", "{command}");
    }
}
