//! Decides whether a frame counts.

use weir_bitstreams::feed::FeedError;
use weir_rtl::prelude::*;

use super::NUMBER_BITS;
use super::parser::Verdict;

const COUNT_BITS: u32 = 48;

bundle! {
    pub struct Counts<R>() {
        /// All frames, up to one that is an error.
        frames: Word<R> = COUNT_BITS,
        /// Frames that were passed over, for each of four reasons.
        other_traffic: Word<R> = COUNT_BITS,
        fragments: Word<R> = COUNT_BITS,
        malformed: Word<R> = COUNT_BITS,
        bad_checksums: Word<R> = COUNT_BITS,
        /// Frames with a message that had come before.
        repeats: Word<R> = COUNT_BITS,
        /// Messages that were lost in gaps.
        missing: Word<R> = 64,
    }
}

module! {
    /// Decides on each frame two cycles after its `ending`, and counts it. After an error it commits no frame.
    /// Costs its counters.
    pub struct Judge {
        pub clear: Flag<In>,
        pub counts_gaps: Flag<In>,
        /// A frame has been `parsed`. Not while `is_busy`.
        pub ending: Flag<In>,
        pub parsed: Choice<In, Verdict>,
        pub is_busy: Flag<Out>,
        /// Two cycles after `ending`.
        pub sums_are_right: Flag<In>,
        /// What the `SequenceCheck` and the `Selector` say of the frame.
        pub has_gap: Flag<In>,
        pub missing: Word<In> = 64,
        pub is_foreign: Flag<In>,
        pub repeats: Flag<In>,
        pub has_short: Flag<In>,
        pub short_number: Word<In> = NUMBER_BITS,
        pub overrun: Flag<In>,
        pub decides: Flag<Out>,
        /// The frame's messages count.
        pub commits: Flag<Out>,
        pub error: Choice<Out, FeedError>,
        /// The `short_number` of the last frame that counted.
        pub short_message: Word<Out> = NUMBER_BITS,
        pub count: Counts<Out>,

        stages: Word<Control> = 2,
        held: Choice<Reg, Verdict>,
        verdict: Choice<Local, Verdict>,
        stopped: Choice<Control, FeedError>,
        short: Word<Reg> = NUMBER_BITS,
        counted: Counts<Control>,
        none: Counts<Local>,
    }
}

impl Logic for Judge {
    #[hdl_gen]
    fn update(&mut self) {
        self.stages.next = (self.stages.val() << 1).replace_bit(0, self.ending.val());
        self.is_busy.next = self.ending.val() | self.stages.val().any();
        self.decides.next = self.stages.val().get_bit(1);
        if self.ending.val() {
            self.held.next = self.parsed.val();
        }
        self.verdict.next = self.held.val();
        if (self.held.val() == Verdict::Good) & !self.sums_are_right.val() {
            self.verdict.next = Verdict::BadChecksum;
        }

        if self.decides.val() & (self.stopped.val() == FeedError::None) {
            self.counted.frames.next = self.counted.frames.val() + 1;
            if self.verdict.val() == Verdict::OtherTraffic {
                self.counted.other_traffic.next = self.counted.other_traffic.val() + 1;
            } else if self.verdict.val() == Verdict::Fragment {
                self.counted.fragments.next = self.counted.fragments.val() + 1;
            } else if self.verdict.val() == Verdict::Malformed {
                self.counted.malformed.next = self.counted.malformed.val() + 1;
            } else if self.verdict.val() == Verdict::BadChecksum {
                self.counted.bad_checksums.next = self.counted.bad_checksums.val() + 1;
            } else if self.is_foreign.val() {
                self.stopped.next = FeedError::Session;
            } else if self.has_gap.val() & !self.counts_gaps.val() {
                self.stopped.next = FeedError::Gap;
            } else {
                self.commits.next = true;
                self.counted.repeats.next = self.counted.repeats.val() + self.repeats.val();
                self.short.next = self.short_number.val();
                if self.has_gap.val() {
                    self.counted.missing.next = self.counted.missing.val() + self.missing.val();
                }
                if self.has_short.val() {
                    self.stopped.next = FeedError::Short;
                }
            }
        }
        if self.overrun.val() & (self.stopped.val() == FeedError::None) {
            self.stopped.next = FeedError::Overrun;
        }
        if self.clear.val() {
            self.stages.next = 0.into();
            self.stopped.next = FeedError::None;
            Signals::link(self.none.val(), &mut self.counted);
        }
        self.error.next = self.stopped.val();
        self.short_message.next = self.short.val();
        Signals::link(self.counted.val(), &mut self.count);
    }
}
