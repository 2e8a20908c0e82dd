//! The attributes from which Vivado's block designs learn a module's interfaces.

use weir_rtl::Design;

/// Each interface's prefix and bus. A longer prefix stands before one that it starts with.
const INTERFACES: [(&str, &str); 6] = [
    ("s_axis_cfg", "axis"),
    ("s_axis", "axis"),
    ("m_axis", "axis"),
    ("s_axil", "aximm"),
    ("m_axi", "aximm"),
    ("m_ring", "aximm"),
];

/// The design's Verilog, with the AXI interfaces, the clock and the reset of its top marked.
pub fn verilog(design: &Design, top: &str) -> String {
    const INFO: &str = "X_INTERFACE_INFO";
    const PARAMETER: &str = "X_INTERFACE_PARAMETER";
    let (netlist, mut attributes, mut buses) = (design.netlist(), Vec::new(), Vec::new());
    for port in netlist.inputs.iter().chain(&netlist.outputs).map(|port| port.name.as_str()) {
        let parts = |&(name, bus)| Some((name, bus, port.strip_prefix(name)?.strip_prefix('_')?));
        let Some((name, bus, signal)) = INTERFACES.iter().find_map(parts) else { continue };
        attributes.push((port, INFO, format!("xilinx.com:interface:{bus}:1.0 {name} {}", signal.to_uppercase())));
        if !buses.contains(&name) {
            buses.push(name);
        }
    }
    let buses = if buses.is_empty() { String::new() } else { format!("ASSOCIATED_BUSIF {}, ", buses.join(":")) };
    attributes.extend([
        ("aclk", INFO, "xilinx.com:signal:clock:1.0 aclk CLK".to_owned()),
        ("aclk", PARAMETER, format!("{buses}ASSOCIATED_RESET aresetn")),
        ("aresetn", INFO, "xilinx.com:signal:reset:1.0 aresetn RST".to_owned()),
        ("aresetn", PARAMETER, "POLARITY ACTIVE_LOW".to_owned()),
    ]);
    let attributes: Vec<_> = attributes.iter().map(|(port, name, value)| [port, name, value.as_str()]).collect();
    design.verilog_with_attributes(top, &attributes)
}

#[cfg(test)]
mod tests {
    use weir_bitstreams::Engine;

    #[test]
    fn every_interface_is_marked_and_tied_to_the_clock() {
        let engine: Engine = "base = 'paper'\nlanes = 1\nkey_tables = 0".parse().unwrap();
        let verilog = super::verilog(&crate::design(&engine).unwrap(), crate::TOP);
        assert!(verilog.contains("xilinx.com:interface:aximm:1.0 s_axil RDATA"));
        assert!(verilog.contains("xilinx.com:interface:axis:1.0 s_axis_cfg TREADY"));
        assert!(verilog.contains("ASSOCIATED_BUSIF s_axis:m_axis:s_axis_cfg:s_axil:m_axi,"));
    }
}
