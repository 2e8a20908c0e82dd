//! The syntax tree. Runs of one operator are lists, so that its depth is the text's nesting.

use crate::literal::Unit;
use crate::{Comparison, Span, Type};

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

impl Name {
    pub fn is(&self, other: &str) -> bool {
        crate::names::same(&self.text, other)
    }
}

#[derive(Debug)]
pub enum Statement {
    Stream(Stream),
    Function { name: Name, arguments: Vec<(Name, Type)>, returns: Type, body: Expr },
    Parameter { name: Name, ty: Type, default: Expr },
    Include(Name),
    View(View),
    Output(View),
}

pub type ColumnType = (Type, Option<usize>);

#[derive(Debug)]
pub struct Stream {
    pub name: Name,
    /// A stream that is already running needs no types. An array has its length.
    pub columns: Vec<(Name, Option<ColumnType>)>,
    /// Each after so many of `columns`.
    pub computed: Vec<(usize, Name, Expr)>,
    /// The time column, and what follows AS.
    pub watermark: Option<(Name, Expr)>,
    pub options: Vec<(Name, Name)>,
}

/// A query with a name: a view, a WITH clause or an output.
#[derive(Debug)]
pub struct View {
    pub name: Name,
    /// New names for the columns, or none.
    pub columns: Vec<Name>,
    pub query: Query,
}

#[derive(Debug)]
pub struct Query {
    pub with: Vec<View>,
    /// Joined by UNION ALL.
    pub branches: Vec<Branch>,
    pub order: Option<Box<Expr>>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Branch {
    Select(Box<Select>),
    Nested(Box<Query>),
}

#[derive(Debug)]
pub struct Select {
    pub items: Vec<Item>,
    pub from: Box<Table>,
    pub joins: Vec<Join>,
    pub filter: Option<Expr>,
    pub group: Vec<Expr>,
    pub having: Option<Expr>,
    pub windows: Vec<(Name, Window)>,
    pub qualify: Option<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Item {
    pub value: Expr,
    pub alias: Option<Name>,
}

#[derive(Debug)]
pub struct Table {
    pub source: Source,
    pub alias: Option<Name>,
    /// New names for the columns, or none.
    pub columns: Vec<Name>,
    pub bracket: Option<Box<Bracket>>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Source {
    Named(Name),
    Query(Box<Query>),
    Hop(Box<Hop>),
    Match(Box<Match>),
}

/// HOP, or with no slide TUMBLE.
#[derive(Debug)]
pub struct Hop {
    pub input: Source,
    pub time: Expr,
    pub slide: Option<Expr>,
    pub size: Expr,
    pub offset: Option<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Bracket {
    pub partition: Vec<Expr>,
    pub extent: Extent,
    pub span: Span,
}

#[derive(Debug)]
pub enum Extent {
    Time {
        size: Expr,
        advance: Option<Expr>,
    },
    Tuples {
        size: Expr,
        advance: Option<Expr>,
    },
    Until(Expr),
    /// `None` is UNBOUNDED.
    Rows(Option<Expr>),
}

#[derive(Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub table: Box<Table>,
    pub on: Option<Expr>,
    pub using: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    AsOf { outer: bool },
    Positional,
}

/// What follows OVER.
#[derive(Debug, Default)]
pub struct Window {
    pub base: Option<Name>,
    pub partition: Vec<Expr>,
    pub order: Option<Expr>,
    pub frame: Option<Frame>,
}

/// A frame that ends at the current row.
#[derive(Debug)]
pub struct Frame {
    pub range: bool,
    pub start: FrameStart,
}

#[derive(Debug)]
pub enum FrameStart {
    Unbounded,
    Preceding(Expr),
    Current,
}

#[derive(Debug)]
pub struct Match {
    pub input: Box<Table>,
    pub partition: Vec<Expr>,
    pub order: Option<Expr>,
    pub measures: Vec<Item>,
    pub skip: Skip,
    pub pattern: Pattern,
    pub pattern_span: Span,
    pub within: Option<Expr>,
    pub definitions: Vec<(Name, Expr)>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Skip {
    PastLastRow,
    ToNextRow,
    ToFirst(Name),
    ToLast(Name),
}

#[derive(Debug)]
pub enum Pattern {
    Variable(Name),
    Sequence(Vec<Pattern>),
    Alternation(Vec<Pattern>),
    Permute(Vec<Pattern>),
    Repeat { body: Box<Pattern>, min: u32, max: Option<u32>, greedy: bool },
}

#[derive(Debug)]
pub struct Expr {
    pub kind: Box<Kind>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    Null,
    Boolean(bool),
    /// As written, with its sign.
    Number(String),
    Text(String),
    Date(String),
    Timestamp(String),
    Time(String),
    Months(i128),
    /// `days` tells whether it was written in days or weeks.
    Interval {
        nanoseconds: i128,
        days: bool,
    },
    Column {
        table: Option<Name>,
        name: Name,
    },
    /// `*` or `table.*`.
    Star(Option<Name>),
    Array(Vec<Expr>),
    /// An array, and an index.
    Element(Expr, Expr),
    Negate(Expr),
    Not(Expr),
    Arithmetic(Expr, Vec<(Arithmetic, Expr)>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Compare(Comparison, Expr, Expr),
    Distinct(Expr, Expr),
    IsNull(Expr),
    Is(Expr, bool),
    Between {
        value: Expr,
        low: Expr,
        high: Expr,
        negated: bool,
    },
    In {
        value: Expr,
        list: Vec<Expr>,
        negated: bool,
    },
    Case {
        operand: Option<Expr>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Expr>,
    },
    Cast {
        value: Expr,
        to: Type,
        or_null: bool,
    },
    AtZone {
        time: Expr,
        zone: Name,
    },
    Extract {
        part: Part,
        from: Expr,
    },
    TimestampDiff {
        unit: Unit,
        from: Expr,
        to: Expr,
    },
    TimestampAdd {
        unit: Unit,
        count: Expr,
        to: Expr,
    },
    /// `FLOOR(t TO unit)` and DATE_TRUNC, or with `up` CEIL.
    Truncate {
        unit: Unit,
        value: Expr,
        up: bool,
    },
    Call(Call),
}

/// Of a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Of(Unit),
    DayOfWeek,
    IsoDayOfWeek,
    DayOfYear,
    Epoch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Debug)]
pub struct Call {
    pub name: Name,
    pub arguments: Vec<Expr>,
    pub filter: Option<Expr>,
    pub over: Option<Box<Window>>,
    pub respects_nulls: bool,
    /// RUNNING or FINAL, if one stands in front.
    pub semantics: Option<Name>,
    pub span: Span,
}
