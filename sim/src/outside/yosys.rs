//! Estimates of area and logic delay on the Xilinx 7 series, from Yosys.
//!
//! Each unit of the design is mapped once, in a process of its own, and kept in the cache. The mapped units are then
//! flattened into one netlist, so the delay covers every path between them. Nothing is optimised across their edges.

mod area;
mod timing;
mod units;

use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

pub use area::Area;
pub use timing::{Step, Timing};
use units::Unit;

use super::{Builds, Recipe, cache};
use crate::{Error, Result, Tool};

const YOSYS: Tool = Tool { program: "yosys", install: "conda install -c conda-forge yosys" };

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
    builds: &'a Builds<'a>,
}

impl<'a> Synthesis<'a> {
    /// Maps `verilog`, and refuses it if it has a latch. `progress` hears how many units are done, and of how many.
    pub fn new(
        verilog: &str,
        top: &'a str,
        builds: &'a Builds<'a>,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Self> {
        let version = YOSYS.run(|command| command.arg("-V"))?.trim().to_owned();
        let units = units::split(verilog, top);
        // A frozen circuit is one unit, and has registers that start at 1. Yosys aborts if it packs those into a DSP48.
        let prelude = if units.len() == 1 { format!("hierarchy -top {top}\nproc\nzinit\n") } else { String::new() };
        let (queue, done, cache) = (Mutex::new(units.iter().enumerate()), Mutex::new(Vec::new()), &builds.cache);
        let work = || {
            while let Some((index, unit)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                let script = format!("{prelude}{}", mapping_script(unit));
                let mapped = run(cache.as_deref(), &version, ("design.v", &unit.verilog), &script);
                let mut done = done.lock().expect("no worker panics");
                done.push((index, mapped));
                progress(done.len(), units.len());
            }
        };
        thread::scope(|scope| {
            (0..thread::available_parallelism().map_or(1, NonZero::get)).for_each(|_| drop(scope.spawn(work)))
        });
        let mut done = done.into_inner().expect("no worker panics");
        done.sort_by_key(|(index, _)| *index);

        let (mut modules, mut netlist) = (Vec::<ModuleArea>::new(), String::new());
        for (unit, (_, mapped)) in units.iter().zip(done) {
            let mapped = mapped?;
            let area = Area::of(&mapped).ok_or_else(|| Error::Latch { module: unit.name.to_owned() })? * unit.instances;
            match modules.iter_mut().find(|module| module.name == unit.kind) {
                Some(module) => {
                    (module.instances, module.area) = (module.instances + unit.instances, module.area + area)
                }
                None => modules.push(ModuleArea { name: unit.kind.to_owned(), instances: unit.instances, area }),
            }
            netlist += &mapped;
        }
        modules.sort_by_key(|module| std::cmp::Reverse(module.area.luts));
        Ok(Self { version, modules, top, netlist, builds })
    }

    pub fn total(&self) -> Area {
        self.modules.iter().fold(Area::default(), |total, module| total + module.area)
    }

    /// The longest path through the logic of the whole design, without routing.
    pub fn timing(&self) -> Result<Timing> {
        let script = format!(
            "read_verilog -lib -specify +/xilinx/cells_sim.v\nhierarchy -top {}\nflatten -noscopeinfo\ntee -q -o product sta",
            self.top
        );
        Ok(Timing::of(&run(self.builds.cache.as_deref(), &self.version, ("design.il", &self.netlist), &script)?))
    }
}

fn mapping_script(Unit { name, is_gate, .. }: &Unit) -> String {
    // Yosys uses a slice's own multiplexers only when asked. It is slow to find them, and wasteful with fewer ways.
    let wide = if *is_gate { " -widemux 13" } else { "" };
    format!(
        "synth_xilinx -family xc7 -top {name} -flatten -abc9 -noiopad -noclkbuf{wide}\nselect {name}\n\
         setattr -unset src -unset hdlname\nopt_clean -purge\nwrite_rtlil -selected product"
    )
}

/// What `script` writes to the file `product`, once `design` is read.
fn run(cache: Option<&std::path::Path>, version: &str, design: (&str, &str), script: &str) -> Result<String> {
    let files = &[design, ("script.ys", script)];
    let recipe = Recipe { tool: YOSYS, helpers: &[], version, files, flags: "-q", product: "product" };
    let product = cache::fetch(cache, &[version, design.1, script], || recipe.build())?;
    Ok(String::from_utf8_lossy(&product).into_owned())
}
