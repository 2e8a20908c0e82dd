//! SELECT, UNION ALL, WITH and window specifications.

use super::ast::{Branch, Expr, Frame, FrameStart, Item, Kind, Name, Query, Select, SortKey, View, Window};
use super::parser::{Parser, Result};
use crate::hint::Hint;

impl Parser<'_> {
    pub fn query(&mut self) -> Result<Query> {
        self.nested(|p| {
            let start = p.here();
            p.refuse("WITH RECURSIVE", "a query cannot be recursive", None)?;
            let with = p.clause("WITH", |p| p.list(Self::with_clause))?.unwrap_or_default();
            let (mut branches, mut distinct) = (vec![p.branch()?], 0);
            while p.eat("UNION") {
                if !p.eat("ALL") {
                    p.eat("DISTINCT");
                    distinct = branches.len() + 1;
                }
                branches.push(p.branch()?);
            }
            for word in ["INTERSECT", "EXCEPT"] {
                p.refuse(word, &format!("{word} is not supported"), None)?;
            }
            let (order, (limit, offset)) = (p.order_by()?, p.limit_and_offset()?);
            if let [Branch::Select(select)] = &mut branches[..] {
                select.emits_changes |= p.emit_changes()?;
            }
            let is_bare =
                with.is_empty() && branches.len() == 1 && order.is_empty() && limit.is_none() && offset.is_none();
            if let Some(Branch::Nested(query)) = branches.pop_if(|only| is_bare && matches!(only, Branch::Nested(_))) {
                return Ok(*query);
            }
            Ok(Query { with, branches, distinct, order, limit, offset, span: p.since(start) })
        })
    }

    fn limit_and_offset(&mut self) -> Result<(Option<Expr>, Option<Expr>)> {
        let (mut limit, offset) = (self.clause("LIMIT", Self::sum)?, self.clause("OFFSET", Self::sum)?);
        let _ = offset.is_none() || self.eat("ROWS") || self.eat("ROW");
        if limit.is_none() && (self.eat("FETCH FIRST") || self.eat("FETCH NEXT")) {
            limit = Some(self.sum()?);
            let _ = self.eat("ROWS") || self.eat("ROW");
            self.refuse("WITH TIES", "WITH TIES is not supported", None)?;
            self.expect("ONLY")?;
        }
        Ok((if limit.is_some() { limit } else { self.clause("LIMIT", Self::sum)? }, offset))
    }

    fn emit_changes(&mut self) -> Result<bool> {
        if self.at("EMIT") && !self.is_ahead(1, "CHANGES") {
            return Err(self.error(self.here(), "the only EMIT that is supported is EMIT CHANGES"));
        }
        Ok(self.eat("EMIT CHANGES"))
    }

    fn with_clause(&mut self) -> Result<View> {
        let (name, columns) = (self.name("a name for the query")?, self.column_names()?);
        self.expect("AS")?;
        Ok(View { name, columns, query: self.parenthesised(Self::query)? })
    }

    fn branch(&mut self) -> Result<Branch> {
        if self.at("(") {
            return Ok(Branch::Nested(Box::new(self.parenthesised(Self::query)?)));
        }
        self.select().map(Branch::Select)
    }

    fn select(&mut self) -> Result<Box<Select>> {
        let start = self.here();
        self.expect("SELECT")?;
        self.refuse("DISTINCT ON", "DISTINCT ON is not supported", Hint::DistinctByRowNumber)?;
        let distinct = !self.eat("ALL") && self.eat("DISTINCT");
        let items = self.list(Self::item)?;
        self.expect("FROM")?;
        let (from, joins) = (self.table()?, self.joins()?);
        Ok(Box::new(Select {
            distinct,
            items,
            from,
            joins,
            filter: self.clause("WHERE", Self::expression)?,
            group: self.clause("GROUP BY", Self::keys)?.unwrap_or_default(),
            having: self.clause("HAVING", Self::expression)?,
            windows: self.clause("WINDOW", |p| p.list(Self::named_window))?.unwrap_or_default(),
            qualify: self.clause("QUALIFY", Self::expression)?,
            emits_changes: self.emit_changes()?,
            span: self.since(start),
        }))
    }

    pub fn item(&mut self) -> Result<Item> {
        let (mut value, alias) = (self.expression()?, self.alias()?);
        if let (Kind::Call(call), Some(alias)) = (&mut *value.kind, &alias)
            && call.name.is("ROW_NUMBER")
        {
            call.is_bounded = self.is_bounded_anywhere(alias);
        }
        Ok(Item { value, alias })
    }

    fn keys(&mut self) -> Result<Vec<Expr>> {
        self.refuse("ALL", "GROUP BY ALL is not supported", None)?;
        for words in ["ROLLUP (", "CUBE (", "GROUPING SETS"] {
            self.refuse(words, "grouping sets are not supported", Hint::SelectEachSet)?;
        }
        self.list(Self::expression)
    }

    pub fn partition_by(&mut self) -> Result<Vec<Expr>> {
        Ok(self.clause("PARTITION BY", |p| p.list(Self::expression))?.unwrap_or_default())
    }

    pub fn order_by(&mut self) -> Result<Vec<SortKey>> {
        let key = |p: &mut Self| {
            let (value, descending) = (p.expression()?, !p.eat("ASC") && p.eat("DESC"));
            Ok(SortKey { value, descending, nulls_first: !p.eat("NULLS LAST") && p.eat("NULLS FIRST") })
        };
        Ok(self.clause("ORDER BY", |p| p.list(key))?.unwrap_or_default())
    }

    fn named_window(&mut self) -> Result<(Name, Window)> {
        for words in ["TUMBLING (", "HOPPING (", "SESSION ("] {
            self.refuse(words, &format!("WINDOW {} is not supported", words.trim_end_matches(" (")), None)?;
        }
        let name = self.name("the window's name")?;
        self.expect("AS")?;
        Ok((name, self.window()?))
    }

    pub fn window(&mut self) -> Result<Window> {
        if !self.at("(") {
            return Ok(Window { base: Some(self.name("a window's name or `(`")?), ..Window::default() });
        }
        self.parenthesised(|p| {
            let named = p.at_name() && !p.at_any("PARTITION ORDER ROWS RANGE GROUPS") && !p.is_ahead(1, "BY");
            let base = named.then(|| p.take());
            Ok(Window { base, partition: p.partition_by()?, order: p.order_by()?, frame: p.frame()? })
        })
    }

    fn frame(&mut self) -> Result<Option<Frame>> {
        self.refuse("GROUPS", "GROUPS frames are not supported", None)?;
        let range = self.eat("RANGE");
        if !range && !self.eat("ROWS") {
            return Ok(None);
        }
        let between = self.eat("BETWEEN");
        let start = if self.eat("CURRENT ROW") {
            FrameStart::Current
        } else {
            let start = if self.eat("UNBOUNDED") { FrameStart::Unbounded } else { FrameStart::Preceding(self.sum()?) };
            self.refuse("FOLLOWING", "a frame cannot reach rows that have not come yet", None)?;
            self.expect("PRECEDING")?;
            start
        };
        if between {
            self.expect("AND")?;
            if !self.eat("CURRENT ROW") {
                let ends_earlier = !range && self.is_ahead(1, "PRECEDING") && matches!(start, FrameStart::Preceding(_));
                let hint = ends_earlier.then_some(Hint::LagFrame);
                let error = self.error(self.here(), "a frame must end at CURRENT ROW");
                return Err(error.hint(hint));
            }
        }
        self.refuse("EXCLUDE", "EXCLUDE is not supported", None)?;
        Ok(Some(Frame { range, start }))
    }
}
