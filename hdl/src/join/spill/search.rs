//! From a row's leads to the numbers of its partners.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::Joining;
use weir_rtl::prelude::*;

use super::super::compare::Point;
use super::chain_fetch::ChainFetch;
use super::chain_walker::ChainWalker;
use super::column_scan::ColumnScan;
use super::job::{DEPTH, Partner};
use super::odometer::Odometer;
use super::partner_stack::PartnerStack;
use super::reader::{SearchReads, SearchReplies};
use super::row::Row;
use super::writer::{FromSearch, ToSearch};
use crate::fabric::{Bus, settings};
use crate::memory::beat;

settings! { MethodSettings(Joining) { flags: keyed; } }

bundle! {
    /// What a row looks for.
    struct Wanted<R>(engine: &Engine) {
        key: Word<R> = engine.width(),
        point: Point<R> = Point::new(engine),
    }
}

module! {
    /// With a key, it follows the chains of each other side and goes through the combinations of what it has found.
    /// Without, it scans the other side's column.
    ///
    /// Its rate and its cost are those of its parts, and a FIFO of keys and points.
    pub struct Search(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all probes.
        pub clear: Flag<In>,
        /// A row may come in the next cycle. One `probes`, with its key or its point, ahead of its leads.
        pub has_room: Flag<Out>,
        pub probes: Flag<In>,
        pub key: Word<In> = engine.width(),
        pub point: Point<In> = Point::new(engine),
        pub from_writer: ToSearch<In> = ToSearch::new(engine),
        pub to_writer: FromSearch<Out>,
        pub reads: SearchReads<Out> = SearchReads::new(engine),
        pub replies: SearchReplies<In>,
        /// What arrives, as a row and as it is.
        pub row: Row<In> = Row::new(engine),
        pub data: Vec<Word<In>> = beat(),
        pub partner: Partner<Out> = Partner::new(engine),
        pub partner_ready: Flag<In>,

        settings: MethodSettings = MethodSettings::new(&Joining::new(engine)),
        wanted: Fifo<Wanted<In>, Wanted<Out>> = Fifo::new(DEPTH, Wanted::new(engine), Wanted::new(engine)),
        fetch: ChainFetch = ChainFetch::new(engine),
        walker: ChainWalker = ChainWalker::new(engine),
        stack: PartnerStack = PartnerStack::new(engine),
        odometer: Odometer = Odometer::new(engine),
        scan: ColumnScan = ColumnScan::new(engine),
        _part: usize = Joining::PART,
        _most: usize = DEPTH - 1,
    }
}

impl Logic for Search {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        self.wanted.clear.next = self.clear.val();
        self.has_room.next = self.wanted.level.val() < self._most;
        self.wanted.push.next = self.probes.val();
        self.wanted.push_data.key.next = self.key.val();
        Signals::link(self.point.val(), &mut self.wanted.push_data.point);
        self.wanted.pop.next = self.walker.probe_ends.val() | self.scan.push.val();

        self.fetch.clear.next = self.clear.val();
        self.fetch.keyed.next = self.settings.keyed.val();
        self.to_writer.has_room.next = self.fetch.has_room.val();
        self.fetch.push.next = self.from_writer.push.val();
        Signals::link(self.from_writer.lead.val(), &mut self.fetch.lead);
        self.to_writer.awaited.next = self.fetch.awaited.val();
        self.fetch.is_pending.next = self.from_writer.is_pending.val();
        Signals::link(self.fetch.read.val(), &mut self.reads.newest);
        Signals::link(self.replies.newest.val(), &mut self.fetch.reply);
        if self.settings.keyed.val() {
            self.fetch.may_check.next = self.walker.has_room.val();
            self.walker.push.next = self.fetch.checks.val();
            Signals::link(self.odometer.partner.val(), &mut self.partner);
        } else {
            self.fetch.may_check.next = self.scan.has_room.val();
            self.scan.push.next = self.fetch.checks.val();
            Signals::link(self.scan.partner.val(), &mut self.partner);
        }

        self.walker.clear.next = self.clear.val();
        Signals::link(self.fetch.check.val(), &mut self.walker.check);
        self.walker.key.next = self.wanted.head.key.val();
        self.walker.arrives.next = self.replies.newest.arrives.val();
        Signals::link(self.row.head.val(), &mut self.walker.arriving);
        Signals::link(self.walker.read.val(), &mut self.reads.older);
        Signals::link(self.replies.older.val(), &mut self.walker.reply);
        self.walker.stack_ready.next = self.stack.ready.val();
        self.walker.height.next = self.stack.height.val();
        self.walker.has_listed.next = self.odometer.done.val();

        self.stack.clear.next = self.clear.val() | self.walker.probe_ends.val();
        self.stack.resets.next = self.clear.val();
        self.stack.push.next = self.walker.stacks.val();
        self.stack.number.next = self.walker.number.val();
        self.stack.fetches.next = self.odometer.fetches.val();
        self.stack.index.next = self.odometer.index.val();
        self.to_writer.stacks.next = self.stack.writes.val();
        self.to_writer.height.next = self.stack.height.val();
        self.to_writer.number.next = self.walker.number.val();
        self.stack.write_ready.next = self.from_writer.has_stacked.val();
        self.stack.is_written.next = self.from_writer.stack_is_written.val();
        Signals::link(self.stack.read.val(), &mut self.reads.stack);
        Signals::link(self.replies.stack.val(), &mut self.stack.reply);
        Signals::link(self.data.val(), &mut self.stack.data);

        self.odometer.clear.next = self.clear.val();
        self.odometer.adds.next = self.walker.adds.val();
        Signals::link(self.walker.list.val(), &mut self.odometer.list);
        self.odometer.starts.next = self.walker.lists.val();
        self.odometer.is_futile.next = self.walker.is_futile.val();
        self.odometer.has_value.next = self.stack.has_value.val();
        self.odometer.value.next = self.stack.value.val();
        self.odometer.ready.next = self.partner_ready.val();

        Signals::link(self.bus.val(), &mut self.scan.bus);
        self.scan.clear.next = self.clear.val();
        Signals::link(self.wanted.head.point.val(), &mut self.scan.probe.point);
        Signals::link(self.fetch.check.extent.val(), &mut self.scan.probe.extent);
        self.scan.scans_right.next = self.fetch.check.side.val().any();
        Signals::link(self.scan.read.val(), &mut self.reads.column);
        Signals::link(self.replies.column.val(), &mut self.scan.reply);
        Signals::link(self.data.val(), &mut self.scan.data);
        self.to_writer.holds.next = self.scan.holds.val();
        self.scan.is_settled.next = self.from_writer.is_settled.val();
        self.scan.ready.next = self.partner_ready.val();
    }
}
