//! State for each key: totals, earlier rows, and frames that slide by rows.

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::POSITION_BITS;
use weir_sql::{Aggregate, AggregateKind, Expr};

use super::{Channel, Lowering};
use crate::graph::{Mask, NodeId, ValueId};
use crate::refusal::{Refusal, Result};
use crate::work::{Group, Operand, Operation, Storage, Work};

/// The highest that a Cycle can count.
pub const LONGEST_CYCLE: usize = (1 << POSITION_BITS) - 1;

/// Up to here, a key's earlier rows are a chain of single words. That is slower than a ring but holds more keys.
const LONGEST_CHAIN: usize = 3;

/// A channel whose rows have the contexts of their keys.
#[derive(Clone, Debug)]
pub struct Keyed {
    pub channel: Channel,
    /// `None` if all rows share one context.
    pub table: Option<NodeId>,
    /// The tokens that start a context. They need not be among the channel's rows.
    pub fresh: Mask,
}

impl Keyed {
    pub fn without_keys(channel: &Channel) -> Self {
        Keyed { channel: channel.clone(), table: None, fresh: Mask::new() }
    }

    /// A word for each context, which starts empty.
    pub fn storage(&self) -> Storage {
        Storage { table: self.table, clears: self.fresh.clone(), ..Storage::default() }
    }
}

pub fn opcode(kind: AggregateKind) -> Opcode {
    match kind {
        AggregateKind::Count => Opcode::Count,
        AggregateKind::Sum => Opcode::Sum,
        AggregateKind::Min => Opcode::Least,
        AggregateKind::Max => Opcode::Greatest,
        AggregateKind::First => Opcode::First,
        AggregateKind::Last => Opcode::Last,
    }
}

impl Lowering<'_> {
    /// The keys as words of the row, with no fault in them.
    pub fn key_words(&mut self, on: &Channel, keys: &[Expr]) -> Result<Vec<ValueId>> {
        Refusal::within(self.span, "columns in a key", keys.len(), self.engine.key_words, "key_words")?;
        let keys = self.expressions(on, keys).into_iter().map(|key| {
            let key = self.checked(on, key);
            self.in_slot(on, key)
        });
        Ok(keys.collect())
    }

    /// A key table for the next node, with no probes and no windows.
    pub fn group(&mut self, rows: &Mask, keys: Vec<ValueId>) -> Group {
        let [known, found, fresh] = [(); 3].map(|()| self.new_tag());
        Group { rows: rows.clone(), keys, probes: Mask::new(), probe_keys: vec![], known, found, fresh, windows: None }
    }

    /// Operators with the same rows and keys share a table.
    pub fn keyed(&mut self, channel: &Channel, keys: &[Expr]) -> Result<Keyed> {
        if keys.is_empty() {
            return Ok(Keyed::without_keys(channel));
        }
        let keys = self.key_words(channel, keys)?;
        let shared = (channel.rows.clone(), keys.clone());
        let table = self.tables.get(&shared).copied().unwrap_or_else(|| {
            let group = self.group(&channel.rows, keys);
            self.add(Work::Group(group))
        });
        self.tables.insert(shared, table);
        let fresh = self.graph[table].work.group().map(|group| group.fresh).into_iter().collect();
        Ok(Keyed { channel: channel.clone(), table: Some(table), fresh })
    }

    /// What an aggregate sees of a row: NULL if its filter does not hold.
    pub fn argument(&mut self, on: &Channel, aggregate: &Aggregate) -> Operand {
        let argument = self.expression(on, &aggregate.argument);
        let filter = aggregate.filter.as_ref().map(|filter| self.expression(on, filter));
        filter.map_or(argument, |filter| self.select(on, filter, argument, Operand::Null))
    }

    /// A state unit that the rows `writers` store into, and whose result is for the rows of `on`.
    pub fn store(
        &mut self,
        on: &Channel,
        writers: &Mask,
        opcode: Opcode,
        ab: [Operand; 2],
        storage: Storage,
    ) -> Operand {
        let ([a, b], scope, when, storage) = (ab, on.rows.clone(), writers.clone(), Some(storage));
        let operation = Operation { opcode, a, b, scope, when, raises: true, storage, ..Operation::default() };
        Operand::Value(self.operation(on, operation).0)
    }

    /// The aggregate of the key's rows so far, or since the last that met `closes`.
    pub fn total(&mut self, keyed: &Keyed, opcode: Opcode, ab: [Operand; 2], closes: &Mask) -> Operand {
        let storage = Storage { closes: closes.clone(), ..keyed.storage() };
        self.store(&keyed.channel, &keyed.channel.rows, opcode, ab, storage)
    }

    /// Counts the key's rows from 1, and goes from `top` to `restart`.
    pub fn cycle(&mut self, keyed: &Keyed, top: usize, restart: usize) -> Operand {
        let (top, storage) = (Operand::Constant(top as i64), Storage { distance: restart, ..keyed.storage() });
        self.store(&keyed.channel, &keyed.channel.rows, Opcode::Cycle, [top, Operand::Null], storage)
    }

    /// Counts the key's rows from 1. It starts again from half way, which keeps it true modulo any ring's size and
    /// above any ring's length.
    pub fn position(&mut self, keyed: &Keyed) -> Operand {
        self.cycle(keyed, LONGEST_CYCLE, LONGEST_CYCLE / 2 + 1)
    }

    /// Combines the operand with what it was `rows` rows of the key ago.
    fn exchange(&mut self, keyed: &Keyed, opcode: Opcode, operand: Operand, rows: usize) -> Result<Operand> {
        Refusal::within(self.span, "words in a state unit", rows, self.engine.deepest_state(), "state_words")?;
        let mut storage = Storage { stores_operand: true, ..keyed.storage() };
        let mut position = Operand::Null;
        if rows > 1 {
            let ring = rows.next_power_of_two().ilog2();
            storage = Storage { ring, positioned: true, distance: rows, clears: Mask::new(), ..storage };
            position = self.position(keyed);
        }
        Ok(self.store(&keyed.channel, &keyed.channel.rows, opcode, [operand, position], storage))
    }

    /// The operand on the key's row that came `rows` (at least 1) before, or NULL.
    pub fn earlier(&mut self, keyed: &Keyed, operand: Operand, rows: usize) -> Result<Operand> {
        if keyed.table.is_some() && rows <= LONGEST_CHAIN {
            return (0..rows).try_fold(operand, |operand, _| self.exchange(keyed, Opcode::Earlier, operand, 1));
        }
        self.exchange(keyed, Opcode::Earlier, operand, rows)
    }

    /// The aggregate of the key's latest `rows` rows.
    pub fn sliding(&mut self, keyed: &Keyed, kind: AggregateKind, operand: Operand, rows: usize) -> Result<Operand> {
        let on = &keyed.channel;
        match (kind, operand) {
            (AggregateKind::Count, Operand::Constant(_)) if rows <= LONGEST_CYCLE / 2 => {
                let position = self.position(keyed);
                Ok(self.compute(on, Opcode::Min, position, Operand::Constant(rows as i64)))
            }
            (AggregateKind::Count, _) => self.running(keyed, Opcode::Count, operand, rows),
            (AggregateKind::Sum, _) if rows > 1 => {
                let sum = self.running(keyed, Opcode::Sum, operand, rows)?;
                let count = self.sliding(keyed, AggregateKind::Count, operand, rows)?;
                Ok(self.compute(on, Opcode::IfPositive, sum, count))
            }
            _ => {
                // Each step doubles the span. The last overlaps, which these aggregates do not mind.
                let (mut span, mut value) = (1, self.checked(on, operand));
                while span < rows {
                    let step = span.min(rows - span);
                    value = self.exchange(keyed, opcode(kind), value, step)?;
                    span += step;
                }
                Ok(value)
            }
        }
    }

    /// A sum or a count that the operand enters, and leaves `rows` rows later.
    pub fn running(&mut self, keyed: &Keyed, opcode: Opcode, operand: Operand, rows: usize) -> Result<Operand> {
        let leaving = self.exchange(keyed, Opcode::Earlier, operand, rows)?;
        Ok(self.total(keyed, opcode, [operand, leaving], &Mask::new()))
    }
}
