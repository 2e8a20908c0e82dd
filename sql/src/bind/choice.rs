//! Values that are one of several: CASE, COALESCE, GREATEST, LEAST and TRY.

use super::typed::{BOOLEAN, Kind, Typed};
use super::{Binder, Result};
use crate::{Binary, Comparison, Op, Span, Type, Unary};

impl Binder<'_> {
    /// An array is NULL if all its elements are.
    pub(super) fn is_null(&self, value: &Typed, span: Span) -> Typed {
        let tests = value.elements().into_iter().map(|element| self.unary(Unary::IsNull, &element, BOOLEAN, span));
        self.reduce(Binary::And, &Vec::from_iter(tests), BOOLEAN, span)
    }

    pub(super) fn is_known(&self, value: &Typed, span: Span) -> Typed {
        self.unary(Unary::Not, &self.is_null(value, span), BOOLEAN, span)
    }

    /// The result of the first condition that holds, or failing that the one result more, or NULL.
    pub(super) fn choose(&self, conditions: &[Typed], mut results: Vec<Typed>, span: Span) -> Result<Typed> {
        conditions.iter().try_for_each(|condition| self.require_condition(condition))?;
        results.resize(conditions.len() + 1, Typed::null(span));
        if self.common_kind(&mut results)?.is_compound() {
            let otherwise = results.pop().expect("there is one more");
            let mut branches = conditions.iter().zip(&results).rev();
            return branches.try_fold(otherwise, |otherwise, (when, then)| self.either(when, [then, &otherwise], span));
        }
        let unrounded = results.clone();
        let kind = self.unify(&mut results)?;
        let otherwise = results[conditions.len()].clone();
        let branches = conditions.iter().zip(&results).rev();
        let word =
            branches.fold(otherwise, |otherwise, (when, then)| self.op(Op::If(when, then, &otherwise), kind, span));
        Ok(self.keep_digits_if_exact(word, &unrounded, |index, _, _| Ok(conditions[index].clone())))
    }

    /// Between two values of any number of words.
    fn either(&self, when: &Typed, arms: [&Typed; 2], span: Span) -> Result<Typed> {
        let mut unified = arms.map(Typed::clone);
        let kind = self.unify(&mut unified)?;
        if !kind.is_compound() {
            return self.choose(std::slice::from_ref(when), arms.map(Typed::clone).to_vec(), span);
        }
        let pairs = unified[0].words().into_iter().zip(unified[1].words());
        let words = pairs.map(|(then, otherwise)| self.op(Op::If(when, &then, &otherwise), then.kind, span));
        let chosen = Typed::of_words(&Vec::from_iter(words), kind, span);
        if kind.is(Type::is_wide) { self.keep_wide_digits(chosen, when, arms) } else { Ok(chosen) }
    }

    /// A DOUBLE has taken what it can of a quotient's digits.
    fn keep_digits_if_exact(
        &self,
        word: Typed,
        values: &[Typed],
        prefers: impl Fn(usize, &Typed, &Typed) -> Result<Typed>,
    ) -> Typed {
        if word.kind == Kind::Of(Type::Double) { word } else { self.keep_digits_of_choice(word, values, prefers) }
    }

    /// `op` on all the values. It takes one in place of the later ones where it `prefers` that.
    fn pick_among(
        &self,
        op: Binary,
        mut values: Vec<Typed>,
        prefers: impl Fn(&Typed, &Typed) -> Result<Typed>,
        span: Span,
    ) -> Result<Typed> {
        if self.common_kind(&mut values)?.is_compound() {
            let last = values.pop().expect("there is an argument");
            return values
                .iter()
                .rev()
                .try_fold(last, |later, value| self.either(&prefers(value, &later)?, [value, &later], span));
        }
        let (unrounded, kind) = (values.clone(), self.unify(&mut values)?);
        let word = self.reduce(op, &values, kind, span);
        Ok(self.keep_digits_if_exact(word, &unrounded, |_, value, later| prefers(value, later)))
    }

    pub(super) fn coalesce(&self, values: Vec<Typed>, span: Span) -> Result<Typed> {
        self.pick_among(Binary::Coalesce, values, |value, _| Ok(self.is_known(value, span)), span)
    }

    /// Min or Max. It is NULL if any value is.
    pub(super) fn extreme(&self, op: Binary, mut values: Vec<Typed>, span: Span) -> Result<Typed> {
        self.require_ordered(self.common_kind(&mut values)?, span)?;
        let wins = if op == Binary::Min { Comparison::Less } else { Comparison::Greater };
        let prefers = |value: &Typed, later: &Typed| {
            let (is_null, wins) = (self.is_null(value, span), self.compare(wins, value, later, span)?);
            Ok(self.binary(Binary::Or, &is_null, &wins, BOOLEAN, span))
        };
        self.pick_among(op, values, prefers, span)
    }

    /// NULL in place of a fault, in each element.
    pub(super) fn attempt(&self, value: &Typed, span: Span) -> Result<Typed> {
        if let Kind::Array(ty, _) = value.kind {
            let elements = value.elements().into_iter().map(|element| self.attempt(&element, span));
            return Ok(Typed::array(elements.collect::<Result<_>>()?, ty, span));
        }
        let first = &value.words()[0];
        let word = self.unary(Unary::Try, first, first.kind, span);
        if value.kind.is_compound() {
            let mut chosen = self.either(&self.is_null(&word, span), [&Typed::null(span), value], span)?;
            chosen.facts.faulty = false;
            return Ok(chosen);
        }
        Ok(self.keep_digits_of_unary(word, Unary::Try, value))
    }
}
