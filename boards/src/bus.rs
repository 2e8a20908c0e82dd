//! The host's ways to a device's registers, and for its rows.

mod mapped;
mod rings;
mod serial;
mod udp;

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
pub use rings::{Rings, SharedMemory};
pub(crate) use serial::BAUD;
pub use udp::{Datagrams, Udp};
use weir_bitstreams::register::{IDENTITY, Register};

use crate::frame::{ALTERNATES_OFFSET, COUNT_OFFSET};
use crate::record::halves;

pub trait Bus: Send {
    /// Reads one register `count` times.
    fn read(&mut self, register: Register, count: usize) -> Result<Vec<u32>>;

    /// Writes each value to one register.
    fn write(&mut self, register: Register, values: &[u32]) -> Result<()>;

    /// Writes the halves of each word to `WordLow` and `WordHigh`.
    fn write_words(&mut self, words: &[u64]) -> Result<()> {
        words.iter().try_for_each(|&word| {
            let [low, high] = halves(word);
            self.write(Register::WordLow, &[low])?;
            self.write(Register::WordHigh, &[high])
        })
    }

    /// Takes the engine's rows over from the board's own streams, and drops all records on their way.
    fn open_rows(&mut self) -> Result<()> {
        self.write(Register::Mailbox, &[1])?;
        let has_mailbox = self.read(Register::MailboxLevels, 1)? != [0];
        ensure!(has_mailbox, "it has no mailbox for rows: it must be a weir_dma, not a weir_engine");
        Ok(())
    }

    /// Gives the rows back, if this host or an earlier one has taken them over.
    fn close_rows(&mut self) -> Result<()> {
        if self.read(Register::MailboxLevels, 1)? == [0] { Ok(()) } else { self.write(Register::Mailbox, &[0]) }
    }

    /// Sends the words of records for which there is room, and returns their count. Adds those that have come to `results`.
    fn exchange(&mut self, rows: &[u32], results: &mut Vec<u32>) -> Result<usize> {
        let levels = self.read(Register::MailboxLevels, 1)?[0] as usize;
        results.extend(self.read(Register::MailboxOut, levels >> 16)?);
        let count = rows.len().min(levels & 0xffff);
        self.write(Register::MailboxIn, &rows[..count]).map(|()| count)
    }

    /// Each record must be padded to a multiple of so many words.
    fn alignment(&self) -> usize {
        1
    }

    /// The bytes of external memory that the engine may use.
    fn memory(&self) -> u64 {
        0
    }
}

/// Opens `udp://HOST:PORT`, a UIO device, which Linux names `uioN`, or else a serial port. It may be silent for `timeout`.
pub fn open(path: &Path, timeout: Duration) -> Result<Box<dyn Bus>> {
    if let Some(address) = path.to_str().and_then(|path| path.strip_prefix("udp://")) {
        Ok(Box::new(Udp::new(udp::connect(address)?, timeout)))
    } else if path.canonicalize()?.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"uio")) {
        let mut registers = mapped::Mapped::open(path)?;
        if registers.read(Register::Identity, 1)? != [IDENTITY] || registers.read(Register::MemoryMib, 1)? == [0] {
            return Ok(Box::new(registers));
        }
        let rings = registers.rings()?;
        Ok(Box::new(Rings::new(registers, rings)?))
    } else {
        Ok(Box::new(serial::Serial::open(path, timeout)?))
    }
}

/// Two hosts would take each other's results.
fn claim(file: &File) -> Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => bail!("another program is using it"),
        locked => Ok(locked?),
    }
}

/// Reads a register `count` times, in requests of at most `most` words. `call` gets each one's head and count.
fn read_in_parts(
    register: Register,
    count: usize,
    most: usize,
    mut call: impl FnMut(u32, usize) -> Result<Vec<u32>>,
) -> Result<Vec<u32>> {
    let mut values = Vec::with_capacity(count);
    while values.len() < count {
        let count = most.min(count - values.len());
        values.extend(call(register as u32 | (count as u32) << COUNT_OFFSET, count)?);
    }
    Ok(values)
}

/// The head and the data that write each word's halves to `WordLow` and `WordHigh`.
fn alternating(words: &[u64]) -> (u32, Vec<u32>) {
    (Register::WordLow as u32 | 1 << ALTERNATES_OFFSET, words.iter().copied().flat_map(halves).collect())
}
