//! Queries with no CREATE STREAM, on Parquet files.

use super::*;

#[test]
fn a_parquet_file_declares_its_stream() {
    let every = "SELECT t, name, n, CAST(n AS DECIMAL(30,2)) / 4 AS d, CAST(n AS DOUBLE) AS f, n > 20 AS b,
        TIMESTAMP '2026-01-02 03:04:05.678' AS \"at time\", DATE '2026-01-02' AS day FROM s;";
    let folder = Folder::new(every, ROWS);
    let wanted = ended(folder.run(""), 0, &[]);
    ended(folder.run("--output result=s.parquet"), 0, &[]);
    let run = |sql: &str, command: &str| {
        folder.put("bare.sql", sql);
        folder.weir(&format!("{command} bare.sql --engine medium --input s=s.parquet")).output().unwrap()
    };
    assert_eq!(ended(run("SELECT * FROM s;", "run"), 0, &[]), wanted);
    let sums =
        "SELECT SUM(n) AS total FROM TABLE(TUMBLE(TABLE S, DESCRIPTOR(t), 3)) GROUP BY window_start, window_end;";
    assert_eq!(ended(run(sums, "run"), 0, &[]), "total\n30\n70\n");
    assert!(ended(run(sums, "explain"), 0, &[]).contains("Sharding"));
    ended(run("\nSELECT nam FROM s;", "run"), 1, &["bare.sql:2:8", "name"]);
    // A declaration goes before the file's own.
    assert_eq!(
        ended(run("CREATE STREAM s (n DECIMAL(3,1)); SELECT * FROM s WHERE n < 11;", "run"), 0, &[]),
        "n\n10.0\n"
    );

    folder.put("bare.sql", "SELECT * FROM s;");
    ended(folder.weir("run bare.sql --input s=s.csv").output().unwrap(), 1, &["stream or view"]);
    folder.put("s.parquet", ROWS);
    ended(run("SELECT * FROM s;", "run"), 1, &["s.parquet must be a whole Parquet file"]);
}
