//! Finds the edges of time windows.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::gap::Gap;
use super::window_edge::{Edge, WindowEdge};
use crate::fabric::{Bus, Earliest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    /// No token has come, so the settings may still change.
    Unset,
    /// Tokens pass.
    Idle,
    /// Waits for the rows before an edge to reach their contexts.
    Drain,
    /// Waits for a window's contexts to be sent.
    Close,
    /// Finds how far the time is into its slide, when no window has rows.
    Divide,
    /// Passes over all the empty slides.
    Skip,
    /// Moves on to the next edge.
    Advance,
}

module! {
    /// Holds the token at the head of a key table until every edge of a window up to its time has been dealt with. The
    /// end of the input is later than all edges. At each edge it waits for the rows before, closes the window that ends
    /// there if that has rows, and starts a new pane. The edges of all shares go in order of time. Of equal ones the later
    /// share's is first, as it would be in a table further down the chain.
    ///
    /// An edge costs 3 cycles beside those waits. Empty slides take the time of a [`Gap`]. Costs that, a few adders of a
    /// word, a [`WindowEdge`] for each share, and a comparator for each share and each pair of them.
    pub struct WindowController(engine: &Engine, shares: usize) {
        /// Goes back to before the first edge.
        pub clear: Flag<In>,
        pub bus: Bus<In>,

        /// There is a token at the head.
        pub has_token: Flag<In>,
        /// For each share: that token is on its clock, and has `time`.
        pub ticks: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        pub time: Word<In> = engine.width(),
        /// For each share: it has windows, and that token is the end of the input.
        pub ends: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        /// The token must wait.
        pub holds: Flag<Out>,
        /// For each share: the next edge is the start of a slide.
        pub awaits_start: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        /// For each share: the next edge does not fit a word.
        pub out_of_range: Vec<Flag<Out>> = many(shares, |_| Flag::default()),

        /// No earlier token is still on its way to its context.
        pub drained: Flag<In>,
        /// For each share: no context is in use.
        pub empty: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        /// The keys of `share` have rings of panes, so they are scanned at every edge.
        pub has_rings: Flag<In>,
        /// A window's contexts are being sent.
        pub scanning: Flag<In>,
        /// The share that the outputs below are for.
        pub share: Word<Out> = address_bits(shares),
        /// Scans the keys at `edge_time`, and a window ends there.
        pub close: Flag<Out>,
        pub window_ends: Flag<Out>,
        /// The next start or end of a window.
        pub edge_time: Word<Out> = engine.width(),
        /// An edge is passed.
        pub new_pane: Flag<Out>,
        /// That edge is the start of a slide.
        pub new_slide: Flag<Out>,

        edges: Vec<WindowEdge> = many(shares, |_| WindowEdge::new(engine)),
        has_windows: Flag<Local>,
        /// It has the shares from the last to the first.
        due: Earliest = Earliest::new(shares, engine.width()),
        is_due: Flag<Local>,
        state: Choice<Control, State>,
        acting: Word<Reg> = address_bits(shares),
        current: Edge<Local> = Edge::new(engine.width()),
        is_empty: Flag<Local>,
        stride: Word<Reg> = engine.width(),
        new_time: Word<Local> = engine.width(),
        gap: Gap = Gap::new(engine.width()),
        _last: usize = shares - 1,
    }
}

impl Logic for WindowController {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.edges.len() {
            Signals::link(self.bus.val(), &mut self.edges[i].bus);
            self.edges[i].part.next = i.into();
            self.edges[i].restarts.next = self.state.val() == State::Unset;
            self.edges[i].skips.next = (self.state.val() == State::Skip) & (self.acting.val() == i);
            self.edges[i].advances.next = self.new_pane.val() & (self.acting.val() == i);
            self.edges[i].new_time.next = self.new_time.val();
            self.out_of_range[i].next = self.edges[i].upcoming.overflowed.val();
            if self.edges[i].upcoming.slide.val().any() {
                self.has_windows.next = true;
                self.awaits_start[i].next = !self.edges[i].upcoming.ends.val();
            }
            // A token is due if it is past the edge. The end is due until nothing is left to close.
            self.due.times[self._last - i].next = self.edges[i].upcoming.time.val();
            if (self.ticks[i].val()
                & !self.out_of_range[i].val()
                & (self.time.val().to_signed_bits() >= self.edges[i].upcoming.time.val().to_signed_bits()))
                | (self.ends[i].val() & (!self.drained.val() | (!self.empty[i].val() & !self.out_of_range[i].val())))
            {
                self.due.takes_part[self._last - i].next = true;
                self.is_due.next = self.has_token.val();
            }
            if (self.state.val() == State::Idle) & self.has_token.val() & self.due.wins[self._last - i].val() {
                self.acting.next = i.into();
            }
        }
        self.holds.next = self.is_due.val() | (self.state.val() != State::Idle);
        self.share.next = self.acting.val();
        Signals::link(self.edges[self.acting.val().index()].upcoming.val(), &mut self.current);
        self.is_empty.next = self.empty[self.acting.val().index()].val();
        self.edge_time.next = self.current.time.val();
        self.window_ends.next = self.current.ends.val();
        self.stride.next = self.current.reach.val();
        if self.current.ends.val() & !self.current.aligned.val() {
            self.stride.next = self.current.slide.val() - self.current.reach.val();
        }
        self.new_time.next = self.current.time.val() + self.stride.val();
        self.gap.length.next = self.time.val() - self.current.time.val();
        self.gap.slide.next = self.current.slide.val();

        match self.state.val() {
            State::Unset => {
                if self.has_token.val() {
                    self.state.next = State::Idle;
                }
            }
            State::Idle => {
                if self.is_due.val() {
                    self.state.next = State::Drain;
                }
            }
            State::Drain => {
                self.gap.starts.next = true;
                if !self.drained.val() {
                    self.state.next = State::Drain;
                } else if self.ends[self.acting.val().index()].val()
                    & (self.is_empty.val() | self.current.overflowed.val())
                {
                    self.state.next = State::Idle;
                } else if self.is_empty.val() {
                    self.state.next = State::Divide;
                } else if self.current.ends.val() | self.has_rings.val() {
                    self.close.next = true;
                    self.state.next = State::Close;
                } else {
                    self.state.next = State::Advance;
                }
            }
            State::Close => {
                if !self.scanning.val() {
                    self.state.next = State::Advance;
                }
            }
            State::Divide => {
                self.gap.runs.next = true;
                if self.gap.ends.val() {
                    self.state.next = State::Skip;
                }
            }
            State::Skip => {
                self.new_time.next = self.time.val() - self.gap.remainder.val();
                self.state.next = State::Advance;
            }
            State::Advance => {
                self.new_pane.next = true;
                self.new_slide.next = self.current.aligned.val() | !self.current.ends.val();
                self.state.next = State::Idle;
            }
        }
        // Without windows, nothing moves.
        if self.clear.val() | !self.has_windows.val() {
            self.state.next = State::Unset;
            self.holds.next = false;
        }
    }
}
