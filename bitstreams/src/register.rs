//! The 32-bit registers behind the AXI4-Lite port.

use strum::{EnumMessage, IntoStaticStr, VariantArray};

/// The bits of a byte address. Addresses that name no register read as 0 and ignore writes.
pub const ADDRESS_BITS: u32 = 12;
/// What [`Register::Identity`] holds: "WEI" and the version of this map.
pub const IDENTITY: u32 = 0x5745_4901;

/// A register. Its byte address is four times its position. The bare engine lacks those from `PacketWords` on,
/// and only `weir_soc` has those from `MemoryMib` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, EnumMessage, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Register {
    /// Reads 0x57454901. The lowest byte is the version of this map.
    Identity,
    /// Reads the low half of the engine's fingerprint.
    FingerprintLow,
    /// Reads its high half.
    FingerprintHigh,
    /// Reads the status bits.
    Status,
    /// Reads the signal of the latest error since the load began, or 0.
    Error,
    /// Reads the input beats since the load began.
    BeatsIn,
    /// Reads the output beats since the load began.
    BeatsOut,
    /// Reads the late rows dropped since the load began.
    LateRows,
    /// Reads the low half of the cycles from the first input beat to the end or an error.
    CyclesLow,
    /// Reads their high half.
    CyclesHigh,
    /// Takes the low half of a configuration word.
    WordLow,
    /// Takes the high half, and sends the word.
    WordHigh,
    /// Takes the high half, and sends the word with `tlast`.
    LastWordHigh,
    /// Takes and reads the host's own name for what is running. Any load or change zeroes it.
    Label,
    /// Takes and reads the length in words at which an output packet is closed. 0 means 1,024.
    PacketWords,
    /// Takes and reads the idle cycles after which an output packet is closed. 0 means 1,024.
    IdleCycles,
    /// Takes 1 to put the mailbox in place of the two streams, or 0. Either drops all records on their way.
    Mailbox,
    /// Reads the words that the mailbox can still take in its low half, and those that it can give in its high half.
    MailboxLevels,
    /// Takes a word of an input record.
    MailboxIn,
    /// Reads and removes a word of an output record.
    MailboxOut,
    /// Reads the checksum of the only load that a frozen engine can run, or else 0.
    FrozenLoad,
    /// Reads the engine's external memory, in MiB.
    MemoryMib,
    /// Takes 1 to put the rings in place of the streams and the mailbox, or 0 to empty them. Reads 1 until they are empty, plus 2 after an error from memory.
    Rings,
    /// Takes the slots that the host has written to the input ring, modulo 65,536.
    InputWritten,
    /// Reads those that the engine has read.
    InputRead,
    /// Reads the slots that the engine has written to the output ring, modulo 65,536.
    OutputWritten,
    /// Takes those that the host has read.
    OutputRead,
}

impl Register {
    pub fn address(self) -> u32 {
        self as u32 * 4
    }
}

/// A bit of [`Register::Status`]. Its number is its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, EnumMessage, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    /// A whole query is loaded.
    Running,
    /// A configuration word is waiting, or a change is. A word that is written now may be lost.
    Busy,
    /// The end of the input has come out since the load began.
    Ended,
    /// A result has yet to leave.
    Results,
}

impl Status {
    pub fn mask(self) -> u32 {
        1 << self as u32
    }
}
