//! The pager: lets the first key table and its state outgrow the chip. `docs/memory.md` explains it.
//!
//! ```text
//!                 ┌──────────────────────────── until memory is needed ─────────────────────────┐
//! ─► diversion ───┴► bucket fetch ─► entry fetch ─► search end ─► cache tags ─► miss handler ───┴─► to the lanes
//!                    └───────────── memory table ────────────┘    └───── state cache ─────┘
//!                                                                      write-back ◄── from the end of the chain
//! ```
//!
//! State moves in tokens of its own, which go down the chain just ahead of the row that needs it. So no lane ever stalls.

mod backing;
mod bucket_fetch;
mod cache_tags;
mod candidate;
mod diversion;
mod entries;
mod entry;
mod entry_fetch;
mod entry_scan;
mod memory_table;
mod miss_handler;
mod request;
mod resolver;
mod search_end;
mod state_cache;
mod table_reads;
mod write_back;

pub use entry_scan::{Scan, ScanAnswer};
pub use request::{Request, Swapped};
use weir_bitstreams::Engine;
use weir_bitstreams::memory::{CONTEXT_BITS, RECORD_BITS};
use weir_rtl::prelude::*;

use self::backing::Backing;
use self::diversion::Diversion;
use self::request::DEPTH;
use crate::fabric::{Bus, Token, TokenDelay, ValidDelay};
use crate::keys::{Key, TableShape};
use crate::memory::{FromMemory, ToMemory};
use crate::probes::{Gauge, field_path};

module! {
    /// The last stage of a key table, whose earlier ones take up to `lead` cycles and never stall. Until a request needs
    /// memory it only delays them. From then on tokens wait here, and it reserves their places in the next block itself.
    /// After an error from the memory it sends one token that `fails`, and drops all others.
    ///
    /// A request a cycle, with a latency of 1, or of 11 once memory is in use. Costs a [`Backing`], and a register, a FIFO
    /// and a multiplexer of a token.
    pub struct Pager(engine: &Engine, shape: TableShape, shares: usize, lead: usize) {
        pub bus: Bus<In>,
        /// Forgets all tokens, keys and tags.
        pub clear: Flag<In>,
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        /// What a token has swapped out, from the end of the chain, and that it is taken.
        pub swapped: Swapped<In> = Swapped::new(engine),
        pub swapped_ready: Flag<Out>,

        /// The ports of its [`Diversion`]. `token` counts if `entry` has one.
        pub entry_valid: Flag<In>,
        pub entry: Request<In>,
        pub offset: Word<In> = engine.context_bits(),
        pub token: Token<In> = Token::new(engine),
        pub key: Key<In> = Key::new(shape),
        pub is_absent: Flag<In>,
        pub on_chip: Word<In> = CONTEXT_BITS,
        pub is_closed: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        pub scan: Scan<In>,
        pub scanned: ScanAnswer<Out> = ScanAnswer::new(shape),

        /// The next block has a place.
        pub next_has_room: Flag<In>,
        /// A request may start on its way here, and if it `starts` with a token, that must have a place.
        pub has_room: Flag<Out>,
        pub starts: Flag<In>,
        /// Takes a place in the next block, or gives one back.
        pub reserve: Flag<Out>,
        pub cancel: Flag<Out>,
        /// It holds no token, and has written all keys.
        pub drained: Flag<Out>,

        /// `exit` is a request with its context's line. If it has a token, that is `exit_token`.
        pub exit_valid: Flag<Out>,
        pub exit: Request<Out>,
        pub exit_token: Token<Out> = Token::new(engine),
        /// `exit_token` swaps that line instead, or reports the memory's error.
        pub swaps: Flag<Out>,
        pub fails: Flag<Out>,

        diversion: Diversion = Diversion::new(engine, shape, shares),
        staged: TokenDelay = TokenDelay::new(engine, 1),
        /// The tokens that had reserved their own places have all come.
        took_over: ValidDelay = ValidDelay::new(lead + 1),
        tokens: Fifo<Token<In>, Token<Out>> = Fifo::new(DEPTH, Token::new(engine), Token::new(engine)).transient(),
        backing: Backing = Backing::new(engine, shape, shares),
        leaves: Flag<Local>,
        swap_code: Word<Local> = engine.width(),
        reported: Flag<Control>,
        _most: usize = DEPTH - lead - 1,
        _record_bits: usize = RECORD_BITS as usize,
    }
}

impl Pager {
    /// The keys in memory.
    pub fn gauges(shares: usize) -> Vec<Gauge> {
        Backing::gauges(shares).into_iter().map(|gauge| gauge.within(&field_path!(Pager => backing))).collect()
    }

    /// A flag for each miss of the cache.
    pub fn misses() -> String {
        format!("{}.{}", field_path!(Pager => backing), Backing::misses())
    }
}

impl Logic for Pager {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.diversion.bus);
        self.diversion.clear.next = self.clear.val();
        Signals::link(self.backing.is_paged.val(), &mut self.diversion.is_paged);
        Signals::link(self.backing.last_lines.val(), &mut self.diversion.last_lines);
        Signals::link(self.diversion.is_closed.val(), &mut self.is_closed);
        Signals::link(self.scan.val(), &mut self.diversion.scan);
        self.diversion.entry_valid.next = self.entry_valid.val();
        Signals::link(self.entry.val(), &mut self.diversion.entry);
        self.diversion.offset.next = self.offset.val();
        Signals::link(self.key.val(), &mut self.diversion.key);
        self.diversion.is_absent.next = self.is_absent.val();
        self.diversion.on_chip.next = self.on_chip.val();
        self.staged.clear.next = self.clear.val();
        self.staged.entry_valid.next = self.entry_valid.val() & self.entry.has_token.val();
        Signals::link(self.token.val(), &mut self.staged.entry);

        Signals::link(self.bus.val(), &mut self.backing.bus);
        self.backing.clear.next = self.clear.val();
        Signals::link(self.backing.to_memory.val(), &mut self.to_memory);
        Signals::link(self.from_memory.val(), &mut self.backing.from_memory);
        Signals::link(self.swapped.val(), &mut self.backing.swapped);
        self.swapped_ready.next = self.backing.swapped_ready.val();
        Signals::link(self.scan.val(), &mut self.backing.scan);
        Signals::link(self.backing.scanned.val(), &mut self.scanned);
        self.backing.push.next = self.diversion.uses_memory.val() & self.diversion.exit_valid.val();
        Signals::link(self.diversion.exit.val(), &mut self.backing.entry);
        Signals::link(self.diversion.exit_key.val(), &mut self.backing.key);
        self.tokens.clear.next = self.clear.val() | self.backing.has_failed.val();
        self.tokens.push.next = self.diversion.uses_memory.val() & self.staged.exit_valid.val();
        Signals::link(self.staged.exit.val(), &mut self.tokens.push_data);

        self.took_over.clear.next = self.clear.val();
        self.took_over.entry.next = self.diversion.uses_memory.val();
        self.cancel.next = self.tokens.push.val() & !self.took_over.exit.val();
        self.drained.next = !self.staged.exit_valid.val()
            & !self.tokens.has_head.val()
            & self.backing.is_settled.val()
            & (self.took_over.exit.val() | !self.diversion.uses_memory.val());

        self.leaves.next = self.backing.has_head.val() & self.next_has_room.val() & !self.backing.has_failed.val();
        self.backing.pop.next = self.leaves.val();
        self.swaps.next = self.leaves.val() & self.backing.head.swaps.val();
        self.tokens.pop.next = self.leaves.val() & !self.swaps.val() & self.backing.head.request.has_token.val();
        self.fails.next = self.backing.has_failed.val() & self.next_has_room.val() & !self.reported.val();
        self.reported.next = self.backing.has_failed.val() & (self.reported.val() | self.fails.val());
        self.swap_code.next = self.backing.head.request.share.val();

        self.has_room.next = self.next_has_room.val();
        self.reserve.next = self.starts.val();
        self.exit_valid.next = self.diversion.exit_valid.val();
        Signals::link(self.diversion.exit.val(), &mut self.exit);
        Signals::link(self.staged.exit.val(), &mut self.exit_token);
        if self.diversion.uses_memory.val() {
            self.has_room.next = (self.tokens.level.val() < self._most)
                & (self.backing.level.val() < self._most)
                & (self.backing.searches.val() < self._most);
            self.reserve.next = self.swaps.val() | self.tokens.pop.val() | self.fails.val();
            self.exit_valid.next = self.leaves.val() & !self.swaps.val();
            Signals::link(self.backing.head.request.val(), &mut self.exit);
            Signals::link(self.tokens.head.val(), &mut self.exit_token);
            if self.backing.head.swaps.val() {
                for i in 0..self.backing.filled.cells.len() {
                    Signals::link(self.backing.filled.cells[i].val(), &mut self.exit_token.cells[i]);
                }
                self.exit_token.sequence.next = self.backing.filled.guards.val();
                self.exit_token.cells[self.backing.filled.cells.len()].value.next =
                    ((self.swap_code.val() + 1) << self._record_bits) | self.backing.head.beat.val();
            }
        }
    }
}
