//! What follows the name of a function.

use super::ast::{Call, Kind};
use super::parser::{Parser, Result};
use crate::hint::Hint;

impl Parser<'_> {
    pub fn call(&mut self, mut call: Call) -> Result<Kind> {
        let upper = call.name.text.to_ascii_uppercase();
        if let Some(kind) = self.special_form(&upper)? {
            return self.expect(")").map(|()| kind);
        }
        let why = "DISTINCT in an aggregate is not supported";
        self.refuse("DISTINCT", why, Hint::DistinctByGrouping)?;
        self.eat("ALL");
        if !self.at(")") {
            call.arguments = self.list(Self::expression)?;
        }
        if call.arguments.len() == 1 && ["FLOOR", "CEIL", "CEILING"].contains(&upper.as_str()) && self.eat("TO") {
            let kind = Kind::Truncate { unit: self.unit()?, value: call.arguments.remove(0), up: upper != "FLOOR" };
            return self.expect(")").map(|()| kind);
        }
        call.respects_nulls = self.null_treatment(&upper)?;
        self.refuse(
            "ORDER BY",
            "ORDER BY in an aggregate is not supported: it sees rows in their order of arrival",
            None,
        )?;
        self.expect(")")?;
        call.respects_nulls |= self.null_treatment(&upper)?;
        if self.at("FILTER (") {
            self.take();
            call.filter = Some(self.parenthesised(|p| p.expect("WHERE").and_then(|()| p.expression()))?);
        }
        call.over = self.clause("OVER", Self::window)?.map(Box::new);
        call.span = self.since(call.span);
        Ok(Kind::Call(call))
    }

    /// Whether an aggregate is told to respect NULLs.
    fn null_treatment(&mut self, function: &str) -> Result<bool> {
        if function == "LAG" {
            self.eat("RESPECT NULLS");
            return self.refuse("IGNORE NULLS", "LAG cannot skip NULLs", None).map(|()| false);
        }
        if ["FIRST", "LAST"].contains(&function.trim_end_matches("_VALUE")) {
            return Ok(!self.eat("IGNORE NULLS") && self.eat("RESPECT NULLS"));
        }
        self.refuse("RESPECT NULLS", "this aggregate always skips NULLs", None).map(|()| false)
    }

    /// The inside of a call whose arguments are not all expressions.
    fn special_form(&mut self, function: &str) -> Result<Option<Kind>> {
        let argument = |p: &mut Self, separator| p.expect(separator).and_then(|()| p.expression());
        Ok(Some(match function {
            "CAST" | "TRY_CAST" => {
                let value = self.expression()?;
                self.expect("AS")?;
                Kind::Cast { value, to: self.data_type()?, or_null: function != "CAST" }
            }
            "EXTRACT" => Kind::Extract { part: self.part()?, from: argument(self, "FROM")? },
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
