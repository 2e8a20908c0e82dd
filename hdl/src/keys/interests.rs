//! What a token is to each share of a key table.

use weir_bitstreams::settings::{Closing, Grouping, Paging};
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use crate::fabric::{Bus, settings};

settings! { GroupingSettings(Grouping) { words: rows, probes, clock; } }
settings! { ClosingSettings(Closing) { words: rows; } }

bundle! {
    /// What a token is to one share.
    pub struct Interest<R>() {
        /// It is on the share's clock.
        ticks: Flag<R>,
        /// Its key has yet to be looked up.
        pending: Flag<R>,
        /// That key is only looked for, and not added.
        is_probe: Flag<R>,
        /// It is the last row of that key.
        closes: Flag<R>,
    }
}

module! {
    /// Judges a token's tags as it enters, and gives the shares that want it their turns, the lowest first.
    ///
    /// The outputs follow the inputs by a cycle. Costs four masks for each share.
    pub struct Interests(engine: &Engine, shares: usize) {
        pub bus: Bus<In>,
        /// A token enters, with this `cause` and these `tags`.
        pub takes: Flag<In>,
        pub cause: Choice<In, Cause>,
        pub tags: Word<In> = engine.tag_bits(),
        /// Otherwise: `share` has had its turn.
        pub continues: Flag<In>,
        pub of_shares: Vec<Interest<Out>> = many(shares, |_| Interest::new()),
        /// Whose turn it is, if anyone's, and that another follows.
        pub share: Word<Out> = address_bits(shares),
        pub has_more: Flag<Out>,
        /// For each share: it has windows, or has rows that end their keys.
        pub has_clock: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        pub has_closing_rows: Vec<Flag<Out>> = many(shares, |_| Flag::default()),

        settings: Vec<GroupingSettings> = many(shares, |_| GroupingSettings::new(&Grouping::new(engine))),
        closings: Vec<ClosingSettings> = many(shares, |_| ClosingSettings::new(&Closing::new(engine))),
        frees: Vec<Flag<Reg>> = many(shares, |_| Flag::default()),
        held: Vec<Interest<Reg>> = many(shares, |_| Interest::new()),
        /// Some share before each has yet to look the token up.
        pending_before: Vec<Flag<Local>> = many(shares + 1, |_| Flag::default()),
        _closing_part: usize = Paging::FIRST_PART,
    }
}

impl Logic for Interests {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.held.val(), &mut self.of_shares);
        for i in 0..self.settings.len() {
            Signals::link(self.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = i.into();
            Signals::link(self.bus.val(), &mut self.closings[i].bus);
            self.closings[i].part.next = (self._closing_part + i).into();
            self.has_clock[i].next = self.settings[i].clock.val().any();
            self.frees[i].next = self.closings[i].rows.val().any();
            self.has_closing_rows[i].next = self.frees[i].val();
            if self.takes.val() {
                self.held[i].ticks.next =
                    (self.cause.val() == Cause::Row) & (self.tags.val() & self.settings[i].clock.val()).any();
                self.held[i].is_probe.next = (self.tags.val() & self.settings[i].probes.val()).any()
                    & !(self.tags.val() & self.settings[i].rows.val()).any();
                self.held[i].pending.next = (self.cause.val() == Cause::Row)
                    & (self.tags.val() & (self.settings[i].rows.val() | self.settings[i].probes.val())).any();
                self.held[i].closes.next = (self.tags.val() & self.closings[i].rows.val()).any();
            } else if self.continues.val() {
                self.held[i].pending.next = self.held[i].pending.val() & self.pending_before[i].val();
            }
            self.pending_before[i + 1].next = self.pending_before[i].val() | self.held[i].pending.val();
            if self.held[i].pending.val() & self.pending_before[i].val() {
                self.has_more.next = true;
            } else if self.held[i].pending.val() {
                self.share.next = i.into();
            }
        }
    }
}
