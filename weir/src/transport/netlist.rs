//! An engine's netlist, which is kept on disk because elaborating it takes far longer than a small run.

use std::path::Path;

use anyhow::Result;
use weir_bitstreams::Engine;
use weir_rtl::netlist::Netlist;
use weir_tools::cache;

/// The cache's folder for netlists, and how many stay there.
const FOLDER: &str = "netlists";
const KEPT: usize = 16;

pub fn elaborated(engine: &Engine, has_probes: bool) -> Result<Netlist> {
    let mut netlist = weir_hdl::design(engine)?.into_netlist();
    if has_probes {
        weir_hdl::add_probes(engine, &mut netlist);
    }
    Ok(netlist)
}

/// The same with no inner names. The linker's id of this very program is in the key, so no change to the hardware is missed.
pub fn cached(engine: &Engine, has_probes: bool, cache: Option<&Path>) -> Result<Netlist> {
    let Some((program, cache)) = build_id().zip(cache) else { return elaborated(engine, has_probes) };
    weir_hdl::check_host_memory(engine)?;
    let folder = cache.join(FOLDER);
    let bytes = cache::fetch(Some(&folder), &[&format!("{program:?} {has_probes} {engine:?}")], || {
        cache::trim(&folder, KEPT - 1);
        anyhow::Ok(postcard::to_stdvec(&elaborated(engine, has_probes)?)?)
    })?;
    Ok(postcard::from_bytes(&bytes)?)
}

/// Elsewhere than on Linux, a library such as Python's would get the id of the program that loads it.
fn build_id() -> Option<&'static [u8]> {
    cfg_select! {
        target_os = "linux" => buildid::build_id(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_kept_netlist_is_the_elaborated_one_even_after_damage() {
        let (cache, engine) = (tempfile::tempdir().unwrap(), Engine::SMALL);
        for has_probes in [false, true] {
            let wanted = Netlist { scope: Default::default(), ..elaborated(&engine, has_probes).unwrap() };
            let check = || assert!(cached(&engine, has_probes, Some(cache.path())).unwrap() == wanted);
            check();
            check();
            for entry in fs::read_dir(cache.path().join(FOLDER)).unwrap() {
                fs::write(entry.unwrap().path(), "damaged").unwrap();
            }
            check();
        }
    }
}
