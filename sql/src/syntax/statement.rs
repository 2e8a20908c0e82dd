//! Statements and types.

use super::ast::{Name, Statement, Stream, View};
use super::lexer::Class;
use super::parser::{Parsed, Parser};
use crate::{Type, limits, names};

const TYPES: &str = "BOOLEAN TINYINT SMALLINT INT INTEGER BIGINT DECIMAL NUMERIC DATE TIMESTAMP CHAR VARCHAR STRING";

impl Parser<'_> {
    pub fn statements(mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        while self.peek().class != Class::End {
            if self.eat(";") {
                continue;
            }
            statements.push(self.statement()?);
            if self.peek().class != Class::End {
                self.expect(";")?;
            }
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Parsed<Statement> {
        if self.eat("CREATE") {
            return self.declaration();
        }
        if self.eat("INCLUDE") {
            return Ok(Statement::Include(self.text("a file's name in single quotes")?));
        }
        if self.eat("INSERT") {
            self.expect("INTO")?;
            let (name, columns) = (self.name("the output's name")?, self.column_names()?);
            return Ok(Statement::Output(View { name, columns, query: self.query()? }));
        }
        if !self.at_any("SELECT WITH (") {
            let error = self.expected("CREATE, INCLUDE, INSERT INTO or SELECT");
            let meant = names::nearest(&self.peek().text, ["SELECT"]);
            return Err(if meant.is_some() { error.help("did you mean SELECT?") } else { error });
        }
        let name = Name { text: "result".to_owned(), span: self.here() };
        Ok(Statement::Output(View { name, columns: Vec::new(), query: self.query()? }))
    }

    fn declaration(&mut self) -> Parsed<Statement> {
        // Everything lasts for one run and is declared once, so these words ask for nothing.
        self.eat("OR REPLACE");
        let _ = self.eat("TEMPORARY") || self.eat("TEMP");
        if self.eat("STREAM") || self.eat("TABLE") {
            self.eat("IF NOT EXISTS");
            self.stream().map(Statement::Stream)
        } else if self.eat("VIEW") {
            self.eat("IF NOT EXISTS");
            let (name, columns) = (self.name("the view's name")?, self.column_names()?);
            self.expect("AS")?;
            Ok(Statement::View(View { name, columns, query: self.query()? }))
        } else if self.eat("FUNCTION") {
            self.function()
        } else if self.eat("PARAMETER") {
            let (name, ty) = self.typed_name()?;
            self.expect("DEFAULT")?;
            Ok(Statement::Parameter { name, ty, default: self.expression()? })
        } else {
            Err(self.expected("STREAM, TABLE, VIEW, FUNCTION or PARAMETER"))
        }
    }

    fn function(&mut self) -> Parsed<Statement> {
        let name = self.name("the function's name")?;
        let arguments = self.parenthesised(|p| if p.at(")") { Ok(Vec::new()) } else { p.list(Self::typed_name) })?;
        self.expect("RETURNS")?;
        let returns = self.data_type()?;
        self.eat("LANGUAGE SQL");
        self.eat("DETERMINISTIC");
        self.expect("RETURN")?;
        Ok(Statement::Function { name, arguments, returns, body: self.expression()? })
    }

    /// The names in parentheses that may follow a view's or a table's.
    pub fn column_names(&mut self) -> Parsed<Vec<Name>> {
        if !self.at("(") || ["SELECT", "WITH", "("].iter().any(|word| self.is_ahead(1, word)) {
            return Ok(Vec::new());
        }
        self.parenthesised(|p| p.list(|p| p.name("a column's name")))
    }

    fn stream(&mut self) -> Parsed<Stream> {
        let name = self.name("the stream's name")?;
        self.refuse("AS", "a stream is an input, and cannot be defined by a query", "write CREATE VIEW")?;
        let mut stream = Stream { name, columns: Vec::new(), watermark: None, options: Vec::new() };
        self.parenthesised(|p| p.list(|p| p.stream_element(&mut stream)))?;
        if self.eat("WITH") {
            stream.options = self.parenthesised(|p| p.list(Self::option))?;
        }
        Ok(stream)
    }

    fn stream_element(&mut self, stream: &mut Stream) -> Parsed<()> {
        let start = self.here();
        if self.eat("WATERMARK FOR") {
            let column = self.name("the time column")?;
            self.expect("AS")?;
            if stream.watermark.replace((column, self.expression()?)).is_some() {
                return Err(self.error(self.since(start), "a stream can have only one WATERMARK"));
            }
            return Ok(());
        }
        self.refuse("PRIMARY KEY", "the engine does not check keys", "leave out PRIMARY KEY")?;
        let name = self.name("a column's name")?;
        self.refuse("AS", "a declaration cannot compute a column", "compute it in a view")?;
        stream.columns.push((name, if self.at_any(", )") { None } else { Some(self.data_type()?) }));
        self.refuse("PRIMARY KEY", "the engine does not check keys", "leave out PRIMARY KEY")?;
        self.refuse("NOT NULL", "every column may be NULL", "leave out NOT NULL, and filter with IS NOT NULL")?;
        self.refuse("DEFAULT", "a column cannot have a default", "use COALESCE in the query")?;
        self.eat("NULL");
        self.clause("COMMENT", |p| p.text("a comment in single quotes")).map(drop)
    }

    fn option(&mut self) -> Parsed<(Name, Name)> {
        let key = if self.peek().class == Class::Text { self.take() } else { self.any_name("an option")? };
        self.expect("=")?;
        let bare = self.peek().class == Class::Number || self.at_any("TRUE FALSE");
        Ok((key, if bare { self.take() } else { self.text("the option's value in single quotes")? }))
    }

    fn typed_name(&mut self) -> Parsed<(Name, Type)> {
        Ok((self.name("a name")?, self.data_type()?))
    }

    pub fn data_type(&mut self) -> Parsed<Type> {
        if self.peek().class != Class::Word {
            return Err(self.expected("a type"));
        }
        let name = self.take();
        Ok(match name.text.to_ascii_uppercase().as_str() {
            "BOOLEAN" | "BOOL" => Type::Boolean,
            "TINYINT" | "INT1" => Type::TinyInt,
            "SMALLINT" | "INT2" => Type::SmallInt,
            "INT" | "INTEGER" | "INT4" => Type::Int,
            "BIGINT" | "INT8" | "LONG" => Type::BigInt,
            "DECIMAL" | "DEC" | "NUMERIC" => self.decimal()?,
            "DATE" => Type::Date,
            "TIMESTAMP" | "DATETIME" | "TIMESTAMP_LTZ" | "TIMESTAMPTZ" => {
                let precision = self.size("a TIMESTAMP's precision", 0, 9)?.unwrap_or(6) as u8;
                // Every time is an instant in UTC, so these are one type.
                let _ = self.eat("WITHOUT TIME ZONE") || self.eat("WITH TIME ZONE") || self.eat("WITH LOCAL TIME ZONE");
                Type::Timestamp { precision }
            }
            "CHAR" | "CHARACTER" | "VARCHAR" | "STRING" | "TEXT" => {
                self.eat("VARYING");
                Type::Text { length: self.size("a text's length", 1, u32::MAX)? }
            }
            float @ ("FLOAT" | "DOUBLE" | "REAL" | "FLOAT4" | "FLOAT8") => {
                let message = format!("{float} is not supported, since the engine is exact; use DECIMAL");
                return Err(self
                    .error(name.span, message)
                    .help("DECIMAL(18,6) has 12 digits before the point, 6 after"));
            }
            _ => return Err(names::unknown(self.sources(), name.span, "type", &name.text, TYPES.split(' '))),
        })
    }

    fn size(&mut self, what: &str, low: u32, high: u32) -> Parsed<Option<u32>> {
        if self.at("(") { self.parenthesised(|p| p.count(what, low, high)).map(Some) } else { Ok(None) }
    }

    fn decimal(&mut self) -> Parsed<Type> {
        if !self.at("(") {
            return Err(self.expected("DECIMAL's precision and scale").help("write, for instance, DECIMAL(18,4)"));
        }
        self.parenthesised(|p| {
            let precision = p.count("a DECIMAL's precision", 1, limits::DIGITS.into())?;
            let scale = p.clause(",", |p| p.count("this DECIMAL's scale", 0, precision))?.unwrap_or(0);
            Ok(Type::Decimal { precision: precision as u8, scale: scale as u8 })
        })
    }
}
