//! Finds the edges of time windows.

use strum::VariantArray;
use weir_rtl::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum Step {
    /// No token has come, so the settings may still change.
    Unset,
    Pass,
    Settle,
    Close,
    Grow,
    Shrink,
    Land,
    Advance,
}

module! {
    /// Watches the token at the head of a block, and `holds` it until every edge of a window up to its `time` has been
    /// dealt with; the end of the input is later than all. At an edge it waits until the rows before have `settled`,
    /// asks to `close` the window that ends at `edge`, if one does and the log is not `empty`, and starts a new pane.
    ///
    /// An edge costs 3 cycles beside that wait. A gap is crossed by doubling and halving the slide, in two cycles for
    /// each bit of the number of slides in it.
    pub struct Timekeeper(bits: u32) {
        pub clear: Flag<In>,
        pub origin: Word<In> = bits,
        pub origin_ends: Flag<In>,
        pub reach: Word<In> = bits,
        pub slide: Word<In> = bits,

        pub has_token: Flag<In>,
        pub ticks: Flag<In>,
        pub time: Word<In> = bits,
        pub ends: Flag<In>,
        pub holds: Flag<Out>,
        /// The next edge is the start of a slide.
        pub awaits_start: Flag<Out>,
        /// The next edge does not fit a word.
        pub beyond: Flag<Out>,

        pub settled: Flag<In>,
        pub empty: Flag<In>,
        pub walking: Flag<In>,
        pub close: Flag<Out>,
        pub edge_time: Word<Out> = bits,
        pub new_pane: Flag<Out>,
        pub new_slide: Flag<Out>,

        step: Choice<Control, Step>,
        next_edge: Word<Reg> = bits,
        next_ends: Flag<Reg>,
        overflowed: Flag<Reg>,
        /// Windows end just where slides start, so one edge serves for both.
        aligned: Flag<Reg>,
        stride: Word<Reg> = bits,
        advanced: Word<Local> = bits,
        is_due: Flag<Local>,
        gap: Word<Reg> = bits,
        leap: Word<Reg> = bits,
        _sign: usize = bits as usize - 1,
    }
}

impl Logic for Timekeeper {
    #[hdl_gen]
    fn update(&mut self) {
        self.aligned.next = self.reach.val() == self.slide.val();
        self.stride.next = self.reach.val();
        if self.next_ends.val() & !self.aligned.val() {
            self.stride.next = self.slide.val() - self.reach.val();
        }
        self.advanced.next = self.next_edge.val() + self.stride.val();
        self.is_due.next = self.has_token.val()
            & ((self.ticks.val()
                & !self.overflowed.val()
                & (self.time.val().to_signed_bits() >= self.next_edge.val().to_signed_bits()))
                | (self.ends.val() & (!self.settled.val() | (!self.empty.val() & !self.overflowed.val()))));
        self.holds.next = self.is_due.val() | (self.step.val() != Step::Pass);
        self.awaits_start.next = !self.next_ends.val();
        self.beyond.next = self.overflowed.val();
        self.edge_time.next = self.next_edge.val();

        match self.step.val() {
            Step::Unset => {
                self.next_edge.next = self.origin.val();
                self.next_ends.next = self.origin_ends.val();
                self.overflowed.next = false;
                if self.has_token.val() {
                    self.step.next = Step::Pass;
                }
            }
            Step::Pass => {
                if self.is_due.val() {
                    self.step.next = Step::Settle;
                }
            }
            Step::Settle => {
                self.gap.next = self.time.val() - self.next_edge.val();
                self.leap.next = self.slide.val();
                if !self.settled.val() {
                    self.step.next = Step::Settle;
                } else if self.ends.val() & (self.empty.val() | self.overflowed.val()) {
                    self.step.next = Step::Pass;
                } else if self.empty.val() {
                    self.step.next = Step::Grow;
                } else if self.next_ends.val() {
                    self.close.next = true;
                    self.step.next = Step::Close;
                } else {
                    self.step.next = Step::Advance;
                }
            }
            Step::Close => {
                if !self.walking.val() {
                    self.step.next = Step::Advance;
                }
            }
            Step::Grow => {
                if self.leap.val() <= (self.gap.val() >> 1) {
                    self.leap.next = self.leap.val() << 1;
                } else {
                    self.step.next = Step::Shrink;
                }
            }
            Step::Shrink => {
                if self.gap.val() >= self.leap.val() {
                    self.gap.next = self.gap.val() - self.leap.val();
                }
                self.leap.next = self.leap.val() >> 1;
                if self.leap.val() == self.slide.val() {
                    self.step.next = Step::Land;
                }
            }
            Step::Land => {
                self.next_edge.next = self.time.val() - self.gap.val();
                self.step.next = Step::Advance;
            }
            Step::Advance => {
                self.next_edge.next = self.advanced.val();
                self.overflowed.next = (self.advanced.val() & !self.next_edge.val()).get_bit(self._sign);
                self.next_ends.next = self.aligned.val() | !self.next_ends.val();
                self.new_pane.next = true;
                self.new_slide.next = self.aligned.val() | !self.next_ends.val();
                self.step.next = Step::Pass;
            }
        }
        // Without windows, nothing moves.
        if self.clear.val() | !self.slide.val().any() {
            self.step.next = Step::Unset;
            self.holds.next = false;
            self.awaits_start.next = false;
        }
    }
}
