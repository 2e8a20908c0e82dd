//! What puts an engine on a board, and the host's ways to it. `docs/boards.md` and `docs/ports.md` describe both.

mod area;
mod banner;
mod board;
pub mod bus;
mod crc;
pub mod datagram;
mod dma;
mod ethernet;
mod frame;
mod header;
mod lite;
mod package;
pub mod record;
pub mod ring;
mod shell;
mod soc;
pub mod synthesis;
mod uart;

pub use banner::banner;
pub use board::Board;
pub use package::{File, Frozen, Target, frozen_load, package};
use ring::Region;
use shell::Payload;
use weir_bitstreams::{Engine, Link};
use weir_rtl::{Design, Error, elaborate};

/// What stands round an engine.
#[derive(Clone, Copy, Debug)]
pub enum Wrapper {
    /// Two plain streams and the registers.
    Dma,
    /// A serial line.
    Uart,
    /// UDP on an MII, and a serial line.
    Ethernet,
    /// As `Dma`, with state and rings of records in a processor's memory.
    Soc(Region),
}

impl Wrapper {
    /// Of its top module.
    pub fn name(self) -> &'static str {
        match self {
            Wrapper::Dma => "weir_dma",
            Wrapper::Uart => "weir_uart",
            Wrapper::Ethernet => "weir_ethernet",
            Wrapper::Soc(_) => "weir_soc",
        }
    }

    pub fn design(self, engine: &Engine) -> Result<Design, Error> {
        weir_hdl::check_host_memory(engine)?;
        self.round(Payload { engine, frozen_load: 0 })
    }

    fn round(self, payload: Payload) -> Result<Design, Error> {
        let design = match self {
            Wrapper::Dma => elaborate(&dma::Dma::new(payload)),
            Wrapper::Uart => elaborate(&uart::Uart::new(payload)),
            Wrapper::Ethernet => elaborate(&ethernet::Ethernet::new(payload)),
            Wrapper::Soc(region) => elaborate(&soc::Soc::new(payload, region)),
        };
        design.map(|design| shell::frozen_body(design, Link::new(payload.engine)))
    }
}
