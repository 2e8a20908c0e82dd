//! The stream switch, which strings the blocks into a chain.

use weir_bitstreams::settings::Route;
use weir_bitstreams::word::BLOCK_BITS;
use weir_bitstreams::{Block, Engine};
use weir_rtl::prelude::*;

use super::network::{ClosNetwork, Connection, Crossbar};
use super::switch_ports::{Receiver, Sender};
use super::{Bus, FromSwitch, ToSwitch, settings};

settings! {
    RouteSettings(Route) {
        words: source, entry_middle, exit_middle;
    }
}

module! {
    /// Feeds each block from the one that its route names, and hands out configuration words. Block `n` is at
    /// position `n - 1`. No two routes may name one block. Tokens and credits cross from a register to a register.
    ///
    /// A token a cycle on every route at once, with a latency of 2; configuration words take a cycle. Costs a
    /// [`Sender`] and a [`Receiver`] for each block, and the network between them.
    pub struct Switch(engine: &Engine) {
        /// Configuration words for all blocks.
        pub bus: Bus<In>,
        /// The block that `bus` is for.
        pub addressee: Word<In> = BLOCK_BITS,
        /// What goes to each block, by position.
        pub to_blocks: Vec<FromSwitch<Out>> = many(engine.blocks().len(), |_| FromSwitch::new(engine)),
        /// What comes from each block, by position.
        pub from_blocks: Vec<ToSwitch<In>> = many(engine.blocks().len(), |_| ToSwitch::new(engine)),
        routes: Vec<RouteSettings> = many(engine.blocks().len(), |_| RouteSettings::new(&Route::new(engine))),
        enabled: Vec<Flag<Control>> = many(engine.blocks().len(), |_| Flag::default()),
        buses: Vec<Bus<Control>> = many(engine.blocks().len(), |_| Bus::new()),

        /// One for each block but the output.
        senders: Vec<Sender> = many(ports(engine), |i| Sender::new(engine, matches!(engine.blocks()[i], Block::Input | Block::Lane(_)))),
        /// One for each block but the input.
        receivers: Vec<Receiver> = many(ports(engine), |_| Receiver::new(engine)),
        exits: Vec<Connection<Local>> = many(ports(engine), |_| Connection::new(ports(engine))),
        entries: Vec<Connection<Reg>> = many(ports(engine), |_| Connection::new(ports(engine))),
        /// For each sender, the receiver that it feeds.
        sinks: Vec<Word<Reg>> = many(ports(engine), |_| Word::new(address_bits(ports(engine)))),
        crossbar: Vec<Crossbar> = many(usize::from(!engine.has_clos_switch()), |_| Crossbar::new(engine, ports(engine))),
        clos: Vec<ClosNetwork> = many(usize::from(engine.has_clos_switch()), |_| ClosNetwork::new(engine, ports(engine))),
    }
}

fn ports(engine: &Engine) -> usize {
    engine.blocks().len() - 1
}

impl Logic for Switch {
    #[hdl_gen]
    fn update(&mut self) {
        // Each block has a route, which is a setting of block 0, and a register for its own configuration words.
        for i in 0..self.to_blocks.len() {
            Signals::link(self.bus.val(), &mut self.routes[i].bus);
            self.routes[i].bus.write.next = self.bus.write.val() & (self.addressee.val() == 0);
            self.routes[i].part.next = (i + 1).into();
            self.enabled[i].next = self.routes[i].source.val().any();
            self.to_blocks[i].enabled.next = self.enabled[i].val();

            self.buses[i].write.next = false;
            if self.bus.write.val() & (self.addressee.val() == (i + 1)) {
                Signals::link(self.bus.val(), &mut self.buses[i]);
            }
            self.buses[i].clear.next = self.bus.clear.val();
            Signals::link(self.buses[i].val(), &mut self.to_blocks[i].bus);
        }

        for i in 0..self.senders.len() {
            self.exits[i].used.next = self.enabled[i].val();
            self.exits[i].middle.next = self.routes[i].exit_middle.val();
            self.senders[i].enabled.next = self.enabled[i].val();
            Signals::link(self.from_blocks[i].val(), &mut self.senders[i].from_block);
            self.to_blocks[i].has_room.next = self.senders[i].has_room.val();
            self.sinks[i].next = 0.into();
            for sink in 0..self.receivers.len() {
                if self.routes[sink + 1].source.val() == (i + 1) {
                    self.sinks[i].next = sink.into();
                }
            }
            self.senders[i].credit.next = self.receivers[self.sinks[i].val().index()].credit.val();
        }

        for i in 0..self.receivers.len() {
            self.entries[i].used.next = self.routes[i + 1].source.val().any();
            self.entries[i].source.next = self.routes[i + 1].source.val() - 1;
            self.entries[i].middle.next = self.routes[i + 1].entry_middle.val();
            self.receivers[i].enabled.next = self.enabled[i + 1].val();
            self.receivers[i].valid.next = self.senders[self.entries[i].source.val().index()].valid.val();
            self.to_blocks[i + 1].valid.next = self.receivers[i].has_head.val();
            Signals::link(self.receivers[i].head.val(), &mut self.to_blocks[i + 1].token);
            self.receivers[i].ready.next = self.from_blocks[i + 1].ready.val();
        }

        for i in 0..self.senders.len() {
            for n in 0..self.crossbar.len() {
                Signals::link(self.senders[i].token.val(), &mut self.crossbar[n].exits[i]);
                Signals::link(self.entries[i].val(), &mut self.crossbar[n].entry_connections[i]);
                Signals::link(self.crossbar[n].entries[i].val(), &mut self.receivers[i].token);
            }
            for n in 0..self.clos.len() {
                Signals::link(self.senders[i].token.val(), &mut self.clos[n].exits[i]);
                Signals::link(self.exits[i].val(), &mut self.clos[n].exit_connections[i]);
                Signals::link(self.entries[i].val(), &mut self.clos[n].entry_connections[i]);
                Signals::link(self.clos[n].entries[i].val(), &mut self.receivers[i].token);
            }
        }
    }
}

#[cfg(test)]
mod tests;
