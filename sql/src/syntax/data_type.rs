//! The names of types.

use super::ast::ColumnType;
use super::lexer::TokenKind;
use super::parser::{Parser, Result};
use crate::hint::Hint;
use crate::{Type, limits, names, unsupported};

const TYPES: &str = "BOOLEAN TINYINT SMALLINT INT INTEGER BIGINT DECIMAL NUMERIC DOUBLE FLOAT REAL DATE TIME TIMESTAMP CHAR VARCHAR STRING";

impl Parser<'_> {
    pub fn data_type(&mut self) -> Result<Type> {
        if self.peek().kind != TokenKind::Word {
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
            "TIME" => {
                let precision = self.size("a TIME's precision", 0, 9)?.unwrap_or(6) as u8;
                self.eat("WITHOUT TIME ZONE");
                Type::Time { precision }
            }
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
            "DOUBLE" | "FLOAT" | "FLOAT4" | "FLOAT8" | "REAL" => {
                self.eat("PRECISION");
                self.size("a FLOAT's precision", 1, 53)?;
                Type::Double
            }
            other if names::is_among(other, unsupported::TYPES) => {
                return Err(self.error(name.span, format!("the type {other} is not supported")));
            }
            _ => return Err(names::unknown(self.sources(), name.span, "type", &name.text, TYPES.split(' '))),
        })
    }

    /// A type, and its length if it is an array.
    pub fn column_type(&mut self) -> Result<ColumnType> {
        let ty = self.data_type()?;
        self.refuse("ARRAY", "an array has a fixed length, as in INT[3]", None)?;
        let length = self.clause("[", |p| {
            let length = p.count("an array's length", 1, limits::ELEMENTS as u32)?;
            p.expect("]").map(|()| length as usize)
        })?;
        Ok((ty, length))
    }

    fn size(&mut self, what: &str, low: u32, high: u32) -> Result<Option<u32>> {
        if self.at("(") { self.parenthesised(|p| p.count(what, low, high)).map(Some) } else { Ok(None) }
    }

    fn decimal(&mut self) -> Result<Type> {
        if !self.at("(") {
            return Err(self.expected("DECIMAL's precision and scale").hint(Hint::UseDecimal));
        }
        self.parenthesised(|p| {
            let precision = p.count("a DECIMAL's precision", 1, limits::WIDE_DIGITS.into())?;
            let scale = p.clause(",", |p| p.count("this DECIMAL's scale", 0, precision))?.unwrap_or(0);
            Ok(Type::Decimal { precision: precision as u8, scale: scale as u8 })
        })
    }
}
