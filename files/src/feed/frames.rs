//! Any source of a feed as Ethernet frames.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use etherparse::PacketBuilder;
use weir_sql::{FeedOptions, Framing, MessageLayout};

use super::{capture, socket};
use crate::read::{InputFile, Liveness};
use crate::{Error, Location};

/// The messages of a file go into datagrams of about this size.
const PAYLOAD_BYTES: usize = 1400;

/// Takes a frame, and the number of its packet or of its first message. False if no more are wanted.
pub(super) type Sink<'a> = dyn FnMut(&[u8], u64) -> bool + 'a;

/// A source that has been opened.
pub(super) enum Frames {
    Bytes(Box<dyn Read + Send>),
    Socket(socket::Listener),
}

impl Frames {
    pub fn open(file: &InputFile, options: FeedOptions, progress: &Arc<AtomicU64>) -> Result<Self, Error> {
        Ok(match &file.location {
            Location::Udp(address) => {
                Frames::Socket(socket::Listener::open(address, options).map_err(|error| file.cannot_open(error))?)
            }
            _ => Frames::Bytes(file.open_bytes(progress, false)?),
        })
    }

    pub fn read(self, file: &InputFile, options: FeedOptions, sink: &mut Sink) -> Result<(), Error> {
        let mut count = 0;
        let outcome = match self {
            Frames::Socket(listener) => listener.read(&mut count, sink),
            Frames::Bytes(bytes) => read_bytes(bytes, file, options, &mut count, sink),
        };
        outcome.map_err(|error| match error.kind() {
            ErrorKind::NotConnected => file.cannot_open(error),
            ErrorKind::UnexpectedEof => error_at(file, count + 1, "it is cut off"),
            _ => error_at(file, count + 1, &error.to_string()),
        })
    }
}

/// What a place in the file counts, once its start has been read.
pub(crate) fn unit(file: &InputFile) -> &'static str {
    if file.has_messages.get().is_some() { "message" } else { "packet" }
}

/// A problem with the file's packet or message of this number.
pub(super) fn error_at(file: &InputFile, number: u64, problem: &str) -> Error {
    Error::Input(format!("{}, {} {number}: {problem}", file.name, unit(file)))
}

/// `count` follows the packets or the messages that have been read whole.
fn read_bytes(
    mut bytes: impl Read,
    file: &InputFile,
    options: FeedOptions,
    count: &mut u64,
    sink: &mut Sink,
) -> io::Result<()> {
    let mut magic = vec![];
    bytes.by_ref().take(4).read_to_end(&mut magic)?;
    let bytes = magic.chain(bytes);
    match capture::Kind::of(&magic) {
        Some(kind) => capture::read(kind, bytes, count, sink),
        None if options.framing == Framing::Length => {
            file.has_messages.set(()).ok();
            read_messages(
                BufReader::with_capacity(1 << 16, bytes),
                file.liveness != Liveness::Stored,
                options,
                count,
                sink,
            )
        }
        None => Err(io::Error::other(
            "this 'framing' needs a pcap or pcapng capture, or udp://; a file of messages has 'framing' = 'length'",
        )),
    }
}

fn read_messages(
    mut bytes: BufReader<impl Read>,
    is_live: bool,
    options: FeedOptions,
    count: &mut u64,
    sink: &mut Sink,
) -> io::Result<()> {
    let (mut payload, mut first, mut message) = (vec![], 1, vec![]);
    loop {
        let outcome = read_message(&mut bytes, &mut message);
        if let Ok(true) = outcome {
            // No layout reaches further.
            message.truncate(MessageLayout::MAX_BYTES);
            payload.extend((message.len() as u16).to_be_bytes().iter().chain(&message));
            *count += 1;
        }
        let next_length = bytes.buffer().first_chunk().map(|&length| usize::from(u16::from_be_bytes(length)));
        let may_wait = is_live && next_length.is_none_or(|length| bytes.buffer().len() < 2 + length);
        let is_over = !matches!(outcome, Ok(true));
        if !payload.is_empty() && (payload.len() >= PAYLOAD_BYTES || may_wait || is_over) {
            if !sink(&wrap(&std::mem::take(&mut payload), options)?, first) {
                return Ok(());
            }
            first = *count + 1;
        }
        if is_over {
            return outcome.map(drop);
        }
    }
}

/// False at the end.
fn read_message(bytes: &mut impl BufRead, message: &mut Vec<u8>) -> io::Result<bool> {
    if bytes.fill_buf()?.is_empty() {
        return Ok(false);
    }
    let mut length = [0; 2];
    bytes.read_exact(&mut length)?;
    message.resize(u16::from_be_bytes(length).into(), 0);
    bytes.read_exact(message).map(|()| true)
}

/// A frame that passes the feed's filter.
pub(super) fn wrap(payload: &[u8], options: FeedOptions) -> io::Result<Vec<u8>> {
    let (address, port) = (options.address.unwrap_or(Ipv4Addr::LOCALHOST).octets(), options.port.unwrap_or(1));
    let mut frame = vec![];
    let builder = PacketBuilder::ethernet2([0; 6], [0; 6]).ipv4(address, address, 1).udp(port, port);
    builder.write_to_vec(&mut frame, payload).map_err(io::Error::other)?;
    Ok(frame)
}
