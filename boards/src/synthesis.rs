//! Estimates of area and logic delay on the Xilinx 7 series, from Yosys.
//!
//! Each partition of the design is mapped once, in a process of its own, and kept in the cache. They are then flattened
//! into one netlist, so the delay covers every path between them. Nothing is optimised across their boundaries.

mod area;
mod partition;
mod timing;

use std::num::NonZero;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
pub use area::Area;
use partition::Partition;
pub use timing::{PathCell, Timing};
pub use weir_tools::cache::default_directory as default_cache;
use weir_tools::{Build, YOSYS};

/// All instances of one kind of module, without the kinds that have a line of their own.
#[derive(Clone, Debug, PartialEq)]
pub struct ModuleArea {
    pub name: String,
    pub instances: u64,
    pub area: Area,
}

/// A design mapped to the cells of the 7 series.
pub struct Synthesis<'a> {
    /// What Yosys calls itself.
    pub version: String,
    /// The largest in LUTs first.
    pub modules: Vec<ModuleArea>,
    top: &'a str,
    netlist: String,
    cache: Option<&'a Path>,
}

impl<'a> Synthesis<'a> {
    /// Maps `verilog`, and refuses it if it has a latch. Results are kept in the directory `cache`. `progress`
    /// hears the partitions done, and their number.
    pub fn new(
        verilog: &str,
        top: &'a str,
        cache: Option<&'a Path>,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Self> {
        let version = YOSYS.run(|command| command.arg("-V"))?.trim().to_owned();
        let partitions = partition::split(verilog, top);
        // A frozen circuit is flat, and has registers that start at 1. Yosys aborts if it packs those into a DSP48.
        let prelude =
            if partitions.len() == 1 { format!("hierarchy -top {top}\nproc\nzinit\n") } else { String::new() };
        let (queue, done) = (Mutex::new(partitions.iter().enumerate()), Mutex::new(Vec::new()));
        let work = || {
            while let Some((index, partition)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                let script = format!("{prelude}{}", mapping_script(partition));
                let mapped = run(cache, &version, ("design.v", &partition.verilog), &script);
                let mut done = done.lock().expect("no worker panics");
                done.push((index, mapped));
                progress(done.len(), partitions.len());
            }
        };
        thread::scope(|scope| {
            (0..thread::available_parallelism().map_or(1, NonZero::get)).for_each(|_| drop(scope.spawn(work)))
        });
        let mut done = done.into_inner().expect("no worker panics");
        done.sort_by_key(|(index, _)| *index);

        let (mut modules, mut netlist) = (Vec::<ModuleArea>::new(), String::new());
        for (partition, (_, mapped)) in partitions.iter().zip(done) {
            let mapped = mapped?;
            let latch = || format!("module `{}` must have no latch, but synthesis found one", partition.name);
            let area = Area::of(&mapped).with_context(latch)? * partition.instances;
            match modules.iter_mut().find(|module| module.name == partition.kind) {
                Some(module) => {
                    (module.instances, module.area) = (module.instances + partition.instances, module.area + area)
                }
                None => modules.push(ModuleArea { name: partition.kind.clone(), instances: partition.instances, area }),
            }
            netlist += &mapped;
        }
        modules.sort_by_key(|module| std::cmp::Reverse(module.area.luts));
        Ok(Self { version, modules, top, netlist, cache })
    }

    pub fn total(&self) -> Area {
        self.modules.iter().fold(Area::default(), |total, module| total + module.area)
    }

    /// The longest path through the logic of the whole design, without routing.
    pub fn timing(&self) -> Result<Timing> {
        let script = format!(
            "read_verilog -lib -specify +/xilinx/cells_sim.v\nhierarchy -top {}\nflatten -noscopeinfo\ntee -q -o output sta",
            self.top
        );
        Ok(Timing::of(&run(self.cache, &self.version, ("design.il", &self.netlist), &script)?))
    }
}

fn mapping_script(Partition { name, is_repeated_logic, .. }: &Partition) -> String {
    // Yosys uses a slice's own multiplexers only when asked. It is slow to find them, and wasteful with fewer ways.
    let wide = if *is_repeated_logic { " -widemux 13" } else { "" };
    format!(
        "synth_xilinx -family xc7 -top {name} -flatten -abc9 -noiopad -noclkbuf{wide}\nselect {name}\n\
         setattr -unset src -unset hdlname\nopt_clean -purge\nwrite_rtlil -selected output"
    )
}

/// What `script` writes to the file `output`, once `design` is read.
fn run(cache: Option<&Path>, version: &str, design: (&str, &str), script: &str) -> Result<String> {
    let inputs = &[design, ("script.ys", script)];
    let build = Build { tool: YOSYS, prerequisites: &[], version, inputs, flags: "-q", output: "output" };
    Ok(String::from_utf8_lossy(&build.cached(cache, || {})?).into_owned())
}
