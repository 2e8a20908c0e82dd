use super::*;

#[test]
fn a_parameter_changes_between_the_rows_named() {
    let folder = Folder::new("CREATE PARAMETER k BIGINT DEFAULT 1; SELECT n * k AS m FROM s;", ROWS);
    let printed = ended(folder.run("--set k=3@3 --set K=2 --set k=NULL@2 --set k=5@9"), 0, &["change at row 9"]);
    assert_eq!(printed, "m\n20\n40\n\"\"\n120\n");
    ended(folder.run("--set k=much"), 2, &["much"]);
}

#[test]
fn an_added_query_has_its_own_columns_and_constants() {
    let folder = Folder::new("INSERT INTO numbers SELECT n FROM s;", ROWS);
    folder.put("more.sql", &format!("{STREAM} INSERT INTO names SELECT name FROM s WHERE name <> 'the last one';"));
    ended(folder.run("--add more.sql@1 --drop numbers@3 --output numbers=a.csv --output names=b.csv"), 0, &[]);
    assert_eq!(folder.get("a.csv"), "n\n10\n20\n30\n");
    assert_eq!(folder.get("b.csv"), "name\nb\nthe third one\n");
}

#[test]
fn an_added_query_names_its_failures_and_conflicts() {
    let folder = Folder::new("SELECT n FROM s;", ROWS);
    folder.put("more.sql", &format!("{STREAM} INSERT INTO more SELECT 1 / (n - 40) AS q FROM s;"));
    ended(folder.run("--add more.sql@2"), 1, &["s.csv, line 5", "more.sql:1", "output more is not kept"]);
    ended(folder.run("--add q.sql@2"), 1, &["result is taken"]);
    folder.put("more.sql", "CREATE STREAM s (n DATE); INSERT INTO more SELECT n FROM s;");
    ended(folder.run("--add more.sql@2"), 1, &["more.sql:1", "BIGINT"]);
}

#[test]
fn an_output_cannot_be_dropped_before_it_is_added() {
    let folder = Folder::new("SELECT n FROM s;", ROWS);
    folder.put("more.sql", "INSERT INTO more SELECT t FROM s;");
    ended(folder.run("--add more.sql@3 --drop more@1"), 2, &["more cannot be dropped before"]);
    ended(folder.run("--add more.sql@3 --drop more@3 --output more=more.csv"), 0, &[]);
    assert_eq!(folder.get("more.csv"), "t\n");
}

#[test]
fn an_added_query_shares_the_clock_on_every_backend() {
    let folder = Folder::new("", "t,name,n\n1,a,0\n2,a,0\n20,a,0\n5,a,0\n21,a,0\n40,a,0\n");
    folder.put("q.sql", &format!("{} SELECT t FROM s;", STREAM.replace("AS t)", "AS t - 5)")));
    folder.put("more.sql", "INSERT INTO more SELECT t FROM s;");
    for backend in ["sim", "reference"] {
        let flags = format!("run q.sql --input s=s.csv --backend {backend} --output more=more.csv --add more.sql");
        let run = |rest: &str| folder.weir(&format!("{flags}{rest}")).output().unwrap();
        ended(run("@3 --late drop"), 0, &["1 row late"]);
        assert_eq!(folder.get("more.csv"), "t\n20\n21\n40\n", "{backend}");
        ended(run("@3 --drop result@3"), 1, &["line 5", "late"]);
    }
}
