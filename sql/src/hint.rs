//! Every piece of advice that this crate gives.
//!
//! Followed as written, a hint gives the rows that the refused query asked for, or its words say how they differ.
//! Where there is no such way, a refusal has no hint. `hint/cases.txt` follows each hint and checks the rows, and a
//! test fails for a hint that it leaves out.

#[cfg(test)]
mod tests;

#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub(crate) enum Hint {
    // Spelling.
    #[strum(to_string = "did you mean {0}?")]
    DidYouMean(String),
    #[strum(to_string = "did you mean {keyword} in place of {alias}?")]
    KeywordForAlias { keyword: String, alias: String },
    #[strum(to_string = "choose from {0}")]
    ChooseFrom(String),
    #[strum(to_string = "end it with {0}")]
    CloseWith(String),
    #[strum(to_string = "add a space, or put it in double quotes if it is a name")]
    SplitNumber,
    #[strum(to_string = "write 'text' and \"a name\" with straight quotes")]
    StraightQuotes,
    #[strum(to_string = "if this keyword is meant as a name, put it in double quotes")]
    QuoteKeyword,
    #[strum(to_string = "double quotes make a name; text goes in single quotes")]
    SingleQuotes,
    #[strum(to_string = "write {0} or {1}")]
    Qualify(String, String),
    #[strum(to_string = "give the tables or the columns different aliases")]
    DifferentAliases,
    #[strum(to_string = "give one of them another name")]
    Rename,

    // Statements.
    #[strum(to_string = "end it with a SELECT or an INSERT INTO")]
    AddOutput,
    #[strum(to_string = "give each output a name of its own, with INSERT INTO name SELECT ...")]
    NameOutputs,
    #[strum(to_string = "declare it first, with CREATE STREAM")]
    DeclareStream,
    #[strum(to_string = "write CREATE VIEW")]
    CreateView,
    #[strum(to_string = "leave out PRIMARY KEY; rows that repeat a key are then all kept")]
    DropPrimaryKey,
    #[strum(to_string = "leave out NOT NULL; WHERE column IS NOT NULL drops the rows that have no value")]
    DropNotNull,
    #[strum(to_string = "leave out DEFAULT; COALESCE(column, value) puts the value in place of each NULL")]
    DefaultByCoalesce,
    #[strum(to_string = "leave out the declaration to share the running query's parameter, or choose another name")]
    ShareParameter,
    #[strum(to_string = "leave out WATERMARK to use the running query's time column and delay")]
    ShareWatermark,

    // Types and values.
    #[strum(to_string = "use a DECIMAL such as DECIMAL(18,6), which has 12 digits before the point and 6 after")]
    UseDecimal,
    #[strum(to_string = "use a 64-bit engine, such as `medium` or `standard`")]
    WiderEngine,
    #[strum(to_string = "ROUND an operand to fewer decimals first")]
    RoundOperand,
    #[strum(to_string = "a quotient of integers is an integer; write 2.0 / 13 for 2 / 13")]
    FractionWithPoint,
    #[strum(to_string = "compare it with a value, as in x <> 0")]
    Compare,
    #[strum(to_string = "only text goes in single quotes")]
    Unquote,
    #[strum(to_string = "write text in single quotes")]
    QuoteText,
    #[strum(to_string = "CAST(condition AS INT) is 1 or 0")]
    CastCondition,
    #[strum(to_string = "use VARCHAR with no length")]
    UnboundedText,
    #[strum(to_string = "declare the column with the type that it holds")]
    DeclareType,
    #[strum(to_string = "write a C function that uses the operator, and INCLUDE its file")]
    BitsInC,
    #[strum(to_string = "look the values up with CASE")]
    LookUpByCase,

    // Times.
    #[strum(to_string = "write a time as TIMESTAMP '2013-10-07 09:30:00.25', and a day as DATE '2013-10-07'")]
    TimeLiteral,
    #[strum(to_string = "write a length of time as INTERVAL '1.5' SECOND or INTERVAL '2' DAY")]
    IntervalLiteral,
    #[strum(to_string = "TIMESTAMPDIFF(SECOND, earlier, later) counts the whole seconds between two times")]
    IntervalAsNumber,
    #[strum(
        to_string = "TIMESTAMPDIFF(SECOND, TIMESTAMP '1970-01-01 00:00:00', t) counts the whole seconds since 1970"
    )]
    TimeAsNumber,
    #[strum(to_string = "TIMESTAMPADD(SECOND, n, TIMESTAMP '1970-01-01 00:00:00') is the time n seconds into 1970")]
    NumberAsTime,
    #[strum(to_string = "declare the time column as a TIMESTAMP with more digits")]
    FinerTime,
    #[strum(
        to_string = "name the stream's time column with WATERMARK FOR ts AS ts, and select it in each view on the \
        way; the result of a pattern or of a join by rows has no time column"
    )]
    DeclareWatermark,
    #[strum(to_string = "declare a column p AS PROCTIME() in the stream, and use p")]
    DeclareProcessingTime,

    // Queries.
    #[strum(to_string = "to keep the first row of each key, add QUALIFY ROW_NUMBER() OVER (PARTITION BY the key) = 1")]
    DistinctByRowNumber,
    #[strum(to_string = "name it, and keep the first few with QUALIFY name <= 10, or with a WHERE around the query")]
    BoundRank,
    #[strum(to_string = "write a SELECT for each set, with UNION ALL")]
    SelectEachSet,
    #[strum(to_string = "compute it in a subquery, and use its column")]
    ComputeInSubquery,

    // Windows.
    #[strum(
        to_string = "write FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(ts), size)) ... GROUP BY window_start, window_end"
    )]
    TumbleInFrom,
    #[strum(to_string = "write FROM TABLE(HOP(TABLE s, DESCRIPTOR(ts), slide, size)) ... \
        GROUP BY window_start, window_end")]
    HopInFrom,
    #[strum(to_string = "write GROUP BY window_start, window_end, and then any keys; \
        use those two columns only outside aggregates")]
    GroupByWindow,
    #[strum(to_string = "LAST_VALUE({0}) gives the window's last one that is not NULL")]
    LastInWindow(String),
    #[strum(to_string = "to give each key windows of its own rows, write [PARTITION BY key ...]")]
    PartitionRows,
    #[strum(to_string = "to use the window's results, aggregate it in a subquery first")]
    AggregateFirst,
    #[strum(to_string = "to keep only some of the results, write the condition in HAVING")]
    UseHaving,
    #[strum(to_string = "add OVER (PARTITION BY k ORDER BY ts), with your key and time column")]
    AddOver,
    #[strum(to_string = "add ORDER BY and the time column")]
    AddOrderBy,
    #[strum(to_string = "write the window out in full")]
    WriteWindowOut,
    #[strum(to_string = "ROWS UNBOUNDED PRECEDING gives a running result, which sees no later row, even of equal time")]
    RunningFrame,
    #[strum(to_string = "for ROWS BETWEEN n PRECEDING AND m PRECEDING, compute ROWS n - m PRECEDING in a subquery, \
        and take LAG(result, m) with the same PARTITION BY; for COUNT, take LAG(result, m, 0)")]
    LagFrame,

    // Patterns.
    #[strum(
        to_string = "ONE ROW PER MATCH gives a single row, which MEASURES can fill with FIRST, LAST and aggregates"
    )]
    OneRowPerMatch,
    #[strum(to_string = "write a plain group in its place: with one row a match, the result is the same")]
    DropExclusion,
    #[strum(to_string = "add MEASURES, such as COUNT(*) AS n")]
    AddMeasures,
    #[strum(to_string = "in a pattern, write PREV")]
    UsePrev,
    #[strum(to_string = "outside a pattern, write LAG(x) OVER (PARTITION BY k ORDER BY ts)")]
    UseLag,
    #[strum(to_string = "compute it before the pattern, in a subquery, with LAG and the pattern's PARTITION BY")]
    LagBeforePattern,

    // Joins.
    #[strum(to_string = "if only rows that are close in time belong together, add a bound such as \
        b.ts BETWEEN a.ts - INTERVAL '1' SECOND AND a.ts; \
        to pair each row with the other side's latest, write ASOF JOIN ... AND a.ts >= b.ts")]
    BoundJoin,
    #[strum(to_string = "in BETWEEN, the earlier bound comes first")]
    SwapBounds,
    #[strum(to_string = "filter the right side in a subquery")]
    FilterRightSide,
    #[strum(to_string = "move it to WHERE")]
    MoveToWhere,
    #[strum(to_string = "write JOIN, and list the columns that both sides have in USING (...)")]
    NameJoinColumns,

    // Calls of C.
    #[strum(to_string = "call it with no OVER, in the select list or HAVING, with FROM s [ROWS {0} PRECEDING]")]
    CallOverRows(usize),
    #[strum(to_string = "pass it in units of 1/{0}, as CAST(x * {0} AS BIGINT); for a field of a row, in a subquery")]
    ScaleForC(u64),
    #[strum(to_string = "call it as f() OVER (ORDER BY t); in MEASURES, read a field of its state as V.field")]
    ReadState,

    // C files.
    #[strum(to_string = "copy its text into this file")]
    CopyHeader,
    #[strum(to_string = "write it as a function")]
    MacroAsFunction,
    #[strum(to_string = "write a #define for each value")]
    EnumAsDefines,
    #[strum(to_string = "if it never changes, declare it const")]
    DeclareConst,
    #[strum(to_string = "move it to the top of the file")]
    MoveStruct,
    #[strum(to_string = "pass a reference, as in int &x, or an array, as in int x[4]")]
    UseReference,
    #[strum(to_string = "write auto &")]
    AutoReference,
    #[strum(to_string = "write the type in place of auto")]
    NameType,
    #[strum(to_string = "write the character's code as a number")]
    CharacterCode,
    #[strum(to_string = "write a for loop that counts to the most rounds that can be needed, and leave it with break")]
    BoundedLoop,
    #[strum(to_string = "write it with if and else")]
    SwitchAsIf,
    #[strum(to_string = "give it a value where it is declared")]
    Initialise,
    #[strum(to_string = "make the change in a statement of its own")]
    SplitStatement,
    #[strum(to_string = "leave out the &")]
    CopyResult,
    #[strum(to_string = "write std::abs")]
    StdAbs,
    #[strum(to_string = "cast both arguments to the same type")]
    CastArguments,
    #[strum(to_string = "use double")]
    UseDouble,
}
