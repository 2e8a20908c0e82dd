//! A circuit's area, counted from its netlist in no time. `weir synth` is closer, and takes minutes.

use weir_rtl::netlist::{MemoryStyle, Netlist, NodeId, Op, Scope};

/// The depths and widths that a RAMB18 can have. A RAMB36 is two of them.
const RAMB18_SHAPES: [(usize, usize); 6] = [(16384, 1), (8192, 2), (4096, 4), (2048, 9), (1024, 18), (512, 36)];
/// The widest unsigned factors of a DSP48.
const DSP_FACTORS: [u32; 2] = [17, 24];

/// LUTs, RAMB36, DSP48 and flip-flops.
pub fn estimate_area(netlist: &Netlist) -> [usize; 4] {
    let width = |node: NodeId| netlist.width(node) as usize;
    let memory_bits = |style| -> usize {
        let memories = netlist.memories.iter().filter(|memory| memory.style == style);
        memories.map(|memory| memory.depth * width(memory.data)).sum()
    };
    // A LUT holds 48 bits of a RAM with its own read port, or 32 stages of a long delay.
    let long_delays = netlist.delays.iter().filter(|delay| delay.cycles > 8);
    let luts = logic_luts(netlist)
        + memory_bits(MemoryStyle::Distributed) / 48
        + long_delays.map(|delay| width(delay.input) * delay.cycles.div_ceil(32)).sum::<usize>()
        + netlist.dividers.iter().map(|unit| width(unit.divisor).pow(2)).sum::<usize>();
    let slices = |bits: u32| DSP_FACTORS.map(|most| bits.div_ceil(most) as usize).into_iter().product::<usize>();
    [
        luts,
        ramb18s(netlist, &netlist.scope).div_ceil(2),
        netlist.multipliers.iter().map(|unit| slices(netlist.width(unit.a))).sum(),
        netlist.registers.iter().map(|register| width(register.next)).sum(),
    ]
}

/// Whole blocks for each array. The memories of one module are the columns of one.
fn ramb18s(netlist: &Netlist, scope: &Scope) -> usize {
    let own = || {
        scope
            .memories
            .iter()
            .map(|&index| &netlist.memories[index as usize])
            .filter(|own| own.style == MemoryStyle::Block)
    };
    let (depth, width): (_, usize) =
        (own().map(|own| own.depth).max().unwrap_or(0), own().map(|own| netlist.width(own.data) as usize).sum());
    // Most columns take the shape that wastes least, and the rest any that holds them.
    let blocks = |width: usize, (deep, wide): (usize, usize)| depth.div_ceil(deep) * width.div_ceil(wide);
    let rest = |width: usize| RAMB18_SHAPES.into_iter().map(|shape| blocks(width, shape)).min().unwrap_or(0);
    let mixed = RAMB18_SHAPES.into_iter().map(|shape| blocks(width - width % shape.1, shape) + rest(width % shape.1));
    mixed.min().unwrap_or(0) + scope.children.iter().map(|child| ramb18s(netlist, child)).sum::<usize>()
}

/// The weights are fitted to Yosys's estimates for the presets, which the total then meets within a tenth.
fn logic_luts(netlist: &Netlist) -> usize {
    let width = |node: NodeId| f64::from(netlist.width(node));
    let luts = netlist.nodes.iter().map(|node| match node.op {
        Op::Mux(_, a, _) => width(a) / 4.0,
        Op::Add(a, _) | Op::Sub(a, _) | Op::Lt(a, _) | Op::SignedLt(a, _) => width(a),
        Op::Eq(a, _) | Op::And(a, _) | Op::Or(a, _) | Op::Xor(a, _) => width(a) / 5.0,
        _ => 0.0,
    });
    luts.sum::<f64>() as usize
}
