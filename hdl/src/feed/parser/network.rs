//! The headers of Ethernet, IPv4 and UDP.

use strum::VariantArray;
use weir_bitstreams::feed::MAX_FRAME_BYTES;
use weir_rtl::prelude::*;

use super::Verdict;
use crate::feed::POSITION_BITS;

/// What the cursor's next stop shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum NetworkState {
    EtherType,
    /// Bytes 0 to 9 of the IPv4 header.
    Ip,
    Addresses,
    Udp,
    Payload,
    Nothing,
}

bundle! {
    /// What the checksums cover. A position is all ones until it is known.
    pub struct Bounds<R>() {
        ip_start: Word<R> = POSITION_BITS,
        udp_start: Word<R> = POSITION_BITS,
        udp_end: Word<R> = POSITION_BITS,
        /// The sum of UDP's pseudo-header.
        pseudo_header: Word<R> = 19,
        has_udp_checksum: Flag<R>,
    }
}

module! {
    /// Steers a `Cursor` through any VLAN tags, IPv4 and UDP, a stop a cycle, and filters by destination. Costs a
    /// register for each bound.
    pub struct NetworkHeaders {
        /// The next stop is a new frame's first.
        pub restart: Flag<In>,
        /// 0 for any.
        pub address: Word<In> = 32,
        pub port: Word<In> = 16,
        /// The cursor's ports of these names.
        pub stops: Flag<In>,
        pub position: Word<In> = POSITION_BITS,
        pub low: Word<In> = 64,
        pub high: Word<In> = 16,
        pub step: Word<Out> = POSITION_BITS,
        pub limit: Word<Out> = POSITION_BITS,
        /// The next stop is at UDP's header or later, so the framing gives its step.
        pub hands_over: Flag<Out>,
        pub verdict: Choice<Out, Verdict>,
        pub bounds: Bounds<Out>,
        pub ip_end: Word<Out> = POSITION_BITS,

        state: Choice<Control, NetworkState>,
        found: Choice<Control, Verdict>,
        known: Bounds<Reg>,
        packet_end: Word<Reg> = POSITION_BITS,
        is_fragment: Flag<Reg>,
        header_bytes: Word<Local> = 6,
        /// From the addresses to the end of UDP's header.
        udp_step: Word<Reg> = 6,
        halves: Vec<Word<Local>> = many(4, |_| Word::new(19)),
        datagram_end: Word<Local> = POSITION_BITS,
        unknown: Word<Fixed> = Word::fixed(POSITION_BITS, (1 << POSITION_BITS) - 1),
        _most_bytes: usize = MAX_FRAME_BYTES,
    }
}

impl Logic for NetworkHeaders {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..4 {
            self.halves[i].next = (self.low.val() >> (16 * i)) & 0xffff;
        }
        self.header_bytes.next = (self.high.val() >> 8) << 2;
        self.datagram_end.next = self.known.udp_start.val() + self.halves[1].val();
        self.hands_over.next = (self.state.val() == NetworkState::Udp) | (self.state.val() == NetworkState::Payload);
        self.step.next = 10.into();
        if self.state.val() == NetworkState::Addresses {
            self.step.next = self.udp_step.val();
        }

        if self.stops.val() & (self.state.val() == NetworkState::EtherType) {
            if self.halves[0].val() == 0x0800 {
                self.state.next = NetworkState::Ip;
                self.known.ip_start.next = self.position.val() + 1;
            } else if (self.halves[0].val() == 0x8100)
                | (self.halves[0].val() == 0x88a8)
                | (self.halves[0].val() == 0x9100)
            {
                self.step.next = 4.into();
            } else {
                self.state.next = NetworkState::Nothing;
            }
        } else if self.stops.val() & (self.state.val() == NetworkState::Ip) {
            self.state.next = NetworkState::Nothing;
            if ((self.high.val() >> 12) == 4) & (self.header_bytes.val() >= 20) & ((self.low.val() & 255) == 17) {
                self.state.next = NetworkState::Addresses;
            }
            self.known.udp_start.next = self.known.ip_start.val() + self.header_bytes.val();
            self.udp_step.next = self.header_bytes.val() - 12;
            self.packet_end.next = self.known.ip_start.val() + self.halves[3].val();
            self.is_fragment.next = (self.halves[1].val() & 0x3fff).any();
        } else if self.stops.val() & (self.state.val() == NetworkState::Addresses) {
            self.state.next = NetworkState::Nothing;
            if !self.address.val().any() | ((self.low.val() & 0xffff_ffff_u64) == self.address.val()) {
                if self.is_fragment.val() {
                    self.found.next = Verdict::Fragment;
                } else {
                    self.state.next = NetworkState::Udp;
                }
            }
            self.known.pseudo_header.next =
                (self.halves[0].val() + self.halves[1].val()) + (self.halves[2].val() + self.halves[3].val());
        } else if self.stops.val() & (self.state.val() == NetworkState::Udp) {
            self.state.next = NetworkState::Nothing;
            if !self.port.val().any() | (self.halves[2].val() == self.port.val()) {
                self.state.next = NetworkState::Payload;
                self.found.next = Verdict::Good;
            }
            self.known.udp_end.next = self.datagram_end.val();
            self.known.pseudo_header.next = self.known.pseudo_header.val() + self.halves[1].val() + 17;
            self.known.has_udp_checksum.next = self.halves[0].val().any();
        }

        self.verdict.next = self.found.val();
        self.limit.next = self.known.udp_end.val();
        if (self.state.val() == NetworkState::Payload)
            & ((self.known.udp_end.val() > self.packet_end.val())
                | (self.known.udp_end.val() > self._most_bytes)
                | (self.known.udp_end.val() < self.known.udp_start.val() + 8))
        {
            self.state.next = NetworkState::Nothing;
            self.found.next = Verdict::Malformed;
            self.verdict.next = Verdict::Malformed;
        }
        if self.restart.val() {
            self.state.next = NetworkState::EtherType;
            self.found.next = Verdict::OtherTraffic;
            self.known.ip_start.next = self.unknown.val();
            self.known.udp_start.next = self.unknown.val();
            self.known.udp_end.next = self.unknown.val();
        }
        Signals::link(self.known.val(), &mut self.bounds);
        self.ip_end.next = self.packet_end.val();
    }
}
