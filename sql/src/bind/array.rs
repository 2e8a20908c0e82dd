//! Arrays of a fixed length. Each element is a value like any other, so an array costs what its elements do.

use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Result};
use crate::syntax::ast::Arithmetic;
use crate::{Binary, Comparison, Span, Type, limits};

/// Each with its number of arguments.
pub const FUNCTIONS: [(&str, usize); 5] =
    [("ARRAY_SUM", 1), ("ARRAY_MIN", 1), ("ARRAY_MAX", 1), ("ARRAY_AVG", 1), ("DOT_PRODUCT", 2)];

impl Binder<'_> {
    pub(super) fn array(&self, mut elements: Vec<Typed>, span: Span) -> Result<Typed> {
        self.at_most(elements.len(), limits::ELEMENTS, "elements in an array", span)?;
        let kind = self.common_kind(&mut elements)?;
        if !matches!(kind, Kind::Of(_) | Kind::Null) {
            return Err(self.error(span, format!("an array cannot hold values of {kind}")));
        }
        // A quotient that needs no conversion keeps its digits.
        if elements.iter().any(|element| element.kind != kind) {
            self.unify(&mut elements)?;
        }
        Ok(Typed::array(elements.into_iter().map(|own| own.of_kind(Kind::Of(kind.ty()))).collect(), kind.ty(), span))
    }

    fn length(&self, array: &Typed) -> Result<usize> {
        array.kind.length().ok_or_else(|| self.mistyped(array, "an array"))
    }

    /// An index that is not a constant gives NULL outside the array.
    pub(super) fn element(&self, array: &Typed, index: &Typed, span: Span) -> Result<Typed> {
        let (length, mut elements) = (self.length(array)?, array.elements());
        self.require(index, Type::is_integer, "an integer")?;
        match index.word() {
            Some(index @ 1..) if index <= length as i64 => Ok(elements.swap_remove(index as usize - 1)),
            Some(index) => Err(self.error(span, format!("the index must be from 1 to {length}, not {index}"))),
            None => {
                let is_at = |at| self.compare(Comparison::Equal, index, &Typed::constant(Some(at), BIGINT, span), span);
                self.choose(&(1..=length as i64).map(is_at).collect::<Result<Vec<_>>>()?, elements, span)
            }
        }
    }

    /// Of two arrays, or of one and a single value.
    pub(super) fn element_by_element(&self, op: Arithmetic, left: &Typed, right: &Typed, span: Span) -> Result<Typed> {
        let length = match (left.kind.length(), right.kind.length()) {
            (Some(a), Some(b)) if a != b => {
                let message = format!("the arrays in {} must have one length, not {a} and {b}", self.quote(span));
                return Err(self.error(span, message));
            }
            (a, b) => a.or(b).unwrap_or(1),
        };
        let pairs = left.elements().into_iter().cycle().zip(right.elements().into_iter().cycle()).take(length);
        self.array(pairs.map(|(a, b)| self.arithmetic(op, a, b, span)).collect::<Result<_>>()?, span)
    }

    /// Like aggregates, all but DOT_PRODUCT pass over NULL elements. Sums go from the first element to the last.
    pub(super) fn array_function(&self, name: &str, arguments: &[Typed], span: Span) -> Result<Typed> {
        arguments.iter().try_for_each(|array| self.length(array).map(drop))?;
        let (array, number) = (&arguments[0], |number| Typed::constant(Some(number), BIGINT, span));
        let sum = |terms: Vec<Typed>| {
            terms.into_iter().try_fold(number(0), |sum, term| self.arithmetic(Arithmetic::Add, sum, term, span))
        };
        let or_else = |other: &Typed| {
            array.elements().into_iter().map(|own| self.coalesce(vec![own, other.clone()], span)).collect::<Result<_>>()
        };
        match name {
            "DOT_PRODUCT" => sum(self.element_by_element(Arithmetic::Multiply, array, &arguments[1], span)?.elements()),
            "ARRAY_MIN" | "ARRAY_MAX" => {
                let op = if name == "ARRAY_MIN" { Binary::Min } else { Binary::Max };
                self.extreme(op, or_else(&self.coalesce(array.elements(), span)?)?, span)
            }
            _ => {
                self.require(&array.elements()[0], Type::is_number, "an array of numbers")?;
                let mut total = self.choose(&[self.is_known(array, span)], vec![sum(or_else(&number(0))?)?], span)?;
                if name == "ARRAY_SUM" {
                    return Ok(total);
                }
                if total.kind.is(Type::is_integer) {
                    total = total.of_kind(Kind::decimal(0));
                }
                let known = array.elements().into_iter().map(|own| self.is_known(&own, span).of_kind(BIGINT));
                self.arithmetic(Arithmetic::Divide, total, sum(known.collect())?, span)
            }
        }
    }
}
