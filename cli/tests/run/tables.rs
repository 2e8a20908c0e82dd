//! Lookup tables, and tables as Flink declares them.

use super::*;

const LOOKUP: &str = "CREATE TABLE r (name VARCHAR, w INT, PRIMARY KEY (name) NOT ENFORCED) WITH ('path' = 'r.csv');";

#[test]
fn a_repeated_key_names_both_lines() {
    let folder = Folder::new(&format!("{LOOKUP} SELECT t, w FROM s JOIN r USING (name)"), ROWS);
    folder.put("r.csv", "name,w\nthe last one,1\nb,2\n");
    assert_eq!(ended(folder.run(""), 0, &[]), "t,w\n2,2\n4,1\n");
    folder.put("r.csv", "name,w\nthe last one,1\nb,2\nthe last one,3\n");
    ended(folder.run(""), 1, &["r.csv, line 4", "r.csv, line 2", "unique"]);
}

#[test]
fn flinks_tables_are_read_and_written() {
    let folder = Folder::new(
        "CREATE TABLE events (
           kind INT, bid ROW<name STRING, price BIGINT>, seen AS PROCTIME()
         ) WITH ('connector' = 'filesystem', 'path' = 'events', 'format' = 'json');
         CREATE TABLE r (name STRING, w INT, PRIMARY KEY (name) NOT ENFORCED)
         WITH ('connector' = 'filesystem', 'path' = 'r.csv', 'format' = 'csv', 'csv.field-delimiter' = ';');
         CREATE TABLE sink (who STRING, paid DECIMAL(10, 1), note STRING)
         WITH ('connector' = 'filesystem', 'path' = 'sink.csv', 'format' = 'csv');
         INSERT INTO sink (paid, who)
         SELECT e.bid.price * w, UPPER(r.name) FROM events e
         LEFT JOIN r FOR SYSTEM_TIME AS OF e.seen ON bid.name = r.name WHERE kind = 2;",
        "",
    );
    std::fs::create_dir(folder.0.path().join("events")).unwrap();
    let bid = |kind: u8, name: &str| format!(r#"{{"kind": {kind}, "bid": {{"name": "{name}", "price": 7}}}}"#) + "\n";
    folder.put("events/part-0", &(bid(2, "a long name") + &bid(1, "b")));
    folder.put("events/part-1", &(bid(2, "c") + r#"{"kind": 2, "bid": null}"#));
    folder.put("events/_SUCCESS", "");
    folder.put("r.csv", "a long name;3\nb;4\n");
    for backend in ["reference", "sim"] {
        ended(folder.weir(&format!("run q.sql --backend {backend}")).output().unwrap(), 0, &["3 rows out"]);
        assert_eq!(folder.get("sink.csv"), "who,paid,note\nA LONG NAME,21.0,\n\"\",,\n\"\",,\n");
    }
}

#[test]
fn a_row_that_does_not_suit_its_table_is_refused() {
    for (values, words) in [("t", "has 2 columns, but the query gives 1"), ("t, t > 1", "the column `b` is DATE")] {
        let sink = "CREATE TABLE o (a INT, b DATE) WITH ('connector' = 'blackhole');";
        ended(Folder::new(&format!("{sink} INSERT INTO o SELECT {values} FROM s"), ROWS).run(""), 1, &[words]);
    }
}

#[test]
fn a_tables_options_say_how_it_is_written() {
    let run = |options: &str| {
        let sink =
            format!("CREATE TABLE o (a INT, b INT) WITH ('connector' = 'filesystem', 'path' = 'o.txt', {options});");
        let folder = Folder::new(&format!("{sink} INSERT INTO o SELECT t, t + 1 FROM s WHERE t = 2"), ROWS);
        (folder.run(""), folder)
    };
    for (options, text) in [
        ("'format' = 'json'", "{\"a\":2,\"b\":3}\n"),
        ("'format' = 'csv', 'csv.field-delimiter' = ';'", "a;b\n2;3\n"),
        ("'format' = 'tsv', 'header' = 'true'", "a\tb\n2\t3\n"),
    ] {
        let (output, folder) = run(options);
        ended(output, 0, &[]);
        assert_eq!(folder.get("o.txt"), text);
    }
    for (options, key) in [
        ("'csv.null-literal' = 'n/a'", "'null'"),
        ("'header' = 'false'", "'header'"),
        ("'delimiter' = ':'", "'delimiter'"),
    ] {
        ended(run(options).0, 2, &["table o", key, "leave it out"]);
    }
}
