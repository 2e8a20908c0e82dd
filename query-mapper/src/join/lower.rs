//! Chooses a join's method, shares out its store, and lowers the conditions that remain.

use std::collections::BTreeSet;
use std::ops::Range;

use weir_bitstreams::Opcode;
use weir_sql::{self as sql, Binary, Comparison, Expr, JoinWindow, Op, Operator, Plan, Program};

use super::crowd::bare_stream;
use super::{Interval, Join, Method, Side, Word, bands};
use crate::graph::{Home, ValueId};
use crate::lower::{Channel, Lowering, position_in};
use crate::refusal::{Refusal, Result};
use crate::work::{Operand, Work};

/// Folds a key's columns into one word: 2^64 over the golden ratio, cut to the word and made odd.
const MIXER: i64 = 0x9e37_79b9_7f4a_7c15_u64 as i64;

/// A word that the lanes after the join may read, and the side that brings it.
type Column = (usize, Operand);

impl Lowering<'_> {
    pub(crate) fn join(&mut self, node: &sql::Node, join: &sql::Join, inputs: &[&Channel]) -> Result<Channel> {
        Refusal::within(self.span, "join arrays", 1, self.engine.joins, "joins")?;
        Refusal::within(self.span, "sides in a join", inputs.len(), self.engine.join_ways, "join_ways")?;
        let places = self.places(&join.window)?;
        let mut inputs: Vec<Channel> = inputs.iter().map(|input| self.admitted(input)).collect();
        let mut conditions = join.conditions.clone();
        let mut timing = None;
        if let JoinWindow::Interval { low, high } = join.window {
            inputs = self.aligned(inputs)?;
            let clock = self.clock(&inputs[0])?;
            let tick = i128::from(self.ticks_in_one(node.inputs[0], clock)?);
            let lifetime = |ticks: i128| self.duration(ticks.max(0) * tick);
            timing = Some((clock, [lifetime(high.into())?, lifetime(-i128::from(low))?]));
            conditions.extend(self.not_too_young(node, low, high));
        }

        let of_side = |(side, input): (usize, &Channel)| input.columns.iter().map(|&c| (side, c)).collect::<Vec<_>>();
        let mut columns: Vec<Column> = inputs.iter().enumerate().flat_map(of_side).collect();
        let (method, operands) = match join.keys.first() {
            Some(keys) if !keys.is_empty() => (Method::Keyed, self.keys(join, &inputs, &mut columns, &mut conditions)),
            _ => self.bands(join, &inputs),
        };
        let mut sides: Vec<Side> = (inputs.iter().zip(&node.inputs).zip(places).zip(operands))
            .map(|(((input, &id), places), operands)| {
                let source = bare_stream(self.plan, id).and_then(|stream| self.sources.streams[stream].as_ref());
                let stream = source.filter(|source| source.shares_tag).map(|source| source.inlet.tid);
                Side { rows: input.rows.clone(), stream, places, operands, kept: Vec::new() }
            })
            .collect();

        let id = self.plan.nodes.iter().take_while(|other| !std::ptr::eq(*other, node)).count();
        let mut read = columns_read(self.plan, id);
        read.extend(Program::new(&conditions).columns());
        let mut words: Vec<Word> = Vec::new();
        let mut positions: Vec<Option<usize>> = vec![None; columns.len()];
        for column in read.into_iter().filter(|&c| !matches!(columns[c].1, Operand::Constant(_) | Operand::Null)) {
            let (side, operand) = columns[column];
            let value = self.in_slot(&inputs[side], operand);
            let word = match method {
                Method::Keyed if sides[side].operands == [value] => Word::Key,
                _ => Word::Kept { side, index: position_in(&mut sides[side].kept, value) },
            };
            positions[column] = Some(position_in(&mut words, word));
        }
        let widest = sides.iter().map(|side| side.kept.len()).max().unwrap_or(0);
        Refusal::within(self.span, "columns from one side of a join", widest, self.engine.join_words, "join_words")?;
        Refusal::within(self.span, "words in a joined row", 1 + words.len(), self.engine.row_words, "row_words")?;

        let (families, joined) = (self.graph.family(), self.new_tag());
        let values: Vec<ValueId> =
            (1..=words.len()).map(|slot| self.made_by_block(&families, Home::Slot(slot))).collect();
        let clock = timing.map(|(clock, _)| clock);
        if clock.is_some() {
            // Keeps word 0 for the time.
            self.made_by_block(&families, Home::Time);
        }
        let interval = timing.map(|(clock, lifetimes)| Interval { clock: clock.tag, lifetimes });
        self.add(Work::Join(Join { method, interval, sides, joined, words }));

        let columns = columns.iter().zip(positions).map(|(&(_, operand), position)| match (position, operand) {
            (Some(position), _) => Operand::Value(values[position]),
            (None, Operand::Constant(_)) => operand,
            (None, _) => Operand::Null,
        });
        let mut pairs = Channel::of(joined, families, columns.collect(), clock);
        if let Some(all) = conditions.into_iter().reduce(|a, b| Expr::new(Op::Binary(Binary::And, a, b), node.span)) {
            let holds = self.expression(&pairs, &all);
            pairs = self.filter(&pairs, holds);
        }
        pairs.columns.truncate(node.columns.len());
        Ok(pairs)
    }

    /// Each side's part of the store.
    fn places(&self, window: &JoinWindow) -> Result<Vec<Range<usize>>> {
        let room = self.engine.join_window;
        let sizes = if let JoinWindow::Rows(sizes) = window { sizes.clone() } else { vec![room / 2; 2] };
        let rows = sizes.iter().fold(0, |sum: usize, &size| sum.saturating_add(size));
        Refusal::within(self.span, "rows in the join window", rows, room, "join_window")?;
        Ok(sizes.into_iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end)).collect())
    }

    /// Expiry keeps out partners that are too old. An interval that does not hold 0 also has some that are too young.
    fn not_too_young(&self, node: &sql::Node, low: i64, high: i64) -> Option<Expr> {
        let (comparison, bound) = match (low, high) {
            (1.., _) => (Comparison::GreaterOrEqual, low),
            (_, ..0) => (Comparison::LessOrEqual, high),
            _ => return None,
        };
        let [left, right] = [0, 1].map(|side| &self.plan.nodes[node.inputs[side]]);
        let [earlier, later] = [left.time?, left.columns.len() + right.time?].map(|time| Expr::column(time, node.span));
        let distance = Expr::new(Op::Binary(Binary::WrappingSubtract, later, earlier), node.span);
        let bound = Expr::constant(Some(bound), node.span);
        Some(Expr::new(Op::Binary(Binary::Compare(comparison), distance, bound), node.span))
    }

    /// Each side's key, as one word. Equal words have equal first columns if all their other columns are equal, so
    /// those are added to `columns` and compared in `conditions`.
    fn keys(
        &mut self,
        join: &sql::Join,
        inputs: &[Channel],
        columns: &mut Vec<Column>,
        conditions: &mut Vec<Expr>,
    ) -> Vec<Vec<ValueId>> {
        let (first_added, span) = (columns.len(), self.span);
        let mixer = Operand::Constant(MIXER >> (64 - self.plan.word_bits) | 1);
        let mut operands = Vec::new();
        for (side, (input, keys)) in inputs.iter().zip(&join.keys).enumerate() {
            let keys: Vec<Operand> =
                self.expressions(input, keys).into_iter().map(|k| self.checked(input, k)).collect();
            let mut mixed = keys[0];
            for (index, &key) in keys[1..].iter().enumerate() {
                mixed = self.compute(input, Opcode::WrappingMultiply, mixed, mixer);
                mixed = self.compute(input, Opcode::WrappingAdd, mixed, key);
                if side > 0 {
                    let [a, b] = [first_added + index, columns.len()].map(|column| Expr::column(column, span));
                    conditions.push(Expr::new(Op::Binary(Binary::Compare(Comparison::Equal), a, b), span));
                }
                columns.push((side, key));
            }
            operands.push(vec![self.in_slot(input, mixed)]);
        }
        operands
    }

    fn bands(&mut self, join: &sql::Join, inputs: &[Channel]) -> (Method, Vec<Vec<ValueId>>) {
        let found = bands::find(&join.conditions, inputs[0].columns.len(), self.engine.join_bands, self.plan.word_bits);
        let operands = inputs.iter().enumerate().map(|(side, input)| {
            let operands = self.expressions(input, found.bands.iter().map(|band| &band.operands[side]));
            operands.into_iter().map(|operand| self.in_slot(input, operand)).collect()
        });
        let bands = found.bands.iter().map(|band| band.range).collect();
        (Method::Scan { bands, nulls_match: found.nulls_match }, operands.collect())
    }
}

/// The node's columns that anything downstream reads. A plan also keeps those that only the node itself does.
fn columns_read(plan: &Plan, id: sql::NodeId) -> BTreeSet<usize> {
    let all = 0..plan.nodes[id].columns.len();
    // The node, and the filters that pass its columns on.
    let mut carriers = BTreeSet::from([id]);
    let mut read = BTreeSet::new();
    for (user, node) in plan.nodes.iter().enumerate() {
        match &node.operator {
            _ if !node.inputs.iter().any(|input| carriers.contains(input)) => {}
            Operator::Project(columns) => read.extend(Program::new(columns).columns()),
            Operator::Filter(condition) => {
                read.extend(condition.columns());
                carriers.insert(user);
            }
            _ => return all.collect(),
        }
    }
    if plan.outputs.iter().any(|output| carriers.contains(&output.node)) { all.collect() } else { read }
}
