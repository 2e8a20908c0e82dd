//! The multiplexers of the stream switch. Exit `i` is that of block `i + 1`, and entry `i` that of block `i + 2`.

use weir_bitstreams::{Engine, SWITCH_RADIX};
use weir_rtl::prelude::*;

use super::{Crosspoint, Token};

type TokenCrosspoint = Crosspoint<Token<In>, Token<Local>, Token<Out>>;

fn crosspoint(engine: &Engine, ways: usize) -> TokenCrosspoint {
    Crosspoint::new(ways, Token::new(engine), Token::new(engine), Token::new(engine))
}

bundle! {
    /// How one exit or entry is connected.
    pub struct Connection<R>(ports: usize) {
        /// Its block is in the chain.
        used: Flag<R>,
        /// Of an entry: the exit that feeds it.
        source: Word<R> = address_bits(ports),
        /// Its middle switch.
        middle: Word<R> = address_bits(SWITCH_RADIX),
    }
}

module! {
    /// Gives each entry the token of its source, through one multiplexer of all other blocks.
    ///
    /// Tokens cross within the cycle, and a change of connection takes a cycle. Costs 2 or 3 LUTs a bit for each entry.
    pub struct Crossbar(engine: &Engine, ports: usize) {
        /// The token at each exit.
        pub exits: Vec<Token<In>> = many(ports, |_| Token::new(engine)),
        /// The token for each entry.
        pub entries: Vec<Token<Out>> = many(ports, |_| Token::new(engine)),
        pub entry_connections: Vec<Connection<In>> = many(ports, |_| Connection::new(ports)),
        /// The last entry is the output's, which has no exit to leave out.
        crosspoints: Vec<TokenCrosspoint> = many(ports, |i| crosspoint(engine, ports - usize::from(i + 1 < ports))),
        ways: Vec<Word<Reg>> = many(ports, |_| Word::new(address_bits(ports))),
        _ports: usize = ports,
    }
}

impl Logic for Crossbar {
    #[hdl_gen]
    fn update(&mut self) {
        // A crosspoint's ways leave out its own block, so those after it are one lower.
        for i in 0..self._ports {
            self.ways[i].next = self.entry_connections[i].source.val();
            if self.entry_connections[i].source.val() > i {
                self.ways[i].next = self.entry_connections[i].source.val() - 1;
            }
            self.crosspoints[i].way.next = self.ways[i].val();
            for way in 0..self._ports {
                if way <= i {
                    Signals::link(self.exits[way].val(), &mut self.crosspoints[i].ways[way]);
                } else if (way + 1) < self._ports {
                    Signals::link(self.exits[way + 1].val(), &mut self.crosspoints[i].ways[way]);
                }
            }
            Signals::link(self.crosspoints[i].picked.val(), &mut self.entries[i]);
        }
    }
}

module! {
    /// Gives each entry the token of its source, through the middle switch that both name. The exits of a group of
    /// four must name different ones, and so must the entries. As in a Waksman network the first group of exits has no
    /// choice: each goes to the middle switch of its own number.
    ///
    /// Tokens cross within the cycle, and a change of connection takes a cycle. Costs 3 LUTs a bit for each entry, up
    /// to 16 of them, less 4 in all.
    pub struct ClosNetwork(engine: &Engine, ports: usize) {
        /// The token at each exit.
        pub exits: Vec<Token<In>> = many(ports, |_| Token::new(engine)),
        /// The token for each entry.
        pub entries: Vec<Token<Out>> = many(ports, |_| Token::new(engine)),
        pub exit_connections: Vec<Connection<In>> = many(ports, |_| Connection::new(ports)),
        pub entry_connections: Vec<Connection<In>> = many(ports, |_| Connection::new(ports)),
        /// For each later group of exits and each middle switch: which of the exits goes there.
        ingress: Vec<TokenCrosspoint> = many(ports.next_multiple_of(SWITCH_RADIX) - SWITCH_RADIX, |i| {
            crosspoint(engine, SWITCH_RADIX.min(ports - (i / SWITCH_RADIX + 1) * SWITCH_RADIX))
        }),
        ingress_ways: Vec<Word<Reg>> = many(ports.next_multiple_of(SWITCH_RADIX), |_| Word::new(address_bits(SWITCH_RADIX))),
        /// For each group of entries and each middle switch: which group of exits it brings.
        middle: Vec<TokenCrosspoint> =
            many(ports.next_multiple_of(SWITCH_RADIX), |_| crosspoint(engine, ports.div_ceil(SWITCH_RADIX))),
        middle_ways: Vec<Word<Reg>> = many(ports.next_multiple_of(SWITCH_RADIX), |_| Word::new(address_bits(ports))),
        egress: Vec<TokenCrosspoint> = many(ports, |_| crosspoint(engine, SWITCH_RADIX)),
        _ports: usize = ports,
        _groups: usize = ports.div_ceil(SWITCH_RADIX),
        _radix: usize = SWITCH_RADIX,
        _radix_bits: usize = SWITCH_RADIX.ilog2() as usize,
        /// For each index, the first of its group, and its place in the group.
        _firsts: Vec<usize> = many(ports.next_multiple_of(SWITCH_RADIX), |i| i - i % SWITCH_RADIX),
        _places: Vec<usize> = many(ports.next_multiple_of(SWITCH_RADIX), |i| i % SWITCH_RADIX),
    }
}

impl Logic for ClosNetwork {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.middle.len() {
            self.ingress_ways[i].next = 0.into();
            self.middle_ways[i].next = 0.into();
            for j in 0..self._radix {
                if (self._firsts[i] + j) < self._ports {
                    if i >= self._radix {
                        Signals::link(
                            self.exits[self._firsts[i] + j].val(),
                            &mut self.ingress[i - self._radix].ways[j],
                        );
                    }
                    if self.exit_connections[self._firsts[i] + j].used.val()
                        & (self.exit_connections[self._firsts[i] + j].middle.val() == self._places[i])
                    {
                        self.ingress_ways[i].next = j.into();
                    }
                    if self.entry_connections[self._firsts[i] + j].used.val()
                        & (self.entry_connections[self._firsts[i] + j].middle.val() == self._places[i])
                    {
                        self.middle_ways[i].next =
                            self.entry_connections[self._firsts[i] + j].source.val() >> self._radix_bits;
                    }
                }
            }
            if i >= self._radix {
                self.ingress[i - self._radix].way.next = self.ingress_ways[i].val();
            }
            self.middle[i].way.next = self.middle_ways[i].val();
            Signals::link(self.exits[self._places[i]].val(), &mut self.middle[i].ways[0]);
            for group in 1..self._groups {
                Signals::link(
                    self.ingress[(group - 1) * self._radix + self._places[i]].picked.val(),
                    &mut self.middle[i].ways[group],
                );
            }
        }
        for i in 0..self._ports {
            for j in 0..self._radix {
                Signals::link(self.middle[self._firsts[i] + j].picked.val(), &mut self.egress[i].ways[j]);
            }
            self.egress[i].way.next = self.entry_connections[i].middle.val();
            Signals::link(self.egress[i].picked.val(), &mut self.entries[i]);
        }
    }
}
