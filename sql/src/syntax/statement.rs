//! Statements.

use super::ast::{Name, Statement, Stream, View};
use super::lexer::TokenKind;
use super::parser::{Parser, Result};
use crate::hint::Hint;
use crate::{Type, names};

impl Parser<'_> {
    pub fn statements(mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while self.peek().kind != TokenKind::End {
            if self.eat(";") {
                continue;
            }
            statements.push(self.statement()?);
            if self.peek().kind != TokenKind::End {
                self.expect(";")?;
            }
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.eat("CREATE") {
            return self.declaration();
        }
        if self.eat("INCLUDE") {
            return Ok(Statement::Include(self.text("a file's name in single quotes")?));
        }
        if self.eat("INSERT") {
            self.refuse("OVERWRITE", "INSERT OVERWRITE is not supported", None)?;
            self.expect("INTO")?;
            let (name, columns) = (self.name("the output's name")?, self.column_names()?);
            return Ok(Statement::Output(View { name, columns, query: self.query()? }));
        }
        for word in [
            "ALTER", "DELETE", "DESCRIBE", "DROP", "EXECUTE", "EXPLAIN", "MERGE", "SET", "SHOW", "UPDATE", "USE",
            "VALUES",
        ] {
            self.refuse(word, &format!("the statement {word} is not supported"), None)?;
        }
        if !self.at_any("SELECT WITH (") {
            let error = self.expected("CREATE, INCLUDE, INSERT INTO or SELECT");
            let meant = names::nearest(&self.peek().text, ["SELECT"]);
            return Err(error.hint(meant.map(|word| Hint::DidYouMean(word.to_owned()))));
        }
        let name = Name { text: "result".to_owned(), span: self.here() };
        Ok(Statement::Output(View { name, columns: Vec::new(), query: self.query()? }))
    }

    fn declaration(&mut self) -> Result<Statement> {
        // Everything lasts for one run and is declared once, so these words ask for nothing.
        self.eat("OR REPLACE");
        let _ = self.eat("TEMPORARY") || self.eat("TEMP");
        let is_table = self.eat("TABLE");
        if is_table || self.eat("STREAM") {
            self.eat("IF NOT EXISTS");
            self.stream(is_table).map(Statement::Stream)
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

    fn function(&mut self) -> Result<Statement> {
        let name = self.name("the function's name")?;
        self.refuse("AS", "a function in Java or Python is not supported", None)?;
        let arguments = self.parenthesised(|p| if p.at(")") { Ok(Vec::new()) } else { p.list(Self::typed_name) })?;
        self.expect("RETURNS")?;
        let returns = self.data_type()?;
        self.eat("LANGUAGE SQL");
        self.eat("DETERMINISTIC");
        self.expect("RETURN")?;
        Ok(Statement::Function { name, arguments, returns, body: self.expression()? })
    }

    /// The names in parentheses that may follow a view's or a table's.
    pub fn column_names(&mut self) -> Result<Vec<Name>> {
        if !self.at("(") || ["SELECT", "WITH", "("].iter().any(|word| self.is_ahead(1, word)) {
            return Ok(Vec::new());
        }
        self.parenthesised(|p| p.list(|p| p.name("a column's name")))
    }

    fn stream(&mut self, is_table: bool) -> Result<Stream> {
        let name = self.name("the stream's name")?;
        self.refuse("AS", "a stream is an input, and cannot be defined by a query", Hint::CreateView)?;
        let mut stream = Stream {
            name,
            columns: Vec::new(),
            computed: Vec::new(),
            watermark: None,
            options: Vec::new(),
            is_table,
            key: Vec::new(),
        };
        self.parenthesised(|p| p.list(|p| p.stream_element(&mut stream)))?;
        self.clause("COMMENT", |p| p.text("a comment in single quotes"))?;
        // One file has all the partitions.
        self.clause("PARTITIONED BY", Self::column_names)?;
        if self.eat("WITH") {
            stream.options = self.parenthesised(|p| p.list(Self::option))?;
        }
        Ok(stream)
    }

    fn stream_element(&mut self, stream: &mut Stream) -> Result<()> {
        let start = self.here();
        if self.eat("WATERMARK FOR") {
            let column = self.name("the time column")?;
            self.expect("AS")?;
            if stream.watermark.replace((column, self.expression()?)).is_some() {
                return Err(self.error(self.since(start), "a stream can have only one WATERMARK"));
            }
            return Ok(());
        }
        if self.at("CONSTRAINT") && self.is_ahead(2, "PRIMARY") {
            self.take();
            self.take();
        }
        if self.at("PRIMARY KEY") {
            return self.primary_key(stream, None);
        }
        let name = self.name("a column's name")?;
        if self.eat("AS") {
            stream.computed.push((stream.columns.len(), name, self.expression()?));
            return self.clause("COMMENT", |p| p.text("a comment in single quotes")).map(drop);
        }
        self.columns(name.clone(), stream)?;
        if self.at("PRIMARY KEY") {
            self.primary_key(stream, Some(name))?;
        }
        self.refuse("METADATA", "METADATA columns are not supported", None)?;
        self.refuse("NOT NULL", "every column may be NULL", Hint::DropNotNull)?;
        self.refuse("DEFAULT", "a column cannot have a default", Hint::DefaultByCoalesce)?;
        self.eat("NULL");
        self.clause("COMMENT", |p| p.text("a comment in single quotes")).map(drop)
    }

    /// A ROW gives a column for each field, with a name such as `bid.price`.
    fn columns(&mut self, name: Name, stream: &mut Stream) -> Result<()> {
        let Some((_, close)) = [("ROW <", ">"), ("ROW (", ")")].into_iter().find(|(open, _)| self.eat(open)) else {
            stream.columns.push((name, if self.at_any(", )") { None } else { Some(self.column_type()?) }));
            return Ok(());
        };
        let field = |p: &mut Self| {
            let Name { text, span } = p.any_name("a field's name")?;
            p.columns(Name { text: format!("{}.{text}", name.text), span }, stream)
        };
        self.nested(|p| p.list(field))?;
        self.expect(close)
    }

    /// Of one `column`, or of those that follow.
    fn primary_key(&mut self, stream: &mut Stream, column: Option<Name>) -> Result<()> {
        let start = self.here();
        if !stream.is_table {
            return Err(self.error(start, "the engine does not check a stream's keys").hint(Hint::DropPrimaryKey));
        }
        self.expect("PRIMARY KEY")?;
        let key = match column {
            Some(column) => vec![column],
            None => self.parenthesised(|p| p.list(|p| p.name("a column's name")))?,
        };
        self.eat("NOT ENFORCED");
        if std::mem::replace(&mut stream.key, key).is_empty() {
            Ok(())
        } else {
            Err(self.error(self.since(start), "a table can have only one PRIMARY KEY"))
        }
    }

    fn option(&mut self) -> Result<(Name, Name)> {
        let key = if self.peek().kind == TokenKind::Text { self.take() } else { self.any_name("an option")? };
        self.expect("=")?;
        let bare = self.peek().kind == TokenKind::Number || self.at_any("TRUE FALSE");
        Ok((key, if bare { self.take() } else { self.text("the option's value in single quotes")? }))
    }

    fn typed_name(&mut self) -> Result<(Name, Type)> {
        Ok((self.name("a name")?, self.data_type()?))
    }
}
