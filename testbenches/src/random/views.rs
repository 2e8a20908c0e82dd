//! Builds graphs of views, in which any operator may read any other.

use fastrand::Rng;

use super::choice::Choose;

/// A stream or a view. Each has the columns `t`, `k` and `v`.
#[derive(Clone)]
pub struct Relation {
    pub name: String,
    /// Whether `t` is its time column.
    pub timed: bool,
}

/// Those of [`declare`](super::rows::declare).
pub fn streams(count: usize) -> Vec<Relation> {
    (0..count).map(|index| Relation { name: format!("s{index}"), timed: true }).collect()
}

/// What a query needs of its inputs' time columns, and whether it has one.
#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    /// It has one if all its inputs do.
    Keeps,
    Needs,
    Loses,
}

/// A query over `$a` and perhaps `$b` that gives a [`Relation`].
pub type Form = (&'static str, Time);

/// Their rows stay where they are.
pub const IN_PLACE: &[Form] = &[
    ("SELECT t, k, v FROM $a WHERE v > 2", Time::Keeps),
    ("SELECT t, k, 9 - v AS v FROM $a WHERE k <> 1 OR v < 5", Time::Keeps),
    ("SELECT t, k, 60 / v AS v FROM $a", Time::Keeps),
];

/// Each result depends on the order of the rows before it.
pub const ORDER_SENSITIVE: &[Form] = &[
    ("SELECT t, k, v - LAG(v, 1, 0) OVER (PARTITION BY k ORDER BY t) AS v FROM $a", Time::Needs),
    ("SELECT t, k, LAG(v) OVER () AS v FROM $a", Time::Keeps),
    ("SELECT t, k, MAX(v) OVER (PARTITION BY k ORDER BY t ROWS 2 PRECEDING) AS v FROM $a", Time::Needs),
    ("SELECT t, k, SUM(v) AS v FROM $a [SIZE 2 ADVANCE 2 TUPLES]", Time::Keeps),
    ("SELECT t, k, FIRST_VALUE(v) AS v FROM $a [UNTIL v > 4]", Time::Keeps),
    ("SELECT window_end AS t, k, LAST_VALUE(v) AS v FROM $a [SIZE 4 ADVANCE 4 TIME] GROUP BY k", Time::Needs),
    (RISES, Time::Loses),
];

const RISES: &str = "SELECT t, k, v FROM $a MATCH_RECOGNIZE (PARTITION BY k MEASURES FIRST(t) AS t, COUNT(*) AS v \
                     PATTERN (A B+) DEFINE B AS v > PREV(v))";

/// Their rows come at other moments than those that they read.
pub const DISPLACING: &[Form] = &[
    ("SELECT t, k, COUNT(*) OVER (PARTITION BY k ORDER BY t RANGE 5 PRECEDING) AS v FROM $a", Time::Needs),
    ("SELECT t, k, COUNT(v) OVER (ORDER BY t) AS v FROM $a", Time::Needs),
    ("SELECT window_end AS t, k, SUM(v) AS v FROM $a [SIZE 4 ADVANCE 4 TIME] GROUP BY k", Time::Needs),
    ("SELECT window_end AS t, MIN(k) AS k, MAX(v) AS v FROM $a [SIZE 2 ADVANCE 2 TIME]", Time::Needs),
    ("SELECT window_start AS t, k, MIN(v) AS v FROM $a [SIZE 6 ADVANCE 3 TIME] GROUP BY k", Time::Needs),
    (RISES, Time::Loses),
    (
        "SELECT t, k, v FROM $a MATCH_RECOGNIZE (MEASURES A.t AS t, A.k AS k, A.v AS v PATTERN (A B?) DEFINE A AS v > 3)",
        Time::Loses,
    ),
];

pub const OF_TWO_INPUTS: &[Form] = &[
    ("SELECT t, k, v FROM $a UNION ALL SELECT t, k, v FROM $b", Time::Keeps),
    ("SELECT t, k, v FROM $a UNION ALL SELECT t, k, 9 - v FROM $b", Time::Keeps),
    ("SELECT t, k, v FROM $a WHERE v < 4 UNION ALL SELECT t, k, v + 1 FROM $b WHERE v > 2", Time::Keeps),
    ("SELECT a.t, a.k, a.v + b.v AS v FROM $a a ASOF JOIN $b b ON a.k = b.k AND a.t >= b.t", Time::Needs),
    ("SELECT a.t, a.k, b.v FROM $a a ASOF JOIN $b b ON a.t >= b.t", Time::Needs),
    ("SELECT a.t, a.k, COALESCE(b.v, a.v) AS v FROM $a a ASOF LEFT JOIN $b b ON a.k = b.k AND a.t > b.t", Time::Needs),
    (
        "SELECT b.t, b.k, a.v FROM $a a JOIN $b b ON a.k = b.k AND b.t BETWEEN a.t AND a.t + 2 AND a.v <= b.v",
        Time::Needs,
    ),
    ("SELECT GREATEST(a.t, b.t) AS t, a.k, b.v FROM $a a JOIN $b b ON a.k = b.k AND ABS(b.t - a.t) <= 1", Time::Needs),
    ("SELECT a.t, a.k, b.v FROM $a a [ROWS 1] JOIN $b b [ROWS 1] ON TRUE", Time::Loses),
    ("SELECT b.t, a.k, a.v - b.v AS v FROM $a a [ROWS 3] JOIN $b b [ROWS 2] ON a.k = b.k", Time::Loses),
    ("SELECT a.t, b.k, b.v FROM $a a [ROWS 2] JOIN $b b [ROWS 3] ON ABS(a.v - b.v) < 3", Time::Loses),
    ("SELECT a.t, a.k, b.v FROM $a a POSITIONAL JOIN $b b", Time::Loses),
];

/// A query's text as it grows.
pub struct Views {
    pub sql: String,
    /// The streams, and then the views.
    pub relations: Vec<Relation>,
    prefix: &'static str,
}

impl Views {
    /// The names of views and outputs will start with `prefix`.
    pub fn new(prefix: &'static str, streams: &[Relation]) -> Self {
        Views { sql: String::new(), relations: streams.to_vec(), prefix }
    }

    /// A view of one of `forms` that suits the inputs.
    pub fn add(&mut self, rng: &mut Rng, forms: &[Form], mut inputs: [&Relation; 2]) -> Relation {
        let (form, time, timed) = loop {
            let (form, time) = rng.pick(forms);
            let timed = inputs[0].timed && (inputs[1].timed || !form.contains("$b"));
            if timed || time != Time::Needs {
                break (form, time, timed);
            }
        };
        if form.contains("$b") {
            rng.shuffle(&mut inputs);
        }
        let name = format!("{}v{}", self.prefix, self.relations.len());
        let query = form.replace("$a", &inputs[0].name).replace("$b", &inputs[1].name);
        self.sql += &format!("CREATE VIEW {name} AS {query};\n");
        let view = Relation { name, timed: timed && time != Time::Loses };
        self.relations.push(view.clone());
        view
    }

    /// A view of any form over `input`, and perhaps over any other relation.
    pub fn add_any(&mut self, rng: &mut Rng, input: &Relation) -> Relation {
        let forms = rng.pick(&[IN_PLACE, ORDER_SENSITIVE, DISPLACING, DISPLACING, OF_TWO_INPUTS, OF_TWO_INPUTS]);
        let other = rng.pick(&self.relations);
        self.add(rng, forms, [input, &other])
    }

    pub fn output(&mut self, rng: &mut Rng, number: usize, Relation { name, timed }: &Relation) {
        let ending = if *timed { rng.pick(&["", "", " ORDER BY t", " WHERE v > 3"]) } else { "" };
        self.sql += &format!("INSERT INTO {}out{number} SELECT t, k, v FROM {name}{ending};\n", self.prefix);
    }
}
