//! Further outputs of a simulated engine, through which a host watches each block. No Verilog has them.

use weir_bitstreams::{Block, Cause, Engine};
use weir_rtl::netlist::{Netlist, Node, NodeId, Op, Port};

use crate::Top;

/// The name by which a netlist knows a field of a module, as in `field_path!(Top => switch / to_blocks[3].valid)`. A
/// `/` enters a child module and a `.` a bundle. The fields must exist and be visible, or it does not compile.
macro_rules! field_path {
    ($module:ty => $($($field:ident $([$index:expr])?).+)/+) => {{
        let _ = |module: &$module| {
            let _ = &module$($(.$field$([$index])?)+)+;
        };
        [$([$(stringify!($field).to_owned() $(, $index.to_string())?),+].join("_")),+].join(".")
    }};
}
pub(crate) use field_path;

/// A signal that counts something that a block has in use. A block's figure is the sum of its gauges.
pub(crate) struct Gauge {
    /// The largest of these counts.
    counts: Vec<String>,
    condition: Option<String>,
}

impl Gauge {
    pub fn new(count: String) -> Self {
        Gauge::largest(vec![count])
    }

    pub fn largest(counts: Vec<String>) -> Self {
        Gauge { counts, condition: None }
    }

    /// Counts as 0 unless the flag `condition` is set.
    pub fn only_if(self, condition: String) -> Self {
        Gauge { condition: Some(condition), ..self }
    }

    /// The same gauge, as the parent of its module's `instance` knows it.
    pub fn within(self, instance: &str) -> Self {
        let prefix = |path| format!("{instance}.{path}");
        Gauge { counts: self.counts.into_iter().map(prefix).collect(), condition: self.condition.map(prefix) }
    }
}

/// The signals by which tokens enter and leave one block.
pub(crate) struct Handshake {
    pub entry_valid: String,
    pub entry_ready: String,
    pub exit_valid: String,

    pub exit_cause: String,
    pub exit_tags: String,
}

/// The output port that has [`Probe::WORDS`] words for each block, in the order of [`Engine::blocks`]. With a
/// pager, a last word is 1 for each miss of its cache.
pub const PROBE_PORT: &str = "probes";

/// Where each figure lies among a block's words.
pub struct Probe;

impl Probe {
    /// The tags of the row that leaves the block in this cycle, or 0.
    pub const LEAVING_TAGS: usize = 0;
    /// 1 while the block keeps a token waiting at its entry.
    pub const STALLS: usize = 1;
    /// The keys, rows or partial matches that it has in use.
    pub const HELD: usize = 2;
    pub const WORDS: usize = 3;
}

const HELD_BITS: u32 = 32;

/// Adds [`PROBE_PORT`] to the netlist of `engine`'s [`design`](crate::design).
pub fn add_probes(engine: &Engine, netlist: &mut Netlist) {
    let mut prober = Prober(netlist);
    let words = engine.blocks().into_iter().enumerate().flat_map(|(position, block)| {
        let handshake = Top::handshake(position);
        [prober.leaving_tags(&handshake), prober.stalls(&handshake), prober.held(engine, block)]
    });
    let mut words: Vec<NodeId> = words.collect();
    words.extend(Top::misses(engine).map(|flag| prober.signal(&flag)));
    netlist.outputs.push(Port { name: PROBE_PORT.to_owned(), words });
}

struct Prober<'a>(&'a mut Netlist);

impl Prober<'_> {
    fn signal(&self, path: &str) -> NodeId {
        self.0.scope.find(path).unwrap_or_else(|| panic!("the netlist must be this engine's, which has {path}"))
    }

    fn add(&mut self, op: Op, width: u32) -> NodeId {
        self.0.nodes.push(Node { op, width });
        NodeId(self.0.nodes.len() as u32 - 1)
    }

    fn only_if(&mut self, condition: NodeId, value: NodeId) -> NodeId {
        let width = self.0.width(value);
        let zero = self.add(Op::Const(0), width);
        self.add(Op::Mux(condition, value, zero), width)
    }

    fn larger(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let is_less = self.add(Op::Lt(a, b), 1);
        self.add(Op::Mux(is_less, b, a), self.0.width(a))
    }

    fn leaving_tags(&mut self, block: &Handshake) -> NodeId {
        let cause = self.signal(&block.exit_cause);
        let row = self.add(Op::Const(Cause::Row as u64), self.0.width(cause));
        let is_row = self.add(Op::Eq(cause, row), 1);

        let tags = self.only_if(is_row, self.signal(&block.exit_tags));
        self.only_if(self.signal(&block.exit_valid), tags)
    }

    fn stalls(&mut self, block: &Handshake) -> NodeId {
        let refuses = self.add(Op::Not(self.signal(&block.entry_ready)), 1);
        self.add(Op::And(self.signal(&block.entry_valid), refuses), 1)
    }

    fn held(&mut self, engine: &Engine, block: Block) -> NodeId {
        let (instance, gauges) = Top::instance(engine, block);
        let zero = self.add(Op::Const(0), HELD_BITS);
        gauges.into_iter().map(|gauge| gauge.within(&instance)).fold(zero, |sum, gauge| {
            let counts: Vec<NodeId> = gauge.counts.iter().map(|count| self.signal(count)).collect();
            let counts: Vec<NodeId> =
                counts.into_iter().map(|count| self.add(Op::ZeroExtend(count), HELD_BITS)).collect();
            let count = counts.into_iter().reduce(|a, b| self.larger(a, b)).unwrap_or(zero);
            let count = gauge.condition.map_or(count, |condition| self.only_if(self.signal(&condition), count));
            self.add(Op::Add(sum, count), HELD_BITS)
        })
    }
}
