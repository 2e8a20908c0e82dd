//! The pattern pipeline: one datapath for the partial matches of all keys. `docs/patterns.md` explains it.

mod advance;
mod automaton;
mod chooser;
mod partial;
mod pool;
mod recall;
mod register;
mod twins;

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use crate::fabric::{Feed, Offer};
use advance::Advance;
use partial::Step;
use pool::Pool;
use recall::Recall;

/// Steps on their way from one half to the other. One block RAM is no cheaper with fewer.
const STEPS_IN_FLIGHT: usize = 512;

module! {
    /// Two blocks round one pool of partial matches. [`Recall`] turns a row into a step for each partial match of its
    /// key, the lanes between the two work out the conditions, and [`Advance`] stores the successors and puts out the
    /// matches. Both must be switched on and off together.
    ///
    /// A step a cycle. A key's next row waits for its last step: 11 cycles, and the latency of the blocks between.
    /// Only block RAM grows with `keys` and `partial_matches`.
    pub struct Pattern(engine: &Engine) {
        pub recall_feed: Feed<In> = Feed::new(engine),
        pub recall_offer: Offer<Out> = Offer::new(engine),
        pub advance_feed: Feed<In> = Feed::new(engine),
        pub advance_offer: Offer<Out> = Offer::new(engine),
        recall: Recall = Recall::new(engine),
        steps: Fifo<Step<In>, Step<Out>> = Fifo::new(STEPS_IN_FLIGHT, Step::new(engine), Step::new(engine)),
        advance: Advance = Advance::new(engine),
        pool: Pool = Pool::new(engine),
    }
}

impl Logic for Pattern {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.recall_feed.val(), &mut self.recall.feed);
        Signals::link(self.recall.offer.val(), &mut self.recall_offer);
        Signals::link(self.advance_feed.val(), &mut self.advance.feed);
        Signals::link(self.advance.offer.val(), &mut self.advance_offer);
        for i in 0..self.recall.formats.len() {
            Signals::link(self.advance.formats[i].val(), &mut self.recall.formats[i]);
        }

        self.steps.clear.next = !self.recall_feed.enabled.val();
        self.recall.may_step.next = !self.steps.full.val();
        self.steps.push.next = self.recall.steps.val();
        Signals::link(self.recall.step.val(), &mut self.steps.push_data);
        self.advance.has_step.next = self.steps.has_head.val();
        Signals::link(self.steps.head.val(), &mut self.advance.step);
        self.steps.pop.next = self.advance.takes_step.val();

        self.pool.clear.next = !self.advance_feed.enabled.val();
        Signals::link(self.recall.request.val(), &mut self.pool.request);
        Signals::link(self.pool.answer.val(), &mut self.recall.answer);
        Signals::link(self.advance.change.val(), &mut self.pool.change);
        self.advance.list_is_empty.next = self.pool.list_is_empty.val();
        self.advance.has_place.next = self.pool.has_place.val();
    }
}
