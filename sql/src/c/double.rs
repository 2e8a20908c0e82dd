//! C's `double`. Its operations are those of SQL's DOUBLE, unless a [fraction](super::fraction) provably gives the same.
//!
//! An operation that gives `None` is one that a 32-bit engine cannot do.

use super::ast::Arithmetic;
use super::fraction::Double;
use super::graph::{Graph, Id};
use super::integer::Number;
use super::types::Integer;
use crate::{Binary, Comparison, Op, Rounding, Unary, double};

impl Graph {
    pub fn double_constant(&mut self, value: f64) -> Id {
        self.constant(double::word(value).expect("only finite constants are folded"))
    }

    fn known(&self, id: Id) -> Option<Double> {
        self.value(id).map(|word| Double::Constant(double::value(word))).or(self.fractions.get(&id).copied())
    }

    /// The node that `build` makes, unless the result is `known` to be a constant.
    fn noted(&mut self, known: Option<Double>, build: impl FnOnce(&mut Self) -> Id) -> Id {
        if let Some(Double::Constant(value)) = known {
            return self.double_constant(value);
        }
        let id = build(self);
        self.fractions.extend(known.map(|known| (id, known)));
        id
    }

    fn if_long_words(&mut self, build: impl FnOnce(&mut Self) -> Id) -> Option<Id> {
        (self.word_bits == 64).then(|| build(self))
    }

    pub fn integer_to_double(&mut self, number: Number) -> Id {
        let id = number.id;
        if self.word_bits == 64 && !number.ty.signed && self[id].bounds.low < 0 {
            // Half of a large unsigned number, with its last bit kept, rounds as the whole does.
            let (half, odd) =
                (self.with_constant(Binary::ShiftRightLogical, id, 1), self.with_constant(Binary::BitAnd, id, 1));
            let (is_large, half) =
                (self.with_constant(Binary::Compare(Comparison::Less), id, 0), self.binary(Binary::BitOr, half, odd));
            let [large, small] = [(half, 1), (id, 0)].map(|(id, power)| self.with_constant(Binary::Scale, id, power));
            return self.select(is_large, large, small);
        }
        let (known, id) = (self.double_of(number), self.true_value(number));
        self.noted(Some(known), |graph| graph.with_constant(Binary::Scale, id, 0))
    }

    /// C's conversion, which truncates.
    pub fn truncated_double(&mut self, id: Id, to: Integer) -> Option<Id> {
        self.known(id).and_then(|known| self.double_to_integer(known, to)).or_else(|| {
            self.if_long_words(|graph| {
                if to == Integer::BOOL {
                    return graph.truth(id);
                }
                let whole = graph.apply(Op::Unary(Unary::Whole(Rounding::TowardZero), id));
                let integer = graph.apply(Op::Unary(Unary::FromDouble { scale: 0 }, whole));
                graph.check(integer, to.bounds())
            })
        })
    }

    pub fn double_comparison(&mut self, comparison: Comparison, [a, b]: [Id; 2]) -> Option<Id> {
        let proved = self.known(a).zip(self.known(b)).and_then(|(a, b)| self.compare_doubles(comparison, a, b));
        proved.or_else(|| self.if_long_words(|graph| graph.binary(Binary::Compare(comparison), a, b)))
    }

    /// For `+`, `-`, `*` and `/`.
    pub fn double_operation(&mut self, operator: Arithmetic, [a, b]: [Id; 2]) -> Id {
        let known = self.known(a).zip(self.known(b)).and_then(|(a, b)| self.double_arithmetic(operator, a, b));
        self.noted(known, |graph| match operator {
            Arithmetic::Add => graph.binary(Binary::FloatAdd, a, b),
            Arithmetic::Subtract => {
                let negated = graph.apply(Op::Unary(Unary::Negate, b));
                graph.binary(Binary::FloatAdd, a, negated)
            }
            Arithmetic::Multiply => graph.binary(Binary::FloatMultiply, a, b),
            _ => graph.binary(Binary::FloatDivide, a, b),
        })
    }

    pub fn double_choice(&mut self, condition: Id, [a, b]: [Id; 2]) -> Id {
        let known = self.known(a).zip(self.known(b)).and_then(|(a, b)| self.select_double(condition, a, b));
        self.noted(known, |graph| graph.select(condition, a, b))
    }
}
