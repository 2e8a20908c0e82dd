//! The files that `weir verilog` writes.

use std::net::Ipv4Addr;

use anyhow::{Result, ensure};
use weir_bitstreams::{Engine, Link};
use weir_hdl::{FEED_TOP, TOP, vivado};
use weir_rtl::netlist::Netlist;

use crate::bus::BAUD;
use crate::header::header;
use crate::ring::RING_BYTES;
use crate::shell::Payload;
use crate::{Board, Wrapper, banner, datagram};

/// The clock of a package with no board, in MHz.
const CLOCK_MHZ: f64 = 100.0;
/// An MMCM divides this, in eighths, down to the engine's clock.
const VCO_MHZ: f64 = 1000.0;

/// A path inside the package, and its text.
pub type File = (String, String);

/// Where a package is to go.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub board: Option<Board>,
    /// For the out-of-context script. By default that of the board, or of the largest.
    pub part: Option<String>,
    /// In MHz.
    pub clock: Option<f64>,
    /// The Arty's.
    pub ip_address: Option<Ipv4Addr>,
}

/// The circuit of one query.
pub struct Frozen {
    pub netlist: Netlist,
    /// With its banner.
    pub verilog: String,
    /// The words that were folded into it.
    pub load: Vec<u64>,
}

/// What the register of this name reads, if these words are frozen. It is never 0.
pub fn frozen_load(words: &[u64]) -> u32 {
    words.last().map_or(0, |&commit| commit as u32).max(1)
}

/// The texts of these files of `files/`, one after another.
macro_rules! text {
    ($($name:literal),+) => { [$(include_str!(concat!("../files/", $name))),+].join("\n") };
}

impl Board {
    /// Those that are not generated from the engine.
    fn files(self) -> Vec<(&'static str, String)> {
        let fabric = |top, pins| {
            let script = text!("project.tcl", "fabric.tcl", "build.tcl");
            vec![("weir_clock.v", text!("clock.v")), ("weir_top.v", top), ("weir_top.xdc", pins), ("build.tcl", script)]
        };
        match self {
            Board::Arty => [fabric(text!("arty.v"), text!("arty.xdc")), vec![("weir_mii.v", text!("mii.v"))]].concat(),
            Board::Vc709 => fabric(text!("vc709.v"), text!("vc709.xdc")),
            Board::Zc706 => vec![
                ("weir_top.xdc", text!("zynq.xdc")),
                ("weir.dtsi", text!("zc706.dtsi")),
                ("build.tcl", text!("project.tcl", "zc706.tcl", "zynq.tcl", "build.tcl", "platform.tcl")),
            ],
            Board::Kv260 => vec![
                ("weir_top.xdc", text!("zynq.xdc")),
                ("weir.dtsi", text!("kv260.dtsi")),
                ("weir.dtso", text!("kv260.dtso")),
                ("build.tcl", text!("project.tcl", "kv260.tcl", "zynq.tcl", "build.tcl", "platform.tcl")),
            ],
        }
    }
}

impl Target {
    /// What each `@NAME@` in a file stands for.
    fn placeholders(&self, link: Link) -> Result<Vec<(&'static str, String)>> {
        let part = self.part.as_deref().unwrap_or(self.board.unwrap_or(Board::Vc709).part());
        let is_name = part.starts_with(char::is_alphabetic)
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        ensure!(is_name, "--part must be a name of letters, digits and dashes, such as xc7a200tsbg484-1");
        let mut clock = self.clock.unwrap_or(self.board.map_or(CLOCK_MHZ, Board::clock));
        // The Arty's must outrun the 25 MHz of its MII.
        ensure!(
            self.board.is_none() || (30.0..=250.0).contains(&clock),
            "a board's --clock must be from 30 to 250 MHz, not {clock}"
        );
        let divisor = (8.0 * VCO_MHZ / clock).ceil() / 8.0;
        if matches!(self.board, Some(Board::Arty | Board::Vc709)) {
            clock = VCO_MHZ / divisor;
        }
        let ip = self.ip_address.unwrap_or(Ipv4Addr::new(192, 168, 1, 50));
        let is_host = !(ip.is_unspecified() || ip.is_multicast() || ip.is_broadcast() || ip.is_loopback());
        ensure!(is_host, "--ip must be the address of one host, not {ip}");
        let mut placeholders = vec![
            ("@TDATA_BITS@", link.tdata_bits().to_string()),
            ("@IN_TUSER_BITS@", link.input_tuser_bits().to_string()),
            ("@OUT_TUSER_BITS@", link.output_tuser_bits().to_string()),
            ("@TID_BITS@", link.tid_bits.to_string()),
            ("@TDEST_BITS@", link.tdest_bits.to_string()),
            ("@PART@", part.to_owned()),
            ("@CLOCK_MHZ@", ((1000.0 * clock).round() / 1000.0).to_string()),
            ("@CLOCK_HZ@", ((1e6 * clock) as u64).to_string()),
            ("@PERIOD_NS@", format!("{:.3}", 1000.0 / clock)),
            ("@VCO_MHZ@", format!("{VCO_MHZ:.1}")),
            ("@DIVISOR@", format!("{divisor:.3}")),
            ("@BAUD@", BAUD.to_string()),
            ("@IP@", ip.to_string()),
            ("@IP_HEX@", format!("{:08x}", ip.to_bits())),
            ("@PORT@", datagram::PORT.to_string()),
        ];
        if let Some(Wrapper::Soc(region)) = self.board.map(Board::wrapper) {
            placeholders.extend([
                ("@REGION@", format!("{:x}", region.address)),
                ("@REGION_HIGH@", format!("{:x}", region.address >> 32)),
                ("@REGION_LOW@", format!("{:x}", region.address as u32)),
                ("@REGION_BYTES@", format!("{:x}", region.bytes)),
                ("@RINGS_BYTES@", format!("{:x}", 2 * RING_BYTES)),
            ]);
        }
        Ok(placeholders)
    }
}

/// The engine's Verilog, or a frozen circuit's, with scripts for other designs and what a board adds.
pub fn package(engine: &Engine, target: &Target, frozen: Option<Frozen>) -> Result<Vec<File>> {
    let mut placeholders = target.placeholders(Link::new(engine))?;
    weir_hdl::check_host_memory(engine)?;
    let payload = Payload { engine, frozen_load: frozen.as_ref().map_or(0, |frozen| frozen_load(&frozen.load)) };
    let mut texts = vec![("out_of_context.tcl", text!("out_of_context.tcl")), ("weir.core", text!("weir.core"))];
    let mut designs = vec![(FEED_TOP, weir_hdl::feed_design(engine)?)];
    if let Some(board) = target.board {
        let (name, design) = (board.wrapper().name(), board.wrapper().round(payload)?);
        let netlists = frozen.iter().map(|frozen| &frozen.netlist).chain([design.netlist()]);
        board.check_capacity(&netlists.collect::<Vec<_>>())?;
        texts.extend(board.files());
        let own = texts.iter().map(|(name, _)| *name).filter(|name| name.ends_with(".v"));
        let (wrapper, circuit) = (format!("{name}.v"), frozen.as_ref().map(|_| "weir_engine.v"));
        placeholders.push(("@SOURCES@", own.chain([&*wrapper]).chain(circuit).collect::<Vec<_>>().join(" ")));
        designs.push((name, design));
    }
    if frozen.is_none() {
        designs.extend([(TOP, weir_hdl::design(engine)?), (Wrapper::Dma.name(), Wrapper::Dma.design(engine)?)]);
        texts.push(("example/testbench.v", text!("testbench.v")));
    }
    texts.extend([("weir_engine.h", header(engine)), ("engine.toml", engine.to_string())]);

    let fill =
        |text| placeholders.iter().fold(text, |text: String, (placeholder, value)| text.replace(placeholder, value));
    let generated = designs.iter().map(|(name, design)| (format!("{name}.v"), vivado::verilog(design, name)));
    let mut files: Vec<File> =
        generated.chain(texts.into_iter().map(|(name, text)| (name.to_owned(), fill(text)))).collect();
    for (_, text) in files.iter_mut().filter(|(name, _)| name.ends_with(".v")) {
        text.insert_str(0, &banner(engine));
    }
    files.extend(frozen.map(|frozen| (format!("{TOP}.v"), frozen.verilog)));
    files.sort();
    Ok(files)
}
