//! C's integer conversions and operators, as word operations.
//!
//! A type narrower than the word holds its true value. One as wide holds its bits, so a large unsigned number is a
//! negative word. One that is wider holds only the values that fit the word, and faults on any other.

use super::ast::Arithmetic;
use super::graph::{Graph, Id};
use super::types::Integer;
use crate::bounds::{self, Bounds};
use crate::{Binary, Comparison, Op, Rounding};

#[derive(Clone, Copy)]
pub struct Number {
    pub id: Id,
    pub ty: Integer,
}

impl Integer {
    pub fn bounds(self) -> Bounds {
        Bounds::new(self.min(), self.max())
    }
}

impl Graph {
    fn holds_bits(&self, ty: Integer) -> bool {
        !ty.signed && ty.bits == self.word_bits
    }

    /// The words that stand for a type's values.
    pub fn words_of(&self, ty: Integer) -> Bounds {
        let word = Bounds::word(self.word_bits);
        if self.holds_bits(ty) { word } else { ty.bounds().clamped(word) }
    }

    /// `None` if the word cannot hold it.
    pub fn literal(&mut self, value: i128, ty: Integer) -> Option<Number> {
        let word = Bounds::word(self.word_bits);
        let held = if self.holds_bits(ty) && value > word.high { value - (1 << ty.bits) } else { value };
        word.holds(held).then(|| Number { id: self.constant(held as i64), ty })
    }

    /// The number's value as a signed word, or a fault.
    pub fn true_value(&mut self, Number { id, ty }: Number) -> Id {
        if self.holds_bits(ty) { self.check(id, ty.bounds()) } else { id }
    }

    pub fn truth(&mut self, id: Id) -> Id {
        self.with_constant(Binary::Compare(Comparison::NotEqual), id, 0)
    }

    pub fn convert(&mut self, number: Number, to: Integer) -> Id {
        if to == Integer::BOOL {
            self.truth(number.id)
        } else if to.bits > self.word_bits {
            let value = self.true_value(number);
            self.check(value, to.bounds())
        } else {
            self.wrap(number.id, to)
        }
    }

    /// Keeps a word's low bits. The sign is spread without shifts, since shifters are scarce.
    fn wrap(&mut self, id: Id, to: Integer) -> Id {
        if to.bits >= self.word_bits || self[id].bounds.within(to.bounds()) {
            return id;
        }
        let low_bits = self.with_constant(Binary::BitAnd, id, (1 << to.bits) - 1);
        let flipped = self.with_constant(Binary::BitXor, low_bits, -to.min() as i64);
        self.with_constant(Binary::Subtract, flipped, -to.min() as i64)
    }

    pub fn compare(&mut self, comparison: Comparison, left: Number, right: Number) -> Id {
        let ty = left.ty.common(right.ty);
        let (a, b) = (self.convert(left, ty), self.convert(right, ty));
        let is_order = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let unsigned = is_order && self.holds_bits(ty) && self[a].bounds.low.min(self[b].bounds.low) < 0;
        self.binary(if unsigned { Binary::CompareUnsigned(comparison) } else { Binary::Compare(comparison) }, a, b)
    }

    pub fn arithmetic(&mut self, operator: Arithmetic, left: Number, right: Number) -> Number {
        let is_shift = matches!(operator, Arithmetic::ShiftLeft | Arithmetic::ShiftRight);
        let ty = if is_shift { left.ty.promoted() } else { left.ty.common(right.ty) };
        let a = self.convert(left, ty);
        let b = if is_shift { self.check(right.id, Bounds::new(0, ty.bits - 1)) } else { self.convert(right, ty) };
        let is_wide = ty.bits > self.word_bits;
        let mut ring = |checked, wrapping| {
            if ty.signed || is_wide { self.checked(checked, a, b, ty) } else { self.wrapping(wrapping, a, b, ty) }
        };
        let id = match operator {
            Arithmetic::Add => ring(Binary::Add, Binary::WrappingAdd),
            Arithmetic::Subtract => ring(Binary::Subtract, Binary::WrappingSubtract),
            Arithmetic::Multiply => ring(Binary::Multiply, Binary::WrappingMultiply),
            Arithmetic::Divide => self.quotient(a, b, ty),
            Arithmetic::Remainder => self.remainder(a, b, ty),
            Arithmetic::BitAnd => self.binary(Binary::BitAnd, a, b),
            Arithmetic::BitOr => self.binary(Binary::BitOr, a, b),
            Arithmetic::BitXor => self.binary(Binary::BitXor, a, b),
            Arithmetic::ShiftLeft if is_wide => {
                let (one, count) = (self.constant(1), self.check(b, Bounds::new(0, self.word_bits - 2)));
                let power = self.binary(Binary::ShiftLeft, one, count);
                self.checked(Binary::Multiply, a, power, ty)
            }
            Arithmetic::ShiftLeft => self.wrapping(Binary::ShiftLeft, a, b, ty),
            Arithmetic::ShiftRight if self[b].bounds.high >= self.word_bits.into() => {
                let count = self.with_constant(Binary::Min, b, i64::from(self.word_bits) - 1);
                self.shift_right(a, count, ty)
            }
            Arithmetic::ShiftRight => self.shift_right(a, b, ty),
        };
        Number { id, ty }
    }

    pub fn complement(&mut self, number: Number) -> Number {
        let ty = number.ty.promoted();
        let ones = if ty.signed || ty.bits >= self.word_bits { -1 } else { ty.max() as i64 };
        let flipped = self.with_constant(Binary::BitXor, number.id, ones);
        Number { id: self.check(flipped, self.words_of(ty)), ty }
    }

    fn checked(&mut self, op: Binary, a: Id, b: Id, ty: Integer) -> Id {
        let exact = self.binary(op, a, b);
        self.check(exact, ty.bounds())
    }

    /// The low bits of these operations depend on low bits alone, so one wrap at the end serves a whole chain.
    fn wrapping(&mut self, op: Binary, a: Id, b: Id, ty: Integer) -> Id {
        let fits =
            bounds::exact(op, self[a].bounds, self[b].bounds, self.word_bits).is_some_and(|b| b.within(ty.bounds()));
        let unwrapped = |id: Id| match self[id].op {
            Op::Binary(Binary::BitAnd, inner, mask)
                if !fits && self.value(mask) == Some((1 << 32) - 1) && ty.bits == 32 =>
            {
                inner
            }
            _ => id,
        };
        let (a, b) = (unwrapped(a), if op == Binary::ShiftLeft { b } else { unwrapped(b) });
        let raw = self.binary(op, a, b);
        self.wrap(raw, ty)
    }

    fn shift_right(&mut self, a: Id, count: Id, ty: Integer) -> Id {
        let logical = !ty.signed && self[a].bounds.low < 0;
        self.binary(if logical { Binary::ShiftRightLogical } else { Binary::ShiftRightArithmetic }, a, count)
    }

    /// The divisor's logarithm, if a shift or a mask can do the division.
    fn power_of_two(&self, a: Id, divisor: Id, ty: Integer) -> Option<u32> {
        let divisor = self.value(divisor).filter(|divisor| *divisor > 0 && divisor.count_ones() == 1)?;
        (!ty.signed || self[a].bounds.low >= 0).then(|| divisor.ilog2())
    }

    pub fn truncated(&mut self, dividend: Id, divisor: Id) -> Id {
        self.apply(Op::Divide { dividend, factor: 1, divisor, rounding: Rounding::TowardZero })
    }

    fn quotient(&mut self, a: Id, b: Id, ty: Integer) -> Id {
        if let Some(count) = self.power_of_two(a, b, ty) {
            let count = self.constant(count.into());
            return self.shift_right(a, count, ty);
        }
        if ty.signed || self[a].bounds.low.min(self[b].bounds.low) >= 0 {
            let exact = self.truncated(a, b);
            return self.check(exact, ty.bounds());
        }
        // The divider is signed. Twice the quotient of half the dividend is right, or one too small.
        let half = self.with_constant(Binary::ShiftRightLogical, a, 1);
        let (zero, halved) = (self.constant(0), self.truncated(half, b));
        let doubled = self.binary(Binary::WrappingAdd, halved, halved);
        let is_huge = self.with_constant(Binary::Compare(Comparison::Less), b, 0);
        let estimate = self.select(is_huge, zero, doubled);
        let taken = self.binary(Binary::WrappingMultiply, estimate, b);
        let left = self.binary(Binary::WrappingSubtract, a, taken);
        let one_more = self.binary(Binary::CompareUnsigned(Comparison::GreaterOrEqual), left, b);
        self.binary(Binary::WrappingAdd, estimate, one_more)
    }

    /// `INT_MIN % -1` overflows as `INT_MIN / -1` does.
    fn unless_quotient_overflows(&mut self, remainder: Id, a: Id, b: Id, ty: Integer) -> Id {
        if !ty.signed || !self[a].bounds.holds(ty.min()) || !self[b].bounds.holds(-1) {
            return remainder;
        }
        let [is_least, is_minus_one] = [(a, ty.min() as i64), (b, -1)]
            .map(|(id, value)| self.with_constant(Binary::Compare(Comparison::Equal), id, value));
        let overflows = self.binary(Binary::And, is_least, is_minus_one);
        let zero = self.check(overflows, Bounds::new(0, 0));
        self.binary(Binary::Add, remainder, zero)
    }

    fn remainder(&mut self, a: Id, b: Id, ty: Integer) -> Id {
        if let Some(count) = self.power_of_two(a, b, ty) {
            return self.with_constant(Binary::BitAnd, a, (1 << count) - 1);
        }
        if ty.signed || self[a].bounds.low.min(self[b].bounds.low) >= 0 {
            let remainder = self.binary(Binary::Remainder, a, b);
            return self.unless_quotient_overflows(remainder, a, b, ty);
        }
        // Likewise, twice the remainder of half the dividend, plus the odd bit, is right or one divisor too large.
        let half = self.with_constant(Binary::ShiftRightLogical, a, 1);
        let halved = self.binary(Binary::Remainder, half, b);
        let doubled = self.binary(Binary::WrappingAdd, halved, halved);
        let odd = self.with_constant(Binary::BitAnd, a, 1);
        let whole = self.binary(Binary::BitOr, doubled, odd);
        let is_huge = self.with_constant(Binary::Compare(Comparison::Less), b, 0);
        let estimate = self.select(is_huge, a, whole);
        let is_right = self.compare(Comparison::Less, Number { id: estimate, ty }, Number { id: b, ty });
        let reduced = self.binary(Binary::WrappingSubtract, estimate, b);
        self.select(is_right, estimate, reduced)
    }
}
