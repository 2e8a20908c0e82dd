//! Expressions, by precedence climbing.

use super::ast::{Arithmetic, Call, Expr, Kind};
use super::lexer::Class;
use super::parser::{Parsed, Parser};
use crate::{Comparison, Span, literal, names};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Or,
    And,
    Is,
    Comparison,
    Sum,
    Product,
    Operand,
}

const COMPARISONS: [(&str, Comparison); 8] = [
    ("=", Comparison::Equal),
    ("==", Comparison::Equal),
    ("<>", Comparison::NotEqual),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
];

const SUMS: [(&str, Arithmetic); 2] = [("+", Arithmetic::Add), ("-", Arithmetic::Subtract)];
const PRODUCTS: [(&str, Arithmetic); 3] =
    [("*", Arithmetic::Multiply), ("/", Arithmetic::Divide), ("%", Arithmetic::Remainder)];

const SUBQUERY_HELP: &str = "move it to FROM, and join it with a window or ASOF";

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.at_least(Level::Or)
    }

    /// An expression that stops before AND and the comparisons.
    pub fn sum(&mut self) -> Parsed<Expr> {
        self.at_least(Level::Sum)
    }

    fn node(&self, start: Span, kind: Kind) -> Expr {
        Expr { kind: Box::new(kind), span: self.since(start) }
    }

    fn at_least(&mut self, loosest: Level) -> Parsed<Expr> {
        self.nested(|p| {
            let start = p.here();
            let mut left = p.operand()?;
            while let Some(level) = p.next_level()?.filter(|&level| level >= loosest) {
                p.wrap()?;
                let kind = p.continued(left, level)?;
                left = p.node(start, kind);
            }
            Ok(left)
        })
    }

    fn next_level(&self) -> Parsed<Option<Level>> {
        for words in ["LIKE", "NOT LIKE", "ILIKE", "SIMILAR TO", "| |"] {
            self.refuse(words, "text can only be compared whole", "use =, <> or IN")?;
        }
        for symbol in ["&", "|", "^"] {
            self.refuse(symbol, "SQL has no operators on bits", "write a C function, and INCLUDE its file")?;
        }
        let levels = [
            ("OR", Level::Or),
            ("AND", Level::And),
            ("IS", Level::Is),
            ("= == <> != < <= > >= BETWEEN IN NOT", Level::Comparison),
            ("+ -", Level::Sum),
            ("* / %", Level::Product),
            ("::", Level::Operand),
        ];
        Ok(levels.into_iter().find(|(words, _)| self.at_any(words)).map(|(_, level)| level))
    }

    fn continued(&mut self, left: Expr, level: Level) -> Parsed<Kind> {
        match level {
            Level::Or => self.run(left, "OR", Level::And).map(Kind::Or),
            Level::And => self.run(left, "AND", Level::Is).map(Kind::And),
            Level::Is => self.is(left),
            Level::Comparison => self.comparison(left),
            Level::Sum => self.arithmetic(left, &SUMS, Level::Product),
            Level::Product => self.arithmetic(left, &PRODUCTS, Level::Operand),
            Level::Operand => {
                self.take();
                Ok(Kind::Cast { value: left, to: self.data_type()?, or_null: false })
            }
        }
    }

    fn run(&mut self, first: Expr, word: &'static str, level: Level) -> Parsed<Vec<Expr>> {
        let mut operands = vec![first];
        while self.eat(word) {
            operands.push(self.at_least(level)?);
        }
        Ok(operands)
    }

    fn arithmetic(&mut self, first: Expr, operators: &[(&'static str, Arithmetic)], level: Level) -> Parsed<Kind> {
        let mut rest = Vec::new();
        while let Some(&(_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            rest.push((operator, self.at_least(level)?));
        }
        Ok(Kind::Arithmetic(first, rest))
    }

    fn is(&mut self, value: Expr) -> Parsed<Kind> {
        self.take();
        let (start, negated) = (value.span, self.eat("NOT"));
        let kind = if self.eat("NULL") || self.eat("UNKNOWN") {
            Kind::IsNull(value)
        } else if self.at_any("TRUE FALSE") {
            Kind::Is(value, self.take().is("TRUE"))
        } else if self.eat("DISTINCT FROM") {
            Kind::Distinct(value, self.sum()?)
        } else {
            return Err(self.expected("NULL, TRUE, FALSE or DISTINCT FROM"));
        };
        Ok(if negated { Kind::Not(self.node(start, kind)) } else { kind })
    }

    fn comparison(&mut self, value: Expr) -> Parsed<Kind> {
        if let Some(&(_, comparison)) = COMPARISONS.iter().find(|(symbol, _)| self.eat(symbol)) {
            return Ok(Kind::Compare(comparison, value, self.sum()?));
        }
        let negated = self.eat("NOT");
        if self.eat("IN") {
            return Ok(Kind::In { value, list: self.parenthesised(|p| p.list(Self::expression))?, negated });
        }
        if !self.eat("BETWEEN") {
            return Err(self.expected("IN or BETWEEN"));
        }
        let low = self.sum()?;
        self.expect("AND")?;
        Ok(Kind::Between { value, low, high: self.sum()?, negated })
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.here();
        for words in ["SELECT", "EXISTS ("] {
            self.refuse(words, "a subquery cannot stand in an expression", SUBQUERY_HELP)?;
        }
        let kind = if self.at("(") {
            *self.parenthesised(Self::expression)?.kind
        } else if self.eat("NOT") {
            Kind::Not(self.at_least(Level::Is)?)
        } else if self.at_any("+ -") {
            self.signed()?
        } else if self.eat("CASE") {
            self.case()?
        } else if let Some(literal) = self.literal()? {
            literal
        } else if self.eat("*") {
            Kind::Star(None)
        } else {
            self.named()?
        };
        Ok(self.node(start, kind))
    }

    fn signed(&mut self) -> Parsed<Kind> {
        let negative = self.take().text == "-";
        if negative && self.peek().class == Class::Number {
            return Ok(Kind::Number(format!("-{}", self.take().text)));
        }
        let value = self.at_least(Level::Operand)?;
        Ok(if negative { Kind::Negate(value) } else { *value.kind })
    }

    fn literal(&mut self) -> Parsed<Option<Kind>> {
        let (class, next) = (self.peek().class, self.ahead(1).class);
        Ok(Some(match class {
            Class::Number => Kind::Number(self.take().text),
            Class::Text => Kind::Text(self.take().text),
            _ if self.eat("NULL") => Kind::Null,
            _ if self.at_any("TRUE FALSE") => Kind::Boolean(self.take().is("TRUE")),
            _ if next == Class::Text && self.eat("DATE") => Kind::Date(self.take().text),
            _ if next == Class::Text && self.eat("TIMESTAMP") => Kind::Timestamp(self.take().text),
            _ if matches!(next, Class::Text | Class::Number) && self.eat("INTERVAL") => self.interval()?,
            _ => return Ok(None),
        }))
    }

    /// `'2' SECOND`, `2 SECONDS`, `'1:30' MINUTE TO SECOND` or `'1 hour 30 minutes'`.
    fn interval(&mut self) -> Parsed<Kind> {
        let amount = self.take();
        let parts = if amount.text.trim_end().ends_with(char::is_alphabetic) {
            let parts = literal::interval_parts(&amount.text).unwrap_or_default().into_iter();
            parts.map(|(count, unit)| Ok((count, self.unit_named(unit, amount.span)?))).collect::<Parsed<_>>()?
        } else {
            let first = self.interval_field()?;
            let last = self.clause("TO", Self::interval_field)?.unwrap_or(first);
            literal::interval_fields(&amount.text, first, last).unwrap_or_default()
        };
        let Some(nanoseconds) = literal::interval_length(&parts, amount.text.trim_start().starts_with('-')) else {
            let error = self.error(amount.span, format!("{} is no length of time", names::shown(&amount.text)));
            return Err(error.help("write, for instance, INTERVAL '1.5' SECOND, in whole nanoseconds"));
        };
        let days = parts.iter().all(|&(_, unit)| unit >= literal::DAY) && nanoseconds % i128::from(literal::DAY) == 0;
        Ok(Kind::Interval { nanoseconds, days })
    }

    fn interval_field(&mut self) -> Parsed<i64> {
        let unit = self.unit()?;
        // The field's precision only allows digits, and all are allowed.
        self.clause("(", |p| p.count("a field's precision", 0, 18).and_then(|_| p.expect(")")))?;
        Ok(unit)
    }

    fn unit(&mut self) -> Parsed<i64> {
        if !matches!(self.peek().class, Class::Word | Class::Text) {
            return Err(self.expected("a unit of time, such as SECOND"));
        }
        let name = self.take();
        self.unit_named(&name.text, name.span)
    }

    fn unit_named(&self, name: &str, span: Span) -> Parsed<i64> {
        let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
        if ["MONTH", "QUARTER", "YEAR"].iter().any(|unit| names::same(unit, singular)) {
            let error = self.error(span, "months and years are not supported, since their lengths differ");
            return Err(error.help("in an interval, use DAY or WEEK; EXTRACT takes HOUR, MINUTE or SECOND"));
        }
        let unit = literal::UNITS.iter().find(|(unit, _)| names::same(unit, singular));
        let known = literal::UNITS.iter().map(|&(unit, _)| unit);
        unit.map(|&(_, length)| length).ok_or_else(|| names::unknown(self.sources(), span, "unit of time", name, known))
    }

    fn case(&mut self) -> Parsed<Kind> {
        let operand = if self.at("WHEN") { None } else { Some(self.expression()?) };
        let mut branches = Vec::new();
        self.expect("WHEN")?;
        while branches.is_empty() || self.eat("WHEN") {
            let condition = self.expression()?;
            self.expect("THEN")?;
            branches.push((condition, self.expression()?));
        }
        let otherwise = self.clause("ELSE", Self::expression)?;
        self.expect("END")?;
        Ok(Kind::Case { operand, branches, otherwise })
    }

    fn named(&mut self) -> Parsed<Kind> {
        if !self.at_name() {
            return Err(self.expected("an expression"));
        }
        let prefixed = self.at_any("RUNNING FINAL") && self.ahead(1).class == Class::Word && self.is_ahead(2, "(");
        let semantics = (prefixed && !self.keyword(self.ahead(1))).then(|| self.take());
        let name = self.name("an expression")?;
        if self.eat("(") {
            let span = name.span;
            return self.call(Call { name, arguments: Vec::new(), filter: None, over: None, semantics, span });
        }
        if !self.eat(".") {
            return Ok(Kind::Column { table: None, name });
        }
        if self.eat("*") {
            return Ok(Kind::Star(Some(name)));
        }
        Ok(Kind::Column { table: Some(name), name: self.any_name("a column's name")? })
    }

    fn call(&mut self, mut call: Call) -> Parsed<Kind> {
        let upper = call.name.text.to_ascii_uppercase();
        if let Some(kind) = self.special_form(&upper)? {
            return self.expect(")").map(|()| kind);
        }
        let why = "DISTINCT in an aggregate is not supported";
        self.refuse("DISTINCT", why, "group by the value in a subquery, and aggregate that subquery's rows")?;
        self.eat("ALL");
        if !self.at(")") {
            call.arguments = self.list(Self::expression)?;
        }
        if call.arguments.len() == 1 && ["FLOOR", "CEIL", "CEILING"].contains(&upper.as_str()) && self.eat("TO") {
            let kind = Kind::Truncate { unit: self.unit()?, value: call.arguments.remove(0), up: upper != "FLOOR" };
            return self.expect(")").map(|()| kind);
        }
        self.null_treatment(&upper)?;
        self.refuse("ORDER BY", "an aggregate sees its rows in their order of arrival", "leave out ORDER BY")?;
        self.expect(")")?;
        self.null_treatment(&upper)?;
        if self.at("FILTER (") {
            self.take();
            call.filter = Some(self.parenthesised(|p| p.expect("WHERE").and_then(|()| p.expression()))?);
        }
        call.over = self.clause("OVER", Self::window)?.map(Box::new);
        call.span = self.since(call.span);
        Ok(Kind::Call(call))
    }

    /// Takes the words that say what the function does in any case, and refuses the others.
    fn null_treatment(&mut self, function: &str) -> Parsed<()> {
        if function == "LAG" {
            self.eat("RESPECT NULLS");
            return self.refuse("IGNORE NULLS", "LAG cannot skip NULLs", "use LAST_VALUE, which does");
        }
        if function.ends_with("_VALUE") {
            self.eat("IGNORE NULLS");
        }
        self.refuse("RESPECT NULLS", "aggregates always skip NULLs", "give NULL a value with COALESCE")
    }

    /// The inside of a call whose arguments are not all expressions.
    fn special_form(&mut self, function: &str) -> Parsed<Option<Kind>> {
        let argument = |p: &mut Self, separator| p.expect(separator).and_then(|()| p.expression());
        Ok(Some(match function {
            "CAST" | "TRY_CAST" => {
                let value = self.expression()?;
                self.expect("AS")?;
                Kind::Cast { value, to: self.data_type()?, or_null: function != "CAST" }
            }
            "EXTRACT" => Kind::Extract { unit: self.unit()?, from: argument(self, "FROM")? },
            "DATE_TRUNC" => Kind::Truncate { unit: self.unit()?, value: argument(self, ",")?, up: false },
            "TIMESTAMPDIFF" => {
                Kind::TimestampDiff { unit: self.unit()?, from: argument(self, ",")?, to: argument(self, ",")? }
            }
            "TIMESTAMPADD" => {
                Kind::TimestampAdd { unit: self.unit()?, count: argument(self, ",")?, to: argument(self, ",")? }
            }
            _ => return Ok(None),
        }))
    }
}
