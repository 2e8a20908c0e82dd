//! MATCH_RECOGNIZE in a plan.

use crate::{Aggregate, Expr, Span};

/// Finds matches among the rows of each key. Columns: the keys, then the measures.
///
/// A fault in a condition is raised only if a backtracking matcher would evaluate that condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// Over the input's columns.
    pub keys: Vec<Expr>,
    /// Whether there is an ORDER BY, which names the input's time column.
    pub ordered: bool,
    pub pattern: Pattern,
    pub variables: Vec<Variable>,
    /// The variables of each SUBSET. A term or a skip names one by its index here plus the number of `variables`.
    pub subsets: Vec<Vec<usize>>,
    pub skip: Skip,
    /// A row joins a match only while its time minus the first row's is less than this many ticks.
    pub within: Option<i64>,
    /// What the columns of conditions, updates and measures stand for. No term comes twice.
    pub terms: Vec<Term>,
    /// The words of state that each partial match holds, zero at its start: for C functions, and for the aggregates that
    /// are not [plain](crate::AggregateKind::is_plain).
    pub state_fields: usize,
    /// Over the terms.
    pub measures: Vec<Expr>,
}

impl Match {
    /// Whether a variable's rows are among those of a variable or a subset, or with `None` among all.
    pub fn includes(&self, named: Option<usize>, variable: usize) -> bool {
        includes(&self.subsets, self.variables.len(), named, variable)
    }
}

pub(crate) fn includes(subsets: &[Vec<usize>], variables: usize, named: Option<usize>, variable: usize) -> bool {
    named.is_none_or(|named| {
        named.checked_sub(variables).map_or(named == variable, |subset| subsets[subset].contains(&variable))
    })
}

/// PERMUTE is written out as an alternation. The tree is shallow enough to walk by recursion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// An index into [`Match::variables`].
    Variable(usize),
    /// With no parts, it matches no rows.
    Sequence(Vec<Pattern>),
    /// Earlier alternatives are preferred.
    Alternation(Vec<Pattern>),
    /// Past `min`, a round that takes no row is the last.
    Repeat { body: Box<Pattern>, min: u32, max: Option<u32>, greedy: bool },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    /// The name as a text word, for [`Term::Classifier`].
    pub classifier: i64,
    /// Over the terms, with the current row counted as this variable's. The constant 1 if there is no DEFINE.
    pub condition: Expr,
    /// State fields and their new values, over the terms. They take effect together, when the condition holds.
    pub updates: Vec<(usize, Expr)>,
}

/// Where the next match may start. After an empty match it is always the next row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    PastLastRow,
    ToNextRow,
    /// It is an error at run time if the variable has no row in the match, or if that row is the match's first.
    ToFirst {
        variable: usize,
        span: Span,
    },
    ToLast {
        variable: usize,
        span: Span,
    },
}

/// A value that a match offers. Expressions here are over the input's columns. In MEASURES the current row is the
/// match's last; a row that does not exist gives NULL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Current(Expr),
    /// On the key's row that came `rows` (at least 1) before the current one, in the match or not.
    Previous {
        value: Expr,
        rows: usize,
    },
    First(Navigation),
    Last(Navigation),
    /// Over a variable's rows so far, or all the match's. A fault in it is the term's value.
    Aggregate {
        variable: Option<usize>,
        aggregate: Aggregate,
    },
    /// The current row's [`Variable::classifier`].
    Classifier,
    /// Counts a key's matches from 1. Only in MEASURES.
    MatchNumber,
    /// A state field: before the current row's updates in DEFINE, after them in MEASURES.
    State(usize),
    /// A state field just after the variable's last row. Only in MEASURES.
    StateAfter {
        variable: usize,
        field: usize,
    },
}

/// A row picked from one end of a match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Navigation {
    /// Only this variable's rows count, or all the match's.
    pub variable: Option<usize>,
    /// How many of those rows to pass over from that end.
    pub offset: usize,
    /// How many of the key's rows to go back from there, as in `PREV(A.price, 2)`. Mostly 0.
    pub back: usize,
    pub value: Expr,
}
