//! Holds the manual to the engine description.

use weir_bitstreams::{PARAMETERS, PRESETS};

#[test]
fn the_manual_lists_every_parameter_with_its_range_and_presets() {
    let row = |parameter: &weir_bitstreams::Parameter| {
        let power = if parameter.power_of_two { ", a power of two" } else { "" };
        let presets = PRESETS.map(|(_, engine)| (parameter.get)(&engine).to_string()).join(" | ");
        format!(
            "| `{}` | {} to {}{power} | {presets} | {} |\n",
            parameter.name, parameter.least, parameter.most, parameter.meaning
        )
    };
    let table: String = PARAMETERS.iter().map(row).collect();
    let manual = include_str!("../../docs/engines.md");
    assert!(manual.contains(&format!("|\n{table}\n")), "docs/engines.md must have this table:\n{table}");
}
