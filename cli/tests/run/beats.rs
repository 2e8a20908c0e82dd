use weir::Engine;
use weir::transport::{Beat, HexLayout, Simulation};
use weir_bitstreams::Link;

use super::*;

/// Does what a user's testbench would: sends the words and `in.hex`, and writes `out.hex`.
fn run_testbench(folder: &Folder) {
    let engine: Engine = TINY.parse().unwrap();
    let (link, mut transport, mut out) = (Link::new(&engine), Simulation::default().start(&engine).unwrap(), vec![]);
    let words = ended(folder.tiny("compile q.sql --format hex -o -"), 0, &[]);
    let words: Vec<u64> = words.lines().map(|line| u64::from_str_radix(line, 16).unwrap()).collect();
    ended(folder.tiny("encode q.sql --input s=s.csv -o in.hex"), 0, &["5 beats of 202 bits"]);
    let text = folder.get("in.hex");
    let beats = text.lines().map(|line| HexLayout::input(link).parse(line).unwrap());
    let receiver = &mut |beat: &Beat| HexLayout::output(link).write(beat, &mut out);
    transport.configure(&words, receiver).unwrap();
    transport.send(&beats.collect(), receiver).unwrap();
    transport.finish(receiver).unwrap();
    folder.put("out.hex", str::from_utf8(&out).unwrap());
}

#[test]
fn a_beat_is_tlast_tid_tuser_and_tdata() {
    let folder = Folder::new("SELECT name, n FROM s;", "t,name,n\n-2,IBM,\n");
    let zeros = |words: usize| "00000000".repeat(words);
    let beats = format!("004{}0049424dfffffffe\n280{}\n", zeros(4), zeros(6));
    assert_eq!(ended(folder.tiny("encode q.sql --input s=s.csv -o -"), 0, &[]), beats);
    folder.put("s.csv", ROWS);
    ended(folder.tiny("encode q.sql --input s=s.csv -o -"), 2, &["--dictionary"]);
}

#[test]
fn decode_computes_text_and_sorts() {
    let folder = Folder::new("SELECT UPPER(name) AS loud FROM s WHERE name LIKE '%e%' ORDER BY n DESC;", ROWS);
    run_testbench(&folder);
    assert_eq!(ended(folder.tiny("decode q.sql out.hex"), 0, &["2 rows out"]), "loud\nTHE LAST ONE\nTHE THIRD ONE\n");
}

#[test]
fn long_texts_come_back_through_the_dictionary() {
    let folder = Folder::new("SELECT name, -n AS m FROM s WHERE n > 10;", ROWS);
    run_testbench(&folder);
    let rows = "name,m\nb,-20\nthe third one,-30\nthe last one,-40\n";
    assert_eq!(ended(folder.tiny("decode q.sql out.hex"), 0, &["3 rows out"]), rows);

    folder.put("s.csv", "t,name,n\n1,quite another,1\n");
    ended(folder.tiny("encode q.sql --input s=s.csv -o other.hex"), 0, &[]);
    assert_eq!(ended(folder.tiny("decode q.sql out.hex"), 0, &[]), rows);
    assert_eq!(ended(folder.tiny("decode q.sql out.hex --dictionary in.hex.dictionary.json"), 0, &[]), rows);
    ended(folder.tiny("decode q.sql -  --dictionary s.csv"), 1, &["cannot read the dictionary s.csv"]);
    folder.put("later.json", "{\"version\": 2}");
    ended(folder.tiny("decode q.sql out.hex --dictionary later.json"), 1, &["version must be 1, not 2"]);
    ended(folder.tiny("decode q.sql out.hex --dictionary other.hex.dictionary.json"), 1, &["line 2", "column name"]);
}

#[test]
fn beats_are_never_read_with_the_texts_of_another_run() {
    let folder = Folder::new("SELECT name FROM s WHERE name <> 'not this one';", ROWS);
    run_testbench(&folder);
    let rows = "name\nfirst of all\nb\nthe third one\nthe last one\n";
    assert_eq!(ended(folder.tiny("decode q.sql out.hex"), 0, &[]), rows);
    std::fs::rename(folder.0.path().join("in.hex.dictionary.json"), folder.0.path().join("kept.json")).unwrap();
    for (names, right_rows) in [
        (["some other name", "the third one", "the last one"], ""),
        (["the third one", "first of all", "the last one"], ""),
        (["first of all", "the last one", "the third one"], "name\nfirst of all\nb\n"),
    ] {
        folder.put("s.csv", &format!("t,name,n\n{}", names.map(|name| format!("1,{name},1\n")).concat()));
        ended(folder.tiny("encode q.sql --input s=s.csv -o in.hex"), 0, &[]);
        assert_eq!(ended(folder.tiny("decode q.sql out.hex"), 1, &["from another run", "--dictionary"]), right_rows);
        assert_eq!(ended(folder.tiny("decode q.sql out.hex --dictionary kept.json"), 0, &[]), rows);
    }
}

#[test]
fn a_dictionary_without_words_numbers_its_texts_in_order() {
    let folder = Folder::new("SELECT name FROM s;", ROWS);
    run_testbench(&folder);
    let mut dictionary: serde_json::Value = serde_json::from_str(&folder.get("in.hex.dictionary.json")).unwrap();
    let words = dictionary.as_object_mut().unwrap().remove("words").unwrap();
    let numbered = words.as_array().unwrap().iter().zip(0u64..).fold(folder.get("out.hex"), |beats, (word, number)| {
        beats.replace(&format!("{:x}\n", word.as_u64().unwrap() | 1 << 31), &format!("{:x}\n", number | 1 << 31))
    });
    folder.put("out.hex", &numbered);
    folder.put("in.hex.dictionary.json", &dictionary.to_string());
    assert_eq!(
        ended(folder.tiny("decode q.sql out.hex"), 0, &[]),
        "name\nfirst of all\nb\nthe third one\nthe last one\n"
    );
}

#[test]
fn errors_and_bad_lines_are_named_and_leave_no_file() {
    let folder = Folder::new("SELECT 100 / (n - 30) AS q FROM s;", ROWS);
    run_testbench(&folder);
    let (beats, files) = (folder.get("out.hex"), folder.count_files());
    let first = beats.lines().next().unwrap();
    for (text, words) in [
        (beats.clone(), ["out.hex, line 3: input row 3", "division by zero"]),
        (format!("// a comment\n\n{first}\n"), ["line 4", "cut off"]),
        (format!("{first}\n{}", &first[1..]), ["line 2", "must be 59 digits"]),
        (first.replace('0', "x"), ["line 1", "not 'x'"]),
    ] {
        folder.put("out.hex", &text);
        ended(folder.tiny("decode q.sql out.hex --output result=r.csv"), 1, &words);
        assert_eq!(folder.count_files(), files);
    }
}
