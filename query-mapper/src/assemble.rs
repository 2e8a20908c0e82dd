//! Writes a placement out as settings.

use std::collections::BTreeMap;

use weir_bitstreams::settings::{self, Field};
use weir_bitstreams::{Address, Block, Engine, Image};
use weir_sql::{Word, word_range};

use crate::graph::{Graph, NodeId, TagId, ValueId};
use crate::link::Sources;
use crate::placement::{Placement, Spot};
use crate::work::{Group, Operand, Operation, Port, Storage, Wait, Work};

pub struct Assembler<'a> {
    pub graph: &'a Graph,
    pub engine: &'a Engine,
    pub sources: &'a Sources,
    pub placement: &'a Placement,
    pub parameters: &'a [Word],
    /// The `tdest` of each output.
    pub destinations: &'a BTreeMap<usize, usize>,
    pub drops_late: bool,
}

/// The values of one record's fields.
pub type Record = Vec<(Field, u64)>;

impl Assembler<'_> {
    pub fn image(&self) -> Image {
        let (engine, mut image) = (self.engine, Image::default());
        let mut write = |address, record: Record| {
            record.into_iter().for_each(|(field, value)| image.set(address, field, value));
        };
        // The input has no entry; its route only switches it on.
        let mut source = Block::Input;
        for &block in [Block::Input].iter().chain(&self.placement.chain).chain(&[Block::Output]) {
            let route = vec![(settings::Route::new(engine).source, engine.block_number(source) as u64)];
            write(Address::route(engine, block), route);
            source = block;
        }
        for (tid, record) in self.streams() {
            write(Address::new(engine, Block::Input, tid), record);
        }
        for (&node, &spot) in &self.placement.spots {
            let part = match spot {
                Spot::Unit { lane, column, unit } => engine.lane(lane)[column].units[unit].part,
                Spot::Port(port) => port,
                Spot::Entry { .. } | Spot::Block(_) => 0,
            };
            let record = match &self.graph[node].work {
                Work::Operation(operation, value, tag) => self.operation(node, operation, *value, *tag),
                Work::Split { .. } => self.split(spot),
                Work::Sort(sort) => {
                    let fields = settings::Sorting::new(engine);
                    let clock = (fields.clock, self.mask([&sort.clock]));
                    vec![(fields.site, self.site(node)), clock, (fields.delay, sort.delay as u64)]
                }
                Work::Recall(recall) => self.recall(recall, spot),
                Work::Advance(advance) => {
                    for (part, record) in self.pattern_parts(advance) {
                        write(Address::new(engine, spot.block(), part), record);
                    }
                    self.advance(node, advance)
                }
                Work::Site => continue,
                Work::Group(group) => self.group(node, group),
                Work::Wait(wait) => self.wait(node, wait, spot),
                Work::Join(join) => {
                    for (part, record) in self.join_parts(join) {
                        write(Address::new(engine, spot.block(), part), record);
                    }
                    self.join(node, join)
                }
                Work::Port(port) => self.port(port),
            };
            write(Address::new(engine, spot.block(), part), record);
        }
        image
    }

    pub fn mask<'t>(&self, tags: impl IntoIterator<Item = &'t TagId>) -> u64 {
        self.placement.mask(self.graph, tags)
    }

    pub fn slot(&self, value: Option<ValueId>) -> u64 {
        value.and_then(|value| self.placement.slot(self.graph, value)).unwrap_or(0) as u64
    }

    pub fn slots(&self, fields: &[Field], values: &[ValueId]) -> Record {
        fields.iter().zip(values).map(|(&field, &value)| (field, self.slot(Some(value)))).collect()
    }

    pub fn site(&self, node: NodeId) -> u64 {
        self.placement.sites[&node] as u64
    }

    /// The tags that anything after `spot` acts on. A block need not pass on a row that has none of them.
    pub fn wanted_after(&self, spot: Spot) -> u64 {
        let later =
            self.placement.spots.iter().filter(|(_, s)| self.placement.position(**s) > self.placement.position(spot));
        later.fold(0, |mask, (&node, _)| mask | self.mask(&self.graph[node].work.needs().tags))
    }

    fn streams(&self) -> impl Iterator<Item = (usize, Record)> {
        let fields = settings::Stream::new(self.engine);
        self.sources.streams.iter().flatten().map(move |source| {
            let mut record = vec![(fields.tags, self.mask([&source.tag]))];
            record.extend(source.timing.iter().flat_map(|timing| {
                [
                    (fields.timed, 1),
                    (fields.drops_late, self.drops_late.into()),
                    (fields.clock, timing.clock as u64),
                    (fields.clock_tag, self.mask([&self.sources.clocks[timing.clock].tag])),
                    (fields.delay, timing.delay as u64),
                ]
            }));
            (source.inlet.tid, record)
        })
    }

    fn operation(&self, node: NodeId, operation: &Operation, value: ValueId, tag: TagId) -> Record {
        let fields = settings::Operation::new(self.engine);
        let is_written = self.placement.slots.contains_key(&value);
        let mut record = vec![
            (fields.opcode, operation.opcode as u64),
            (fields.c, self.slot(operation.c)),
            (fields.target, self.slot(Some(value))),
            (fields.raises, operation.raises.into()),
            (fields.site, self.site(node)),
            (fields.scope, if is_written { self.mask(&operation.scope) } else { 0 }),
            (fields.when, self.mask(&operation.when)),
            (fields.sets, self.mask([&tag])),
        ];
        let a = (operation.a, fields.a, fields.a_constant, fields.a_null);
        for (operand, slot, is_constant, is_null) in [a, (operation.b, fields.b, fields.b_constant, fields.b_null)] {
            let constant = match operand {
                Operand::Value(value) => {
                    record.push((slot, self.slot(Some(value))));
                    continue;
                }
                Operand::Null => None,
                Operand::Constant(constant) => Some(constant),
                Operand::Parameter(index) => self.parameters[index],
            };
            record.extend([(is_constant, 1), constant.map_or((is_null, 1), |word| (fields.constant, word as u64))]);
        }
        if operation.opcode.divides() {
            record.push((settings::Division::new(self.engine).factor, operation.factor as u64));
        }
        record.extend(operation.storage.iter().flat_map(|storage| self.storage(storage)));
        record
    }

    fn storage(&self, storage: &Storage) -> Record {
        let fields = settings::Storage::new(self.engine);
        let table = storage.table.and_then(|group| self.placement.table(group));
        vec![
            (fields.table, table.map_or(0, |table| table as u64 + 1)),
            (fields.ring, storage.ring.into()),
            (fields.positioned, storage.positioned.into()),
            (fields.stores_operand, storage.stores_operand.into()),
            (fields.folds, storage.folds.into()),
            (fields.distance, storage.distance as u64),
            (fields.reads, self.mask(&storage.reads)),
            (fields.clears, self.mask(&storage.clears)),
            (fields.closes, self.mask(&storage.closes)),
        ]
    }

    /// One record serves all the splits at a lane's entry.
    fn split(&self, spot: Spot) -> Record {
        let fields = settings::Split::new(self.engine);
        let splits = self.placement.spots.iter().filter(|(_, other)| **other == spot);
        let apart: Vec<TagId> = splits.flat_map(|(&node, _)| self.graph[node].work.needs().tags).collect();
        let clocks = self.sources.clocks.iter().map(|clock| &clock.tag);
        vec![(fields.apart, self.mask(&apart)), (fields.shared, self.mask(clocks))]
    }

    fn group(&self, node: NodeId, group: &Group) -> Record {
        let fields = settings::Grouping::new(self.engine);
        let mut record = vec![
            (fields.site, self.site(node)),
            (fields.last_context, self.placement.contexts(self.graph, self.engine, node) as u64 - 1),
            (fields.used, (1 << group.keys.len()) - 1),
            (fields.rows, self.mask(&group.rows)),
            (fields.probes, self.mask(&group.probes)),
            (fields.known, self.mask([&group.known])),
            (fields.found, self.mask([&group.found])),
            (fields.fresh, self.mask([&group.fresh])),
        ];
        record.extend(self.slots(&fields.slots, &group.keys));
        record.extend(self.slots(&fields.probe_slots, &group.probe_keys));
        if let Some(windows) = &group.windows {
            let reach = windows.size - windows.overlap() * windows.slide;
            let earliest = i128::from(*word_range(self.engine.width()).start());
            let first_edge = |offset: i128| earliest + (offset - earliest).rem_euclid(windows.slide.into());
            let (start, end) =
                (first_edge(windows.lag.into()), first_edge(i128::from(windows.lag) + i128::from(reach)));
            record.extend([
                (fields.clock, self.mask([&windows.clock])),
                (fields.partial, self.mask([&windows.partial])),
                (fields.result, self.mask([&windows.result, &windows.clock])),
                (fields.overlap, windows.overlap() as u64),
                (fields.origin_ends, (end <= start).into()),
                (fields.origin, start.min(end) as u64),
                (fields.reach, reach as u64),
                (fields.slide, windows.slide as u64),
            ]);
        }
        record
    }

    fn wait(&self, node: NodeId, wait: &Wait, spot: Spot) -> Record {
        let fields = settings::Wait::new(self.engine);
        vec![
            (fields.site, self.site(node)),
            (fields.rows, self.mask(&wait.rows)),
            (fields.keeps, self.wanted_after(spot)),
            (fields.clock, self.mask([&wait.clock])),
            (fields.released, self.mask([&wait.released, &wait.clock])),
            (fields.wait, wait.wait as u64),
        ]
    }

    fn port(&self, port: &Port) -> Record {
        let fields = settings::Port::new(self.engine);
        let mut record = vec![
            (fields.rows, self.mask(&port.rows)),
            (fields.destination, self.destinations[&port.output] as u64),
            (fields.used, (1 << port.columns.len()) - 1),
        ];
        record.extend(self.slots(&fields.slots, &port.columns));
        record
    }
}
