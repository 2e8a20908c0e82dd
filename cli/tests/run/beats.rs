use weir_bitstreams::Link;
use weir_cli::{Beat, Engine, HexLayout, Transport, simulator};

use super::*;

/// Does what a user's testbench would: sends the words and `in.hex`, and writes `out.hex`.
fn run_testbench(desk: &Desk) {
    let engine: Engine = TINY.parse().unwrap();
    let (link, mut transport, mut out) = (Link::new(&engine), simulator(&engine).unwrap(), vec![]);
    let words = ended(desk.tiny("compile q.sql --format hex -o -"), 0, &[]);
    let words: Vec<u64> = words.lines().map(|line| u64::from_str_radix(line, 16).unwrap()).collect();
    ended(desk.tiny("encode q.sql --input s=s.csv -o in.hex"), 0, &["5 beats of 202 bits"]);
    let text = desk.get("in.hex");
    let mut beats = text.lines().map(|line| HexLayout::input(link).parse(line).unwrap());
    let receiver = &mut |beat: &Beat| HexLayout::output(link).write(beat, &mut out);
    transport.configure(&words, receiver).unwrap();
    transport.send(&mut |beat| beats.next().map(|next| *beat = next).is_some(), receiver).unwrap();
    transport.finish(receiver).unwrap();
    desk.put("out.hex", str::from_utf8(&out).unwrap());
}

#[test]
fn a_beat_is_tlast_tid_tuser_and_tdata() {
    let desk = Desk::new("SELECT name, n FROM s;", "t,name,n\n-2,IBM,\n");
    let zeros = |words: usize| "00000000".repeat(words);
    let beats = format!("004{}0049424dfffffffe\n280{}\n", zeros(4), zeros(6));
    assert_eq!(ended(desk.tiny("encode q.sql --input s=s.csv -o -"), 0, &[]), beats);
    desk.put("s.csv", ROWS);
    ended(desk.tiny("encode q.sql --input s=s.csv -o -"), 2, &["--dictionary"]);
}

#[test]
fn long_texts_come_back_through_the_dictionary() {
    let desk = Desk::new("SELECT name, -n AS m FROM s WHERE n > 10;", ROWS);
    run_testbench(&desk);
    let rows = "name,m\nb,-20\nthe third one,-30\nthe last one,-40\n";
    assert_eq!(ended(desk.tiny("decode q.sql out.hex"), 0, &["3 rows out"]), rows);

    desk.put("s.csv", "t,name,n\n1,quite another,1\n");
    ended(desk.tiny("encode q.sql --input s=s.csv -o other.hex"), 0, &[]);
    ended(desk.tiny("decode q.sql out.hex"), 2, &["choose one with --dictionary"]);
    assert_eq!(ended(desk.tiny("decode q.sql out.hex --dictionary in.hex.dictionary.json"), 0, &[]), rows);
    ended(desk.tiny("decode q.sql -  --dictionary s.csv"), 1, &["cannot read the dictionary s.csv"]);
    desk.put("later.json", "{\"version\": 2}");
    ended(desk.tiny("decode q.sql out.hex --dictionary later.json"), 1, &["version must be 1, not 2"]);
    ended(desk.tiny("decode q.sql out.hex --dictionary other.hex.dictionary.json"), 1, &["line 2", "column name"]);
}

#[test]
fn errors_and_bad_lines_are_named_and_leave_no_file() {
    let desk = Desk::new("SELECT 100 / (n - 30) AS q FROM s;", ROWS);
    run_testbench(&desk);
    let (beats, files) = (desk.get("out.hex"), desk.count_files());
    let first = beats.lines().next().unwrap();
    for (text, words) in [
        (beats.clone(), ["out.hex, line 3: input row 3", "division by zero"]),
        (format!("// a comment\n\n{first}\n"), ["line 4", "cut off"]),
        (format!("{first}\n{}", &first[1..]), ["line 2", "must be 59 digits"]),
        (first.replace('0', "x"), ["line 1", "not 'x'"]),
    ] {
        desk.put("out.hex", &text);
        ended(desk.tiny("decode q.sql out.hex --output result=r.csv"), 1, &words);
        assert_eq!(desk.count_files(), files);
    }
}
