//! Registers and rows behind `weir_ethernet`.
//!
//! It is go-back-N. The board carries requests out in order and keeps its last replies, so the host sends all unanswered
//! requests again until their replies come.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use weir_bitstreams::register::Register;

use super::{Bus, alternating, read_in_parts};
use crate::datagram::{CLOSES_OFFSET, COLLECTS_OFFSET, HEADER_WORDS, MAX_WORDS, PORT, WINDOW};
use crate::frame::{WRITES_OFFSET, checksum};

/// The bounds of the wait before requests are sent again. It starts between them, and follows the round trip.
const SHORTEST_WAIT: Duration = Duration::from_millis(2);
const FIRST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_millis(500);
/// An exchange hands its results over once it has so many words.
const MAX_RESULT_WORDS: usize = 1 << 14;

/// A way to the board on which datagrams may be lost, doubled or reordered.
pub trait Datagrams: Send {
    fn send(&mut self, datagram: &[u8]) -> io::Result<()>;

    /// `None` if none comes within `timeout`, which is above zero.
    fn receive(&mut self, timeout: Duration) -> io::Result<Option<Vec<u8>>>;
}

impl Datagrams for UdpSocket {
    fn send(&mut self, datagram: &[u8]) -> io::Result<()> {
        UdpSocket::send(self, datagram).map(drop)
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Option<Vec<u8>>> {
        self.set_read_timeout(Some(timeout))?;
        let mut bytes = [0; 1500];
        match self.recv(&mut bytes) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
            received => received.map(|length| Some(bytes[..length].to_vec())),
        }
    }
}

/// To `HOST:PORT`, or to the usual port of `HOST`.
pub fn connect(address: &str) -> Result<UdpSocket> {
    let mut found = if address.contains(':') { address.to_socket_addrs() } else { (address, PORT).to_socket_addrs() }?;
    let board = found.find(SocketAddr::is_ipv4).context("it must have an IPv4 address")?;
    let socket =
        UdpSocket::bind((if board.ip().is_loopback() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED }, 0))?;
    socket.connect(board)?;
    Ok(socket)
}

struct Request {
    sequence: u32,
    bytes: Vec<u8>,
    /// Unless it has been sent twice, which leaves its round trip unknown.
    sent: Option<Instant>,
    reply: Option<Vec<u32>>,
}

pub struct Udp<D: Datagrams> {
    link: D,
    session: u32,
    next: u32,
    /// Those whose replies have not been taken, the oldest first.
    requests: VecDeque<Request>,
    /// The mailbox has room for at least so many words.
    room: usize,
    wait: Duration,
    timeout: Duration,
}

impl<D: Datagrams> Udp<D> {
    /// The board may be silent for `timeout`.
    pub fn new(link: D, timeout: Duration) -> Self {
        let session = RandomState::new().hash_one(()) as u32;
        Udp { link, session, next: 0, requests: VecDeque::new(), room: 0, wait: FIRST_WAIT, timeout }
    }

    fn request(&mut self, head: u32, data: &[u32]) -> Result<()> {
        let words = [&[self.session, self.next, head], data].concat();
        let bytes: Vec<u8> = words.iter().chain([&checksum(&words)]).flat_map(|word| word.to_le_bytes()).collect();
        self.requests.push_back(Request { sequence: self.next, bytes, sent: Some(Instant::now()), reply: None });
        self.next = self.next.wrapping_add(1);
        Ok(self.link.send(&self.requests[self.requests.len() - 1].bytes)?)
    }

    /// The data of the oldest request's reply.
    fn reply(&mut self) -> Result<Vec<u32>> {
        let (started, mut is_refused) = (Instant::now(), false);
        loop {
            if let Some(Request { reply: Some(reply), .. }) = self.requests.pop_front_if(|own| own.reply.is_some()) {
                return Ok(reply);
            }
            if started.elapsed() > self.timeout {
                ensure!(!is_refused, "another program is using it");
                bail!(
                    "timed out: it was silent for {:?}; is the board programmed, and is this its address?",
                    self.timeout
                );
            }
            match self.link.receive(self.wait)? {
                Some(bytes) => is_refused |= self.take(&bytes)?,
                None => {
                    self.wait = LONGEST_WAIT.min(2 * self.wait);
                    for request in self.requests.iter_mut().filter(|request| request.reply.is_none()) {
                        request.sent = None;
                        self.link.send(&request.bytes)?;
                    }
                }
            }
        }
    }

    /// Notes a reply, unless it is damaged or stale. True if the board refuses to start the session.
    fn take(&mut self, bytes: &[u8]) -> Result<bool> {
        let mut words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        if words.pop() != Some(checksum(&words)) || words.len() < HEADER_WORDS || words[0] != self.session {
            return Ok(false);
        }
        let Some(request) = self.requests.iter_mut().find(|own| own.sequence == words[1] && own.reply.is_none()) else {
            return Ok(false);
        };
        if words[2] == 0 {
            ensure!(request.sequence == 0, "it has been reset, or another program has taken it over");
            return Ok(true);
        }
        request.reply = Some(words.split_off(HEADER_WORDS));
        if let Some(sent) = request.sent {
            self.wait = ((3 * self.wait + 3 * sent.elapsed()) / 4).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        }
        Ok(false)
    }

    fn call(&mut self, head: u32, data: &[u32]) -> Result<Vec<u32>> {
        ensure!(self.requests.is_empty(), "an earlier request has failed");
        self.request(head, data)?;
        self.reply()
    }

    fn send(&mut self, head: u32, values: &[u32]) -> Result<()> {
        values.chunks(MAX_WORDS).try_for_each(|data| self.call(head | 1 << WRITES_OFFSET, data).map(drop))
    }
}

impl<D: Datagrams> Bus for Udp<D> {
    fn read(&mut self, register: Register, count: usize) -> Result<Vec<u32>> {
        read_in_parts(register, count, MAX_WORDS, |head, count| {
            let reply = self.call(head, &[])?;
            ensure!(reply.len() == count, "its reply is not Weir's");
            Ok(reply)
        })
    }

    fn write(&mut self, register: Register, values: &[u32]) -> Result<()> {
        self.send(register as u32, values)
    }

    fn write_words(&mut self, words: &[u64]) -> Result<()> {
        let (head, data) = alternating(words);
        self.send(head, &data)
    }

    /// Keeps the window full, so that the wire is busy both ways.
    fn exchange(&mut self, rows: &[u32], results: &mut Vec<u32>) -> Result<usize> {
        ensure!(self.requests.is_empty(), "an earlier request has failed");
        let (mut sent, mut in_flight, mut may_have_results) = (0, VecDeque::new(), true);
        let enough = results.len() + MAX_RESULT_WORDS;
        loop {
            let count = self.room.min(MAX_WORDS).min(rows.len() - sent);
            if in_flight.len() < WINDOW && results.len() < enough && (count > 0 || may_have_results) {
                self.request(
                    Register::MailboxIn as u32 | 1 << WRITES_OFFSET | 1 << COLLECTS_OFFSET,
                    &rows[sent..][..count],
                )?;
                in_flight.push_back(count);
                (sent, self.room, may_have_results) = (sent + count, self.room - count, false);
            } else if in_flight.pop_front().is_some() {
                let reply = self.reply()?;
                let (&levels, words) = reply.split_first().context("its reply is not Weir's")?;
                results.extend(words);
                self.room = (levels as usize & 0xffff).saturating_sub(in_flight.iter().sum());
                may_have_results = levels as usize >> 16 > words.len();
            } else {
                return Ok(sent);
            }
        }
    }
}

/// Lets the next host in at once.
impl<D: Datagrams> Drop for Udp<D> {
    fn drop(&mut self) {
        // Otherwise the board waits out the lease.
        self.call(1 << CLOSES_OFFSET, &[]).ok();
    }
}
