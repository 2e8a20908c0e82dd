//! The time between two rows that is longer than a window.

use weir_rtl::prelude::*;

module! {
    /// Finds `length` modulo `slide` by long division: it doubles the slide, and then halves it again.
    ///
    /// Two cycles for each bit of the quotient. Costs two registers, a subtractor and two comparators.
    pub struct Gap(bits: u32) {
        /// Takes `length` and `slide`. The latter must then be steady.
        pub starts: Flag<In>,
        pub length: Word<In> = bits,
        pub slide: Word<In> = bits,
        /// Takes a step. If that `ends` the division, `remainder` holds from the next cycle.
        pub runs: Flag<In>,
        pub ends: Flag<Out>,
        pub remainder: Word<Out> = bits,

        left: Word<Reg> = bits,
        multiple: Word<Reg> = bits,
        halves: Flag<Reg>,
    }
}

impl Logic for Gap {
    #[hdl_gen]
    fn update(&mut self) {
        self.remainder.next = self.left.val();
        self.ends.next = self.halves.val() & (self.multiple.val() == self.slide.val());
        if self.starts.val() {
            self.left.next = self.length.val();
            self.multiple.next = self.slide.val();
            self.halves.next = false;
        } else if self.runs.val() {
            if self.halves.val() {
                if self.left.val() >= self.multiple.val() {
                    self.left.next = self.left.val() - self.multiple.val();
                }
                self.multiple.next = self.multiple.val() >> 1;
            } else if self.multiple.val() <= (self.left.val() >> 1) {
                self.multiple.next = self.multiple.val() << 1;
            } else {
                self.halves.next = true;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_two_cycles_for_each_bit_of_the_quotient() {
        let mut gap = Bench::new(Gap::new(8));
        for (length, slide) in (0..=255_usize).flat_map(|length| [1, 3, 64, 200].map(|slide| (length, slide))) {
            gap.length.set(length);
            gap.slide.set(slide);
            gap.starts.set(true);
            gap.tick();
            gap.starts.set(false);
            gap.runs.set(true);
            for left in (0..2 * ((length / slide).max(1).ilog2() + 1)).rev() {
                gap.settle();
                assert_eq!(gap.ends.val(), left == 0, "{length} / {slide}");
                gap.tick();
            }
            assert_eq!(gap.remainder.val(), length % slide);
        }
    }
}
