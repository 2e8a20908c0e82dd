//! Runs the passes, and keeps what they have made as queries are added, tuned and dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use weir_bitstreams::{Block, Engine, Image, Signal};
use weir_sql::{Operator, Plan, Word};

use crate::assemble::{Bindings, assemble};
use crate::check::check;
use crate::error::MapError;
use crate::explain::{Explanation, explain, throughput};
use crate::ir::{Graph, InputLayout, Inputs, NodeId, NodeKind, PlacedGraph, Placement, RowLayout};
use crate::lower::{
    Divisions, LoweredPlan, Options, Published, Publishers, check_compatible, held_for, lay_out_inputs, longest_ring,
    lower,
};
use crate::monitoring::{OperatorPlacement, RunningOperator, operator_placements, running_operators};
use crate::program::generate;
use crate::refusal::Refusal;
use crate::run_errors::{ErrorOrigin, error_origin};
use crate::running_order;
use crate::schedule::{keep_values, schedule};
use crate::sizing;

/// The queries on one engine.
///
/// Plans go by their index in one list, which may grow, and outputs are numbered on from one plan to the next.
#[derive(Clone, Debug)]
pub struct Mapping {
    engine: Engine,
    graph: Graph,
    inputs: Inputs,
    placement: Placement,
    bindings: Bindings,
    operators: Vec<RunningOperator>,
    /// The ports of each output that has not been dropped.
    ports: BTreeMap<usize, Vec<NodeId>>,
    published: Published,
    /// The nodes that run for the sake of each plan that has yet to be added.
    held: BTreeMap<usize, BTreeSet<NodeId>>,
    /// All that has been done to it, so that the same can be tried on a larger engine.
    history: History,
}

#[derive(Clone, Debug)]
struct History {
    /// How many plans the link and the clocks were laid out for.
    known_plans: usize,
    changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Add { plan: usize },
    Drop { output: usize },
}

/// A plan that has been lowered and scheduled, but does not run yet.
struct Addition {
    plan: usize,
    first_output: usize,
    lowered: LoweredPlan,
    placement: Placement,
    /// The nodes that the placement must hold: the plan's, and those that run already.
    live: BTreeSet<NodeId>,
}

/// How the beats with one `tdest` become rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputLayout {
    pub tdest: usize,
    pub output: usize,
    /// A row is so many beats, with no other between them.
    pub beats: usize,
    /// Where each column lies: its beat times `link_words`, plus its word.
    pub words: Vec<usize>,
}

impl History {
    /// Goes through it on another engine. A refusal comes with the index of its plan.
    fn replay(&self, engine: &Engine, plans: &[Plan]) -> Result<Mapping, (usize, Refusal)> {
        let mut mapping = Mapping::empty(engine, &plans[..self.known_plans], false).map_err(|refusal| (0, refusal))?;
        for &change in &self.changes {
            match change {
                Change::Add { plan } => {
                    let addition = mapping.prepare(plan, plans).map_err(|refusal| (plan, refusal))?;
                    mapping.commit(addition, plans);
                }
                Change::Drop { output } => mapping.drop_output(output),
            }
        }
        Ok(mapping)
    }

    /// The error for a plan that was refused after this history, with the engine that would have held it.
    fn error(mut self, engine: &Engine, plans: &[Plan], plan: usize, refusal: Refusal) -> MapError {
        let Some(parameter) = refusal.parameter() else { return MapError::refused(&plans[plan], refusal) };
        self.changes.push(Change::Add { plan });
        let mut last = (plan, refusal.clone());
        let larger = sizing::search(engine, parameter, |engine| {
            self.replay(engine, plans).map(drop).map_err(|refused| {
                last = refused;
                last.1.parameter()
            })
        });
        match larger {
            Some(larger) => MapError::too_large(&plans[plan], refusal, larger),
            None => MapError::refused(&plans[last.0], last.1),
        }
    }
}

impl Mapping {
    /// Maps the first plan. The link and the clocks are laid out to suit the others too, which may be added later.
    /// All must have the same streams and parameters.
    pub fn new(engine: &Engine, plans: &[Plan], drops_late: bool) -> Result<Self, MapError> {
        let mut mapping = Mapping::empty(engine, plans, drops_late).map_err(|refusal| {
            History { known_plans: plans.len(), changes: Vec::new() }.error(engine, plans, 0, refusal)
        })?;
        mapping.add(0, plans)?;
        Ok(mapping)
    }

    /// The same, but no result takes the word of an input's column, so that every later plan finds its columns.
    pub fn keeping_columns(engine: &Engine, plans: &[Plan], drops_late: bool) -> Option<Self> {
        let mut mapping = Mapping::empty(engine, plans, drops_late).ok()?;
        mapping.placement.keeps_columns = true;
        mapping.add(0, plans).ok().map(|()| mapping)
    }

    /// The cycles a row to expect if the engine holds all the plans at once, when they are added in order. A search
    /// should ask this, because a refusal from [`new`](Self::new) or [`add`](Self::add) takes a search of its own to word.
    pub fn cycles_a_row(engine: &Engine, plans: &[Plan]) -> Option<f64> {
        let changes = (0..plans.len()).map(|plan| Change::Add { plan }).collect();
        let mapping = History { known_plans: plans.len(), changes }.replay(engine, plans).ok()?;
        Some(throughput(mapping.placed()).cycles_a_row)
    }

    /// Places a plan in what is free. If it is refused, what runs is unchanged.
    pub fn add(&mut self, index: usize, plans: &[Plan]) -> Result<(), MapError> {
        let addition = self.prepare(index, plans);
        let addition = addition.map_err(|refusal| self.history.clone().error(&self.engine, plans, index, refusal))?;
        let placed = PlacedGraph { placement: &addition.placement, ..self.placed() };
        check(placed, &addition.live).map_err(MapError::Unsound)?;
        self.commit(addition, plans);
        Ok(())
    }

    fn empty(engine: &Engine, plans: &[Plan], drops_late: bool) -> Result<Self, Refusal> {
        let mut graph = Graph::default();
        Ok(Mapping {
            engine: engine.clone(),
            inputs: lay_out_inputs(&mut graph, engine, plans)?,
            graph,
            placement: Placement::default(),
            bindings: Bindings { parameters: Vec::new(), destinations: BTreeMap::new(), drops_late },
            operators: Vec::new(),
            ports: BTreeMap::new(),
            published: Published::default(),
            held: BTreeMap::new(),
            history: History { known_plans: plans.len(), changes: Vec::new() },
        })
    }

    /// Only adds to the graph, whose nodes do nothing until they are placed.
    ///
    /// A POSITIONAL join has a ring buffer for each column, and settles for shorter ones if the sequencer lacks words.
    /// Another join then does without the rings of its late columns.
    fn prepare(&mut self, plan: usize, plans: &[Plan]) -> Result<Addition, Refusal> {
        const SHORTEST_RING: usize = 16;
        let has_rings = plans[plan].nodes.iter().any(|node| matches!(node.operator, Operator::Positional));
        let longest = if has_rings { longest_ring(&self.engine) } else { SHORTEST_RING };
        let lacks_words = |outcome: &Result<Addition, Refusal>| {
            outcome.as_ref().is_err_and(|refusal| refusal.parameter() == Some("sequencer_words"))
        };
        let mut outcome = self.prepare_with(plan, plans, 0, false);
        let has_join = plans[plan].nodes.iter().any(|node| matches!(node.operator, Operator::Join(_)));
        let keeps_joins_whole = has_join
            && (lacks_words(&outcome) || outcome.as_ref().is_ok_and(|addition| self.splits_in_sequencer(addition)));
        if keeps_joins_whole {
            outcome = self.prepare_with(plan, plans, 0, true);
        }
        for halvings in 1..=(longest / SHORTEST_RING).ilog2() {
            if lacks_words(&outcome) {
                outcome = self.prepare_with(plan, plans, halvings, keeps_joins_whole);
            }
        }
        outcome
    }

    /// Whether a join has late columns although it is in the sequencer, where its windows could outgrow their rings.
    fn splits_in_sequencer(&self, addition: &Addition) -> bool {
        let placed = PlacedGraph { placement: &addition.placement, ..self.placed() };
        let is_split = |node: NodeId| matches!(&self.graph[node].kind, NodeKind::Join(join) if join.has_late_columns);
        addition.placement.locations.keys().any(|&node| is_split(node) && placed.is_in_sequencer(node))
    }

    /// Dividers are few, so constants do without them if that keeps the plan off the sequencer. There, a division is
    /// one instruction and a reciprocal several.
    fn prepare_with(
        &mut self,
        plan: usize,
        plans: &[Plan],
        ring_halvings: u32,
        keeps_joins_whole: bool,
    ) -> Result<Addition, Refusal> {
        let first_output = plans[..plan].iter().map(|plan| plan.outputs.len()).sum();
        check_compatible(&self.inputs, &plans[plan])?;
        let lower_with = |this: &mut Self, divisions| {
            let Mapping { graph, engine, inputs, published, placement: running, .. } = this;
            let options = Options {
                divisions,
                ring_halvings,
                keeps_joins_whole,
                publishers: Some(Publishers { plans, published, running }),
            };
            let lowered = lower(graph, engine, inputs, &plans[plan], plan, first_output, options)?;
            let held = this.holds(plan, plans, &lowered).flat_map(|(_, nodes)| nodes);
            let live = this.graph.reachable(this.roots().chain(lowered.ports.iter().flatten().copied()).chain(held));
            Ok::<_, Refusal>((lowered, live))
        };
        let place = |this: &Self, (lowered, live): (LoweredPlan, _)| {
            let running = keep_values(&this.graph, &this.engine, &this.inputs, &this.placement, &live);
            let span = plans[plan].nodes[plans[plan].outputs[0].node].span;
            let complete = |mut placement: Placement| {
                running_order::require(&this.graph, &placement, &lowered.order_of_running, span)?;
                placement.program = generate(PlacedGraph { placement: &placement, ..this.placed() })?.map(Arc::new);
                Ok(placement)
            };
            let ways = schedule(&this.graph, &this.engine, &this.inputs, &running, &live)?.into_iter().map(complete);
            let better = |one: Result<Placement, Refusal>, other| match (one, other) {
                (Ok(faster), Ok(roomier)) => Ok(if this.prefers(&roomier, &faster) { roomier } else { faster }),
                (one, other) => one.or_else(|refusal| other.or(Err(refusal))),
            };
            let placement = ways.reduce(better).expect("a schedule has a way")?;
            Ok(Addition { plan, first_output, lowered, placement, live })
        };
        let plain = lower_with(self, Divisions::default())?;
        let mut slower = None;
        for divisions in Divisions::alternatives(&self.graph, &self.engine, &self.placement, &plain.1) {
            match lower_with(self, divisions).and_then(|lowered| place(self, lowered)) {
                Ok(addition) if !self.adds_to_sequencer(&addition.placement) => return Ok(addition),
                outcome => slower = outcome.ok().or(slower),
            }
        }
        place(self, plain).or_else(|refusal| slower.ok_or(refusal))
    }

    /// A run that stops is worse than a slow one, so more keys are worth any cycles while they are few.
    fn prefers(&self, roomier: &Placement, faster: &Placement) -> bool {
        const FEW_KEYS: usize = 1024;
        const FAIR_SLOWDOWN: f64 = 1.5;
        let [(more, slow), (fewer, fast)] = [roomier, faster].map(|placement| {
            let placed = PlacedGraph { placement, ..self.placed() };
            let new = placement.locations.keys().filter(|node| !self.placement.locations.contains_key(node));
            let keys = new.filter_map(|&node| {
                let table = self.graph[node].kind.key_table().filter(|table| !table.keys.is_empty())?;
                Some(placed.contexts(node) / table.contexts_per_key())
            });
            let mut keys: Vec<usize> = keys.collect();
            keys.sort();
            (keys, throughput(placed).cycles_a_row)
        });
        let grows_from =
            fewer.iter().zip(&more).find(|(fewer, more)| fewer != more).filter(|(fewer, more)| fewer < more);
        grows_from.is_some_and(|(&keys, _)| keys < FEW_KEYS || slow <= FAIR_SLOWDOWN * fast)
    }

    /// What each later plan will read of this one's nodes.
    fn holds(
        &self,
        plan: usize,
        plans: &[Plan],
        lowered: &LoweredPlan,
    ) -> impl Iterator<Item = (usize, BTreeSet<NodeId>)> {
        let held = move |later: usize| (later, held_for(&self.graph, &plans[later], &plans[plan], &lowered.relations));
        (plan + 1..plans.len()).map(held).filter(|(_, nodes)| !nodes.is_empty())
    }

    fn adds_to_sequencer(&self, placement: &Placement) -> bool {
        let mut new = placement.locations.iter().filter(|(node, _)| !self.placement.locations.contains_key(node));
        new.any(|(_, location)| location.block() == Block::Sequencer)
    }

    fn commit(&mut self, Addition { plan, first_output, lowered, placement, .. }: Addition, plans: &[Plan]) {
        self.history.changes.push(Change::Add { plan });
        self.placement = placement;
        for (later, nodes) in self.holds(plan, plans, &lowered).collect::<Vec<_>>() {
            self.held.entry(later).or_default().extend(nodes);
        }
        self.published.insert(plan, lowered.relations);
        running_order::record(&mut self.graph, lowered.order_of_running);
        self.operators.extend(running_operators(&plans[plan], plan, first_output, lowered.operators));
        let Bindings { parameters, destinations, .. } = &mut self.bindings;
        parameters.extend(plans[plan].parameters.iter().skip(parameters.len()).map(|parameter| parameter.default));
        for (ports, output) in lowered.ports.into_iter().zip(first_output..) {
            let taken: BTreeSet<usize> = destinations.values().copied().collect();
            destinations.insert(output, (0..).take_while(|tdest| taken.contains(tdest)).count());
            self.ports.insert(output, ports);
        }
        if self.held.remove(&plan).is_some() {
            self.free_unused();
        }
    }

    /// Ends an output, and frees all that served it alone.
    pub fn drop_output(&mut self, output: usize) {
        self.history.changes.push(Change::Drop { output });
        self.ports.remove(&output);
        self.bindings.destinations.remove(&output);
        self.operators.retain_mut(|operator| {
            operator.outputs.remove(&output);
            !operator.outputs.is_empty()
        });
        self.free_unused();
    }

    fn free_unused(&mut self) {
        let placed = self.placed();
        let tables = placed.placement.locations.keys().filter(|&&node| self.graph[node].kind.key_table().is_some());
        self.placement.kept_contexts = tables.map(|&table| (table, placed.contexts(table))).collect();
        self.placement.retain(&self.graph, &self.graph.reachable(self.roots()), self.inputs.tags());
        self.placement.program =
            generate(self.placed()).expect("a part of a program fits where the whole did").map(Arc::new);
    }

    /// Has the running windows and merges learn of each time at once, and not with the next token that a merge upstream
    /// lets by. That costs cycles there, but settles on which side of a change each of their rows falls.
    pub fn keep_every_tick(&mut self) {
        for &node in self.placement.locations.keys() {
            let kind = &self.graph[node].kind;
            if matches!(kind, NodeKind::Merge(_)) || kind.key_table().is_some_and(|table| table.windows.is_some()) {
                self.graph.row_order(node).needs_every_tick = true;
            }
        }
    }

    /// Says how many bytes of external memory the engine has, from address 0. At first it has none. This must not
    /// change while rows flow.
    pub fn set_memory(&mut self, bytes: u64) {
        self.placement.memory = bytes;
    }

    pub fn set_parameter(&mut self, parameter: usize, value: Word) {
        self.bindings.parameters[parameter] = value;
    }

    pub fn parameters(&self) -> &[Word] {
        &self.bindings.parameters
    }

    fn roots(&self) -> impl Iterator<Item = NodeId> {
        let held = self.held.values().flatten();
        self.ports
            .values()
            .flatten()
            .chain(held)
            .copied()
            .chain(self.inputs.clocks.iter().filter_map(|clock| clock.sorter))
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The blocks between the input and the output.
    pub fn chain(&self) -> &[Block] {
        &self.placement.chain
    }

    fn placed(&self) -> PlacedGraph<'_> {
        PlacedGraph { graph: &self.graph, engine: &self.engine, inputs: &self.inputs, placement: &self.placement }
    }

    /// Every setting.
    pub fn image(&self) -> Image {
        assemble(self.placed(), &self.bindings)
    }

    pub fn explain(&self) -> Explanation {
        explain(self.placed())
    }

    /// For each declared stream; `None` if nothing reads it.
    pub fn input_layouts(&self) -> Vec<Option<InputLayout>> {
        self.inputs.streams.iter().map(|source| source.as_ref().map(|source| source.layout.clone())).collect()
    }

    pub fn output_layouts(&self) -> Vec<OutputLayout> {
        self.ports.iter().map(|(&output, ports)| self.output_layout(output, ports[0])).collect()
    }

    /// All the ports of an output lay their rows out alike.
    fn output_layout(&self, output: usize, port: NodeId) -> OutputLayout {
        let natural = || RowLayout { beats: 1, words: (0..self.graph[port].kind.uses().values.len()).collect() };
        let built = self.placement.program.as_ref().and_then(|program| program.layouts.get(&output));
        let RowLayout { beats, words } = built.cloned().unwrap_or_else(natural);
        OutputLayout { tdest: self.bindings.destinations[&output], output, beats, words }
    }

    pub fn units_used(&self) -> usize {
        self.placed().units_used()
    }

    /// Where the running operators lie, but for those whose rows no tag tells apart.
    pub fn operator_placements(&self) -> Vec<OperatorPlacement> {
        operator_placements(self.placed(), &self.operators)
    }

    /// What an error that came out of the engine is about. `None` if no node has the signal's site.
    pub fn error_origin(&self, signal: Signal) -> Option<ErrorOrigin> {
        error_origin(self.placed(), signal)
    }
}
