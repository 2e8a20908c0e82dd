//! Reads the words of each partner.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::super::record::Record;
use super::job::{DEPTH, Partner, Reply, RowRead};

module! {
    /// Queues partners and the ends of probes, each partner until its row has come.
    ///
    /// One a cycle. Costs a FIFO and a register of a row's words.
    pub struct PartnerFetch(engine: &Engine) {
        /// Forgets all partners.
        pub clear: Flag<In>,
        /// `entry` is taken if it is `ready`.
        pub entry: Partner<In> = Partner::new(engine),
        pub ready: Flag<Out>,
        pub read: RowRead<Out> = RowRead::new(engine),
        pub reply: Reply<In>,
        pub arriving: Record<In> = Record::new(engine),
        /// The oldest, without its number. A cycle after its `pop`, `record` has its words.
        pub head: Partner<Out> = Partner::new(engine),
        pub pop: Flag<In>,
        pub record: Record<Out> = Record::new(engine),

        partners: Fifo<Partner<In>, Partner<Out>> = Fifo::new(DEPTH, Partner::new(engine), Partner::new(engine)),
        records: Fifo<Record<In>, Record<Out>> = Fifo::new(DEPTH, Record::new(engine), Record::new(engine)),
        popped: Record<Reg> = Record::new(engine),
    }
}

impl Logic for PartnerFetch {
    #[hdl_gen]
    fn update(&mut self) {
        self.read.valid.next = self.entry.valid.val() & !self.entry.ends.val() & !self.partners.full.val();
        self.read.side.next = self.entry.side.val();
        self.read.number.next = self.entry.number.val();
        self.ready.next = !self.partners.full.val() & (self.entry.ends.val() | self.reply.is_taken.val());
        self.partners.clear.next = self.clear.val();
        self.partners.push.next = self.entry.valid.val() & self.ready.val();
        Signals::link(self.entry.val(), &mut self.partners.push_data);
        self.partners.push_data.number.next = 0.into();
        self.records.clear.next = self.clear.val();
        self.records.push.next = self.reply.arrives.val();
        Signals::link(self.arriving.val(), &mut self.records.push_data);

        Signals::link(self.partners.head.val(), &mut self.head);
        self.head.valid.next =
            self.partners.has_head.val() & (self.partners.head.ends.val() | self.records.has_head.val());
        self.partners.pop.next = self.pop.val();
        self.records.pop.next = self.pop.val() & !self.partners.head.ends.val();
        Signals::link(self.records.head.val(), &mut self.popped);
        Signals::link(self.popped.val(), &mut self.record);
    }
}
