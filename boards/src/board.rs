//! The boards that Weir has packages for.

use anyhow::{Result, ensure};
use strum::{IntoStaticStr, VariantArray};
use weir_rtl::netlist::Netlist;

use crate::Wrapper;
use crate::area::estimate_area;
use crate::ring::Region;
use crate::synthesis::Area;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Board {
    /// Digilent's Arty A7-100T, over Ethernet or its UART.
    Arty,
    /// Xilinx's VC709, over its UART.
    Vc709,
    /// Xilinx's ZC706, a Zynq, from its processor.
    Zc706,
    /// AMD's Kria KV260, a Zynq UltraScale+, from its processor.
    Kv260,
}

impl Board {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The preset that suits it.
    pub fn engine(self) -> &'static str {
        match self {
            Board::Arty => "small",
            Board::Vc709 => "standard",
            Board::Zc706 | Board::Kv260 => "medium",
        }
    }

    /// In MHz. They are low because no design has been routed for these parts.
    pub fn clock(self) -> f64 {
        if self == Board::Kv260 { 100.0 } else { 50.0 }
    }

    pub fn wrapper(self) -> Wrapper {
        match self {
            Board::Arty => Wrapper::Ethernet,
            Board::Vc709 => Wrapper::Uart,
            Board::Zc706 => Wrapper::Soc(Region { address: 0x2000_0000, bytes: 256 << 20 }),
            Board::Kv260 => Wrapper::Soc(Region { address: 0x8_4000_0000, bytes: 1 << 30 }),
        }
    }

    pub(crate) fn part(self) -> &'static str {
        match self {
            Board::Arty => "xc7a100tcsg324-1",
            Board::Vc709 => "xc7vx690tffg1761-2",
            Board::Zc706 => "xc7z045ffg900-2",
            Board::Kv260 => "xck26-sfvc784-2LV-c",
        }
    }

    /// All that its part has.
    pub const fn capacity(self) -> Area {
        let (luts, memory_luts, ramb36, dsp48) = match self {
            Board::Arty => (63_400, 19_000, 135.0, 240),
            Board::Vc709 => (433_200, 174_200, 1470.0, 3600),
            Board::Zc706 => (218_600, 70_400, 545.0, 900),
            Board::Kv260 => (117_120, 57_600, 144.0, 1248),
        };
        Area { luts, memory_luts, registers: 2 * luts, ramb36, dsp48 }
    }

    /// Refuses some circuits together by what can be counted without synthesis.
    pub(crate) fn check_capacity(self, netlists: &[&Netlist]) -> Result<()> {
        let areas: Vec<_> = netlists.iter().copied().map(estimate_area).collect();
        let needs = (0..4).map(|kind| areas.iter().map(|area| area[kind]).sum::<usize>()).zip([
            "LUTs",
            "RAMB36",
            "DSP48",
            "flip-flops",
        ]);
        let Area { luts, ramb36, dsp48, registers, .. } = self.capacity();
        let lacking = needs
            .zip([luts as usize, ramb36 as usize, dsp48 as usize, registers as usize])
            .filter(|((needed, _), there)| needed > there);
        let lacking: Vec<_> = lacking.map(|((needed, what), there)| format!("{needed} {what} of {there}")).collect();
        ensure!(
            lacking.is_empty(),
            "the engine is too large for the {}'s {}: it needs about {}\n  = help: use --engine {}, or lower its sizes",
            self.name(),
            self.part(),
            lacking.join(", "),
            self.engine()
        );
        Ok(())
    }
}
