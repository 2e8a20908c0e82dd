use super::*;

#[test]
fn a_parameter_changes_between_the_rows_named() {
    let desk = Desk::new("CREATE PARAMETER k BIGINT DEFAULT 1; SELECT n * k AS m FROM s;", ROWS);
    let printed = ended(desk.run("--set k=3@3 --set K=2 --set k=NULL@2 --set k=5@9"), 0, &["change at row 9"]);
    assert_eq!(printed, "m\n20\n40\n\"\"\n120\n");
    ended(desk.run("--set k=much"), 2, &["much"]);
}

#[test]
fn an_added_query_has_its_own_columns_and_constants() {
    let desk = Desk::new("INSERT INTO numbers SELECT n FROM s;", ROWS);
    desk.put("more.sql", &format!("{STREAM} INSERT INTO names SELECT name FROM s WHERE name <> 'the last one';"));
    ended(desk.run("--add more.sql@1 --drop numbers@3 --output numbers=a.csv --output names=b.csv"), 0, &[]);
    assert_eq!(desk.get("a.csv"), "n\n10\n20\n30\n");
    assert_eq!(desk.get("b.csv"), "name\nb\nthe third one\n");
}

#[test]
fn an_added_query_names_its_failures_and_conflicts() {
    let desk = Desk::new("SELECT n FROM s;", ROWS);
    desk.put("more.sql", &format!("{STREAM} INSERT INTO more SELECT 1 / (n - 40) AS q FROM s;"));
    ended(desk.run("--add more.sql@2"), 1, &["s.csv, line 5", "more.sql:1", "output more is not kept"]);
    ended(desk.run("--add q.sql@2"), 1, &["result is taken"]);
    desk.put("more.sql", "CREATE STREAM s (n DATE); INSERT INTO more SELECT n FROM s;");
    ended(desk.run("--add more.sql@2"), 1, &["more.sql:1", "BIGINT"]);
}
