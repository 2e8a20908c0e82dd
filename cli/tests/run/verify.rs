use weir::transport::Simulation;
use weir::verify::{Sample, Verifier};
use weir::{Engine, Query, Workload};

use super::*;

const TOTALS: &str = "SELECT SUM(n) OVER (PARTITION BY t ORDER BY t ROWS UNBOUNDED PRECEDING) AS m FROM s;";

fn workload(statements: &str, engine: &Engine) -> Workload {
    Workload::compile(&Query::new(&format!("{STREAM} {statements}")), &[], engine).unwrap()
}

#[test]
fn files_are_compared_up_to_an_error_that_both_give() {
    let folder = Folder::new("SELECT 100 / (n - 40) AS q FROM s;", ROWS);
    let printed = ended(folder.tiny("verify q.sql --input s=s.csv"), 0, &[]);
    assert!(printed.contains("the same 3 rows out, until both stop:\n  s.csv, line 5: division by zero"), "{printed}");
    ended(folder.tiny("verify q.sql --backend reference"), 2, &["[possible values: sim, verilator, icarus]"]);
}

#[test]
fn a_full_engine_is_accepted_after_right_rows() {
    let rows: String = (0..40).map(|t| format!("{t},a,1\n")).collect();
    let folder = Folder::new(TOTALS, &format!("t,name,n\n{rows}"));
    let printed = ended(folder.tiny("verify q.sql --input s=s.csv"), 0, &[]);
    assert!(printed.contains("the same 16 rows out, until the engine is full"), "{printed}");
}

#[test]
fn an_engine_that_is_full_too_early_is_at_fault() {
    let engine: Engine = TINY.parse().unwrap();
    let mut transport = Simulation::default().start_compiled(&engine).unwrap();
    // The key table is loaded with a key of many values, where the query has one of a single value.
    let query =
        |key: &str| format!("SELECT t, COUNT(n) OVER (PARTITION BY {key} ORDER BY t ROWS UNBOUNDED PRECEDING) FROM s;");
    let [meant, loaded] = ["n", "t"].map(|key| workload(&query(key), &engine));
    let rows: Vec<_> = (0..40).map(|t| (0, vec![Some(t), None])).collect();
    let verifier = Verifier::load(&meant, loaded.map(&engine).unwrap(), &mut transport).unwrap();
    let said = format!("{:#}", verifier.on_rows(&rows).unwrap_err());
    assert!(said.starts_with("the engine was full too early, as these rows need only 1\n"), "{said}");
}

#[test]
fn made_up_rows_reach_narrow_conditions() {
    let narrow = "CREATE VIEW v AS SELECT * FROM s WHERE name = 'a long name' AND n BETWEEN 70001 AND 70009;
                  SELECT COUNT(*) AS c FROM v [SIZE 5000 ADVANCE 5000 TIME];";
    let printed = ended(Folder::new(narrow, "").tiny("verify q.sql --rows 300"), 0, &[]);
    assert_eq!(printed.matches(": 300 rows in, the same").count(), Sample::ALL.len(), "{printed}");
    assert!(!printed.contains("same 0 rows") && !printed.contains("until"), "{printed}");
}

#[test]
fn every_kind_of_difference_is_found() {
    let engine: Engine = TINY.parse().unwrap();
    let mut transport = Simulation::default().start_compiled(&engine).unwrap();
    let rows: Vec<_> = (1..=4).map(|t| (0, vec![Some(t), Some(10 * t)])).collect();
    let meant = workload("SELECT n FROM s WHERE n < 40;", &engine);
    for (loaded, difference) in [
        ("SELECT n FROM s WHERE n <> 20;", "input row 2: result 2 of output result differs\nhardware:  n = 30\n"),
        ("SELECT n FROM s WHERE n < 30;", "input row 3: the hardware lacks result 3 of output result"),
        ("SELECT n FROM s;", "result 4 of output result came only from the hardware"),
        ("SELECT n FROM s WHERE 50 / (40 - n) > 0;", "the two end differently"),
    ] {
        let mapping = workload(loaded, &engine).map(&engine).unwrap();
        let verifier = Verifier::load(&meant, mapping, &mut transport).unwrap();
        let said = format!("{:#}", verifier.on_rows(&rows).unwrap_err());
        assert!(said.starts_with(difference), "{said}");
    }
}
