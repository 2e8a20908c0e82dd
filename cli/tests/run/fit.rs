use weir_cli::Engine;

use super::*;

fn fitted(desk: &Desk, arguments: &str) -> Engine {
    ended(desk.tiny(&format!("fit {arguments} --input s=s.csv -o fit.toml")), 0, &["operation unit", "stall cycles"]);
    desk.get("fit.toml").parse().unwrap()
}

#[test]
fn a_filter_gets_one_unit_and_two_get_more_only_together() {
    let desk = Desk::new("SELECT n FROM s WHERE n > 20;", ROWS);
    desk.put("other.sql", &format!("{STREAM} INSERT INTO other SELECT n FROM s WHERE t < 2;"));
    let engine = fitted(&desk, "q.sql other.sql");
    assert_eq!((engine.units(), engine.key_tables, engine.states, engine.word_bits), (1, 0, 0, 32));
    let printed = ended(desk.weir("run q.sql --input s=s.csv --engine fit.toml").output().unwrap(), 0, &[]);
    assert_eq!(printed, "n\n30\n40\n");
    let engine = fitted(&desk, "q.sql other.sql --together");
    assert_eq!((engine.units(), engine.outputs), (2, 2));
}

#[test]
fn the_keys_grow_past_the_base_to_hold_the_sample_with_headroom() {
    let rows: String = (0..100).map(|t| format!("{t},a,{}\n", t % 20)).collect();
    let query = "SELECT ROW_NUMBER() OVER (PARTITION BY n ORDER BY t) AS m FROM s;";
    let desk = Desk::new(query, &format!("t,name,n\n{rows}"));
    assert_eq!(fitted(&desk, "q.sql --headroom 1").keys, 32);
    assert_eq!(fitted(&desk, "q.sql").keys, 64);
}

#[test]
fn a_sample_that_fails_gives_no_file() {
    let desk = Desk::new("SELECT n FROM s;", &format!("{ROWS}1,c,50\n"));
    ended(desk.tiny("fit q.sql --input s=s.csv -o fit.toml"), 1, &["line 6", "late"]);
    ended(desk.tiny("fit q.sql --input s=s.csv --input u=s.csv -o fit.toml"), 2, &["no stream named u"]);
    ended(desk.tiny("fit q.sql --input s=- -o fit.toml"), 2, &["stored files"]);
    assert!(!desk.0.path().join("fit.toml").exists());
}
