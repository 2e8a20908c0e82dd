//! Whose turn it is.

use weir_rtl::prelude::*;

module! {
    /// Passes the turn to the next of its clients that waits. With none, the owner keeps it.
    ///
    /// `owner` follows the inputs by a cycle. Costs a LUT or two for each client.
    pub struct RoundRobin(clients: usize) {
        pub waiting: Vec<Flag<In>> = many(clients, |_| Flag::default()),
        /// The owner may lose its turn.
        pub passes: Flag<In>,
        pub owner: Word<Out> = address_bits(clients),
        turn: Word<Control> = Word::new(address_bits(clients)).kept(),
        _clients: usize = clients,
        _later: Vec<usize> = many(2 * clients, |client| client % clients),
    }
}

impl Logic for RoundRobin {
    #[hdl_gen]
    fn update(&mut self) {
        self.owner.next = self.turn.val();
        // The last assignment wins, and that is the nearest client's.
        for now in 0..self._clients {
            for back in 1..self._clients {
                if self.passes.val()
                    & (self.turn.val() == now)
                    & self.waiting[self._later[now + self._clients - back]].val()
                {
                    self.turn.next = self._later[now + self._clients - back].into();
                }
            }
        }
    }
}
