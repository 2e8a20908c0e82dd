//! A bound query: a graph of operators over rows of words.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::subscription::{Lineage, Publication};
use crate::{Column, Dictionary, Expr, Finish, Match, Sources, Span, Stream, Type, Word};

/// An index into [`Plan::nodes`].
pub type NodeId = usize;

#[derive(Clone, Debug)]
pub struct Plan {
    /// 32 or 64. Overflow is judged at this width.
    pub word_bits: u32,
    /// Every declared stream, in order of declaration.
    pub streams: Vec<Stream>,
    pub parameters: Vec<Parameter>,
    /// Inputs come before their users, and every node leads to an output or is `kept`. A view that is used twice is
    /// one node, unless its users rely on different time columns.
    pub nodes: Vec<Node>,
    pub outputs: Vec<Output>,
    /// Holds the query's text constants. Input must be encoded with a copy of it.
    pub dictionary: Dictionary,
    /// Turns a span into its text or into a diagnostic.
    pub sources: Sources,
    /// Nodes whose columns are computed for the sake of later queries.
    pub kept: Vec<NodeId>,
    /// What later queries may read of each query so far. The last is this one's.
    pub publications: Vec<Arc<Publication>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub default: Word,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub node: NodeId,
    /// The node's columns, under the names that the query gave them.
    pub columns: Vec<Column>,
    /// What the host makes of those rows, if they are not yet the result.
    #[serde(skip)]
    pub finish: Option<Finish>,
    /// The declared table that it is inserted into, as an index into [`Plan::streams`].
    #[serde(skip)]
    pub table: Option<usize>,
}

impl Output {
    /// Those of the finished rows.
    pub fn result_columns(&self) -> &[Column] {
        self.finish.as_ref().map_or(&self.columns, |finish| &finish.columns)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub operator: Operator,
    pub inputs: Vec<NodeId>,
    pub columns: Vec<Column>,
    /// The time column, which never falls from row to row. It is set on a Scan that has one, and on every node whose
    /// time an operator downstream relies on: so on each input of a TimeWindow or a Top whose extent is not Whole, an
    /// ordered Over or Match, an interval Join, an AsOf with an offset, and a Union that has it set.
    ///
    /// It passes from the (left) input's time column unchanged, with these exceptions. A TimeWindow's is
    /// `window_start` or `window_end`. An interval Join's rows come in the order of their later time, which is one
    /// side's column or else the Max of both in a Project further on; the nodes in between then have none set.
    /// A Project may multiply it by a constant, for a type with finer ticks, and add one: see [`Node::time_shift`].
    pub time: Option<usize>,
    pub span: Span,
    /// For all but scans, filters and projections: the operators of the SQL that it stands for.
    pub lineage: Vec<Lineage>,
}

/// Expressions are over the input's columns unless a field says otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operator {
    /// The rows of a stream that are not late, in time order. Columns: the stream's used ones. One for each stream.
    Scan(usize),
    /// Keeps the rows whose condition is 1.
    Filter(Expr),
    Project(Vec<Expr>),
    /// Inputs have the same column types. Rows come in the order of the input rows that caused them, then of the
    /// branches; if the node has a time column, in time order first.
    Union,
    TimeWindow(TimeWindow),
    RowWindow(RowWindow),
    Over(Over),
    Lead(Lead),
    Top(Top),
    Match(Match),
    Join(Join),
    AsOf(AsOf),
    /// The i-th left row beside the i-th right row. Columns: the left's, then the right's.
    Positional,
}

/// Groups rows by time and by key. Columns: `window_start`, `window_end`, the keys, the aggregates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeWindow {
    pub extent: TimeExtent,
    pub keys: Vec<Expr>,
    pub aggregates: Vec<Aggregate>,
}

/// In ticks of the input's time column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeExtent {
    /// Windows of `size` from each `offset + n × slide`. The slide may exceed the size.
    Fixed { size: i64, slide: i64, offset: i64 },
    /// Each key's runs of rows that are at most `gap` apart. One ends `gap` after its last row.
    Session { gap: i64 },
    /// All the input, which needs no time column. The bounds are NULL. With no keys there is a group even of no rows.
    Whole,
}

impl TimeExtent {
    /// The longest that a window stays open after a row.
    pub fn reach(self) -> Option<i64> {
        match self {
            TimeExtent::Fixed { size, .. } | TimeExtent::Session { gap: size } => Some(size),
            TimeExtent::Whole => None,
        }
    }
}

/// The best rows of each key, when its window closes. Keys go in the order of their first rows, and rows from the best on.
/// Columns: the input's, then the rank.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Top {
    /// No session, and each row lies in exactly one window.
    pub extent: TimeExtent,
    pub keys: Vec<Expr>,
    /// The row with the greater words is better, and NULL is least. Of equal rows the earlier is.
    pub order: Vec<Expr>,
    /// The most rows of a key. It is 0 until the optimiser has found the bound on the rank.
    pub limit: usize,
}

/// Gives each row once its key's later rows have come, or at the end of the input. Columns: the input's, then the values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lead {
    pub keys: Vec<Expr>,
    /// The later rows that a row waits for.
    pub rows: usize,
    /// Each on the key's row that comes so many later, from 1 to `rows`. NULL if there is none.
    pub values: Vec<(Expr, usize)>,
}

/// Windows of each key's rows. Columns: the window's last row's, then the aggregates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowWindow {
    pub keys: Vec<Expr>,
    pub extent: RowExtent,
    pub aggregates: Vec<Aggregate>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RowExtent {
    /// The last `size` rows, at the `size`-th row and every `advance`-th after.
    Tuples { size: usize, advance: usize },
    /// Closes with, and includes, each row for which the condition is 1.
    Until(Expr),
}

/// A row for each input row, in the same order. Columns: the input's, then the functions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Over {
    pub keys: Vec<Expr>,
    /// Whether there is an ORDER BY, which names the input's time column. Range frames always have one.
    pub ordered: bool,
    pub functions: Vec<OverFunction>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OverFunction {
    Aggregate(Aggregate, Frame),
    /// `value` on the key's row that came `rows` (at least 1) earlier; if there is none, `default` on this row.
    Lag {
        value: Expr,
        rows: usize,
        default: Expr,
    },
    RowNumber,
    /// With its arguments.
    Recurrence(Arc<Recurrence>, Vec<Expr>),
}

/// Words that each key keeps from row to row. The columns of its expressions are those words, and then its arguments.
#[derive(Debug, PartialEq, Eq)]
pub struct Recurrence {
    /// The words start as 0, and are never NULL. Otherwise they start as NULL.
    pub is_zeroed: bool,
    /// The words after the row. A fault in one is raised.
    pub next: Vec<Expr>,
    pub result: Expr,
}

impl OverFunction {
    pub(crate) fn is_range(&self) -> bool {
        matches!(self, OverFunction::Aggregate(_, Frame::Range(_) | Frame::RangeUnbounded))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// The latest n rows, **this one included**: SQL's `ROWS n - 1 PRECEDING`.
    Rows(usize),
    /// All rows up to this one.
    Unbounded,
    /// Rows at most this many ticks older than this one, later rows of equal time included.
    Range(i64),
    /// All rows up to the last of equal time: SQL's default frame.
    RangeUnbounded,
}

/// Sees the rows whose filter is 1 and whose argument is not NULL. Over no rows Count is 0 and the others are NULL.
/// `COUNT(*)` has the argument 1; AVG is a Sum and a Count with a Divide above.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub kind: AggregateKind,
    pub argument: Expr,
    /// Its further [`words`](AggregateKind::words).
    pub others: Vec<Expr>,
    pub filter: Option<Expr>,
    /// Unless it is empty, only a group's first row with these words is seen. The group must not slide.
    pub distinct: Vec<Expr>,
    pub span: Span,
}

/// Ignores the span.
impl PartialEq for Aggregate {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.arguments().eq(other.arguments())
            && self.filter == other.filter
            && self.distinct == other.distinct
    }
}

impl Eq for Aggregate {}

impl Aggregate {
    /// Of one word, over all rows.
    pub fn of(kind: AggregateKind, argument: Expr) -> Self {
        Aggregate { kind, span: argument.span(), argument, others: Vec::new(), filter: None, distinct: Vec::new() }
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Expr> + Clone {
        [&self.argument].into_iter().chain(&self.others)
    }

    /// Its arguments, its filter, and what must be distinct.
    pub(crate) fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.filter.iter_mut().chain([&mut self.argument]).chain(&mut self.others).chain(&mut self.distinct)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateKind {
    Count,
    /// Gives an overflow fault, as a value, when a window's true total does not fit the word.
    Sum,
    Min,
    Max,
    First,
    Last,
    /// Of DOUBLEs. `docs/numbers.md` gives the order in which this and Moments take their rows. A fault in either is raised.
    FloatSum,
    /// One of the words of the first row whose first `keys` words are greatest. A row's words are all NULL, or none is.
    Greatest {
        keys: u8,
        words: u8,
        word: u8,
    },
    /// One of these DOUBLEs, for 1 or 2 variables: each one's first value, the count, each one's sum of differences from its
    /// first, and the sum of products of the first and the last one's differences. A row is its values, 1 and zeros.
    Moments {
        variables: u8,
        word: u8,
    },
}

/// An inner join. Columns: those of all inputs, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Join {
    pub window: JoinWindow,
    /// For each input, equally many expressions over its own columns, which must be equal and not NULL across inputs.
    /// There may be none if there are two inputs.
    pub keys: Vec<Vec<Expr>>,
    /// Over the join's columns. A row comes out if their And is 1.
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JoinWindow {
    /// Two inputs with equal ticks: `low <= right time - left time <= high`, and `low <= high`.
    Interval { low: i64, high: i64 },
    /// How many of each input's latest rows an arriving row meets. A row that reaches several inputs arrives on them
    /// from left to right.
    Rows(Vec<usize>),
    /// An arriving row meets all earlier ones. There is at least one key.
    Unbounded,
}

/// Each left row beside the last right row with its keys that is early enough; both inputs have equal ticks.
/// Columns: the left's, then the right's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AsOf {
    /// A left row with no partner comes out beside NULLs.
    pub outer: bool,
    /// The right row's time may be so many ticks past the left one's. With `None` time does not count, since the right rows
    /// are a lookup table's, and come first.
    pub offset: Option<i64>,
    /// No left row asks for a key whose right row came more than so many ticks before.
    pub life: Option<i64>,
    /// For the left and the right input, over its own columns.
    pub keys: [Vec<Expr>; 2],
}

impl Operator {
    /// Whether its columns start with those of all its inputs.
    pub(crate) fn carries_inputs(&self) -> bool {
        use Operator::{Match, Project, Scan, TimeWindow, Union};
        !matches!(self, Scan(_) | Project(_) | Union | TimeWindow(_) | Match(_))
    }

    /// Whether it reads its inputs' time columns.
    pub(crate) fn needs_time(&self) -> bool {
        match self {
            Operator::TimeWindow(_) | Operator::Top(_) => !self.waits_for_the_end(),
            Operator::AsOf(as_of) => as_of.offset.is_some(),
            Operator::Over(over) => over.ordered,
            Operator::Match(pattern) => pattern.ordered,
            Operator::Join(join) => matches!(join.window, JoinWindow::Interval { .. }),
            _ => false,
        }
    }

    /// Whether each of its rows is an input row with more columns, and comes at once.
    pub fn works_in_place(&self) -> bool {
        match self {
            Operator::Over(over) => !over.functions.iter().any(OverFunction::is_range),
            Operator::RowWindow(_) => true,
            _ => false,
        }
    }

    /// Whether it is a top-N that keeps several rows for each key.
    pub fn keeps_lists(&self) -> bool {
        matches!(self, Operator::Top(top) if top.limit > 1 && !top.keys.is_empty())
    }

    pub fn has_distinct(&self) -> bool {
        let is_distinct = |aggregate: &Aggregate| !aggregate.distinct.is_empty();
        match self {
            Operator::TimeWindow(TimeWindow { aggregates, .. }) | Operator::RowWindow(RowWindow { aggregates, .. }) => {
                aggregates.iter().any(is_distinct)
            }
            Operator::Over(over) => {
                over.functions.iter().any(|own| matches!(own, OverFunction::Aggregate(own, _) if is_distinct(own)))
            }
            _ => false,
        }
    }

    /// Whether all its rows come at the end of the input.
    pub fn waits_for_the_end(&self) -> bool {
        matches!(
            self,
            Operator::TimeWindow(TimeWindow { extent: TimeExtent::Whole, .. })
                | Operator::Top(Top { extent: TimeExtent::Whole, .. })
        )
    }
}

impl Plan {
    /// The nodes of the outputs, and then those that are kept.
    pub(crate) fn roots(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.outputs.iter().map(|output| output.node).chain(self.kept.iter().copied())
    }

    pub(crate) fn roots_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        self.outputs.iter_mut().map(|output| &mut output.node).chain(&mut self.kept)
    }

    pub(crate) fn scan_of(&self, stream: usize) -> Option<NodeId> {
        self.nodes.iter().position(|node| node.operator == Operator::Scan(stream))
    }

    /// The place in the query that holds all of an output's rows back until the input ends, if one does.
    pub fn held_until_the_end(&self, output: &Output) -> Option<Span> {
        let mut held: Vec<Option<Span>> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let mut inputs = node.inputs.iter().map(|&input| held[input]);
            held.push(match node.operator {
                Operator::Union => inputs.reduce(Option::and).flatten(),
                Operator::AsOf(_) => inputs.next().flatten(),
                _ => inputs.flatten().next().or(node.operator.waits_for_the_end().then_some(node.span)),
            });
        }
        held[output.node].or(output.finish.as_ref().and_then(|finish| Some(finish.sort.as_ref()?.span)))
    }

    /// For each stream, the number of its clock: the lowest index among the streams that meet it, directly or not, in
    /// a join or a union.
    pub fn clocks(&self) -> Vec<usize> {
        let mut clocks: Vec<usize> = (0..self.streams.len()).collect();
        let mut stream_of_node: Vec<usize> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let met: Vec<usize> = match node.operator {
                Operator::Scan(stream) => vec![clocks[stream]],
                _ => node.inputs.iter().map(|&input| clocks[stream_of_node[input]]).collect(),
            };
            let lowest = met.iter().copied().min().unwrap_or(0);
            clocks.iter_mut().filter(|clock| met.contains(clock)).for_each(|clock| *clock = lowest);
            stream_of_node.push(lowest);
        }
        clocks
    }
}
