//! What a feed means, in plain software. The hardware is tested against it.

use etherparse::{IpNumber, NetSlice, SlicedPacket, TransportSlice};
use weir_sql::{Field, Framing};

use super::{Failure, FeedDecoder, Figures, MAX_FRAME_BYTES, Message, Problem, Protocol};

pub struct SoftwareDecoder {
    protocol: Protocol,
    figures: Figures,
    /// The session, and the sequence number that is due.
    position: Option<([u8; 10], u64)>,
}

#[derive(Default)]
struct Datagram<'a> {
    /// Its session and first sequence number.
    position: Option<([u8; 10], u64)>,
    ends_session: bool,
    messages: Vec<&'a [u8]>,
}

/// The counter of the frames that are passed over for some reason.
type Reason = fn(&mut Figures) -> &mut u64;

impl SoftwareDecoder {
    pub fn new(protocol: &Protocol) -> Self {
        Self { protocol: protocol.clone(), figures: Figures::default(), position: None }
    }

    fn datagram<'a>(&self, frame: &'a [u8]) -> Result<Datagram<'a>, Reason> {
        let (other, malformed): (Reason, Reason) = (|all| &mut all.other_traffic, |all| &mut all.malformed);
        let (options, packet) = (self.protocol.options(), SlicedPacket::from_ethernet(frame).map_err(|_| other)?);
        let Some(NetSlice::Ipv4(ip)) = &packet.net else { return Err(other) };
        let header = ip.header();
        if header.protocol() != IpNumber::UDP
            || options.address.is_some_and(|address| address != header.destination_addr())
        {
            return Err(other);
        }
        let Some(TransportSlice::Udp(udp)) = &packet.transport else { return Err(|all| &mut all.fragments) };
        if options.port.is_some_and(|port| port != udp.destination_port()) {
            return Err(other);
        }
        let end = udp.slice().as_ptr_range().end.addr() - frame.as_ptr().addr();
        let fits = udp.length() >= 8 && end <= MAX_FRAME_BYTES;
        let datagram = split(udp.payload(), options.framing).filter(|_| fits).ok_or(malformed)?;
        let udp_sum = udp.to_header().calc_checksum_ipv4_raw(header.source(), header.destination(), udp.payload());
        let ip_sum = etherparse::checksum::Sum16BitWords::new().add_slice(header.slice()).ones_complement();
        let is_right = ip_sum == 0 && (udp.checksum() == 0 || udp_sum == Ok(udp.checksum()));
        if is_right || options.ignores_checksums { Ok(datagram) } else { Err(|all| &mut all.bad_checksums) }
    }

    /// How many of its first messages have come before.
    fn follow(&mut self, datagram: &Datagram) -> Result<u64, Problem> {
        let Some((session, first)) = datagram.position else { return Ok(0) };
        let due = match self.position {
            Some((known, due)) if known == session => due,
            Some(_) if first != 1 => return Err(Problem::Session),
            _ => {
                self.figures.has_session_ended = false;
                first
            }
        };
        if first > due && !self.protocol.options().counts_gaps {
            return Err(Problem::Gap(due));
        }
        let (count, repeated) = (datagram.messages.len() as u64, due.saturating_sub(first));
        self.figures.missing = self.figures.missing.wrapping_add(first.saturating_sub(due));
        self.figures.repeats += u64::from(count.min(repeated) > 0);
        self.figures.has_session_ended |= datagram.ends_session;
        self.position = Some((session, if count < repeated { due } else { first.wrapping_add(count) }));
        Ok(repeated)
    }
}

impl FeedDecoder for SoftwareDecoder {
    fn push(&mut self, frame: &[u8], messages: &mut Vec<Message>) -> Result<(), Failure> {
        let (datagram, frame) = (self.datagram(frame), self.figures.frames);
        self.figures.frames += 1;
        let Ok(datagram) = datagram.inspect_err(|reason| *reason(&mut self.figures) += 1) else { return Ok(()) };
        let repeated = self.follow(&datagram).map_err(|problem| Failure { frame, number: 0, problem })?;
        for (number, bytes) in (0..).zip(datagram.messages).filter(|(number, _)| *number >= repeated) {
            let Some(&first) = bytes.first() else { continue };
            let layouts = || self.protocol.layouts.iter().enumerate().filter(|(_, layout)| layout.takes(first));
            if layouts().any(|(_, layout)| bytes.len() < layout.least_bytes) {
                return Err(Failure { frame, number, problem: Problem::Short });
            }
            for (stream, layout) in layouts() {
                let word = |(field, &own): (usize, &Field)| {
                    let failure = || Failure { frame, number, problem: Problem::Value { stream, field } };
                    word(own, &bytes[own.span()], self.protocol.word_bits).ok_or_else(failure)
                };
                let words = layout.fields.iter().enumerate().map(word).collect::<Result<_, _>>()?;
                messages.push(Message { stream, frame, number, words, cycle: 0 });
            }
        }
        Ok(())
    }

    fn figures(&self) -> Figures {
        self.figures
    }
}

/// `None` unless the messages fill the payload, and are as many as its header says.
fn split(payload: &[u8], framing: Framing) -> Option<Datagram<'_>> {
    let (mut datagram, mut count) = (Datagram::default(), None);
    let mut rest = match framing {
        Framing::Datagram => return Some(Datagram { messages: vec![payload], ..datagram }),
        Framing::Length => payload,
        Framing::MoldUdp64 => {
            let stated = u16::from_be_bytes(bytes_at(payload, 18)?);
            datagram.position = Some((bytes_at(payload, 0)?, u64::from_be_bytes(bytes_at(payload, 10)?)));
            datagram.ends_session = stated == u16::MAX;
            count = Some(if datagram.ends_session { 0 } else { stated });
            &payload[20..]
        }
        Framing::IexTp => {
            datagram.position = Some((bytes_at(payload, 2)?, u64::from_le_bytes(bytes_at(payload, 24)?)));
            count = Some(u16::from_le_bytes(bytes_at(payload, 14)?));
            payload.get(40..)?
        }
    };
    while !rest.is_empty() {
        let length =
            if framing == Framing::IexTp { u16::from_le_bytes } else { u16::from_be_bytes }(bytes_at(rest, 0)?);
        let (message, later) = rest[2..].split_at_checked(length.into())?;
        datagram.messages.push(message);
        rest = later;
    }
    count.is_none_or(|count| usize::from(count) == datagram.messages.len()).then_some(datagram)
}

fn bytes_at<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

/// The word of a direct field, unless it is out of range or bad text.
fn word(field: Field, bytes: &[u8], word_bits: u32) -> Option<u64> {
    let value = integer(field, if field.is_text() { text(bytes)? } else { bytes })?;
    let is_in_range =
        field.range(word_bits).is_none_or(|range| value.try_into().is_ok_and(|value| range.contains(&value)));
    is_in_range.then_some(value as u64 & u64::MAX >> (64 - word_bits))
}

/// Of at most 16 bytes. `None` if it is too large.
pub(super) fn integer(field: Field, bytes: &[u8]) -> Option<i128> {
    let next = |value: u128, &byte: &u8| value << 8 | u128::from(byte);
    let value = if field.is_little { bytes.iter().rfold(0, next) } else { bytes.iter().fold(0, next) };
    let spare = 128 - 8 * bytes.len();
    if field.is_signed { Some((value << spare) as i128 >> spare) } else { value.try_into().ok() }
}

/// Without its padding. `None` unless it is ASCII with no NUL.
pub(super) fn text(bytes: &[u8]) -> Option<&[u8]> {
    let text = &bytes[..bytes.iter().rposition(|byte| !b" \0".contains(byte)).map_or(0, |last| last + 1)];
    text.iter().all(|byte| (1..128).contains(byte)).then_some(text)
}
