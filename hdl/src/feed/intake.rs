//! The decoder's port for frames.

use weir_rtl::prelude::*;

const DEPTH: usize = 64;

bundle! {
    pub struct FrameBeat<R>() {
        /// The earliest byte is the lowest.
        tdata: Word<R> = 64,
        /// Only a frame's last word may be partial.
        tkeep: Word<R> = 8,
        tlast: Flag<R>,
        /// With `tlast`: the MAC found the frame damaged.
        tuser: Flag<R>,
    }
}

module! {
    /// Queues the words of the frames that begin after `clear`, and shows each a cycle after it came. Costs a FIFO.
    pub struct Intake {
        pub clear: Flag<In>,
        pub beat: FrameBeat<In>,
        pub tvalid: Flag<In>,
        pub tready: Flag<Out>,
        /// The source heeds `tready`.
        pub source_waits: Flag<In>,
        /// A word was lost in the last cycle.
        pub overrun: Flag<Out>,
        pub head: FrameBeat<Out>,
        pub has_head: Flag<Out>,
        pub pop: Flag<In>,

        words: Fifo<FrameBeat<In>, FrameBeat<Out>> = Fifo::new(DEPTH, FrameBeat::new(), FrameBeat::new()),
        comes: Flag<Local>,
        in_frame: Flag<Control>,
        /// A frame has begun since `clear`.
        in_step: Flag<Control>,
        lost: Flag<Control>,
    }
}

impl Logic for Intake {
    #[hdl_gen]
    fn update(&mut self) {
        self.tready.next = !self.clear.val() & !self.words.full.val();
        self.comes.next = self.tvalid.val() & (self.tready.val() | !self.source_waits.val());
        if self.comes.val() {
            self.in_frame.next = !self.beat.tlast.val();
        }
        self.words.push.next = self.comes.val() & (self.in_step.val() | !self.in_frame.val());
        self.in_step.next = !self.clear.val() & (self.in_step.val() | self.words.push.val());
        self.lost.next = self.words.push.val() & self.words.full.val();
        self.overrun.next = self.lost.val();

        self.words.clear.next = self.clear.val();
        Signals::link(self.beat.val(), &mut self.words.push_data);
        Signals::link(self.words.head.val(), &mut self.head);
        self.has_head.next = self.words.has_head.val();
        self.words.pop.next = self.pop.val();
    }
}
