//! SELECT, UNION ALL, WITH and window specifications.

use super::ast::{Branch, Expr, Frame, FrameStart, Item, Name, Query, Select, View, Window};
use super::parser::{Parsed, Parser};

impl Parser<'_> {
    pub fn query(&mut self) -> Parsed<Query> {
        self.nested(|p| {
            let start = p.here();
            p.refuse("WITH RECURSIVE", "a query cannot be recursive", "for runs of rows, use MATCH_RECOGNIZE")?;
            let with = p.clause("WITH", |p| p.list(Self::with_clause))?.unwrap_or_default();
            let mut branches = vec![p.branch()?];
            while p.union_all()? {
                branches.push(p.branch()?);
            }
            let order = p.order_by()?.map(Box::new);
            for word in ["LIMIT", "OFFSET", "FETCH"] {
                let way_round = "number the rows with ROW_NUMBER() OVER (), and filter on that";
                p.refuse(word, &format!("{word} is not supported"), way_round)?;
            }
            Ok(Query { with, branches, order, span: p.since(start) })
        })
    }

    fn union_all(&mut self) -> Parsed<bool> {
        if self.eat("UNION ALL") {
            return Ok(true);
        }
        for word in ["UNION", "INTERSECT", "EXCEPT"] {
            let why = format!("{word} would have to remember every row of a stream");
            self.refuse(word, &why, "UNION ALL merges streams, and a join compares them within a window")?;
        }
        Ok(false)
    }

    fn with_clause(&mut self) -> Parsed<View> {
        let (name, columns) = (self.name("a name for the query")?, self.column_names()?);
        self.expect("AS")?;
        Ok(View { name, columns, query: self.parenthesised(Self::query)? })
    }

    fn branch(&mut self) -> Parsed<Branch> {
        if self.at("(") {
            return Ok(Branch::Nested(Box::new(self.parenthesised(Self::query)?)));
        }
        self.select().map(Branch::Select)
    }

    fn select(&mut self) -> Parsed<Box<Select>> {
        let start = self.here();
        self.expect("SELECT")?;
        let why = "DISTINCT would have to remember every row of a stream";
        self.refuse("DISTINCT", why, "use GROUP BY in a window, or keep the rows whose ROW_NUMBER() is 1")?;
        self.eat("ALL");
        let items = self.list(Self::item)?;
        self.expect("FROM")?;
        let (from, joins) = (self.table()?, self.joins()?);
        Ok(Box::new(Select {
            items,
            from,
            joins,
            filter: self.clause("WHERE", Self::expression)?,
            group: self.clause("GROUP BY", Self::keys)?.unwrap_or_default(),
            having: self.clause("HAVING", Self::expression)?,
            windows: self.clause("WINDOW", |p| p.list(Self::named_window))?.unwrap_or_default(),
            qualify: self.clause("QUALIFY", Self::expression)?,
            span: self.since(start),
        }))
    }

    pub fn item(&mut self) -> Parsed<Item> {
        Ok(Item { value: self.expression()?, alias: self.alias()? })
    }

    fn keys(&mut self) -> Parsed<Vec<Expr>> {
        for words in ["ROLLUP (", "CUBE (", "GROUPING SETS"] {
            self.refuse(words, "grouping sets are not supported", "write a SELECT for each set, with UNION ALL")?;
        }
        self.list(Self::expression)
    }

    pub fn partition_by(&mut self) -> Parsed<Vec<Expr>> {
        Ok(self.clause("PARTITION BY", |p| p.list(Self::expression))?.unwrap_or_default())
    }

    pub fn order_by(&mut self) -> Parsed<Option<Expr>> {
        self.clause("ORDER BY", |p| {
            let time = p.expression()?;
            p.refuse("DESC", "a stream can be ordered only by rising time", "leave out DESC")?;
            p.eat("ASC");
            let way_round = "name the time column alone; rows of equal time keep their order of arrival";
            p.refuse(",", "a stream can be ordered only by its time column", way_round)?;
            Ok(time)
        })
    }

    fn named_window(&mut self) -> Parsed<(Name, Window)> {
        let name = self.name("the window's name")?;
        self.expect("AS")?;
        Ok((name, self.window()?))
    }

    pub fn window(&mut self) -> Parsed<Window> {
        if !self.at("(") {
            return Ok(Window { base: Some(self.name("a window's name or `(`")?), ..Window::default() });
        }
        self.parenthesised(|p| {
            let named = p.at_name() && !p.at_any("PARTITION ORDER ROWS RANGE GROUPS") && !p.is_ahead(1, "BY");
            let base = named.then(|| p.take());
            Ok(Window { base, partition: p.partition_by()?, order: p.order_by()?, frame: p.frame()? })
        })
    }

    fn frame(&mut self) -> Parsed<Option<Frame>> {
        self.refuse("GROUPS", "GROUPS frames are not supported", "use ROWS or RANGE")?;
        let range = self.eat("RANGE");
        if !range && !self.eat("ROWS") {
            return Ok(None);
        }
        let between = self.eat("BETWEEN");
        let start = if self.eat("CURRENT ROW") {
            FrameStart::Current
        } else {
            let start = if self.eat("UNBOUNDED") { FrameStart::Unbounded } else { FrameStart::Preceding(self.sum()?) };
            self.refuse("FOLLOWING", "a frame cannot reach rows that have not come yet", "use PRECEDING")?;
            self.expect("PRECEDING")?;
            start
        };
        if between {
            self.expect("AND")?;
            if !self.eat("CURRENT ROW") {
                let error = self.error(self.here(), "a frame must end at CURRENT ROW");
                return Err(error.help("to leave out the latest rows, take LAG of the result in an outer query"));
            }
        }
        self.refuse("EXCLUDE", "EXCLUDE is not supported", "take LAG of the result in an outer query")?;
        Ok(Some(Frame { range, start }))
    }
}
