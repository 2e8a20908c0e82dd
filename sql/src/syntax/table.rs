//! What follows FROM: tables, their windows, and joins.

use super::ast::{Bracket, Expr, Extent, Join, JoinKind, Source, Table, WindowFunction, Windowed};
use super::lexer::TokenKind;
use super::parser::{Parser, Result};
use crate::Span;
use crate::hint::Hint;

impl Parser<'_> {
    pub fn table(&mut self) -> Result<Box<Table>> {
        self.nested(|p| {
            let start = p.here();
            let source = p.source()?;
            let mut table = p.decorated(source, start)?;
            while p.eat("MATCH_RECOGNIZE") {
                p.wrap()?;
                let source = Source::Match(p.match_recognize(table)?);
                table = p.decorated(source, start)?;
            }
            Ok(table)
        })
    }

    /// The alias and the bracket window, in either order.
    fn decorated(&mut self, source: Source, start: Span) -> Result<Box<Table>> {
        let before = self.bracket()?;
        self.refuse("FOR UPDATE", "FOR UPDATE is not supported", None)?;
        let as_of = self.clause("FOR SYSTEM_TIME AS OF", Self::sum)?;
        for word in ["TABLESAMPLE (", "PIVOT (", "UNPIVOT ("] {
            self.refuse(word, &format!("{} is not supported", word.trim_end_matches(" (")), None)?;
        }
        let alias = self.alias()?;
        let columns = if alias.is_some() { self.column_names()? } else { Vec::new() };
        let bracket = if before.is_some() { before } else { self.bracket()? };
        Ok(Box::new(Table { source, alias, columns, bracket, as_of, span: self.since(start) }))
    }

    fn source(&mut self) -> Result<Source> {
        self.refuse("LATERAL", "LATERAL is not supported", None)?;
        self.refuse("UNNEST (", "UNNEST is not supported", None)?;
        for words in ["VALUES (", "( VALUES"] {
            self.refuse(words, "VALUES is not supported", Hint::LookUpByCase)?;
        }
        if self.at("TABLE (") {
            self.take();
            self.parenthesised(Self::windowed)
        } else if self.peek().kind == TokenKind::Word && self.is_ahead(1, "(") {
            self.windowed()
        } else {
            self.name_or_query()
        }
    }

    fn name_or_query(&mut self) -> Result<Source> {
        if self.at("(") {
            return Ok(Source::Query(Box::new(self.parenthesised(Self::query)?)));
        }
        self.name("a stream, a view or a subquery").map(Source::Named)
    }

    fn windowed(&mut self) -> Result<Source> {
        let Some(function) = WindowFunction::named(&self.peek().text) else {
            return Err(self.expected("TUMBLE, HOP, CUMULATE or SESSION"));
        };
        let start = self.take().span;
        self.expect("(")?;
        self.eat("DATA =>");
        self.eat("TABLE");
        let (input, mut partition) = (self.name_or_query()?, Vec::new());
        if function == WindowFunction::Session && self.eat("PARTITION BY") {
            partition = self.session_keys()?;
        }
        self.expect(",")?;
        self.eat("TIMECOL =>");
        self.expect("DESCRIPTOR")?;
        let mut arguments = vec![self.parenthesised(Self::expression)?];
        for label in function.lengths() {
            self.expect(",")?;
            self.eat(label);
            arguments.push(self.expression()?);
        }
        if function != WindowFunction::Session && self.eat(",") {
            self.eat("OFFSET =>");
            arguments.push(self.expression()?);
        }
        self.expect(")")?;
        Ok(Source::Windowed(Box::new(Windowed { function, input, partition, arguments, span: self.since(start) })))
    }

    fn session_keys(&mut self) -> Result<Vec<Expr>> {
        if self.at("(") {
            return self.parenthesised(|p| p.list(Self::expression));
        }
        let mut keys = vec![self.expression()?];
        while !self.at(", DESCRIPTOR (") && !self.at(", TIMECOL =>") && self.eat(",") {
            keys.push(self.expression()?);
        }
        Ok(keys)
    }

    fn bracket(&mut self) -> Result<Option<Box<Bracket>>> {
        let start = self.here();
        if !self.eat("[") {
            return Ok(None);
        }
        let (partition, extent) = (self.partition_by()?, self.extent()?);
        self.expect("]")?;
        Ok(Some(Box::new(Bracket { partition, extent, span: self.since(start) })))
    }

    fn extent(&mut self) -> Result<Extent> {
        if self.eat("UNTIL") {
            return self.expression().map(Extent::Until);
        }
        if self.eat("ROWS") {
            let rows = if self.eat("UNBOUNDED") { None } else { Some(self.expression()?) };
            self.eat("PRECEDING");
            return Ok(Extent::Rows(rows));
        }
        if !self.eat("SIZE") {
            return Err(self.expected("SIZE, ROWS or UNTIL"));
        }
        let (size, advance) = (self.expression()?, self.clause("ADVANCE", Self::expression)?);
        if self.eat("TIME") {
            Ok(Extent::Time { size, advance })
        } else if self.eat("TUPLES") {
            Ok(Extent::Tuples { size, advance })
        } else {
            Err(self.expected("TIME or TUPLES"))
        }
    }

    pub fn joins(&mut self) -> Result<Vec<Join>> {
        let mut joins = Vec::new();
        loop {
            let start = self.here();
            let Some((kind, conditional)) = self.join_kind()? else { return Ok(joins) };
            let mut join = Join { kind, table: self.table()?, on: Vec::new(), using: Vec::new(), span: start };
            if matches!(kind, JoinKind::AsOf { .. }) && self.eat("MATCH_CONDITION") {
                // Snowflake's ASOF JOIN is an outer one.
                (join.kind, join.on) = (JoinKind::AsOf { outer: true }, vec![self.parenthesised(Self::expression)?]);
            }
            if conditional && self.eat("USING") {
                join.using = self.parenthesised(|p| p.list(|p| p.name("a column's name")))?;
            } else if conditional && (join.on.is_empty() || self.at("ON")) {
                self.expect("ON")?;
                join.on.push(self.expression()?);
            }
            join.span = self.since(start);
            joins.push(join);
        }
    }

    /// The kind, and whether ON or USING must follow.
    fn join_kind(&mut self) -> Result<Option<(JoinKind, bool)>> {
        let kinds = [
            (",", JoinKind::Inner, false),
            ("CROSS JOIN", JoinKind::Inner, false),
            ("JOIN", JoinKind::Inner, true),
            ("INNER JOIN", JoinKind::Inner, true),
            ("LEFT JOIN", JoinKind::Outer([true, false]), true),
            ("LEFT OUTER JOIN", JoinKind::Outer([true, false]), true),
            ("RIGHT JOIN", JoinKind::Outer([false, true]), true),
            ("RIGHT OUTER JOIN", JoinKind::Outer([false, true]), true),
            ("FULL JOIN", JoinKind::Outer([true, true]), true),
            ("FULL OUTER JOIN", JoinKind::Outer([true, true]), true),
            ("POSITIONAL JOIN", JoinKind::Positional, false),
            ("ASOF JOIN", JoinKind::AsOf { outer: false }, true),
            ("ASOF INNER JOIN", JoinKind::AsOf { outer: false }, true),
            ("ASOF LEFT JOIN", JoinKind::AsOf { outer: true }, true),
            ("ASOF LEFT OUTER JOIN", JoinKind::AsOf { outer: true }, true),
            ("LEFT ASOF JOIN", JoinKind::AsOf { outer: true }, true),
        ];
        if let Some((_, kind, conditional)) = kinds.into_iter().find(|(words, ..)| self.eat(words)) {
            return Ok(Some((kind, conditional)));
        }
        for words in [
            "OUTER",
            "SEMI",
            "ANTI",
            "LEFT SEMI",
            "LEFT ANTI",
            "RIGHT SEMI",
            "RIGHT ANTI",
            "RIGHT ASOF",
            "ASOF RIGHT",
            "ASOF FULL",
        ] {
            let why = format!("{words} JOIN is not supported");
            self.refuse(words, &why, None)?;
        }
        self.refuse("NATURAL", "NATURAL JOIN is not supported", Hint::NameJoinColumns)?;
        Ok(None)
    }
}
