//! A partial match does not keep its rows, only a few registers. This rewrites what a condition or a measure asks of
//! those rows, such as `LAST(A.x)` or `SUM(B.y)`, as an expression over the current row and such registers.

use std::collections::BTreeSet;

use weir_bitstreams::settings::Update;
use weir_sql::{
    Aggregate, AggregateKind, Binary, Comparison, Expr, Match, Navigation, Op, Program, Span, Term, Unary, word_range,
};

use crate::ir::Automaton;
use crate::lower::intern::intern;

/// Up to here, `LAST(x, n)` of a whole match is a chain of registers. Further back it is PREV and a count.
const MAX_CHAIN_LENGTH: usize = 2;

/// What a column of the expressions here stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Input(usize),
    /// An expression over the input, so many of the key's rows ago.
    Earlier(Expr, usize),
    /// Counts the key's rows.
    RowNumber,
    /// Before the current row.
    Register(usize),
    MatchNumber,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Register {
    /// Takes in the rows of one variable, or of all.
    Track { update: Update, variable: Option<usize>, operand: Option<Expr> },
    /// A word of a C function's state.
    State(usize),
}

impl Register {
    pub fn is_zeroed(&self) -> bool {
        matches!(self, Register::State(_) | Register::Track { update: Update::Tally | Update::Count, .. })
    }
}

pub struct Registers<'a> {
    recognize: &'a Match,
    automaton: &'a Automaton,
    word_bits: u32,
    /// A chain stops growing once it is longer than this.
    most: usize,
    pub sources: Vec<Source>,
    /// With the place in the query that first asked for each.
    pub list: Vec<(Register, Span)>,
}

impl<'a> Registers<'a> {
    pub fn new(recognize: &'a Match, automaton: &'a Automaton, inputs: usize, word_bits: u32, most: usize) -> Self {
        let sources = (0..inputs).map(Source::Input).collect();
        Registers { recognize, automaton, word_bits, most, sources, list: Vec::new() }
    }

    pub fn column(&mut self, source: Source, span: Span) -> Expr {
        Expr::column(intern(&mut self.sources, source), span)
    }

    pub fn find(&self, register: &Register) -> Option<usize> {
        self.list.iter().position(|(known, _)| known == register)
    }

    pub fn number(&mut self, register: Register, span: Span) -> usize {
        self.find(&register).unwrap_or_else(|| {
            self.list.push((register, span));
            self.list.len() - 1
        })
    }

    pub fn read(&mut self, register: Register, span: Span) -> Expr {
        let number = self.number(register, span);
        self.column(Source::Register(number), span)
    }

    /// The registers that an expression reads.
    pub fn read_by(&self, expr: &Expr) -> BTreeSet<usize> {
        let register =
            |column: usize| if let Source::Register(number) = self.sources[column] { Some(number) } else { None };
        expr.columns().into_iter().filter_map(register).collect()
    }

    /// An expression over the terms, on a row that `taking` is about to take, or with `None` on a finished match.
    pub fn resolve(&mut self, expr: &Expr, taking: Option<usize>) -> Expr {
        let (terms, word_bits) = (&self.recognize.terms, self.word_bits);
        Program::new([expr]).substitute(word_bits, |term, span| self.term(&terms[term], taking, span)).swap_remove(0)
    }

    /// What a row of the variable does to a register.
    pub fn update(&mut self, register: usize, taking: usize) -> (Update, Option<Expr>) {
        match self.list[register].0.clone() {
            Register::Track { update, variable, operand } if self.recognize.includes(variable, taking) => {
                (update, operand)
            }
            Register::Track { .. } => (Update::Keep, None),
            Register::State(field) => match self.new_state(field, taking) {
                Some(value) => (Update::Replace, Some(value)),
                None => (Update::Keep, None),
            },
        }
    }

    fn new_state(&mut self, field: usize, taking: usize) -> Option<Expr> {
        let (_, value) = self.recognize.variables[taking].updates.iter().find(|(own, _)| *own == field)?;
        Some(self.resolve(value, Some(taking)))
    }

    fn term(&mut self, term: &Term, taking: Option<usize>, span: Span) -> Expr {
        match term {
            Term::Current(value) => self.track(Update::Replace, None, value.clone(), taking, span),
            Term::Previous { value, rows } => {
                let value = self.earlier(value, *rows);
                self.track(Update::Replace, None, value, taking, span)
            }
            Term::First(first) => self.first(first, taking, span),
            Term::Last(last) => self.last(last, taking, span),
            Term::Aggregate { variable, aggregate } => self.aggregate(*variable, aggregate, taking),
            Term::Classifier => self.classifier(taking, span),
            Term::MatchNumber => self.column(Source::MatchNumber, span),
            Term::State(field) => self.read(Register::State(*field), span),
            Term::StateAfter { variable, field } => {
                // Only a measure reads it, so each member of a subset has a register, and the latest row's counts.
                let members =
                    (0..self.recognize.variables.len()).filter(|&own| self.recognize.includes(Some(*variable), own));
                let mut after = None;
                for member in Vec::from_iter(members) {
                    let value =
                        self.new_state(*field, member).unwrap_or_else(|| self.read(Register::State(*field), span));
                    let own = self.track(Update::Replace, Some(member), value, taking, span);
                    after = Some(after.map_or(own.clone(), |otherwise| {
                        let label = self.label(Some(*variable), span);
                        self.build(Op::If(self.compare(Comparison::Equal, label, member, span), own, otherwise), span)
                    }));
                }
                after.expect("a subset has a variable")
            }
        }
    }

    fn earlier(&mut self, value: &Expr, rows: usize) -> Expr {
        if rows == 0 { value.clone() } else { self.column(Source::Earlier(value.clone(), rows), value.span()) }
    }

    fn first(&mut self, first: &Navigation, taking: Option<usize>, span: Span) -> Expr {
        let value = self.earlier(&first.value, first.back);
        if first.offset == 0 {
            return self.track(Update::Open, first.variable, value, taking, span);
        }
        let passed = self.count(first.variable, None, span);
        let is_wanted = self.compare(Comparison::Equal, passed, first.offset, span);
        let only_there = self.build(Op::If(is_wanted, value, Expr::constant(None, span)), span);
        self.track(Update::First, first.variable, only_there, taking, span)
    }

    fn last(&mut self, last: &Navigation, taking: Option<usize>, span: Span) -> Expr {
        if last.variable.is_none() && last.offset > MAX_CHAIN_LENGTH {
            let value = self.earlier(&last.value, last.back + last.offset);
            let (value, rows) =
                (self.track(Update::Replace, None, value, taking, span), self.count(None, taking, span));
            let is_inside = self.compare(Comparison::Greater, rows, last.offset, span);
            return self.build(Op::If(is_inside, value, Expr::constant(None, span)), span);
        }
        let mut value = self.earlier(&last.value, last.back);
        for _ in 0..last.offset.min(self.most + 1) {
            value = self.track(Update::Replace, last.variable, value, None, span);
        }
        self.track(Update::Replace, last.variable, value, taking, span)
    }

    fn aggregate(&mut self, variable: Option<usize>, aggregate: &Aggregate, taking: Option<usize>) -> Expr {
        let Aggregate { kind, argument, filter, span, .. } = aggregate.clone();
        let filtered = |filter| self.build(Op::If(filter, argument.clone(), Expr::constant(None, span)), span);
        let argument = filter.map_or(argument.clone(), filtered);
        let update = match kind {
            AggregateKind::Count if argument.as_constant().flatten().is_some() => {
                return self.count(variable, taking, span);
            }
            AggregateKind::Count => Update::Count,
            AggregateKind::Sum => Update::Sum,
            AggregateKind::Min => Update::Least,
            AggregateKind::Max => Update::Greatest,
            AggregateKind::First => Update::First,
            AggregateKind::Last => Update::Last,
            kind => unreachable!("a pattern keeps {kind:?} in its state fields"),
        };
        self.track(update, variable, argument, taking, span)
    }

    fn count(&mut self, variable: Option<usize>, taking: Option<usize>, span: Span) -> Expr {
        let before = self.read(Register::Track { update: Update::Tally, variable, operand: None }, span);
        let more = Expr::constant(Some(self.takes_in(variable, taking).into()), span);
        self.build(Op::Binary(Binary::Add, before, more), span)
    }

    /// The number of the latest row's variable, among the rows of one or of all.
    fn label(&mut self, variable: Option<usize>, span: Span) -> Expr {
        self.read(Register::Track { update: Update::Label, variable, operand: None }, span)
    }

    fn classifier(&mut self, taking: Option<usize>, span: Span) -> Expr {
        let name = |variable: usize| Expr::constant(Some(self.recognize.variables[variable].classifier), span);
        let last = (0..self.recognize.variables.len()).filter(|&variable| self.automaton.may_close(variable));
        let mut names: Vec<(usize, Expr)> = match taking {
            Some(variable) => return name(variable),
            None => last.map(|variable| (variable, name(variable))).collect(),
        };
        let otherwise = names.pop_if(|_| !self.automaton.start_accepts).map(|(_, name)| name);
        names.into_iter().fold(otherwise.unwrap_or(Expr::constant(None, span)), |otherwise, (variable, name)| {
            let label = self.label(None, span);
            self.build(Op::If(self.compare(Comparison::Equal, label, variable, span), name, otherwise), span)
        })
    }

    /// A register's value once it has taken in the current row. The pipeline updates registers only after the
    /// conditions, so a condition has to do so for itself.
    fn track(
        &mut self,
        update: Update,
        variable: Option<usize>,
        operand: Expr,
        taking: Option<usize>,
        span: Span,
    ) -> Expr {
        let register = Register::Track { update, variable, operand: Some(operand.clone()) };
        let Some(taking) = taking.filter(|_| self.takes_in(variable, taking)) else { return self.read(register, span) };
        let is_first = !self.automaton.may_continue(taking);
        match update {
            Update::Replace => return operand,
            Update::Open if variable.is_none() && !self.automaton.may_open(taking) => return self.read(register, span),
            _ if is_first && update != Update::Count => return operand,
            _ => {}
        }
        let before = self.read(register, span);
        let label = (update == Update::Open).then(|| self.label(variable, span));
        let binary = |op, a: &Expr, b: &Expr| self.build(Op::Binary(op, a.clone(), b.clone()), span);
        let is_null = |value: &Expr| self.build(Op::Unary(Unary::IsNull, value.clone()), span);
        let either = binary(Binary::Coalesce, &before, &operand);
        // A neutral value for a NULL operand is found before the loop, which leaves two steps within it.
        let both = |op, neutral: i64| {
            let known = binary(Binary::Coalesce, &operand, &Expr::constant(Some(neutral), span));
            binary(Binary::Coalesce, &binary(op, &before, &known), &operand)
        };
        let words = word_range(self.word_bits);
        match (update, label) {
            (_, Some(label)) => self.build(Op::If(is_null(&label), operand, before), span),
            (Update::Count, _) => {
                binary(Binary::Add, &before, &self.build(Op::Unary(Unary::Not, is_null(&operand)), span))
            }
            (Update::Sum, _) => both(Binary::Add, 0),
            (Update::Least, _) => both(Binary::Min, *words.end()),
            (Update::Greatest, _) => both(Binary::Max, *words.start()),
            // The tests for NULL bring out a fault in the side that is not taken.
            (Update::First, _) => self.build(Op::If(is_null(&operand), before, either), span),
            (Update::Keep | Update::Replace | Update::Open | Update::Label | Update::Tally, _) => {
                unreachable!("{update:?} is no aggregate")
            }
            (Update::Last, _) => {
                self.build(Op::If(is_null(&before), operand.clone(), binary(Binary::Coalesce, &operand, &before)), span)
            }
        }
    }

    fn compare(&self, comparison: Comparison, value: Expr, number: usize, span: Span) -> Expr {
        self.build(Op::Binary(Binary::Compare(comparison), value, Expr::constant(Some(number as i64), span)), span)
    }

    fn build(&self, op: Op<Expr>, span: Span) -> Expr {
        Expr::folded(op, span, self.word_bits)
    }

    /// Whether a row that `taking` takes is among those of `variable`, or of all.
    fn takes_in(&self, variable: Option<usize>, taking: Option<usize>) -> bool {
        taking.is_some_and(|taking| self.recognize.includes(variable, taking))
    }
}
