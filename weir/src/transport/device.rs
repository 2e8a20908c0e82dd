//! Drives a real engine through its registers, and its rows through the mailbox of `weir_dma`.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use weir_bitstreams::register::{IDENTITY, Register, Status};
use weir_bitstreams::word::{Command, INDEX_OFFSET};
use weir_bitstreams::{Cause, Engine, Link, PRESETS};
use weir_boards::bus::{self, Bus};
use weir_boards::record::Record;

use super::{Beat, Receiver, Timing, Transport};

/// A device that does nothing for this long has hung.
const TIME_OUT: Duration = Duration::from_secs(5);
/// The words of input that are gathered before they are sent.
const BATCH: usize = 4096;

/// The transport to an engine on a board, whose fingerprint has been checked. Every error names the device.
pub struct Device {
    name: String,
    bus: Box<dyn Bus>,
    link: Link,
    uses_mailbox: bool,
    /// The start of a record whose rest is still to come.
    unread: Vec<u32>,
    beats_in: u32,
    words_moved: u64,
    has_ended: bool,
    awaits_flush: bool,
    cycles: u64,
}

impl Device {
    /// Opens a serial port or a UIO device.
    pub fn open(path: &Path, engine: &Engine) -> Result<Self> {
        let name = format!("device {}", path.display());
        Device::new(&name, bus::open(path, TIME_OUT).context(name.clone())?, engine)
    }

    /// Reaches the registers through `bus`, and writes nothing yet. Errors call the device `name`.
    pub fn new(name: &str, bus: Box<dyn Bus>, engine: &Engine) -> Result<Self> {
        let mut device = Device {
            name: name.to_owned(),
            bus,
            link: Link::new(engine),
            uses_mailbox: false,
            unread: vec![],
            beats_in: 0,
            words_moved: 0,
            has_ended: false,
            awaits_flush: false,
            cycles: 0,
        };
        device.named(|this| this.identify(engine.fingerprint()))?;
        Ok(device)
    }

    /// Sends one load or change, and leaves the rows to the board's own streams.
    pub fn load(&mut self, words: &[u64]) -> Result<()> {
        self.named(|this| this.write_words(words, &mut |_| {}))
    }

    /// Shuts the board's own streams out, so that rows can be sent from here, until the device is dropped.
    pub(crate) fn take_over_rows(&mut self) -> Result<()> {
        self.named(Self::open_mailbox)
    }

    pub(crate) fn label(&mut self) -> Result<u32> {
        self.read(Register::Label).with_context(|| self.name.clone())
    }

    pub(crate) fn set_label(&mut self, label: u32) -> Result<()> {
        self.named(|this| this.bus.write(Register::Label, &[label]))
    }

    fn named(&mut self, steps: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        steps(self).with_context(|| self.name.clone())
    }

    fn read(&mut self, register: Register) -> Result<u32> {
        Ok(self.bus.read(register, 1)?[0])
    }

    fn has(&mut self, bit: Status) -> Result<bool> {
        Ok(self.read(Register::Status)? & bit.mask() != 0)
    }

    /// The counter may be running, and the low half may wrap between the reads.
    fn read_cycles(&mut self) -> Result<()> {
        let (high, low) = (self.read(Register::CyclesHigh)?, self.read(Register::CyclesLow)?);
        let later = self.read(Register::CyclesHigh)?;
        self.cycles = u64::from(later) << 32 | if later == high { u64::from(low) } else { 0 };
        Ok(())
    }

    fn identify(&mut self, wanted: u64) -> Result<()> {
        let identity = self.read(Register::Identity)?;
        ensure!(identity == IDENTITY, "its first register must be Weir's {IDENTITY:#010x}, not {identity:#010x}");
        let found =
            u64::from(self.read(Register::FingerprintHigh)?) << 32 | u64::from(self.read(Register::FingerprintLow)?);
        let preset = PRESETS.iter().find(|(_, engine)| engine.fingerprint() == found);
        ensure!(
            found == wanted,
            "its engine's fingerprint must be {wanted:011x}, not {found:011x}; nothing was written\n  \
             = help: use --engine {}",
            preset.map_or("with the engine.toml of its package", |(name, _)| *name)
        );
        Ok(())
    }

    /// Empties the mailbox of what an earlier load left.
    fn open_mailbox(&mut self) -> Result<()> {
        self.bus.write(Register::Mailbox, &[1])?;
        self.uses_mailbox = true;
        self.unread.clear();
        ensure!(self.collect(&mut |_| {})? > 0, "it has no mailbox for rows: it must be a weir_dma, not a weir_engine");
        Ok(())
    }

    /// Takes the results that are waiting, and returns the room for input.
    fn collect(&mut self, receiver: &mut Receiver) -> Result<usize> {
        if !self.uses_mailbox {
            return Ok(0);
        }
        let levels = self.read(Register::MailboxLevels)? as usize;
        self.unread.extend(self.bus.read(Register::MailboxOut, levels >> 16)?);
        let mut rest = &self.unread[..];
        while let Some(Record { tdata, tuser, route, tlast }) = Record::take(self.link, &mut rest)? {
            self.has_ended |= tlast;
            self.words_moved += 1;
            let beat = Beat { tdata, tuser, route, tlast };
            self.awaits_flush &= !beat.is_flushed(self.link);
            receiver(&beat);
        }
        self.unread = rest.to_vec();
        Ok(levels & 0xffff)
    }

    /// Takes results and calls `step` with the room for input, until it returns true.
    fn until(
        &mut self,
        awaited: &str,
        receiver: &mut Receiver,
        mut step: impl FnMut(&mut Self, usize) -> Result<bool>,
    ) -> Result<()> {
        let (mut moved, mut since) = (self.words_moved, Instant::now());
        loop {
            let room = self.collect(receiver)?;
            if step(self, room)? {
                return Ok(());
            } else if moved != self.words_moved {
                (moved, since) = (self.words_moved, Instant::now());
            } else if since.elapsed() > TIME_OUT {
                bail!("timed out: after {TIME_OUT:?} the engine has still to {awaited}");
            }
        }
    }

    fn await_beats(&mut self, receiver: &mut Receiver) -> Result<()> {
        self.until("take its rows", receiver, |this, _| {
            Ok(this.has_ended || this.read(Register::BeatsIn)? == this.beats_in)
        })
    }

    fn write_words(&mut self, words: &[u64], receiver: &mut Receiver) -> Result<()> {
        let [opening, settings @ .., last] = words else { bail!("a load must have at least 2 words") };
        // Only the opening word of a change makes the engine wait.
        for words in [&[*opening], settings] {
            self.until("take configuration words", receiver, |this, _| Ok(!this.has(Status::Busy)?))?;
            self.bus.write_words(words)?;
        }
        self.bus.write(Register::WordLow, &[*last as u32])?;
        self.bus.write(Register::LastWordHigh, &[(last >> 32) as u32])?;
        ensure!(self.has(Status::Running)?, "the load was cut off or damaged, and the engine is idle");
        ensure!(
            self.read(Register::Error)? != Cause::BadLoad as u32,
            "the engine refused the load, and runs as before"
        );
        Ok(())
    }

    fn write_records(&mut self, mut words: &[u32], receiver: &mut Receiver) -> Result<()> {
        self.until("take its rows", receiver, |this, room| {
            let (now, later) = words.split_at(room.min(words.len()));
            this.bus.write(Register::MailboxIn, now)?;
            this.words_moved += now.len() as u64;
            words = later;
            Ok(words.is_empty() || this.has_ended)
        })
    }
}

impl Transport for Device {
    fn configure(&mut self, words: &[u64], receiver: &mut Receiver) -> Result<()> {
        let is_load = words.first().is_some_and(|word| word >> INDEX_OFFSET == Command::Begin as u64);
        self.named(|this| {
            if is_load { this.open_mailbox() } else { this.await_beats(receiver) }?;
            this.write_words(words, receiver)?;
            this.until("give its results", receiver, |this, _| Ok(!this.has(Status::Results)?))?;
            this.collect(receiver)?;
            if is_load {
                (this.beats_in, this.has_ended, this.cycles) = (0, false, 0);
            }
            Ok(())
        })
    }

    fn send(&mut self, next: &mut dyn FnMut(&mut Beat) -> bool, receiver: &mut Receiver) -> Result<()> {
        let (mut beat, mut words) = (Beat::new(self.link), vec![]);
        self.named(|this| {
            while !this.has_ended && next(&mut beat) {
                let Beat { ref tdata, tuser, route, tlast } = beat;
                Record { tdata: &tdata[..], tuser, route, tlast }.append_to(this.link, &mut words);
                this.beats_in = this.beats_in.wrapping_add(1);
                if words.len() >= BATCH {
                    this.write_records(&std::mem::take(&mut words), receiver)?;
                }
            }
            this.write_records(&words, receiver)
        })
    }

    fn flush(&mut self, receiver: &mut Receiver) -> Result<()> {
        let mut flush = Some(Beat::flush(self.link));
        self.awaits_flush = true;
        self.send(&mut |beat| flush.take().map(|flush| *beat = flush).is_some(), receiver)?;
        self.named(|this| {
            this.until("give its results", receiver, |this, _| Ok(this.has_ended || !this.awaits_flush))?;
            this.read_cycles()
        })
    }

    fn finish(&mut self, receiver: &mut Receiver) -> Result<()> {
        self.named(|this| {
            this.until("end its output", receiver, |this, _| Ok(this.has_ended))?;
            this.read_cycles()
        })
    }

    fn timing(&self) -> Timing {
        Timing { cycles: self.cycles, ..Timing::default() }
    }
}

/// Gives the rows back to the board's own streams.
impl Drop for Device {
    fn drop(&mut self) {
        if self.uses_mailbox {
            // A device that fails now has failed before, and that error is the one to report.
            self.bus.write(Register::Mailbox, &[0]).ok();
        }
    }
}
