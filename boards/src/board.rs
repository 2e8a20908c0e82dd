//! The boards that Weir has packages for.

use anyhow::{Result, ensure};
use strum::{IntoStaticStr, VariantArray};
use weir_rtl::netlist::{MemoryStyle, Netlist};

const RAMB36_BITS: usize = 36 << 10;
/// The widest unsigned factors of a DSP48.
const DSP_FACTORS: [u32; 2] = [17, 24];

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Board {
    /// Digilent's Arty A7-100T, over its UART.
    Arty,
    /// Xilinx's VC709, over its UART.
    Vc709,
    /// Xilinx's ZC706, a Zynq, over AXI DMA.
    Zc706,
}

impl Board {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The preset that suits it.
    pub fn engine(self) -> &'static str {
        if self == Board::Vc709 { "standard" } else { "small" }
    }

    pub(crate) fn part(self) -> &'static str {
        match self {
            Board::Arty => "xc7a100tcsg324-1",
            Board::Vc709 => "xc7vx690tffg1761-2",
            Board::Zc706 => "xc7z045ffg900-2",
        }
    }

    /// Its RAMB36, DSP48 and flip-flops.
    fn capacity(self) -> [usize; 3] {
        match self {
            Board::Arty => [135, 240, 126_800],
            Board::Vc709 => [1470, 3600, 866_400],
            Board::Zc706 => [545, 900, 437_200],
        }
    }

    /// Refuses a circuit by what can be counted without synthesis.
    pub(crate) fn admit(self, netlist: &Netlist) -> Result<()> {
        let blocks = netlist.memories.iter().filter(|memory| memory.style == MemoryStyle::Block);
        let bits: usize = blocks.map(|memory| memory.depth * netlist.width(memory.data) as usize).sum();
        let slices = |bits: u32| DSP_FACTORS.map(|most| bits.div_ceil(most) as usize).into_iter().product::<usize>();
        let needs = [
            (bits.div_ceil(RAMB36_BITS), "RAMB36"),
            (netlist.multipliers.iter().map(|unit| slices(netlist.width(unit.a))).sum(), "DSP48"),
            (netlist.registers.iter().map(|register| netlist.width(register.next) as usize).sum(), "flip-flops"),
        ];
        let lacking = needs.into_iter().zip(self.capacity()).filter(|((needed, _), there)| needed > there);
        let lacking: Vec<_> = lacking.map(|((needed, what), there)| format!("{needed} {what} of {there}")).collect();
        ensure!(
            lacking.is_empty(),
            "the engine is too large for the {}'s {}: it needs {}\n  = help: use --engine {}, or lower its sizes",
            self.name(),
            self.part(),
            lacking.join(", "),
            self.engine()
        );
        Ok(())
    }
}
