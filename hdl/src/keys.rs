//! Key tables, and the time windows that are built on them.
//!
//! ```text
//!       window controller ───── close ─────┐
//!            │ holds                       ▼
//! ─► entry ──┴► key gather ─► hash table ─► panes ─► window tokens ─► pager ─► lookup result ─► exit
//!               └───────────────── context lookup ───────────────┘    └───── table exit ────┘
//! ```
//!
//! Each operator that shares a table has its own settings, window edge and context ring. All else is used in turn.
//! Beside the window controller, [`expiry`] holds the entry while a [`sweep`] frees the keys that are too old.

mod bank;
mod context_log;
mod context_lookup;
mod context_ring;
mod expiry;
mod gap;
mod hash;
mod hash_table;
mod in_flight;
mod interests;
mod key_gather;
mod key_list;
mod key_select;
mod key_table;
mod lookup_result;
mod pane_ring;
mod panes;
mod shape;
mod sweep;
mod table_exit;
mod window_controller;
mod window_edge;
mod window_scan;
mod window_tokens;

pub use gap::Gap;
pub use hash::{HASH_CYCLES, Hash, Key, salt};
pub use hash_table::{HashTable, TABLE_CYCLES};
pub use key_table::KeyTable;
pub use lookup_result::Finding;
pub use shape::TableShape;
