//! What a token is to one of the pipeline's patterns.

use weir_bitstreams::settings::Recalling;
use weir_bitstreams::word::PART_BITS;
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use super::list_cache::LINE_BITS;
use super::partial_match::ListName;
use super::waiting_keys::keys_a_word;
use crate::fabric::{Bus, contexts, settings};

settings! { MemberSettings(Recalling) { words: table, rows, starts, timers, keeps; } }

bundle! {
    /// What a token asks of its key's list.
    pub struct ListAccess<R>(engine: &Engine) {
        /// It is one of the pattern's rows or timers, or the end of the input for one key.
        reads_list: Flag<R>,
        /// It is the end of the input, or of the pattern.
        ends: Flag<R>,
        /// The pattern has been dropped, so the list is only to be freed.
        discards: Flag<R>,
        /// It is a timer.
        is_timer: Flag<R>,

        /// A match may start at it.
        starts: Flag<R>,
        /// The token itself goes on.
        passes: Flag<R>,
        list: ListName<R> = ListName::new(engine),
    }
}

module! {
    /// Says what a token asks of one pattern's lists. The first token after the pattern has been dropped asks for each
    /// key's in turn, and the end of the input for the first of each word of [`WaitingKeys`](super::waiting_keys::WaitingKeys).
    ///
    /// Within the cycle. Costs two counters, and a multiplexer of the contexts.
    pub struct Membership(engine: &Engine) {
        pub bus: Bus<In>,
        /// The pattern's share of the pipeline.
        pub part: Word<In> = PART_BITS,
        /// The first list of its range.
        pub start: Word<In> = engine.context_bits(),
        /// Forgets all keys.
        pub clear: Flag<In>,
        /// The setting that says which of a row's contexts is its key's, counted from 1.
        pub table: Word<Out> = Recalling::new(engine).table.bits,
        /// Those of the token.
        pub cause: Choice<In, Cause>,
        pub tags: Word<In> = engine.tag_bits(),
        pub contexts: Vec<Word<In>> = contexts(engine),
        pub access: ListAccess<Out> = ListAccess::new(engine),
        /// That access is made.
        pub taken: Flag<In>,
        /// The end of the input is done with that word.
        pub skips: Flag<In>,

        settings: MemberSettings = MemberSettings::new(&Recalling::new(engine)),
        /// A key table first gives out its contexts in order, so this many have a list. A list outlives a key that expires.
        keys: Word<Control> = count_bits(engine.keys),
        ended: Word<Control> = count_bits(engine.keys),
        key: Word<Local> = engine.context_bits(),
        is_dropped: Flag<Local>,
        line: Word<Local> = LINE_BITS,
        _keys_a_word: usize = keys_a_word(engine),
        _is_shared: bool = engine.pipeline_patterns > 1,
    }
}

impl Logic for Membership {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self.part.val();
        self.table.next = self.settings.table.val();
        for i in 0..self.contexts.len() {
            if self.settings.table.val() == (i + 1) {
                self.key.next = self.contexts[i].val();
            }
        }

        self.access.list.pattern.next = self.part.val();
        self.access.list.context.next = self.key.val() | self.start.val();
        // One key's lists of several patterns take different lines.
        self.line.next = self.access.list.context.val();
        self.access.list.line.next = self.line.val() ^ self.part.val();
        self.access.passes.next = true;
        if self._is_shared {
            self.is_dropped.next = !self.settings.rows.val().any();
        }
        if ((self.cause.val() == Cause::End) | self.is_dropped.val()) & (self.ended.val() < self.keys.val()) {
            self.access.reads_list.next = true;
            self.access.ends.next = true;
            self.access.discards.next = self.is_dropped.val();
            self.access.passes.next = false;
            self.access.list.context.next = self.ended.val() | self.start.val();
        } else if (self.cause.val() == Cause::Row) & (self.tags.val() & self.settings.rows.val()).any() {
            self.access.reads_list.next = true;
            self.access.list.fresh.next = self.key.val() == self.keys.val();
            // A key's first row always makes a step, which writes the key's first list.
            self.access.starts.next =
                self.access.list.fresh.val() | (self.tags.val() & self.settings.starts.val()).any();
            self.access.passes.next = (self.tags.val() & self.settings.keeps.val()).any();
        } else if (self.cause.val() == Cause::Row) & (self.tags.val() & self.settings.timers.val()).any() {
            self.access.reads_list.next = true;
            self.access.is_timer.next = true;
            self.access.passes.next = (self.tags.val() & self.settings.keeps.val()).any();
        }
        if self.taken.val() {
            self.keys.next = self.keys.val() + self.access.list.fresh.val();
            self.ended.next = self.ended.val() + self.access.discards.val();
        }
        if self.skips.val() {
            self.ended.next = self.ended.val() + self._keys_a_word;
        }
        if self.clear.val() {
            self.keys.next = 0.into();
            self.ended.next = 0.into();
        }
    }
}
