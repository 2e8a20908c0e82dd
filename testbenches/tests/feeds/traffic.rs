//! Made-up frames.

use fastrand::Rng;
use weir_sql::Framing;

pub const ADDRESS: [u8; 4] = [233, 252, 0, 1];
pub const PORT: u16 = 26477;

/// All that may differ round a payload.
#[derive(Clone, Copy, Default)]
pub struct Headers {
    pub tags: usize,
    /// In words of 4 bytes.
    pub options: usize,
    pub has_udp_checksum: bool,
    pub is_fragment: bool,
    pub has_other_port: bool,
    pub padding: usize,
}

fn checksum(bytes: &[u8]) -> [u8; 2] {
    let sum: u64 = bytes.chunks(2).map(|pair| u64::from(pair[0]) << 8 | u64::from(*pair.get(1).unwrap_or(&0))).sum();
    (0xffff - (sum % 0xffff) as u16).to_be_bytes()
}

impl Headers {
    pub fn random(random: &mut Rng) -> Self {
        let (tags, options) = (random.usize(..3), if random.u8(..6) == 0 { random.usize(..=10) } else { 0 });
        Headers {
            tags,
            options,
            has_udp_checksum: random.bool(),
            padding: random.usize(..2) * random.usize(..20),
            ..Self::default()
        }
    }

    pub fn round(self, payload: &[u8]) -> Vec<u8> {
        let (length, addresses) = ((8 + payload.len() as u16).to_be_bytes(), [[192, 0, 2, 1], ADDRESS].concat());
        let port = (PORT + u16::from(self.has_other_port)).to_be_bytes();
        let mut udp = [&[1, 2], &port, &length, &[0, 0], payload].concat();
        if self.has_udp_checksum {
            let sum = checksum(&[&addresses[..], &[0, 17], &length, &udp].concat());
            udp[6..8].copy_from_slice(&sum);
        }
        let total = ((20 + 4 * self.options + udp.len()) as u16).to_be_bytes();
        let start = [
            0x45 + self.options as u8,
            0,
            total[0],
            total[1],
            7,
            7,
            if self.is_fragment { 0x20 } else { 0x40 },
            0,
            9,
            17,
            0,
            0,
        ];
        let mut ip = [&start[..], &addresses, &vec![1; 4 * self.options]].concat();
        let sum = checksum(&ip);
        ip[10..12].copy_from_slice(&sum);
        [&[2; 12][..], &[0x81, 0, 0, 100].repeat(self.tags), &[8, 0], &ip, &udp, &vec![0x55; self.padding]].concat()
    }
}

/// A datagram of messages, of which the first has this sequence number.
pub fn payload(framing: Framing, session: u8, first: u64, messages: &[Vec<u8>]) -> Vec<u8> {
    let number = if framing == Framing::IexTp { u16::to_le_bytes } else { u16::to_be_bytes };
    let body: Vec<u8> = messages.iter().flat_map(|own| [&number(own.len() as u16)[..], own].concat()).collect();
    let (count, length) = (number(messages.len() as u16), number(body.len() as u16));
    match framing {
        Framing::Datagram => messages.concat(),
        Framing::Length => body,
        Framing::MoldUdp64 => [&[session; 10][..], &first.to_be_bytes(), &count, &body].concat(),
        Framing::IexTp => {
            [&[1, 0][..], &[session; 10], &length, &count, &[3; 8], &first.to_le_bytes(), &[4; 8], &body].concat()
        }
    }
}

/// Changes, removes or adds a few bytes, or cuts the rest off.
pub fn mangle(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.usize(1..4) {
        let start = if random.bool() { random.usize(..=bytes.len().min(90)) } else { random.usize(..=bytes.len()) };
        let (end, count) = match random.u8(..8) {
            0 => (bytes.len(), 0),
            1 => (bytes.len().min(start + random.usize(..3)), random.usize(..3)),
            _ => (bytes.len().min(start + 1), 1),
        };
        bytes.splice(start..end, (0..count).map(|_| [0, 255, random.u8(..), random.u8(..16)][random.usize(..4)]));
    }
}
