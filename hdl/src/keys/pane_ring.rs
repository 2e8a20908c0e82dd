//! Slides a window at a cost that does not grow with its panes, after van Herk, and Gil and Werman.
//!
//! Each key has a ring with a context for each pane of a window, and one more for a *prefix*. Panes are taken in *blocks*,
//! each as long as a window. So a window is the end of one block and the start of the next.
//!
//! | At the end of | The state units scan | Which leaves |
//! |---|---|---|
//! | A block | The panes, from the newest to the oldest | In each, the total from there to the block's end: its *suffix* |
//! | Any other pane | That pane, the prefix, and the suffix that the window starts with | The new prefix |
//!
//! The last context of either scan is that of the next pane, and is left empty for its rows.

use strum::VariantArray;
use weir_rtl::prelude::*;

bundle! {
    /// Where a share's rings stand. The first three are as its [`Sliding`](weir_bitstreams::settings::Sliding) says.
    pub struct Slides<R>(context_bits: u32) {
        has_rings: Flag<R>,
        step: Word<R> = context_bits,
        prefix: Word<R> = context_bits,
        /// The offsets of a block's first pane, and of the present one.
        first: Word<R> = context_bits,
        present: Word<R> = context_bits,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    /// The key's first context, which depends on whether it is known.
    Start,
    /// Goes back through the block's earlier panes.
    Back,
    Present,
    Prefix,
    Suffix,
}

module! {
    /// Names the contexts of one key's scan. For a new key it first empties the block's earlier panes.
    ///
    /// A context a cycle. Costs an adder and a subtractor of a context.
    pub struct PaneRing(context_bits: u32) {
        /// It must be steady from a cycle before a scan.
        pub slides: Slides<In> = Slides::new(context_bits),
        /// The next cycle's context is a key's first.
        pub restarts: Flag<In>,
        /// A scan has met the key before, and one at the end of a block has.
        pub is_known: Flag<In>,
        pub has_suffixes: Flag<In>,
        /// The context at `offset` is sent. It holds nothing yet, or is the key's last.
        pub moves: Flag<In>,
        pub offset: Word<Out> = context_bits,
        pub is_empty: Flag<Out>,
        pub last: Flag<Out>,
        /// The present pane is its block's last.
        pub ends_block: Flag<Out>,

        state: Choice<Reg, State>,
        now: Choice<Local, State>,
        following: Choice<Local, State>,
        begins_block: Flag<Local>,
        /// The offset to go back to, and that it is the block's first.
        back: Word<Reg> = context_bits,
        is_at_first: Flag<Reg>,
        further: Word<Local> = context_bits,
    }
}

impl Logic for PaneRing {
    #[hdl_gen]
    fn update(&mut self) {
        self.ends_block.next = !self.slides.present.val().any();
        self.begins_block.next = self.slides.present.val() == self.slides.first.val();
        self.now.next = self.state.val();
        if self.state.val() == State::Start {
            self.now.next = State::Present;
            if !self.is_known.val() & !self.ends_block.val() & !self.begins_block.val() {
                self.now.next = State::Back;
            }
        }
        self.further.next = self.back.val() + self.slides.step.val();
        self.following.next = State::Suffix;
        match self.now.val() {
            State::Back => {
                self.offset.next = self.back.val();
                self.is_empty.next = !self.is_known.val();
                self.last.next = self.ends_block.val() & self.is_at_first.val();
                self.following.next = State::Back;
                if self.is_at_first.val() {
                    self.following.next = State::Present;
                }
                if self.moves.val() {
                    self.back.next = self.further.val();
                    self.is_at_first.next = self.further.val() == self.slides.first.val();
                }
            }
            State::Prefix => {
                self.offset.next = self.slides.prefix.val();
                self.is_empty.next = !self.is_known.val() | self.begins_block.val();
            }
            State::Suffix => {
                self.offset.next = self.slides.present.val() - self.slides.step.val();
                self.is_empty.next = !self.has_suffixes.val();
                self.last.next = true;
            }
            _ => {
                self.offset.next = self.slides.present.val();
                // A block of two panes needs no prefix.
                if self.ends_block.val() {
                    self.following.next = State::Back;
                } else if self.slides.first.val() != self.slides.step.val() {
                    self.following.next = State::Prefix;
                }
            }
        }
        if self.moves.val() {
            self.state.next = self.following.val();
        }
        if self.restarts.val() {
            self.state.next = State::Start;
            self.back.next = self.slides.present.val() + self.slides.step.val();
            self.is_at_first.next = (self.slides.present.val() + self.slides.step.val()) == self.slides.first.val();
        }
    }
}
