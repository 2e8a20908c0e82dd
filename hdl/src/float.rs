//! Arithmetic on DOUBLEs, which the sequencer of a 64-bit engine has.
//!
//! A DOUBLE's word is its magnitude in binary64, negated as an integer if it is negative. Its low 52 bits are then those
//! of its signed significand, so all of this works in two's complement, and nothing is ever negated.

mod align;
mod leading_bit;
mod round;
mod unpack;

use weir_bitstreams::Opcode;
use weir_rtl::prelude::*;

use self::align::Align;
use self::round::Round;
pub use self::unpack::Unpack;

/// Of an exponent on its way, which is signed.
pub const EXPONENT_BITS: u32 = 14;

bundle! {
    /// The number `(high × 2^64 + low) × 2^(exponent - 1075)`. Its lowest bit may stand for all below it.
    pub struct Exact<R>() {
        low: Word<R> = 64,
        high: Word<R> = 44,
        exponent: Word<R> = EXPONENT_BITS,
    }
}

module! {
    /// `result` is a floating-point [`Opcode`] on `a` and `b`, five cycles later. A FloatMultiply rounds `product`.
    ///
    /// An operation a cycle. Costs an [`Align`] and a [`Round`].
    pub struct FloatUnit {
        pub valid: Flag<In>,
        pub opcode: Choice<In, Opcode>,
        pub a: Word<In> = 64,
        pub b: Word<In> = 64,
        /// Of the significands.
        pub product: Exact<In>,
        pub result: Word<Out> = 64,
        /// The result is infinite.
        pub overflows: Flag<Out>,
        align: Align,
        round: Round,
    }
}

impl Logic for FloatUnit {
    #[hdl_gen]
    fn update(&mut self) {
        self.align.valid.next = self.valid.val();
        self.align.opcode.next = self.opcode.val();
        self.align.a.next = self.a.val();
        self.align.b.next = self.b.val();
        Signals::link(self.product.val(), &mut self.align.product);
        self.round.valid.next = self.align.has_exact.val();
        self.round.wants_significand.next = self.align.wants_significand.val();
        self.round.wants_exponent.next = self.align.wants_exponent.val();
        Signals::link(self.align.exact.val(), &mut self.round.exact);
        self.result.next = self.round.result.val();
        self.overflows.next = self.round.overflows.val();
    }
}

#[cfg(test)]
mod tests;
