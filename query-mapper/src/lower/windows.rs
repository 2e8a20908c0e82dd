//! Time windows, windows of rows, and OVER.

use std::collections::BTreeMap;

use weir_bitstreams::Opcode;
use weir_sql::{self as sql, Aggregate, AggregateKind, Frame, Over, OverFunction, RowExtent, RowWindow, TimeWindow};

use super::frames::{Keyed, LONGEST_CYCLE, opcode};
use super::{Channel, Clocked, Lowering};
use crate::graph::{Home, Mask};
use crate::refusal::Result;
use crate::work::{Group, Operand, Storage, Windows, Work};

impl Lowering<'_> {
    pub(super) fn time_window(&mut self, node: &sql::Node, window: &TimeWindow, input: &Channel) -> Result<Channel> {
        let input = &self.admitted(input);
        let clock = self.clock(input)?;
        let factor = self.ticks_in_one(node.inputs[0], clock)?;
        let size = self.duration(i128::from(window.size) * i128::from(factor))?;
        let slide = self.duration(i128::from(window.slide) * i128::from(factor))?;
        let keys = self.key_words(input, &window.keys)?;

        let families = self.graph.family();
        let time = self.made_by_block(&families, Home::Time);
        let key_columns: Vec<_> =
            (1..=keys.len()).map(|slot| self.made_by_block(&families, Home::Slot(slot))).collect();
        let (partial, result) = (self.new_tag(), self.new_tag());
        let windows = Windows { clock: clock.tag, lag: clock.lag, size, slide, partial, result };
        let folds = windows.panes() > 1;
        let group = Group { windows: Some(windows), ..self.group(&input.rows, keys) };
        let writers = if slide > size { Mask::from([group.known]) } else { input.rows.clone() };
        let mut storage =
            Storage { clears: Mask::from([group.fresh]), reads: Mask::from([result]), ..Storage::default() };
        if folds {
            storage = Storage { folds, closes: storage.reads, reads: Mask::from([partial, result]), ..storage };
        }
        storage.table = Some(self.add(Work::Group(group)));

        let lag = self.duration(i128::from(clock.lag) + if node.time == Some(0) { size.into() } else { 0 })?;
        let mut closed = Channel::of(result, families, vec![], Some(Clocked { lag, ..clock }));
        let mut end = Operand::Value(time);
        if clock.lag != 0 {
            end = self.compute(&closed, Opcode::Subtract, end, Operand::Constant(clock.lag));
        }
        if factor != 1 {
            end = self.divide(&closed, Opcode::Divide, end, 1, Operand::Constant(factor));
        }
        closed.columns = vec![self.compute(&closed, Opcode::Subtract, end, Operand::Constant(window.size)), end];
        closed.columns.extend(key_columns.into_iter().map(Operand::Value));
        for aggregate in &window.aggregates {
            let column = self.at(aggregate.span, |this| {
                let argument = this.argument(input, aggregate);
                this.store(&closed, &writers, opcode(aggregate.kind), [argument, Operand::Null], storage.clone())
            });
            closed.columns.push(column);
        }
        Ok(closed)
    }

    pub(super) fn row_window(&mut self, window: &RowWindow, input: &Channel) -> Result<Channel> {
        let input = &self.admitted(input);
        let keyed = self.keyed(input, &window.keys)?;
        let (mut closing, totals) = match window.extent {
            RowExtent::Until(ref condition) => {
                let condition = self.expression(input, condition);
                let closing = self.filter(input, condition);
                let totals = window.aggregates.iter().map(|each| self.pane_total(&keyed, each, &closing)).collect();
                (closing, totals)
            }
            RowExtent::Tuples { size, advance } => self.tuples(&keyed, size, advance, &window.aggregates)?,
        };
        closing.columns.extend(totals);
        Ok(closing)
    }

    /// The aggregate of the key's rows since the last of `closing`.
    fn pane_total(&mut self, keyed: &Keyed, aggregate: &Aggregate, closing: &Channel) -> Operand {
        self.at(aggregate.span, |this| {
            let argument = this.argument(&keyed.channel, aggregate);
            this.total(keyed, opcode(aggregate.kind), [argument, Operand::Null], &closing.rows)
        })
    }

    /// Panes of as many rows as divide both size and advance keep the rings short.
    fn tuples(
        &mut self,
        keyed: &Keyed,
        size: usize,
        advance: usize,
        aggregates: &[Aggregate],
    ) -> Result<(Channel, Vec<Operand>)> {
        if size.max(advance) > LONGEST_CYCLE {
            let message = format!("a window's size and advance must be at most {LONGEST_CYCLE} rows");
            return Err(self.refuse(message, "use a window of time"));
        }
        let pane = num_integer::gcd(size, advance);
        let panes = Keyed { channel: self.every(keyed, pane, pane), ..keyed.clone() };
        let mut totals = Vec::new();
        for aggregate in aggregates {
            totals.push(self.at(aggregate.span, |this| {
                if pane == 1 {
                    let argument = this.argument(&keyed.channel, aggregate);
                    return this.sliding(keyed, aggregate.kind, argument, size);
                }
                let partial = this.pane_total(keyed, aggregate, &panes.channel);
                match aggregate.kind {
                    _ if size == pane => Ok(partial),
                    AggregateKind::Count => this.running(&panes, Opcode::Sum, partial, size / pane),
                    kind => this.sliding(&panes, kind, partial, size / pane),
                }
            })?);
        }
        Ok((self.every(&panes, size / pane, advance / pane), totals))
    }

    /// Each key's `first` row and every `step`-th after.
    fn every(&mut self, keyed: &Keyed, first: usize, step: usize) -> Channel {
        let top = first.max(step);
        if top == 1 {
            return keyed.channel.clone();
        }
        let count = self.cycle(keyed, top, top - step + 1);
        let is_due = self.compute(&keyed.channel, Opcode::Equal, count, Operand::Constant(first as i64));
        self.filter(&keyed.channel, is_due)
    }

    pub(super) fn over(&mut self, node: &sql::Node, over: &Over, input: &Channel) -> Result<Channel> {
        let mut output = self.admitted(input);
        let keyed = self.keyed(&output, &over.keys)?;
        let (on, open) = (&keyed.channel, Mask::new());
        let mut ranges = Vec::new();
        for function in &over.functions {
            let column = match function {
                OverFunction::RowNumber => {
                    self.total(&keyed, Opcode::Count, [Operand::Constant(1), Operand::Null], &open)
                }
                OverFunction::Lag { value, rows, default } => self.lag(&keyed, value, *rows, default)?,
                OverFunction::Aggregate(aggregate, frame) => self.at(aggregate.span, |this| {
                    let argument = this.argument(on, aggregate);
                    match *frame {
                        Frame::Rows(rows) => return this.sliding(&keyed, aggregate.kind, argument, rows),
                        Frame::Unbounded => {
                            return Ok(this.total(&keyed, opcode(aggregate.kind), [argument, Operand::Null], &open));
                        }
                        Frame::Range(ticks) => ranges.push((output.columns.len(), aggregate, argument, Some(ticks))),
                        Frame::RangeUnbounded => ranges.push((output.columns.len(), aggregate, argument, None)),
                    }
                    Ok(Operand::Null)
                })?,
            };
            output.columns.push(column);
        }
        if ranges.is_empty() { Ok(output) } else { self.ranges(node, &keyed, &output, &ranges) }
    }

    fn lag(&mut self, keyed: &Keyed, value: &sql::Expr, rows: usize, default: &sql::Expr) -> Result<Operand> {
        let on = &keyed.channel;
        let (value, default) = (self.expression(on, value), self.expression(on, default));
        let earlier = self.earlier(keyed, value, rows)?;
        if default == Operand::Null {
            return Ok(earlier);
        }
        let position = self.position(keyed);
        let exists = self.compute(on, Opcode::Less, Operand::Constant(rows as i64), position);
        Ok(self.select(on, exists, earlier, default))
    }

    /// A row enters the totals as it comes. One copy reads them once its peers have come, and another takes it out
    /// again when it expires. Each range gives a column's index, its aggregate and argument, and its length.
    fn ranges(
        &mut self,
        node: &sql::Node,
        keyed: &Keyed,
        rows: &Channel,
        ranges: &[(usize, &Aggregate, Operand, Option<i64>)],
    ) -> Result<Channel> {
        let factor = self.ticks_in_one(node.inputs[0], self.clock(rows)?)?;
        let (mut readers, mut merge) = self.delayed(rows, 0, keyed.table.into_iter().collect())?;
        let mut by_length: BTreeMap<Option<i64>, Vec<_>> = BTreeMap::new();
        ranges.iter().for_each(|range| by_length.entry(range.3).or_default().push(range));
        for (length, ranges) in by_length {
            let entering = Channel { columns: ranges.iter().map(|range| range.2).collect(), ..rows.clone() };
            let entering = self.admitted(&entering);
            let mut writers = Channel { scope: rows.rows.clone(), ..entering.clone() };
            let mut leaving = None;
            if let Some(length) = length {
                let wait = self.duration(i128::from(length) * i128::from(factor))?;
                let copies;
                (copies, merge) = self.delayed(&entering, wait, vec![merge])?;
                writers.rows.extend(&copies.rows);
                writers.scope = writers.rows.clone();
                leaving = Some(copies);
            }
            let storage = Storage { reads: readers.rows.clone(), ..keyed.storage() };
            for (index, &&(column, aggregate, ..)) in ranges.iter().enumerate() {
                readers.columns[column] = self.at(aggregate.span, |this| {
                    let mut ab = [entering.columns[index], Operand::Null];
                    if let Some(leaving) = &leaving {
                        ab =
                            [&entering, leaving].map(|c| this.pick(&writers, &c.rows, c.columns[index], Operand::Null));
                    }
                    let [sum, count] = [Opcode::Sum, Opcode::Count]
                        .map(|opcode| this.store(&readers, &writers.rows, opcode, ab, storage.clone()));
                    match aggregate.kind {
                        AggregateKind::Count => count,
                        _ if leaving.is_none() => sum,
                        _ => this.compute(&readers, Opcode::IfPositive, sum, count),
                    }
                });
            }
        }
        Ok(readers)
    }
}
