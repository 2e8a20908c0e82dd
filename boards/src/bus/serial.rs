//! Registers behind `weir_uart`.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serial2::SerialPort;
use weir_bitstreams::register::Register;

use super::{Bus, alternating, claim, read_in_parts};
use crate::frame::{self, COUNT_OFFSET, FIRST_BYTE, MAX_WORDS, REFUSED, WORD_BYTES, WRITES_OFFSET};

pub const BAUD: u32 = 921_600;
/// How often a request is sent, if it keeps arriving damaged.
const MAX_ATTEMPTS: usize = 4;
/// Longer than the longest reply, which an earlier host may have left on its way.
const STALE_REPLY_TIMEOUT: Duration = Duration::from_millis(100);

pub struct Serial {
    port: SerialPort,
    timeout: Duration,
}

impl Serial {
    pub fn open(path: &Path, timeout: Duration) -> Result<Self> {
        let mut port = SerialPort::open(path, BAUD).context("it must be a serial port or a UIO device")?;
        claim(&File::from(port.as_fd().try_clone_to_owned()?))?;
        shorten_latency(path);
        port.set_read_timeout(timeout)?;
        port.set_write_timeout(timeout)?;
        std::thread::sleep(STALE_REPLY_TIMEOUT);
        port.discard_buffers()?;
        Ok(Serial { port, timeout })
    }

    fn explain(&self, error: std::io::Error) -> anyhow::Error {
        match error.kind() {
            ErrorKind::TimedOut => {
                anyhow!("timed out: it was silent for {:?}; is the board programmed?", self.timeout)
            }
            _ => error.into(),
        }
    }

    fn receive(&self, words: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; words * WORD_BYTES];
        self.port.read_exact(&mut bytes).map_err(|error| self.explain(error))?;
        Ok(bytes)
    }

    /// Sends a request, and returns the `count` words of its reply.
    fn call(&self, head: u32, data: &[u32], count: usize) -> Result<Vec<u32>> {
        let request = frame::bytes(&[&[head], data].concat());
        for _ in 0..MAX_ATTEMPTS {
            self.port.write_all(&request).map_err(|error| self.explain(error))?;
            let mut bytes = self.receive(1)?;
            let answer = frame::word(&bytes);
            ensure!(bytes[0] & FIRST_BYTE != 0 && [head, REFUSED].contains(&answer), "its reply is not Weir's");
            bytes.extend(self.receive(if answer == REFUSED { 1 } else { count + 1 })?);
            let mut words: Vec<u32> = bytes.chunks(WORD_BYTES).map(frame::word).collect();
            // Reading takes words out of the mailbox, so it cannot be done again.
            ensure!(words.pop() == Some(frame::checksum(&words)), "a reply was damaged on the line");
            if answer != REFUSED {
                return Ok(words.split_off(1));
            }
        }
        bail!("a request was damaged on the line {MAX_ATTEMPTS} times running")
    }

    fn send(&self, head: u32, values: &[u32]) -> Result<()> {
        values.chunks(MAX_WORDS).try_for_each(|data| {
            self.call(head | 1 << WRITES_OFFSET | (data.len() as u32) << COUNT_OFFSET, data, 0).map(drop)
        })
    }
}

/// An FTDI chip holds a short reply back for 16 ms, unless its timer is set. Only root or a udev rule may do that, and
/// other chips have none.
fn shorten_latency(path: &Path) {
    if let Some(name) = path.canonicalize().ok().as_deref().and_then(Path::file_name) {
        std::fs::write(Path::new("/sys/class/tty").join(name).join("device/latency_timer"), "1").ok();
    }
}

impl Bus for Serial {
    fn read(&mut self, register: Register, count: usize) -> Result<Vec<u32>> {
        read_in_parts(register, count, MAX_WORDS, |head, count| self.call(head, &[], count))
    }

    fn write(&mut self, register: Register, values: &[u32]) -> Result<()> {
        self.send(register as u32, values)
    }

    fn write_words(&mut self, words: &[u64]) -> Result<()> {
        let (head, data) = alternating(words);
        self.send(head, &data)
    }
}
