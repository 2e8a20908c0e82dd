//! The mapper's refusals. Each hint is followed as a user would, from its text, and the query must then map.

use std::path::Path;

use weir_bitstreams::{Engine, Parameter};
use weir_query_mapper::{MapError, Mapping};
use weir_sql::Plan;

const STREAMS: &str = "CREATE STREAM s (t INT, k INT, a INT, b INT, WATERMARK FOR t AS t);
    CREATE STREAM u (t INT, k INT, a INT, b INT, WATERMARK FOR t AS t);
    CREATE STREAM late (t INT, a INT, WATERMARK FOR t AS t - 5);";

/// An engine file: a preset, and the lines after it.
#[derive(Clone)]
struct EngineFile(Vec<String>);

impl EngineFile {
    /// From `small lanes=2 keys=16`.
    fn new(short: &str) -> Self {
        let line = |word: &str| if word.contains('=') { word.replace('=', " = ") } else { format!("base = '{word}'") };
        EngineFile(short.split(' ').map(line).collect())
    }

    fn with(&self, (name, value): &(String, usize)) -> Self {
        let others = self.0.iter().filter(|line| !line.starts_with(&format!("{name} ="))).cloned();
        EngineFile(others.chain([format!("{name} = {value}")]).collect())
    }

    fn engine(&self) -> Option<Engine> {
        self.0.join("\n").parse().ok()
    }
}

fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn plan(engine: &Engine, sql: &str) -> Plan {
    let compiled = weir_sql::compile(Path::new("q.sql"), &format!("{STREAMS}\n{sql}"), engine.width());
    compiled.unwrap_or_else(|error| panic!("{error}"))
}

fn map(engine: &Engine, sql: &str) -> Result<Mapping, MapError> {
    Mapping::new(engine, &[plan(engine, sql)], false)
}

fn hint(error: &MapError) -> Option<String> {
    error.to_string().split_once("help: ").map(|(_, hint)| hint.to_owned())
}

/// The parameters and values in "raise `a` to 1 and `b` to 2 in an engine file".
fn settings(hint: &str) -> Vec<(String, usize)> {
    let parts: Vec<&str> = hint.split('`').skip(1).collect();
    let value = |text: &str| text.split([' ', ',']).nth(2).unwrap().parse().unwrap();
    parts.chunks(2).map(|pair| (pair[0].to_owned(), value(pair[1]))).collect()
}

/// The refusal must have these words, and its hint must work and name nothing that is not needed. Returns the hint.
#[track_caller]
fn follow(file: &str, words: &str, load: impl Fn(&Engine) -> Result<Mapping, MapError>) -> String {
    let file = EngineFile::new(file);
    let base = file.engine().unwrap();
    let error = load(&base).map(drop).expect_err(words);
    assert!(error.to_string().contains("too large for the engine") && error.to_string().contains(words), "{error}");
    let hint = hint(&error).unwrap();
    let settings = settings(&hint);
    let larger = error.larger_engine().unwrap();
    assert!(larger.raised.iter().map(|&(name, value)| (name.to_owned(), value)).eq(settings.clone()), "{error}");
    assert!(load(&larger.engine).is_ok(), "{error}");

    let edited = settings.iter().fold(file, |file, setting| file.with(setting));
    assert!(load(&edited.engine().expect(&hint)).is_ok(), "{error}");
    for (name, value) in &settings {
        let before = (Parameter::named(name).unwrap().get)(&base);
        let mut without = larger.engine.clone();
        without.set(name, before as i64).unwrap();
        assert!(before < *value && (without.check().is_err() || load(&without).is_err()), "{name} in {error}");
    }
    hint
}

#[track_caller]
fn raises(file: &str, sql: &str, words: &str, parameter: &str) {
    let hint = follow(file, words, |engine| map(engine, sql));
    assert!(hint.contains(&format!("`{parameter}`")), "{hint}");
}

fn pattern(measures: &str, pattern: &str) -> String {
    format!("SELECT * FROM s MATCH_RECOGNIZE (MEASURES {measures} PATTERN ({pattern}) DEFINE A AS a > 0);")
}

fn sums(count: usize) -> String {
    format!("SELECT {} FROM s;", list(count, ", ", |i| format!("a + {} AS c{i}", i + 1)))
}

/// A chain of operations of which each needs the one before.
fn chain(length: usize, operator: &str) -> String {
    format!("SELECT a{} AS c FROM s;", format!(" {operator} b").repeat(length))
}

#[test]
fn too_few_links_and_clocks() {
    let both = "INSERT INTO x SELECT t, a FROM s; INSERT INTO y SELECT t, a FROM u;";
    raises("small streams=1", both, "2 input streams", "streams");
    raises("small clocks=1", both, "2 clocks", "clocks");
    raises("small outputs=1", both, "2 output ports", "outputs");
    raises("small outputs=1", "SELECT a FROM s UNION ALL SELECT a FROM u;", "over 1 output ports", "outputs");
    raises("small link_words=3", "SELECT k + a + b AS c FROM s;", "words in an input beat", "link_words");
    raises("small", &sums(12), "12 words in an output beat", "link_words");
    raises("paper", "SELECT a FROM late;", "1 sorters", "sorters");
    let filters = list(4, " ", |i| format!("INSERT INTO o{i} SELECT a FROM s WHERE a > {i};"));
    raises("small tags=4", &filters, "tags", "tags");
}

#[test]
fn too_few_units() {
    raises("small", "SELECT a / b AS c, b / a AS d FROM s;", "2 dividers", "dividers");
    raises("small multipliers=0", "SELECT a * b AS c FROM s;", "1 multipliers", "multipliers");
    raises("small states=0", "SELECT LAG(a) OVER (ORDER BY t) AS c FROM s;", "1 state units", "states");
    raises("small", &chain(30, "-"), "30 operation units", "lanes");
    raises("small", &chain(12, "-"), "more than the 3 lanes", "lanes");
    raises(
        "small lanes=2 columns=4 states=2",
        "SELECT LAG(c - b) OVER (ORDER BY t) AS d FROM (SELECT t, b, LAG(a) OVER (ORDER BY t) AS c FROM s);",
        "none of the state units",
        "states",
    );
    let crowded = "SELECT (a - b) * (b - k) - (a - k) * (t - b) AS c, a, b FROM s;";
    raises("small row_words=4", crowded, "words run out", "row_words");
}

#[test]
fn too_few_shifters() {
    let (sql, c) = (format!("INCLUDE 'f.c'; {STREAMS} SELECT f(a) AS c FROM s;"), "int f(int x) { return x >> 3; }");
    let plans = [weir_sql::compile_with(Path::new("q.sql"), &sql, 32, &mut |_| Ok(c.to_owned())).unwrap()];
    let hint = follow("small shifters=0", "shifters", |engine| Mapping::new(engine, &plans, false));
    assert!(hint.contains("`shifters`"), "{hint}");
}

#[test]
fn too_little_for_keys_and_state() {
    let numbered = |keys: &str| format!("SELECT ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY t) AS n FROM s;");
    raises("small", &numbered("k, a, b"), "3 columns in a key", "key_words");
    raises("small key_tables=0", &numbered("k"), "1 key tables", "key_tables");
    raises("small", "SELECT LAG(a, 5000) OVER (ORDER BY t) AS c FROM s;", "5000 words in a state unit", "state_words");
    let lags = "SELECT LAG(a, 900) OVER (ORDER BY t) AS c, LAG(b, 900) OVER (ORDER BY t) AS d FROM s;";
    raises("small state_words=16 deep_states=1", lags, "no state unit of 1024 words", "state_words");
    let hop =
        |stream: &str| format!("INSERT INTO of_{stream} SELECT SUM(a) AS c FROM {stream} [SIZE 2000 ADVANCE 1 TIME];");
    raises("small", &hop("s"), "2000 panes", "keys");
    raises("small keys=2048 key_tables=2", &(hop("s") + &hop("u")), "2000 panes", "minor_keys");
    let wide = |stream: &str| {
        format!("INSERT INTO of_{stream} SELECT ROW_NUMBER() OVER (PARTITION BY k, a ORDER BY t) AS n FROM {stream};")
    };
    raises("small key_tables=2 minor_key_words=1", &(wide("s") + &wide("u")), "a key of 2 columns", "minor_key_words");
    raises("small", "SELECT s.a, u.b FROM s ASOF JOIN u ON s.t >= u.t;", "1 merges", "merges");
}

#[test]
fn too_little_for_a_join() {
    let join =
        |columns: &str, rows: usize| format!("SELECT {columns} FROM s [ROWS {rows}] JOIN u [ROWS 4] ON s.k = u.k;");
    raises("small", &join("s.a", 4), "1 join arrays", "joins");
    raises("small joins=1", &join("s.a", 2000), "2004 rows in the join window", "join_window");
    raises("small joins=1 join_words=1 states=0", &join("s.a, s.b", 4), "2 columns from one side", "join_words");
    raises("small joins=1 row_words=4", &join("s.a + s.b + u.a + u.b AS c", 4), "words in a joined row", "row_words");
    let three = "SELECT x.a FROM s x [ROWS 4] JOIN u y [ROWS 4] ON x.k = y.k JOIN u z [ROWS 4] ON y.k = z.k;";
    raises("small joins=1", three, "3 sides", "join_ways");
}

#[test]
fn too_little_for_a_pattern() {
    let count = "COUNT(*) AS n";
    raises("paper", &pattern(count, "A"), "1 pattern pipelines", "patterns");
    raises("small", &pattern(count, "A{200}"), "pattern states", "pattern_states");
    raises("small", &pattern(count, "(A? B?){4} C"), "ways out", "pattern_ways");
    raises("small", &pattern(count, "A B C D E F G H I"), "9 pattern variables", "pattern_variables");
    raises("small", &pattern("LAST(A.a, 12) AS n", "A+ B"), "registers", "match_registers");
}

#[test]
fn a_hint_gives_the_least_value() {
    let hint = follow("small joins=1", "sides", |engine| {
        let sides = list(4, " ", |i| format!("JOIN u u{i} [ROWS 4] ON u{i}.k = s.k"));
        map(engine, &format!("SELECT s.a FROM s [ROWS 4] {sides};"))
    });
    assert_eq!(hint, "raise `join_ways` to 5 in an engine file");
}

#[test]
fn a_hint_also_raises_what_caps_the_parameter() {
    let quotients = format!("SELECT {} FROM s;", list(5, ", ", |i| format!("{} / b AS c{i}", i + 1)));
    let hint = follow("small", "5 dividers", |engine| map(engine, &quotients));
    assert_eq!(hint, "raise `lanes` to 5 and `dividers` to 5 in an engine file");
}

#[test]
fn a_parameter_at_its_maximum_gives_way_to_another() {
    let hint = follow("small lanes=24", "more than the 24 lanes", |engine| map(engine, &chain(80, "-")));
    assert_eq!(hint, "raise `columns` to 4 in an engine file");
}

#[test]
#[ignore = "slow"]
fn what_no_engine_holds_is_told_the_limit_and_given_no_hint() {
    let outputs = list(40, " ", |i| {
        format!("INSERT INTO o{i} {}", chain(30, "-").replace("SELECT a", &format!("SELECT a * {}", i + 2)))
    });
    for (sql, words) in [
        ("SELECT LAG(a, 2000000) OVER (ORDER BY t) AS c FROM s;".to_owned(), "and 1048576 are free"),
        ("SELECT SUM(a) AS c FROM s [SIZE 1999999 ADVANCE 2 TIME];".to_owned(), "words of state in the sequencer"),
        (pattern("COUNT(*) AS n", "A{600}"), "over 512 pattern states"),
        (pattern("COUNT(*) AS n", "(A? B?){20} C"), "ways out of a pattern state, and 32 are free"),
        (pattern("COUNT(*) AS n", "(A? B?){600}"), "over 1024 ways"),
        (pattern("LAST(A.a, 1000000) AS n", "A+ B"), "registers in a partial match, and 64 are free"),
        (outputs, "the most is 1024"),
        ("SELECT SUM(a) AS c FROM s [SIZE 20000000 TUPLES];".to_owned(), "at most 16777215 rows"),
    ] {
        let error = map(&Engine::STANDARD, &sql).map(drop).expect_err(words);
        let text = error.to_string();
        assert!(text.contains(words) && !text.contains("for the engine"), "{text}");
        assert!(hint(&error).is_none() && error.larger_engine().is_none(), "{text}");
    }
}

#[test]
fn a_span_of_time_that_outgrows_the_word() {
    // The start of a window of windows is known only after both sizes.
    let bars = "CREATE VIEW once AS SELECT window_start AS t, SUM(a) AS a FROM s [SIZE 2000000000 TIME];
        CREATE VIEW twice AS SELECT window_start AS t, SUM(a) AS a FROM once [SIZE 2000000000 TIME];
        SELECT LAG(a) OVER (ORDER BY t) AS a FROM twice;";
    let days = "CREATE STREAM d (t DATE, a INT, WATERMARK FOR t AS t - INTERVAL '30000' DAY);
        SELECT LAG(a) OVER (ORDER BY t) AS a FROM (SELECT CAST(t AS TIMESTAMP(0)) AS t, a FROM d);";
    let file = EngineFile::new("small lanes=6 key_tables=2");
    for (sql, words) in [(bars, "span of time must fit a 32-bit word"), (days, "delay must fit a 32-bit word")] {
        let error = map(&file.engine().unwrap(), sql).map(drop).expect_err(words);
        assert!(error.to_string().contains(words) && error.larger_engine().is_none(), "{error}");
        assert_eq!(hint(&error).unwrap(), "set `word_bits = 64` in an engine file");
        map(&file.with(&("word_bits".to_owned(), 64)).engine().unwrap(), sql).unwrap();
    }
    let error = map(&Engine::STANDARD, &bars.replace("2000000000", "9000000000000000000")).unwrap_err();
    assert!(error.to_string().contains("must fit a 64-bit word") && hint(&error).is_none(), "{error}");
}

/// Loads the first query, and then adds the second, which the link was not laid out for.
fn add_later(engine: &Engine, first: &str, second: &str) -> Result<Mapping, MapError> {
    let mut plans = vec![plan(engine, first), plan(engine, second)];
    weir_sql::share_link(&mut plans);
    let mut mapping = Mapping::new(engine, &plans[..1], false).unwrap();
    mapping.add(1, &plans).map(|()| mapping)
}

#[test]
fn an_added_query_is_sized_beside_those_that_run() {
    let quotient = "INSERT INTO x SELECT a / b AS c FROM s;";
    let hint = follow("small", "1 dividers, and 0 are free", |engine| add_later(engine, quotient, quotient));
    assert!(hint.contains("`dividers` to 2"), "{hint}");
    let (first, second) = ("SELECT a + 1 AS c, a + 2 AS d FROM s;", "SELECT k, a, b FROM s;");
    let hint = follow("small row_words=4", "have taken the word", |engine| add_later(engine, first, second));
    assert_eq!(hint, "raise `row_words` to 6 in an engine file");
}

#[test]
fn what_was_dropped_takes_no_room_in_the_hint() {
    let hint = follow("small", "2 dividers", |engine| {
        let mut plans =
            ["SELECT a / b AS c FROM s;", "SELECT a / b AS c, b / a AS d FROM s;"].map(|sql| plan(engine, sql));
        weir_sql::share_link(&mut plans);
        let mut mapping = Mapping::new(engine, &plans, false)?;
        mapping.drop_output(0);
        mapping.add(1, &plans).map(|()| mapping)
    });
    assert_eq!(hint, "raise `dividers` to 2 in an engine file");
}

#[test]
fn what_cannot_be_added_maps_in_one_file_with_the_others() {
    let engine = EngineFile::new("standard tags=8").engine().unwrap();
    let loaded_together = |error: MapError, words: &str, sql: &str| {
        assert!(error.to_string().contains(words) && error.larger_engine().is_none(), "{error}");
        assert_eq!(hint(&error).unwrap(), "put it into one file with the running queries, and load that");
        map(&engine, sql).unwrap();
    };
    let (first, second) = ("INSERT INTO x SELECT a FROM s;", "INSERT INTO y SELECT b FROM s;");
    let plans = [plan(&engine, first), plan(&engine, second)];
    let error = Mapping::new(&engine, &plans[..1], false).unwrap().add(1, &plans).unwrap_err();
    loaded_together(error, "does not carry the columns", &format!("{first} {second}"));

    let timed = "CREATE STREAM m (t TIMESTAMP(0), a INT, WATERMARK FOR t AS t);";
    let finer = "INSERT INTO y SELECT SUM(a) AS a FROM (SELECT CAST(t AS TIMESTAMP(3)) AS t, a FROM m) [SIZE 1 TIME];";
    let sides = list(4, " ", |i| format!("JOIN u u{i} [ROWS 4] ON u{i}.k = s.k"));
    for (first, second, words) in [
        (first, "INSERT INTO y SELECT s.a, u.b FROM s ASOF JOIN u ON s.t >= u.t;", "would change the clock"),
        ("INSERT INTO x SELECT a FROM m;", finer, "finer than that of the running streams"),
        (&format!("INSERT INTO x SELECT s.a FROM s [ROWS 4] {sides};"), second, "can tell this stream from others"),
    ] {
        let error =
            add_later(&engine, &format!("{timed} {first}"), &format!("{timed} {second}")).map(drop).expect_err(words);
        loaded_together(error, words, &format!("{timed} {first} {second}"));
    }
}

#[test]
fn a_top_n_is_refused_at_once_only_where_no_engine_could_hold_it() {
    let refusal = |rows: usize| {
        let sql = format!("SELECT t FROM s QUALIFY ROW_NUMBER() OVER (ORDER BY t DESC) <= {rows};");
        map(&Engine::STANDARD, &sql).err().unwrap().to_string()
    };
    assert!(refusal(160).contains("too large for any engine: on the largest, it needs"), "{}", refusal(160));
    assert!(refusal(161).contains("lacks the instructions for a top 161"), "{}", refusal(161));
}
