//! One view of a large query.

use fastrand::Rng;

use super::term::{Term, expression, split};
use crate::random::choice::{self, Choose};

const ALL: &[&str] = &["COUNT", "SUM", "SUM", "MIN", "MAX", "AVG", "FIRST_VALUE", "LAST_VALUE"];
const OVER_RANGE: &[&str] = &["COUNT", "SUM", "AVG"];
const MEASURES: &[&str] = &["COUNT", "SUM", "MIN", "MAX", "FIRST", "LAST"];

/// Their variables are among A to D, and A comes first.
const PATTERNS: [&str; 7] = ["A B", "A B+", "A{2,}", "A B* C", "A+ B+", "A (B | C)+ D?", "A B{1,3}? C"];

/// A stream or a view. Its columns are `t`, its keys and its values.
#[derive(Clone)]
pub struct Relation {
    pub name: String,
    /// Whether `t` is its time column.
    pub timed: bool,
    pub keys: Vec<&'static str>,
    pub values: Vec<Term>,
}

/// What a view may use.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub operations: usize,
    pub aggregates: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Projection,
    Window,
    Pattern,
    Join,
}

impl Kind {
    /// What its conditions and its first column may take.
    pub fn least(self) -> Allowance {
        let (operations, aggregates) = match self {
            Kind::Projection => (1, 0),
            Kind::Window => (1, 1),
            Kind::Pattern => (4, 2),
            Kind::Join => (5, 0),
        };
        Allowance { operations, aggregates }
    }

    /// The view's query, and its columns.
    pub fn view(self, rng: &mut Rng, [input, other]: [&Relation; 2], allowance: Allowance) -> (String, Relation) {
        match self {
            Kind::Projection => projection(rng, input, allowance.operations),
            Kind::Window => match rng.u8(..7) {
                0..3 if input.timed => time_window(rng, input, allowance),
                0 | 3 => row_window(rng, input, allowance),
                _ => frames(rng, input, allowance),
            },
            Kind::Pattern => pattern(rng, input, allowance),
            Kind::Join => join(rng, [input, other], allowance.operations),
        }
    }
}

impl Relation {
    fn some_keys(&self, rng: &mut Rng) -> Vec<&'static str> {
        let wanted = rng.pick(&[&["k"][..], &["k"], &["k"], &["g"], &["k", "g"], &[]]);
        self.keys.iter().copied().filter(|key| wanted.contains(key)).collect()
    }
}

/// The keys after `words`, or nothing if there are none.
fn clause(words: &str, keys: &[&str]) -> String {
    if keys.is_empty() { String::new() } else { format!("{words} {} ", keys.join(", ")) }
}

/// The terms as items named `c0`, `c1` and so on, and as the columns of those names.
fn named(terms: &[Term]) -> (String, Vec<Term>) {
    let items = choice::named("c", terms.iter().map(|term| term.sql.clone()));
    (items, terms.iter().enumerate().map(|(index, term)| term.called(format!("c{index}"))).collect())
}

/// `SELECT time AS t, keys, terms FROM rest`, where each key is taken with `prefix`.
fn select([time, prefix]: [&str; 2], shape: Relation, terms: &[Term], rest: String) -> (String, Relation) {
    let keys: String = shape.keys.iter().map(|key| format!("{prefix}{key}, ")).collect();
    let (items, values) = named(terms);
    (format!("SELECT {time} AS t, {keys}{items} FROM {}", rest.trim_end()), Relation { values, ..shape })
}

/// A few expressions with so many operations in all.
fn expressions(rng: &mut Rng, columns: &[Term], operations: usize) -> Vec<Term> {
    let count = rng.usize(1..=2 + operations / 4);
    split(rng, operations, count).into_iter().map(|operations| expression(rng, columns, operations)).collect()
}

/// The allowance's aggregates, each made by `aggregate`, with its operations in their arguments and over their results.
fn aggregates(
    rng: &mut Rng,
    input: &Relation,
    Allowance { operations, aggregates }: Allowance,
    mut aggregate: impl FnMut(&mut Rng, Term) -> Term,
) -> Vec<Term> {
    let mut terms: Vec<Term> = Vec::new();
    for operations in split(rng, operations, aggregates) {
        let inner = rng.usize(..=operations);
        let argument = expression(rng, &input.values, inner);
        let result = aggregate(rng, argument);
        // It is named wherever the expression uses it, but is one aggregate.
        terms.push(expression(rng, &[result], operations - inner));
    }
    terms
}

fn projection(rng: &mut Rng, input: &Relation, operations: usize) -> (String, Relation) {
    let tested = if rng.bool() { rng.usize(1..=operations.min(5)) } else { 0 };
    let condition = tested.checked_sub(1).map(|operations| expression(rng, &input.values, operations).sql);
    let condition = condition.map_or(String::new(), |value| format!("WHERE {value} <> {}", rng.u8(2..6)));
    let terms = expressions(rng, &input.values, operations - tested);
    select(["t", ""], input.clone(), &terms, format!("{} {condition}", input.name))
}

fn time_window(rng: &mut Rng, input: &Relation, allowance: Allowance) -> (String, Relation) {
    let (keys, name, slide) = (input.some_keys(rng), &input.name, rng.pick(&[1, 2, 3, 5, 8]));
    let size = rng.pick(&[slide, slide, 2 * slide, slide + 3]);
    let groups = clause("GROUP BY", &[&keys[..], &["window_start", "window_end"]].concat());
    let from = match rng.bool() {
        true => format!("{name} [SIZE {size} ADVANCE {slide} TIME] {}", clause("GROUP BY", &keys)),
        false if size == slide => format!("TABLE(TUMBLE(TABLE {name}, DESCRIPTOR(t), {size})) {groups}"),
        false => format!("TABLE(HOP(TABLE {name}, DESCRIPTOR(t), {slide}, {size})) {groups}"),
    };
    let terms = aggregates(rng, input, allowance, |rng, argument| argument.aggregate(rng, ALL, ""));
    select(
        [rng.pick(&["window_end", "window_end", "window_start"]), ""],
        Relation { keys, ..input.clone() },
        &terms,
        from,
    )
}

fn row_window(rng: &mut Rng, input: &Relation, mut allowance: Allowance) -> (String, Relation) {
    let (partition, rows) = (clause("PARTITION BY", &input.some_keys(rng)), rng.usize(1..=6));
    let extent = match rng.u8(..3) {
        0 => format!("SIZE {rows} ADVANCE {} TUPLES", rng.usize(1..=rows)),
        1 => format!("ROWS {rows} PRECEDING"),
        _ => {
            allowance.operations -= 1;
            format!("UNTIL {} > {}", rng.pick(&input.values).sql, rng.u8(..5))
        }
    };
    let terms = aggregates(rng, input, allowance, |rng, argument| argument.aggregate(rng, ALL, ""));
    select(["t", ""], input.clone(), &terms, format!("{} [{partition}{extent}]", input.name))
}

/// OVER functions with one PARTITION BY and up to three frames.
fn frames(rng: &mut Rng, input: &Relation, allowance: Allowance) -> (String, Relation) {
    let order = clause("PARTITION BY", &input.some_keys(rng)) + if input.timed { "ORDER BY t" } else { "" };
    let frame = |_| match rng.u8(..8) {
        0..3 if input.timed => (format!("RANGE {} PRECEDING", rng.u8(1..16)), OVER_RANGE),
        3 if input.timed => ("RANGE UNBOUNDED PRECEDING".to_owned(), OVER_RANGE),
        0 | 4 => ("ROWS UNBOUNDED PRECEDING".to_owned(), ALL),
        _ => (format!("ROWS {} PRECEDING", rng.pick(&[1, 2, 4, 9, 19])), ALL),
    };
    let frames: Vec<_> = (0..3).map(frame).collect();
    let count = rng.usize(1..=frames.len());
    let function = |rng: &mut Rng, argument: Term| {
        let (frame, kinds) = rng.pick(&frames[..count]);
        match rng.one_in(5) {
            true => argument.called(format!("LAG({}, {}) OVER ({order})", argument.sql, rng.u8(1..4))),
            false => argument.aggregate(rng, kinds, &format!(" OVER ({order} {frame})")),
        }
    };
    let terms = aggregates(rng, input, allowance, function);
    select(["t", ""], input.clone(), &terms, input.name.clone())
}

fn pattern(rng: &mut Rng, input: &Relation, allowance: Allowance) -> (String, Relation) {
    let (keys, pattern) = (input.some_keys(rng), rng.pick(&PATTERNS));
    let variables: Vec<char> = "ABCD".chars().filter(|&variable| pattern.contains(variable)).collect();
    let spare = allowance.operations - variables.len();
    let in_conditions = rng.usize(..=spare);
    let mut definitions = Vec::new();
    for (variable, operations) in variables.iter().zip(split(rng, in_conditions, variables.len())) {
        let (value, column) = (expression(rng, &input.values, operations).sql, rng.pick(&input.values).sql);
        let other = match rng.u8(..4) {
            0 => rng.u8(1..6).to_string(),
            1 if *variable != 'A' => format!("A.{column}"),
            _ => format!("PREV({column})"),
        };
        definitions.push(format!("{variable} AS {value} {} {other}", rng.pick(&[">=", "<=", "<>"])));
    }
    let measured = Allowance { operations: spare - in_conditions, aggregates: allowance.aggregates - 1 };
    let (measures, values) = named(&aggregates(rng, input, measured, |rng, value| value.aggregate(rng, MEASURES, "")));
    let (order, within) =
        if input.timed { ("ORDER BY t ", rng.sometimes(4, " WITHIN 9")) } else { ("", String::new()) };
    let query = format!(
        "SELECT * FROM {} MATCH_RECOGNIZE ({}{order}MEASURES LAST(t) AS ended, {measures} {}PATTERN ({pattern}){within} \
         DEFINE {})",
        input.name,
        clause("PARTITION BY", &keys),
        rng.sometimes(5, "AFTER MATCH SKIP TO NEXT ROW "),
        definitions.join(", "),
    );
    let shape = Relation { timed: false, keys, ..input.clone() };
    select(["ended", ""], shape, &values, format!("({query})"))
}

fn join(rng: &mut Rng, [a, b]: [&Relation; 2], operations: usize) -> (String, Relation) {
    let of = |side: &str, relation: &Relation| {
        Vec::from_iter(relation.values.iter().map(|value| value.called(format!("{side}.{}", value.sql))))
    };
    let (left, right) = (of("a", a), of("b", b));
    let key = a.keys.iter().find(|key| b.keys.contains(key)).filter(|_| !rng.one_in(5));
    let equal = key.map(|key| format!("a.{key} = b.{key}"));
    let on = equal.clone().unwrap_or_else(|| format!("{} <= {}", rng.pick(&left).sql, rng.pick(&right).sql));
    let (x, y, timed) = (&a.name, &b.name, a.timed && b.timed);
    let (from, time, timed, taken) = match (rng.u8(..8), key) {
        (0..2, _) if timed => (format!("{x} a JOIN {y} b ON {on} AND b.t BETWEEN a.t AND a.t + 1"), "b.t", true, 4),
        (2..5, _) if timed => {
            let (outer, order) = (rng.pick(&["", "LEFT "]), rng.pick(&[">=", ">"]));
            let (keys, taken) = equal.map_or((String::new(), 1), |equal| (equal + " AND ", 3));
            (format!("{x} a ASOF {outer}JOIN {y} b ON {keys}a.t {order} b.t"), "a.t", true, taken)
        }
        (5, _) => (format!("{x} a POSITIONAL JOIN {y} b"), "a.t", false, 0),
        (6, Some(key)) => {
            let third = format!("JOIN {x} c [ROWS 2] ON b.{key} = c.{key}");
            (format!("{x} a [ROWS 2] JOIN {y} b [ROWS 3] ON {on} {third}"), "c.t", false, 2)
        }
        _ => (format!("{x} a [ROWS {}] JOIN {y} b [ROWS {}] ON {on}", rng.u8(1..5), rng.u8(1..5)), "b.t", false, 1),
    };
    let mut terms = expressions(rng, &[&left[..], &right].concat(), operations - taken);
    terms.extend([rng.pick(&left), rng.pick(&right)]);
    select([time, "a."], Relation { timed, ..a.clone() }, &terms, from)
}
