//! Reads a frame's headers, and finds its messages.

mod network;
mod splitter;

pub use network::Bounds;
use network::NetworkHeaders;
use splitter::Splitter;
pub use splitter::{Header, Message};
use strum::VariantArray;
use weir_rtl::prelude::*;

use super::cursor::{Cursor, FrameWord};
use super::intake::FrameBeat;

/// What a frame turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Verdict {
    OtherTraffic,
    Fragment,
    /// It is addressed to the feed, but its lengths do not add up.
    Malformed,
    BadChecksum,
    Good,
}

module! {
    /// Parses frames as they stream by, at the rate of its `Cursor`. A message shows two cycles after its length, and
    /// counts only if its frame's verdict is good.
    pub struct Parser {
        pub clear: Flag<In>,
        /// The settings of these names.
        pub address: Word<In> = 32,
        pub port: Word<In> = 16,
        pub prefixed: Flag<In>,
        pub sequenced: Flag<In>,
        pub iex: Flag<In>,
        /// The cursor's ports of these names.
        pub head: FrameBeat<In>,
        pub has_head: Flag<In>,
        pub pop: Flag<Out>,
        pub is_judging: Flag<In>,
        pub has_room: Flag<In>,
        pub word: FrameWord<Out>,
        pub ending: Flag<Out>,
        /// While `ending`: as far as lengths and the MAC tell.
        pub verdict: Choice<Out, Verdict>,
        pub bounds: Bounds<Out>,
        pub header: Header<Out>,
        pub message: Message<Out>,

        cursor: Cursor,
        network: NetworkHeaders,
        splitter: Splitter,
    }
}

impl Logic for Parser {
    #[hdl_gen]
    fn update(&mut self) {
        self.cursor.clear.next = self.clear.val();
        Signals::link(self.head.val(), &mut self.cursor.head);
        self.cursor.has_head.next = self.has_head.val();
        self.cursor.is_judging.next = self.is_judging.val();
        self.cursor.has_room.next = self.has_room.val();
        self.cursor.limit.next = self.network.limit.val();
        self.pop.next = self.cursor.pop.val();
        Signals::link(self.cursor.word.val(), &mut self.word);
        self.ending.next = self.cursor.ending.val();

        self.network.restart.next = self.ending.val() | self.clear.val();
        self.network.address.next = self.address.val();
        self.network.port.next = self.port.val();
        self.network.stops.next = self.cursor.stops.val();
        self.network.position.next = self.cursor.position.val();
        self.network.low.next = self.cursor.low.val();
        self.network.high.next = self.cursor.high.val();
        Signals::link(self.network.bounds.val(), &mut self.bounds);

        self.splitter.restart.next = self.network.restart.val();
        self.splitter.prefixed.next = self.prefixed.val();
        self.splitter.sequenced.next = self.sequenced.val();
        self.splitter.iex.next = self.iex.val();
        self.splitter.stops.next = self.cursor.stops.val() & self.network.hands_over.val();
        self.splitter.position.next = self.cursor.position.val();
        self.splitter.low.next = self.cursor.low.val();
        self.splitter.high.next = self.cursor.high.val();
        self.splitter.head.next = self.head.tdata.val();
        self.splitter.has_head.next = self.has_head.val();
        self.splitter.payload_end.next = self.network.bounds.udp_end.val();
        Signals::link(self.splitter.header.val(), &mut self.header);
        Signals::link(self.splitter.message.val(), &mut self.message);

        self.cursor.step.next = self.network.step.val();
        if self.network.hands_over.val() {
            self.cursor.step.next = self.splitter.step.val();
        }
        self.verdict.next = self.network.verdict.val();
        if self.cursor.is_damaged.val() {
            self.verdict.next = Verdict::BadChecksum;
        } else if (self.network.verdict.val() == Verdict::Good)
            & (!self.splitter.adds_up.val() | (self.cursor.length.val() < self.network.ip_end.val()))
        {
            self.verdict.next = Verdict::Malformed;
        }
    }
}
