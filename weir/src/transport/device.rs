//! Drives a real engine through its registers, and its rows as records.

use std::num::NonZeroU32;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use weir_bitstreams::register::{IDENTITY, Register, Status};
use weir_bitstreams::{Cause, Engine, Link, PRESETS};
use weir_boards::bus::{self, Bus};
use weir_boards::frozen_load;
use weir_boards::record;

use super::{Beat, Beats, Receiver, Timing, Transport, is_load};

/// The words of input that are gathered before they are sent.
const BATCH: usize = 1 << 15;

/// The transport to an engine on a board, whose fingerprint has been checked. Every error names the device.
pub struct Device {
    name: String,
    bus: Box<dyn Bus>,
    link: Link,
    /// The rows are this host's, and not those of the board's own streams.
    has_rows: bool,
    /// The checksum of the only load that it runs, or 0.
    frozen_load: u32,
    /// The start of a record whose rest is still to come.
    unread: Vec<u32>,
    words_moved: u64,
    has_ended: bool,
    awaits_flush: bool,
    cycles: u64,
    timeout: Duration,
}

/// A device that does nothing for this long has hung. A simulated board needs longer than a real one.
fn timeout() -> Result<Duration> {
    let Ok(seconds) = std::env::var("WEIR_DEVICE_TIMEOUT") else { return Ok(Duration::from_secs(5)) };
    let seconds: NonZeroU32 =
        seconds.parse().context("WEIR_DEVICE_TIMEOUT must be a whole number of seconds above 0")?;
    Ok(Duration::from_secs(seconds.get().into()))
}

impl Device {
    /// Opens a serial port, a UIO device or `udp://HOST:PORT`.
    pub fn open(path: &Path, engine: &Engine) -> Result<Self> {
        let name = format!("device {}", path.display());
        Device::new(&name, bus::open(path, timeout()?).context(name.clone())?, engine)
    }

    /// Reaches the registers through `bus`, and writes nothing yet. Errors call the device `name`.
    pub fn new(name: &str, bus: Box<dyn Bus>, engine: &Engine) -> Result<Self> {
        let mut device = Device {
            name: name.to_owned(),
            bus,
            link: Link::new(engine),
            has_rows: false,
            frozen_load: 0,
            unread: vec![],
            words_moved: 0,
            has_ended: false,
            awaits_flush: false,
            cycles: 0,
            timeout: timeout()?,
        };
        device.named(|this| this.identify(engine.fingerprint()))?;
        Ok(device)
    }

    /// Sends one load or change, and leaves the rows to the board's own streams.
    pub fn load(&mut self, words: &[u64]) -> Result<()> {
        self.named(|this| {
            this.check_frozen(words)?;
            if !this.has_rows {
                // A host that was killed may have left them shut out.
                this.bus.close_rows()?;
            }
            this.write_words(words, &mut |_| {})
        })
    }

    /// Shuts the board's own streams out, so that rows can be sent from here, until the device is dropped.
    pub(crate) fn take_over_rows(&mut self) -> Result<()> {
        self.named(Self::open_rows)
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
        self.frozen_load = self.read(Register::FrozenLoad)?;
        Ok(())
    }

    fn check_frozen(&self, words: &[u64]) -> Result<()> {
        ensure!(
            [0, frozen_load(words)].contains(&self.frozen_load),
            "its engine is frozen, so it runs only the query that it was made from, as that stands; nothing was written"
        );
        Ok(())
    }

    /// Drops what an earlier load has left on its way.
    fn open_rows(&mut self) -> Result<()> {
        self.has_rows = true;
        self.unread.clear();
        self.bus.open_rows()
    }

    /// Sends what there is room for of `rows`, and takes the results that are waiting.
    fn exchange(&mut self, rows: &mut &[u32], receiver: &mut Receiver) -> Result<()> {
        if !self.has_rows {
            return Ok(());
        }
        let (before, sent) = (self.unread.len(), self.bus.exchange(rows, &mut self.unread)?);
        *rows = &rows[sent..];
        self.words_moved += (sent + self.unread.len() - before) as u64;
        let mut rest = &self.unread[..];
        while let Some(beat) = record::take(self.link, &mut rest)? {
            self.has_ended |= beat.tlast;
            self.awaits_flush &= !beat.is_flushed(self.link);
            receiver(&beat);
        }
        self.unread = rest.to_vec();
        Ok(())
    }

    /// Sends `rows` and takes results, until the rows are gone and it `is_done`.
    fn until(
        &mut self,
        awaited: &str,
        mut rows: &[u32],
        receiver: &mut Receiver,
        mut is_done: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let (mut moved, mut since) = (self.words_moved, Instant::now());
        loop {
            self.exchange(&mut rows, receiver)?;
            if (rows.is_empty() || self.has_ended) && is_done(self)? {
                return Ok(());
            } else if moved != self.words_moved {
                (moved, since) = (self.words_moved, Instant::now());
            } else if since.elapsed() > self.timeout {
                bail!("timed out: after {:?} the engine has still to {awaited}", self.timeout);
            }
        }
    }

    fn write_words(&mut self, words: &[u64], receiver: &mut Receiver) -> Result<()> {
        let [opening, settings @ .., last] = words else { bail!("a load must have at least 2 words") };
        // Only the opening word of a change makes the engine wait.
        for words in [&[*opening], settings] {
            self.until("take configuration words", &[], receiver, |this| Ok(!this.has(Status::Busy)?))?;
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

    fn write_records(&mut self, words: &[u32], receiver: &mut Receiver) -> Result<()> {
        self.until("take its rows", words, receiver, |_| Ok(true))
    }
}

impl Transport for Device {
    fn configure(&mut self, words: &[u64], receiver: &mut Receiver) -> Result<()> {
        let is_load = is_load(words);
        self.named(|this| this.check_frozen(words))?;
        // Results may lie in a ring or a queue, where no register shows them. Only the answer to a flush comes behind them all.
        if is_load { self.take_over_rows() } else { self.flush(receiver) }?;
        self.named(|this| {
            this.write_words(words, receiver)?;
            if is_load {
                this.until("give its results", &[], receiver, |this| Ok(!this.has(Status::Results)?))?;
                this.open_rows()?;
                (this.has_ended, this.cycles) = (false, 0);
            }
            Ok(())
        })
    }

    fn send(&mut self, beats: &Beats, receiver: &mut Receiver) -> Result<()> {
        let (mut beats, mut words) = (beats.iter(), vec![]);
        self.named(|this| {
            while !this.has_ended
                && let Some(beat) = beats.next()
            {
                record::append(this.link, &beat, &mut words);
                words.resize(words.len().next_multiple_of(this.bus.alignment()), 0);
                if words.len() >= BATCH {
                    this.write_records(&std::mem::take(&mut words), receiver)?;
                }
            }
            this.write_records(&words, receiver)
        })
    }

    fn flush(&mut self, receiver: &mut Receiver) -> Result<()> {
        self.awaits_flush = true;
        self.send(&Beats::from_iter([Beat::flush(self.link)]), receiver)?;
        self.named(|this| {
            this.until("give its results", &[], receiver, |this| Ok(this.has_ended || !this.awaits_flush))?;
            this.read_cycles()
        })
    }

    fn finish(&mut self, receiver: &mut Receiver) -> Result<()> {
        self.named(|this| {
            this.until("end its output", &[], receiver, |this| Ok(this.has_ended))?;
            this.read_cycles()
        })
    }

    fn timing(&self) -> Timing {
        Timing { cycles: self.cycles, ..Timing::default() }
    }

    fn memory(&self) -> u64 {
        if self.frozen_load == 0 { self.bus.memory() } else { 0 }
    }
}

/// Gives the rows back to the board's own streams.
impl Drop for Device {
    fn drop(&mut self) {
        if self.has_rows {
            // A device that fails now has failed before, and that error is the one to report.
            self.bus.close_rows().ok();
        }
    }
}
