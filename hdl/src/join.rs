//! The join array: band joins after CellJoin, and equi-joins of two or many ways after OptAMJoin.
//!
//! ```text
//!           ┌► census ─► lists ──┐
//! windows ──┤                    ├► walker ─► store ─► joined rows
//!           └► scanner ─► picker ┘
//! ```
//!
//! Each stage owns its RAM and sees the same steps in the same order, so none waits for an answer from a later one.

mod census;
mod compare;
mod lists;
mod picker;
mod scanner;
mod step;
mod store;
mod transparent;
mod walker;
mod windows;

use weir_bitstreams::Engine;
use weir_bitstreams::settings::Joining;
use weir_rtl::prelude::*;

use self::census::Census;
use self::lists::Lists;
use self::picker::Picker;
use self::scanner::Scanner;
use self::store::Store;
use self::walker::Walker;
use self::windows::Windows;
use crate::fabric::{Feed, Offer, settings};

settings! {
    JoinSettings(Joining) {
        words: site, last_side, joined;
        flags: keyed, timed;
        lists: lifetimes;
    }
}

module! {
    /// A block that passes on every token, and behind a row of a side, a joined row for each combination of partners:
    /// the oldest first, and the leftmost side varying slowest. A row of several sides arrives on them from left to
    /// right. A row for which a timed window has no place becomes an error.
    ///
    /// Other tokens pass at one a cycle. `docs/joins.md` gives the cycles of a row, and the costs.
    pub struct Join(engine: &Engine) {
        pub feed: Feed<In> = Feed::new(engine),
        pub offer: Offer<Out> = Offer::new(engine),
        settings: JoinSettings = JoinSettings::new(&Joining::new(engine)),
        was_enabled: Flag<Control>,
        clear: Flag<Local>,
        renew: Flag<Local>,
        scans: Flag<Local>,

        windows: Windows = Windows::new(engine),
        census: Census = Census::new(engine),
        lists: Lists = Lists::new(engine),
        scanner: Scanner = Scanner::new(engine),
        picker: Picker = Picker::new(engine),
        walker: Walker = Walker::new(engine),
        store: Store = Store::new(engine),
        _part: usize = Joining::PART,
    }
}

impl Logic for Join {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.feed.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        self.was_enabled.next = self.feed.enabled.val();
        self.clear.next = !self.feed.enabled.val();
        self.renew.next = self.feed.enabled.val() & !self.was_enabled.val();
        self.scans.next = !self.settings.keyed.val();

        // A token waits in the store while its steps go through the stages.
        self.offer.ready.next = self.windows.ready.val() & self.store.ready.val();
        self.windows.takes.next = self.feed.valid.val() & self.offer.ready.val();
        self.store.takes.next = self.windows.takes.val();
        Signals::link(self.feed.token.val(), &mut self.windows.token);
        Signals::link(self.feed.token.val(), &mut self.store.token);

        Signals::link(self.feed.bus.val(), &mut self.windows.bus);
        self.windows.clear.next = self.clear.val();
        self.windows.timed.next = self.settings.timed.val();
        self.windows.keyed.next = self.settings.keyed.val();
        Signals::link(self.settings.lifetimes.val(), &mut self.windows.lifetimes);

        self.census.clear.next = self.clear.val();
        self.census.renew.next = self.renew.val();
        self.census.last_side.next = self.settings.last_side.val();
        self.census.reserve.next = self.settings.keyed.val() & self.windows.reserve.val();
        self.census.valid.next = self.settings.keyed.val() & self.windows.valid.val();
        Signals::link(self.windows.step.val(), &mut self.census.step);
        Signals::link(self.windows.key.val(), &mut self.census.key);

        self.lists.clear.next = self.clear.val();
        self.lists.renew.next = self.renew.val();
        self.lists.last_side.next = self.settings.last_side.val();
        self.lists.has_sighting.next = self.census.has_sighting.val();
        Signals::link(self.census.sighting.val(), &mut self.lists.sighting);
        self.census.pop.next = self.lists.pop.val();
        self.lists.has_room.next = self.walker.has_room.val();

        Signals::link(self.feed.bus.val(), &mut self.scanner.bus);
        self.scanner.clear.next = self.clear.val();
        self.scanner.reserve.next = self.scans.val() & self.windows.reserve.val();
        self.scanner.valid.next = self.scans.val() & self.windows.valid.val();
        Signals::link(self.windows.step.val(), &mut self.scanner.step);
        Signals::link(self.windows.operands.val(), &mut self.scanner.operands);
        Signals::link(self.windows.partners.val(), &mut self.scanner.partners);

        self.picker.clear.next = self.clear.val();
        self.picker.has_hits.next = self.scanner.has_hits.val();
        Signals::link(self.scanner.hits.val(), &mut self.picker.hits);
        self.scanner.pop.next = self.picker.pop.val();
        self.picker.has_room.next = self.walker.has_room.val();

        self.walker.clear.next = self.clear.val();
        if self.scans.val() {
            self.windows.has_room.next = self.scanner.has_room.val();
            self.walker.reserve.next = self.picker.valid.val();
            self.walker.valid.next = self.picker.valid.val();
            Signals::link(self.picker.task.val(), &mut self.walker.task);
        } else {
            self.windows.has_room.next = self.census.has_room.val();
            self.walker.reserve.next = self.lists.reserve.val();
            self.walker.forgo.next = self.lists.forgo.val();
            self.walker.valid.next = self.lists.valid.val();
            Signals::link(self.lists.task.val(), &mut self.walker.task);
        }
        self.walker.may_move.next = self.store.has_room.val();

        Signals::link(self.feed.bus.val(), &mut self.store.bus);
        self.store.clear.next = self.clear.val();
        self.store.site.next = self.settings.site.val();
        self.store.joined_tags.next = self.settings.joined.val();
        self.store.reserve.next = self.walker.emits.val();
        self.store.valid.next = self.walker.has_move.val();
        Signals::link(self.walker.step.val(), &mut self.store.step);
        self.store.pop.next = self.feed.taken.val();
        self.offer.valid.next = self.store.has_result.val();
        Signals::link(self.store.result.val(), &mut self.offer.token);
    }
}
