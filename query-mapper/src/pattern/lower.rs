//! Lays a match out as the lanes before, within and after the pattern pipeline's loop.

use std::collections::BTreeSet;

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::Update;
use weir_sql::{self as sql, Binary, Expr, Match, Op, Program, Skip};

use super::automaton::Automaton;
use super::design::{Design, skip_target};
use super::registers::{Register, Source};
use super::{Advance, Recall, SkipTo, Variable, Within};
use crate::graph::{Families, Home, Mask, NodeId, Value, ValueId};
use crate::lower::{Channel, Keyed, Lowering};
use crate::refusal::{Refusal, Result};
use crate::work::{Operand, Storage, Work};

/// A condition that reads registers is also computed before the loop, to spare the rows that start no match, if that
/// takes at most so many steps.
const LONGEST_START_TEST: usize = 12;

/// What a variable does to each register.
type Updates = Vec<(Update, Option<Expr>)>;

impl Lowering<'_> {
    pub(crate) fn recognize(&mut self, node: &sql::Node, recognize: &Match, input: &Channel) -> Result<Channel> {
        let (engine, span) = (self.engine, self.span);
        Refusal::within(span, "pattern pipelines", 1, engine.patterns, "patterns")?;
        let variables = recognize.variables.len();
        Refusal::within(span, "pattern variables", variables, engine.pattern_variables, "pattern_variables")?;
        let automaton = Automaton::new(&recognize.pattern, engine, span)?;
        let time = self.plan.nodes[node.inputs[0]].time;
        let design = Design::new(recognize, &automaton, engine, input.columns.len(), time, span)?;

        let input = self.admitted(input);
        let keyed = self.keyed(&input, &recognize.keys)?;
        let columns = design.registers.sources.iter().map(|source| self.of_row(&keyed, source));
        let rows = Channel { columns: columns.collect::<Result<_>>()?, ..input.clone() };
        let horizon = recognize.within.zip(time).map(|(limit, time)| self.horizon(&rows, time, limit)).transpose()?;
        let starts = self.starts(&rows, &design, &automaton);
        let (steps, recall, values) = self.steps(&rows, keyed.table, starts, &design, horizon);

        let mut values = values.into_iter();
        let conditions: Vec<Operand> = values.by_ref().take(variables).collect();
        let variable = |((own, condition), updates): ((&sql::Variable, Operand), &Updates)| {
            let condition = (condition != Operand::Constant(1)).then(|| self.in_slot(&steps, condition));
            let mut operand = |_| values.next().map(|operand| self.in_slot(&steps, operand));
            let updates = updates.iter().map(|(update, value)| (*update, value.as_ref().and_then(&mut operand)));
            Variable { name: own.name.clone(), condition, updates: updates.collect() }
        };
        let variables: Vec<Variable> =
            recognize.variables.iter().zip(conditions).zip(&design.updates).map(variable).collect();
        let deciding = design.deciding();
        let register = |(number, (register, span)): (usize, &(Register, sql::Span))| super::Register {
            zeroed: register.is_zeroed(),
            strict: matches!(register, Register::State(_)),
            deciding: deciding.contains(&number),
            site: self.at(*span, |this| this.add(Work::Site)),
        };
        let registers: Vec<_> = design.registers.list.iter().enumerate().map(register).collect();
        let skip = design.skip.zip(skip_target(recognize.skip)).map(|((origin, target), (.., span))| SkipTo {
            origin,
            target,
            site: self.at(span, |this| this.add(Work::Site)),
        });

        let families = self.graph.family();
        let words: Vec<ValueId> = (0..registers.len()).map(|r| self.register_word(&families, Home::Slot(r))).collect();
        let advance = Advance {
            recall,
            steps: *steps.rows.first().expect("steps have a tag"),
            matches: self.new_tag(),
            automaton: automaton.clone(),
            variables,
            registers,
            overlaps: recognize.skip != Skip::PastLastRow,
            skip,
            within: design.began.zip(horizon).map(|(began, horizon)| Within { began, horizon }),
        };
        let matches = Channel::of(advance.matches, families, vec![], None);
        self.add(Work::Advance(Box::new(advance)));
        self.results(matches, &words, &keyed, recognize, &design)
    }

    /// A source as a word of the row, or NULL if it is none of the row's.
    fn of_row(&mut self, keyed: &Keyed, source: &Source) -> Result<Operand> {
        Ok(match source {
            Source::Input(column) => keyed.channel.columns[*column],
            Source::Earlier(value, rows) => self.at(value.span(), |this| this.previous(keyed, value, *rows))?,
            Source::RowNumber => {
                let number = self.total(keyed, Opcode::Count, [Operand::Constant(1), Operand::Null], &Mask::new());
                self.checked(&keyed.channel, number)
            }
            Source::Register(_) | Source::MatchNumber => Operand::Null,
        })
    }

    fn is_fallible(&self, operand: Operand) -> bool {
        operand.value().is_some_and(|value| self.graph[value].may_fault)
    }

    /// A state unit raises a fault that it is given, but PREV may do so only where it is used. So a value that may
    /// fault is computed again from the earlier row's columns.
    fn previous(&mut self, keyed: &Keyed, value: &Expr, rows: usize) -> Result<Operand> {
        let on = &keyed.channel;
        let now = self.expression(on, value);
        if !self.is_fallible(now) {
            return self.earlier(keyed, now, rows);
        }
        let mut then = on.clone();
        for column in value.columns() {
            then.columns[column] = self.earlier(keyed, on.columns[column], rows)?;
        }
        let (exists, value) = (self.earlier(keyed, Operand::Constant(1), rows)?, self.expression(&then, value));
        Ok(self.select(on, exists, value, Operand::Null))
    }

    /// The latest time at which a match that began then cannot take the row. NULL if no time is so early.
    fn horizon(&mut self, rows: &Channel, time: usize, limit: i64) -> Result<ValueId> {
        let limit = Operand::Constant(self.duration(limit.into())?);
        let horizon = self.compute(rows, Opcode::Subtract, rows.columns[time], limit);
        let horizon = self.compute(rows, Opcode::Try, horizon, Operand::Null);
        Ok(self.in_slot(rows, horizon))
    }

    /// At least the rows at which a match starts or a first condition faults.
    fn starts(&mut self, rows: &Channel, design: &Design, automaton: &Automaton) -> Mask {
        if automaton.start_accepts {
            return rows.rows.clone();
        }
        let blank = |column: usize, span| match design.registers.sources[column] {
            Source::Register(r) => Expr::constant(design.registers.list[r].0.is_zeroed().then_some(0), span),
            _ => Expr::column(column, span),
        };
        let is_scarce =
            |op: &Op<usize>| matches!(op, Op::Divide { .. } | Op::Binary(Binary::Multiply | Binary::Remainder, ..));
        let mut starts = Mask::new();
        for (_, condition) in design.conditions.iter().enumerate().filter(|(variable, _)| automaton.may_open(*variable))
        {
            let test = condition.substitute(self.plan.word_bits, blank);
            let steps = Program::new([&test]).steps;
            let is_costly = steps.len() > LONGEST_START_TEST || steps.iter().any(|(op, _)| is_scarce(op));
            if is_costly && !design.registers.read_by(condition).is_empty() {
                return rows.rows.clone();
            }
            let mut holds = self.expression(rows, &test);
            if self.is_fallible(holds) {
                holds = self.compute(rows, Opcode::Coalesce, holds, Operand::Constant(0));
                holds = self.compute(rows, Opcode::Try, holds, Operand::Null);
                holds = self.compute(rows, Opcode::Coalesce, holds, Operand::Constant(1));
            }
            starts.extend(self.filter(rows, holds).rows);
        }
        starts
    }

    /// Makes the [`Recall`]. Returns its steps, itself, and the values of [`Design::of_steps`]. All that reads no
    /// register is computed before it, so that the loop is short.
    fn steps(
        &mut self,
        rows: &Channel,
        table: Option<NodeId>,
        starts: Mask,
        design: &Design,
        horizon: Option<ValueId>,
    ) -> (Channel, NodeId, Vec<Operand>) {
        let (registers, program) = (design.registers.list.len(), Program::new(design.of_steps()));
        // Each step as an expression, and whether it is in the loop. There, columns are the registers and then the
        // values that the row carries.
        let mut built: Vec<(Expr, bool)> = Vec::new();
        let mut carried: Vec<Expr> = Vec::new();
        let mut in_loop = |(expr, is_inside): &(Expr, bool)| {
            if *is_inside || matches!(expr.op(), Op::Constant(_) | Op::Parameter(_)) {
                return expr.clone();
            }
            carried.push(expr.clone());
            Expr::column(registers + carried.len() - 1, expr.span())
        };
        for &(op, span) in &program.steps {
            built.push(match op {
                Op::Column(column) if let Source::Register(r) = design.registers.sources[column] => {
                    (Expr::column(r, span), true)
                }
                _ if op.operands().any(|&step| built[step].1) => {
                    (Expr::new(op.map(|&step| in_loop(&built[step])), span), true)
                }
                _ => (Expr::new(op.map(|&step| built[step].0.clone()), span), false),
            });
        }
        let results: Vec<Expr> = program.results.iter().map(|&step| in_loop(&built[step])).collect();
        let carried = self.expressions(rows, &carried);

        // A constant needs a word too, and should get it outside the loop.
        let mut fixed = Vec::new();
        for (index, result) in results.iter().enumerate() {
            let value = match *result.op() {
                Op::Constant(Some(1)) if index < design.conditions.len() => None,
                Op::Column(column) if column >= registers => Some(carried[column - registers]),
                Op::Constant(_) | Op::Parameter(_) => Some(self.expression(rows, result)),
                _ => None,
            };
            fixed.push(value.map(|value| self.in_slot(rows, value)));
        }
        let carries = carried.iter().filter_map(|operand| operand.value()).chain(fixed.iter().flatten().copied());
        let carries: BTreeSet<ValueId> = carries.chain(horizon).collect();

        let families = self.graph.family();
        carries.iter().for_each(|&value| self.graph.carry_into(value, &families));
        let shown: Vec<ValueId> = (0..registers).map(|_| self.register_word(&families, Home::Anywhere)).collect();
        let columns = shown.iter().copied().map(Operand::Value).chain(carried).collect();
        let (tag, carries) = (self.new_tag(), carries.into_iter().collect());
        let recall =
            self.add(Work::Recall(Recall { table, rows: rows.rows.clone(), starts, carries, steps: tag, shown }));
        let steps = Channel::of(tag, families, columns, None);
        let values = self.expressions(&steps, &results).into_iter().zip(fixed);
        let values = values.map(|(value, fixed)| fixed.map_or(value, Operand::Value)).collect();
        (steps, recall, values)
    }

    /// A register as a word that the next node puts into its tokens.
    fn register_word(&mut self, families: &Families, home: Home) -> ValueId {
        let producer = Some(self.graph.next_node());
        self.graph.value(Value { producer, families: families.clone(), home, may_fault: true })
    }

    /// The keys and the measures of the matches, whose `words` are their registers.
    fn results(
        &mut self,
        mut matches: Channel,
        words: &[ValueId],
        keyed: &Keyed,
        recognize: &Match,
        design: &Design,
    ) -> Result<Channel> {
        let counted = Keyed { channel: matches.clone(), ..keyed.clone() };
        for source in &design.registers.sources {
            let column = match source {
                Source::Register(register) => Operand::Value(words[*register]),
                Source::MatchNumber => {
                    self.total(&counted, Opcode::Count, [Operand::Constant(1), Operand::Null], &Mask::new())
                }
                _ => Operand::Null,
            };
            matches.columns.push(column);
        }
        let mut columns = Vec::new();
        for (key, word) in design.keys.iter().zip(self.key_words(&keyed.channel, &recognize.keys)?) {
            let storage =
                Storage { table: keyed.table, stores_operand: true, reads: matches.rows.clone(), ..Storage::default() };
            columns.push(match key {
                Some(key) => self.expression(&matches, key),
                None => {
                    self.store(&matches, &keyed.fresh, Opcode::Last, [Operand::Value(word), Operand::Null], storage)
                }
            });
        }
        columns.extend(self.expressions(&matches, &design.measures));
        Ok(Channel { columns, ..matches })
    }
}
