//! The datagrams between a host and `weir_ethernet`: 32-bit words, lowest byte first.
//!
//! Each is a session, a sequence number, a head, data, and the CRC-32 of all that. A request's head is that of a serial
//! [frame](crate::frame), with two bits more. A reply's is 1, or 0 if another host has the board.

use crate::frame::ALTERNATES_OFFSET;

/// The board's UDP port.
pub const PORT: u16 = 22341;
/// The words before the data.
pub const HEADER_WORDS: usize = 3;
/// The most data in a request. Three of those fit the mailbox.
pub const MAX_WORDS: usize = 340;
/// The requests that may be unanswered. The board keeps its replies to so many.
pub const WINDOW: usize = 3;
/// After its writes, the request reads `MailboxLevels` and then up to [`MAX_WORDS`] of `MailboxOut`.
pub const COLLECTS_OFFSET: u32 = ALTERNATES_OFFSET + 1;
/// The host lets the board go.
pub const CLOSES_OFFSET: u32 = COLLECTS_OFFSET + 1;
