use weir_bitstreams::Compiled;

use super::*;

#[test]
fn a_compiled_file_needs_no_sources_and_keeps_its_late_policy() {
    let desk = Desk::new("INCLUDE 'f.c'; SELECT name, twice(t) AS m FROM s WHERE n > 10;", &format!("{ROWS}1,c,50\n"));
    desk.put("f.c", "int twice(int x) { return 2 * x; }");
    ended(desk.tiny("compile q.sql -o q.weir --late drop"), 0, &["configuration words"]);
    desk.put("q.sql", "");
    desk.put("f.c", "");
    let printed = ended(desk.tiny("run q.weir --input s=s.csv"), 0, &["1 row late"]);
    assert_eq!(printed, "name,m\nb,4\nthe third one,6\nthe last one,8\n");
    ended(desk.tiny("run q.weir --input s=s.csv --late stop"), 1, &["line 6", "late"]);
    ended(desk.tiny("run q.weir --input s=s.csv --output result=q.weir"), 2, &["is read by this run"]);
    assert!(ended(desk.tiny("explain q.weir"), 0, &[]).contains("n > 10"));
}

#[test]
fn a_compiled_file_can_be_added_and_finds_its_own_paths() {
    let desk = Desk::new("INSERT INTO numbers SELECT t FROM s;", ROWS);
    desk.put("more.sql", &format!("{} WITH ('path' = 's.csv'); SELECT n FROM s;", STREAM.trim_end_matches(';')));
    std::fs::create_dir(desk.0.path().join("built")).unwrap();
    ended(desk.tiny("compile more.sql -o built/more.weir"), 0, &[]);
    assert_eq!(ended(desk.tiny("run built/more.weir"), 0, &[]), "n\n10\n20\n30\n40\n");
    assert_eq!(ended(desk.tiny("run q.sql --input s=s.csv --add built/more.weir@3"), 0, &[]), "n\n40\n");
}

#[test]
fn a_damaged_file_and_one_for_another_engine_are_refused() {
    let desk = Desk::new("SELECT n FROM s;", ROWS);
    ended(desk.weir("compile q.sql -o q.weir --engine small").output().unwrap(), 0, &[]);
    for command in ["run q.weir", "explain q.weir", "verify q.weir", "compile q.weir -o x", "decode q.weir x"] {
        ended(desk.tiny(command), 1, &["q.weir was compiled for another engine", "--engine small"]);
    }
    let path = desk.0.path().join("q.weir");
    let bytes = std::fs::read(&path).unwrap();
    for damaged in [&bytes[..bytes.len() - 1], &bytes[..10], &bytes[1..], &[]] {
        std::fs::write(&path, damaged).unwrap();
        ended(desk.tiny("explain q.weir"), 1, &["q.weir", "damaged"]);
    }
}

#[test]
fn a_file_of_format_version_1_still_runs() {
    let desk = Desk::new("", &format!("{ROWS}1,c,50\n"));
    std::fs::write(desk.0.path().join("old.weir"), include_bytes!("version1.weir")).unwrap();
    ended(desk.tiny("compile old.weir --retarget -o new.weir"), 0, &[]);
    assert_eq!(ended(desk.tiny("run new.weir --input s=s.csv"), 0, &["1 row late"]), "m\n60\n80\n");
}

#[test]
fn every_format_holds_the_same_words() {
    let desk = Desk::new("SELECT n FROM s WHERE n > 10;", ROWS);
    ended(desk.tiny("compile q.sql -o q.weir"), 0, &[]);
    let words = Compiled::from_bytes(&std::fs::read(desk.0.path().join("q.weir")).unwrap()).unwrap().words;
    let hex: Vec<String> = words.iter().map(|word| format!("{word:016x}")).collect();
    assert_eq!(ended(desk.tiny("compile q.sql --format hex -o -"), 0, &[]), hex.join("\n") + "\n");
    let coe = ended(desk.tiny("compile q.weir --format coe -o -"), 0, &[]);
    assert!(coe.ends_with(&format!("radix=16;\nmemory_initialization_vector=\n{};\n", hex.join(",\n"))), "{coe}");
    ended(desk.tiny("compile q.sql --format c -o 1*;é.h"), 0, &[]);
    let array = format!("uint64_t weir_1____words[{}] = {{\n    0x{}u\n}};\n", hex.len(), hex.join("u,\n    0x"));
    assert!(desk.get("1*;é.h").ends_with(&array));
}

#[test]
fn a_refused_query_leaves_the_older_file() {
    let desk = Desk::new("SELECT n / t AS a, t / n AS b FROM s;", ROWS);
    desk.put("q.weir", "older");
    ended(desk.tiny("compile q.sql -o q.weir"), 1, &["too large", "dividers"]);
    assert_eq!(desk.get("q.weir"), "older");
    ended(desk.tiny("compile q.sql -o q.sql"), 2, &["cannot be an output"]);
}
