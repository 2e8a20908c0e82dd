//! The packets of pcap and pcapng files.

use std::io::{self, Read};

use etherparse::{IpNumber, LaxSlicedPacket};
use pcap_file::DataLink;
use pcap_file::pcap::{PcapReadError, PcapReader};
use pcap_file::pcapng::{Block, PcapNgReadError, PcapNgReader};

use super::frames::Sink;

pub(super) enum Kind {
    Pcap,
    PcapNg,
}

impl Kind {
    pub fn of(magic: &[u8]) -> Option<Self> {
        match u32::from_be_bytes(magic.try_into().ok()?) {
            0xa1b2_c3d4 | 0xd4c3_b2a1 | 0xa1b2_3c4d | 0x4d3c_b2a1 => Some(Kind::Pcap),
            0x0a0d_0d0a => Some(Kind::PcapNg),
            _ => None,
        }
    }
}

/// `count` follows the packets that have been read whole.
pub(super) fn read(kind: Kind, bytes: impl Read, count: &mut u64, sink: &mut Sink) -> io::Result<()> {
    let mut give = |link: DataLink, packet: &[u8], length: u32| {
        let frame = ethernet(link, packet)?;
        if packet.len() < length as usize && is_udp(&frame) {
            let help = "capture whole packets, as tcpdump -s 0 does";
            return Err(io::Error::other(format!(
                "the capture has only {} of its {length} bytes; {help}",
                packet.len()
            )));
        }
        *count += 1;
        Ok(sink(&frame, *count))
    };
    match kind {
        Kind::Pcap => {
            let failure = |error| if let PcapReadError::Io(error) = error { error } else { damaged(error) };
            let mut reader = PcapReader::new(bytes).map_err(failure)?;
            let link = reader.header().datalink;
            while let Some(packet) = reader.next_raw_packet().transpose().map_err(failure)?
                && give(link, &packet.data, packet.orig_len)?
            {}
        }
        Kind::PcapNg => {
            let failure = |error| if let PcapNgReadError::Io(error) = error { error } else { damaged(error) };
            let mut reader = PcapNgReader::new(bytes).map_err(failure)?;
            while let Some((block, state)) = reader.next_block().transpose().map_err(failure)? {
                let (interface, packet, length) = match &block {
                    Block::EnhancedPacket(own) => (own.interface_id as usize, &own.data[..], own.original_len),
                    Block::Packet(own) => (own.interface_id.into(), &own.data[..], own.original_len),
                    Block::SimplePacket(own) => (0, &own.data[..], own.original_len),
                    _ => continue,
                };
                let interface = state.interfaces().get(interface).ok_or_else(|| damaged("its interface is unknown"))?;
                if !give(interface.linktype, packet, length)? {
                    break;
                }
            }
        }
    }
    Ok(())
}

fn damaged(error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the capture is damaged: {error}"))
}

/// The packet behind an Ethernet header, whatever header it was captured with.
fn ethernet(link: DataLink, packet: &[u8]) -> io::Result<Vec<u8>> {
    let (ether_type, start) = match link {
        DataLink::ETHERNET => return Ok(packet.to_vec()),
        DataLink::LINUX_SLL => (packet.get(14..16), 16),
        DataLink::LINUX_SLL2 => (packet.get(..2), 20),
        DataLink::RAW | DataLink::IPV4 => (None, 0),
        DataLink::NULL | DataLink::LOOP => (None, 4),
        _ => return Err(io::Error::other(format!("its link must be Ethernet, Linux's `any` or raw IP, not {link:?}"))),
    };
    Ok([&[0; 12], ether_type.unwrap_or(&[8, 0]), packet.get(start..).unwrap_or_default()].concat())
}

/// Or may be, as too little of it is there to tell.
fn is_udp(frame: &[u8]) -> bool {
    let packet = LaxSlicedPacket::from_ethernet(frame).ok();
    packet.as_ref().and_then(|packet| packet.ip_payload()).is_none_or(|payload| payload.ip_number == IpNumber::UDP)
}
