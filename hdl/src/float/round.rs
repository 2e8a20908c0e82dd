//! The last three stages of the floating-point unit.

use weir_rtl::prelude::*;

use super::leading_bit::LeadingBit;
use super::{EXPONENT_BITS, Exact};

bundle! {
    /// What the last stage needs beside the bits.
    struct Form<R>() {
        is_negative: Flag<R>,
        /// Of the result, with the bias of binary64.
        exponent: Word<R> = EXPONENT_BITS,
        wants_significand: Flag<R>,
        wants_exponent: Flag<R>,
    }
}

module! {
    /// `result` is the DOUBLE that is nearest to `exact`, three cycles later, or one of its two parts. These have 53 bits
    /// even where the DOUBLE is subnormal.
    ///
    /// An operation a cycle. Costs a [`LeadingBit`], a funnel shifter and an incrementer.
    pub struct Round {
        pub valid: Flag<In>,
        pub exact: Exact<In>,
        pub wants_significand: Flag<In>,
        pub wants_exponent: Flag<In>,
        pub result: Word<Out> = 64,
        pub overflows: Flag<Out>,

        leading: LeadingBit,
        /// The result's exponent, less 1.
        excess: Word<Local> = EXPONENT_BITS,
        least_position: Word<Local> = EXPONENT_BITS,

        measured: Flag<Reg>,
        form: Form<Reg>,
        low: Word<Reg> = 64,
        high: Word<Reg> = 44,
        /// 64 more than the place of the first bit that is rounded away.
        position: Word<Reg> = 8,
        /// Two words of the number, and whether any bit has left them, after each bit of the position but the top two.
        lower: Vec<Word<Local>> = many(7, |_| Word::new(64)),
        upper: Vec<Word<Local>> = many(7, |_| Word::new(64)),
        has_lost: Vec<Flag<Local>> = many(7, |_| Flag::default()),

        shifted: Flag<Reg>,
        later_form: Form<Reg>,
        fraction: Word<Reg> = 52,
        is_normal: Flag<Reg>,
        is_half: Flag<Reg>,
        is_sticky: Flag<Reg>,
        rounds_up: Flag<Local>,
        /// The bits above the fraction.
        field: Word<Local> = 12,
        signed_field: Word<Local> = 64,
        truncated: Word<Local> = 64,
        unbiased: Word<Local> = EXPONENT_BITS,
        is_at_limit: Flag<Local>,

        rounded: Word<Reg> = 64,
        is_infinite: Flag<Reg>,
        _strides: Vec<usize> = many(6, |stage| 32 >> stage),
        _sign: usize = EXPONENT_BITS as usize - 1,
    }
}

impl Logic for Round {
    #[hdl_gen]
    fn update(&mut self) {
        // Find the bits to keep: 53, or fewer of a subnormal.
        Signals::link(self.exact.val(), &mut self.leading.exact);
        self.excess.next = (self.exact.exponent.val() - 54) + self.leading.length.val();
        self.least_position.next = !self.exact.exponent.val() + 65;
        self.measured.next = self.valid.val();
        if self.valid.val() {
            self.low.next = self.exact.low.val();
            self.high.next = self.exact.high.val();
            self.form.is_negative.next = self.exact.high.val().get_bit(43);
            self.form.wants_significand.next = self.wants_significand.val();
            self.form.wants_exponent.next = self.wants_exponent.val();
            self.form.exponent.next = (self.exact.exponent.val() - 53) + self.leading.length.val();
            self.position.next = self.leading.length.val() + 10;
            if self.excess.val().get_bit(self._sign) & !self.wants_significand.val() & !self.wants_exponent.val() {
                self.form.exponent.next = 1.into();
                self.position.next = self.least_position.val();
                if self.least_position.val() > 191 {
                    self.position.next = 191.into();
                }
            }
        }

        // Shift them down.
        self.upper[0].next = self.low.val();
        if self.position.val().get_bit(7) {
            self.upper[0].next = self.high.val().to_signed_bits() >> 43;
            self.lower[0].next = self.high.val().to_signed_bits();
            self.has_lost[0].next = self.low.val().any();
        } else if self.position.val().get_bit(6) {
            self.upper[0].next = self.high.val().to_signed_bits();
            self.lower[0].next = self.low.val();
        }
        for i in 0..6 {
            self.lower[i + 1].next = self.lower[i].val();
            self.upper[i + 1].next = self.upper[i].val();
            self.has_lost[i + 1].next = self.has_lost[i].val();
            if self.position.val().get_bit(5 - i) {
                self.lower[i + 1].next =
                    (self.lower[i].val() >> self._strides[i]) | (self.upper[i].val() << (64 - self._strides[i]));
                self.upper[i + 1].next = self.upper[i].val() >> self._strides[i];
                self.has_lost[i + 1].next =
                    self.has_lost[i].val() | (self.lower[i].val() << (64 - self._strides[i])).any();
            }
        }
        self.shifted.next = self.measured.val();
        if self.measured.val() {
            Signals::link(self.form.val(), &mut self.later_form);
            self.fraction.next = self.lower[6].val() >> 1;
            self.is_normal.next = self.lower[6].val().get_bit(53) ^ self.form.is_negative.val();
            self.is_half.next = self.lower[6].val().get_bit(0);
            self.is_sticky.next = self.has_lost[6].val();
        }

        // A carry out of the fraction moves the exponent on.
        self.rounds_up.next = self.is_half.val() & (self.is_sticky.val() | self.fraction.val().get_bit(0));
        if self.later_form.wants_significand.val() {
            self.field.next = self.is_normal.val().into();
        } else if self.is_normal.val() {
            self.field.next = self.later_form.exponent.val();
        }
        self.signed_field.next = self.field.val();
        self.is_at_limit.next = self.fraction.val().all() & self.rounds_up.val();
        if self.later_form.is_negative.val() {
            self.signed_field.next = !self.field.val();
            self.is_at_limit.next = !self.fraction.val().any() & !self.rounds_up.val();
        }
        self.truncated.next = (self.signed_field.val() << 52) | self.fraction.val();
        self.unbiased.next = self.later_form.exponent.val() - 1075;
        if self.shifted.val() {
            self.rounded.next = self.truncated.val() + self.rounds_up.val();
            if self.later_form.wants_exponent.val() {
                self.rounded.next = self.unbiased.val().to_signed_bits();
            }
            self.is_infinite.next = self.is_normal.val()
                & !self.later_form.wants_significand.val()
                & !self.later_form.wants_exponent.val()
                & ((self.later_form.exponent.val() > 2046)
                    | ((self.later_form.exponent.val() == 2046) & self.is_at_limit.val()));
        }
        self.result.next = self.rounded.val();
        self.overflows.next = self.is_infinite.val();
    }
}
