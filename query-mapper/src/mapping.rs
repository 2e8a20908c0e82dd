//! The queries on one engine, as they are added, tuned and dropped.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::{Cause, Engine, Image, Signal};
use weir_sql::{Plan, Span, Word};

use crate::assemble::Assembler;
use crate::check::check;
use crate::graph::{Graph, NodeId};
use crate::link::{Inlet, Sources};
use crate::lower::lower;
use crate::operators::{Running, running};
use crate::placement::Placement;
use crate::refusal::{MapError, Refusal};
use crate::schedule::schedule;
use crate::work::Work;

/// Plans go by their index in one list, which may grow, and outputs are numbered on from one plan to the next.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub(crate) engine: Engine,
    pub(crate) graph: Graph,
    pub(crate) sources: Sources,
    pub(crate) placement: Placement,
    pub(crate) operators: Vec<Running>,
    parameters: Vec<Word>,
    drops_late: bool,
    /// The ports and the `tdest` of each output that has not been dropped.
    ports: BTreeMap<usize, Vec<NodeId>>,
    destinations: BTreeMap<usize, usize>,
}

/// How the beats with one `tdest` become rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outlet {
    pub tdest: usize,
    pub output: usize,
    pub columns: usize,
}

/// What an error that came out of the engine is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Culprit {
    pub cause: Cause,
    pub plan: usize,
    pub span: Span,
    /// For a cause that is a lack of room: how much there was, and the engine parameter that gives more.
    pub limit: Option<(usize, &'static str)>,
}

fn refused(plan: &Plan, Refusal { span, message, help }: Refusal) -> MapError {
    plan.sources.diagnostic(span, message).help(help).into()
}

impl Mapping {
    /// Maps the first plan. The link and the clocks are laid out to suit the others too, which may be added later.
    /// All must have the same streams and parameters.
    pub fn new(engine: &Engine, plans: &[Plan], drops_late: bool) -> Result<Self, MapError> {
        let mut graph = Graph::default();
        let sources = Sources::new(&mut graph, engine, plans).map_err(|refusal| refused(&plans[0], refusal))?;
        let mut mapping = Mapping {
            engine: engine.clone(),
            graph,
            sources,
            placement: Placement::default(),
            operators: Vec::new(),
            parameters: Vec::new(),
            drops_late,
            ports: BTreeMap::new(),
            destinations: BTreeMap::new(),
        };
        mapping.add(0, plans)?;
        Ok(mapping)
    }

    /// Places a plan in what is free. If it is refused, what runs is unchanged.
    pub fn add(&mut self, index: usize, plans: &[Plan]) -> Result<(), MapError> {
        let (plan, first_output) = (&plans[index], plans[..index].iter().map(|plan| plan.outputs.len()).sum());
        let refused = |refusal| refused(plan, refusal);
        self.sources.admit(plan).map_err(refused)?;
        let (ports, lowered) =
            lower(&mut self.graph, &self.engine, &self.sources, plan, index, first_output).map_err(refused)?;
        let live = self.graph.reachable(self.roots().chain(ports.iter().flatten().copied()));
        let placement = schedule(&self.graph, &self.engine, &self.sources, &self.placement, &live).map_err(refused)?;
        check(&self.graph, &self.engine, &placement, &live).map_err(MapError::Unsound)?;

        self.placement = placement;
        self.operators.extend(running(plan, index, first_output, lowered));
        self.parameters.extend(plan.parameters.iter().skip(self.parameters.len()).map(|parameter| parameter.default));
        for (ports, output) in ports.into_iter().zip(first_output..) {
            let taken: BTreeSet<usize> = self.destinations.values().copied().collect();
            self.destinations.insert(output, (0..).take_while(|tdest| taken.contains(tdest)).count());
            self.ports.insert(output, ports);
        }
        Ok(())
    }

    /// Ends an output, and frees all that served it alone.
    pub fn drop_output(&mut self, output: usize) {
        self.ports.remove(&output);
        self.destinations.remove(&output);
        self.operators.retain_mut(|operator| {
            operator.outputs.remove(&output);
            !operator.outputs.is_empty()
        });
        self.placement.keep(&self.graph, &self.graph.reachable(self.roots()), self.sources.tags());
    }

    pub fn set_parameter(&mut self, parameter: usize, value: Word) {
        self.parameters[parameter] = value;
    }

    pub fn parameters(&self) -> &[Word] {
        &self.parameters
    }

    fn roots(&self) -> impl Iterator<Item = NodeId> {
        self.ports.values().flatten().copied().chain(self.sources.clocks.iter().filter_map(|clock| clock.sorter))
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The blocks between the input and the output.
    pub fn chain(&self) -> &[weir_bitstreams::Block] {
        &self.placement.chain
    }

    /// Every setting.
    pub fn image(&self) -> Image {
        let Mapping { engine, graph, sources, placement, parameters, destinations, drops_late, .. } = self;
        Assembler { graph, engine, sources, placement, parameters, destinations, drops_late: *drops_late }.image()
    }

    /// For each declared stream; `None` if nothing reads it.
    pub fn inlets(&self) -> Vec<Option<Inlet>> {
        self.sources.streams.iter().map(|source| source.as_ref().map(|source| source.inlet.clone())).collect()
    }

    pub fn outlets(&self) -> Vec<Outlet> {
        let outlet = |(&output, ports): (&usize, &Vec<NodeId>)| Outlet {
            tdest: self.destinations[&output],
            output,
            columns: self.graph[ports[0]].work.needs().values.len(),
        };
        self.ports.iter().map(outlet).collect()
    }

    pub fn units_used(&self) -> usize {
        self.placement.spots.keys().filter(|&&node| self.graph[node].work.operation().is_some()).count()
    }

    /// `None` if no node has the signal's site.
    pub fn culprit(&self, signal: Signal) -> Option<Culprit> {
        let (&node, _) = self.placement.sites.iter().find(|(_, site)| **site == signal.site)?;
        let (engine, origin, operation) = (&self.engine, self.graph[node].origin, self.graph[node].work.operation());
        let cause = operation.and_then(|operation| operation.stands_for).unwrap_or(signal.cause);
        let limit = match cause {
            Cause::Keys => Some(self.key_limit(node)),
            Cause::MergeDepth if operation.is_some() && engine.state_words < engine.merge_depth => {
                Some((engine.state_words, "state_words"))
            }
            Cause::MergeDepth => Some((engine.merge_depth, "merge_depth")),
            Cause::PartialMatches => Some((engine.partial_matches, "partial_matches")),
            Cause::JoinWindow => match &self.graph[node].work {
                Work::Join(join) => Some((join.largest_window(), "join_window")),
                _ => None,
            },
            Cause::Sorter => Some((engine.sorter_depth, "sorter_depth")),
            _ => None,
        };
        Some(Culprit { cause, plan: origin.plan, span: origin.span, limit })
    }

    /// The contexts that a Group has, and the parameter that bounds them.
    pub(crate) fn key_limit(&self, group: NodeId) -> (usize, &'static str) {
        let contexts = self.placement.contexts(&self.graph, &self.engine, group);
        match self.placement.table(group) {
            Some(table) if contexts < self.engine.table_keys(table) => (contexts, "state_words"),
            _ if contexts < self.engine.keys => (contexts, "minor_keys"),
            _ => (contexts, "keys"),
        }
    }
}
