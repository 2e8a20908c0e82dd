//! Aggregates. Each becomes one or more slots, which an operator later fills.

use super::arithmetic::{QUOTIENT_SCALE, computed};
use super::scope::{Clause, Partition, Scope, Slot};
use super::table::FromWindow;
use super::typed::{BIGINT, BOOLEAN, DOUBLE, Kind, Typed};
use super::{Binder, Result, statistics, text};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::{self, Arithmetic, Call};
use crate::{
    Aggregate, AggregateKind, Binary, Expr, Frame, Op, OverFunction, Rounding, Span, Term, Type, Unary, conjunct,
    double, word_range,
};

pub const NAMES: [&str; 7] = ["COUNT", "SUM", "MIN", "MAX", "AVG", "FIRST_VALUE", "LAST_VALUE"];
/// Those that give a value of the row in which another is greatest or least.
pub const SELECTIONS: [&str; 4] = ["ARG_MAX", "MAX_BY", "ARG_MIN", "MIN_BY"];

/// The rows that an aggregate sees.
#[derive(Clone)]
enum Rows {
    Window,
    Frame(Partition, Frame),
    Variable(Option<usize>),
}

/// One call of an aggregate.
pub struct Aggregation<'b, 'a, 's, 'q> {
    pub binder: &'b Binder<'a>,
    pub span: Span,
    scope: &'s mut Scope<'q>,
    rows: Rows,
    filter: Option<Expr>,
    distinct: Vec<Expr>,
}

impl Binder<'_> {
    pub(super) fn aggregate(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Result<Typed> {
        let count = 1 + usize::from(SELECTIONS.contains(&name) || statistics::takes_pairs(name));
        self.arity(call, count, count)?;
        let span = call.span;
        let ((arguments, filter), rows) = if let Some(window) = &call.over {
            let (partition, frame) = self.frame(scope, window, span)?;
            let clause = Clause { name: "a window function's argument", over: false, ..scope.clause };
            (scope.within(clause, |scope| self.operands(scope, name, call))?, Rows::Frame(partition, frame))
        } else if scope.pattern.is_some() {
            let (operands, variable) =
                self.on_one_row(scope, span, |binder, scope| binder.operands(scope, name, call))?;
            (operands, Rows::Variable(variable))
        } else if !scope.clause.aggregates {
            let error = self.error(span, format!("an aggregate cannot stand in {}", scope.clause.name));
            return Err(error.hint((scope.clause.name == "WHERE").then_some(Hint::UseHaving)));
        } else {
            let clause = Clause::plain("an aggregate's argument");
            (scope.within(clause, |scope| self.operands(scope, name, call))?, Rows::Window)
        };
        let mut distinct = Vec::new();
        if call.distinct && !["MIN", "MAX"].contains(&name) {
            self.check_distinct(&rows, scope, name, span)?;
            distinct = arguments.iter().flat_map(Typed::words).map(|word| word.expr).collect();
        }
        let (mut over, argument) = (Aggregation { binder: self, span, scope, rows, filter, distinct }, &arguments[0]);
        match name {
            "COUNT" => over.count(argument),
            "SUM" => over.sum(argument),
            "AVG" => over.mean(argument),
            "MIN" | "MAX" => self.keep_digits_of_row(&arguments, |values| over.extreme(&values[0], name == "MIN")),
            "FIRST_VALUE" | "LAST_VALUE" => {
                let kind = if name == "FIRST_VALUE" { AggregateKind::First } else { AggregateKind::Last };
                let respects_nulls = call.respects_nulls == Some(true);
                self.keep_digits_of_row(&arguments, |values| over.end(kind, &values[0], respects_nulls))
            }
            _ if SELECTIONS.contains(&name) => {
                let key = &arguments[1];
                let key = if key.unrounded.is_some() { self.digits_as_wide(key)? } else { key.clone() };
                self.keep_digits_of_row(&arguments[..1], |values| {
                    over.greatest(&key, Some(&values[0]), name.contains("MIN"))
                })
            }
            _ => over.statistic(name, &arguments),
        }
    }

    /// A value that has been seen stays so until its group ends, so no row may leave a group before the others.
    fn check_distinct(&self, rows: &Rows, scope: &Scope, name: &str, span: Span) -> Result<()> {
        let place = match (rows, &scope.from_window) {
            _ if !["COUNT", "SUM", "AVG"].contains(&name) => name,
            (Rows::Variable(_), _) => "a pattern",
            (Rows::Frame(_, Frame::Rows(_) | Frame::Range(_)), _) => "a frame that slides",
            (Rows::Window, FromWindow::Rows(window)) if window.extent.slides() => "a window of rows that slides",
            _ => return Ok(()),
        };
        Err(self.error(span, format!("DISTINCT in {place} is not supported")))
    }

    /// An aggregate's arguments and its FILTER.
    fn operands(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Result<(Vec<Typed>, Option<Expr>)> {
        let arguments = match &*call.arguments[0].kind {
            ast::Kind::Star(_) if call.distinct => return Err(self.error(call.span, "DISTINCT needs a value, not `*`")),
            ast::Kind::Star(variable) if name == "COUNT" && (variable.is_none() || scope.pattern.is_some()) => {
                variable.iter().try_for_each(|variable| self.count_rows_of(scope, variable))?;
                vec![Typed::constant(Some(1), BIGINT, call.span)]
            }
            _ => self.exprs(scope, &call.arguments)?,
        };
        if ["SUM", "AVG"].contains(&name) || statistics::NAMES.contains(&name) {
            arguments.iter().try_for_each(|argument| self.require(argument, Type::is_number, "a number"))?;
        } else if ["MIN", "MAX"].contains(&name) || SELECTIONS.contains(&name) {
            let key = &arguments[arguments.len() - 1];
            if !key.kind.is(Type::is_text) || !text::is_ordered_as_words(key.facts) {
                self.require_ordered(key.kind, call.span)?;
            }
        }
        let filter = call.filter.as_ref().map(|filter| self.condition(scope, filter)).transpose()?;
        Ok((arguments, filter.map(|filter| filter.expr)))
    }

    /// How many rows of the window that FROM gives pass WHERE.
    pub(super) fn count_window(&self, scope: &mut Scope, span: Span) -> Result<Typed> {
        let mut over =
            Aggregation { binder: self, span, scope, rows: Rows::Window, filter: None, distinct: Vec::new() };
        over.count(&Typed::constant(Some(1), BIGINT, span))
    }
}

impl Aggregation<'_, '_, '_, '_> {
    /// The value, but NULL where the `other` is.
    pub fn beside(&self, value: &Typed, other: &Typed) -> Result<Typed> {
        let (is_null, null) = (self.binder.is_null(other, self.span), Typed::null(self.span));
        value.map_words(|word| Ok(self.binder.op(Op::If(&is_null, &null, &word), word.kind, self.span)))
    }

    pub fn count(&mut self, argument: &Typed) -> Result<Typed> {
        let one = Typed::constant(Some(1), BIGINT, self.span);
        let word = if argument.kind.length().is_some() { self.beside(&one, argument)? } else { argument.clone() };
        self.slot(AggregateKind::Count, &[word])
    }

    pub fn sum(&mut self, argument: &Typed) -> Result<Typed> {
        let (binder, span) = (self.binder, self.span);
        match argument.kind {
            DOUBLE => self.slot(AggregateKind::FloatSum, &argument.words()),
            kind if kind.is(Type::is_wide) => binder.wide_total(argument, |part| self.sum(part), span),
            _ if argument.unrounded.is_some() => {
                binder.sum_of_quotient(argument, |part| self.sum(&part.words()[0]), span)
            }
            _ => self.slot(AggregateKind::Sum, &argument.words()),
        }
    }

    fn mean(&mut self, argument: &Typed) -> Result<Typed> {
        let (binder, span, total, count) = (self.binder, self.span, self.sum(argument)?, self.count(argument)?);
        if argument.unrounded.is_some() || argument.kind == DOUBLE || argument.kind.is_compound() {
            return binder.arithmetic(Arithmetic::Divide, total, count, span);
        }
        let kind = Kind::decimal(QUOTIENT_SCALE.max(argument.kind.ty().scale()));
        let mut mean = binder.divide(&total, &count, kind, Rounding::HalfAway, span)?;
        let Facts { low, high, .. } = binder.rescale(argument, kind, Rounding::HalfAway, span)?.facts;
        (mean.facts.low, mean.facts.high, mean.span) = (low, high, span);
        Ok(binder.keep_digits(mean, &total, &count))
    }

    fn extreme(&mut self, argument: &Typed, is_least: bool) -> Result<Typed> {
        if argument.kind.is_compound() {
            return self.greatest(argument, None, is_least);
        }
        self.slot(if is_least { AggregateKind::Min } else { AggregateKind::Max }, std::slice::from_ref(argument))
    }

    /// First or Last. The elements of an array come from one row, so each respects its NULLs.
    fn end(&mut self, kind: AggregateKind, argument: &Typed, respects_nulls: bool) -> Result<Typed> {
        let (binder, span) = (self.binder, self.span);
        let element = |element: Typed| {
            let mut value = element.map_words(|word| self.slot(kind, &[word]))?;
            if respects_nulls || argument.kind.length().is_some() {
                let is_null = binder.unary(Unary::IsNull, &element, BOOLEAN, span);
                let is_null = if respects_nulls { is_null } else { self.beside(&is_null, argument)? };
                value = binder.choose(&[self.slot(kind, &[is_null])?], vec![Typed::null(span), value], span)?;
            }
            Ok(value.words())
        };
        let words = argument.elements().into_iter().map(element).collect::<Result<Vec<_>>>()?;
        Ok(Typed::of_words(&words.concat(), argument.kind, span))
    }

    /// The greatest `key`, or with `is_least` the least, or the `value` of the first row that has it. Rows in which either is
    /// NULL do not count.
    fn greatest(&mut self, key: &Typed, value: Option<&Typed>, is_least: bool) -> Result<Typed> {
        let (binder, span) = (self.binder, self.span);
        if value.is_some_and(|value| value.kind.length().is_some()) {
            return Err(
                binder.error(span, format!("{} cannot give an array; give it each element", binder.quote(span)))
            );
        }
        let ordered = |(index, word): (usize, Typed)| binder.ordered_word(&word, index > 0, is_least, span);
        let known = value.map_or(Ok(key.clone()), |value| self.beside(key, value))?;
        let mut arguments: Vec<Typed> = known.words().into_iter().enumerate().map(ordered).collect();
        let keys = arguments.len();
        arguments.extend(value.map(|value| self.beside(value, key)).transpose()?.iter().flat_map(Typed::words));
        let kind = AggregateKind::Greatest { keys: keys as u8, words: arguments.len() as u8, word: 0 };
        let words = (0..arguments.len()).map(|word| self.slot(kind.with_word(word), &arguments));
        let mut words = words.collect::<Result<Vec<_>>>()?;
        Ok(match value {
            Some(value) => Typed::of_words(&words.split_off(keys), value.kind, span),
            None => Typed::of_words(&Vec::from_iter(words.into_iter().enumerate().map(ordered)), key.kind, span),
        })
    }

    /// The most rows that it can see.
    pub fn most_rows(&self) -> i64 {
        let size = match (&self.rows, &self.scope.from_window) {
            (Rows::Frame(_, Frame::Rows(count)), _) => Some(*count),
            (Rows::Window, FromWindow::Rows(window)) => window.extent.size(),
            _ => None,
        };
        size.map_or(*word_range(self.binder.bits()).end(), |size| size as i64)
    }

    /// Each of the `arguments` is one word.
    pub fn slot(&mut self, kind: AggregateKind, arguments: &[Typed]) -> Result<Typed> {
        let (argument, span, mut filter) = (&arguments[kind.word()], self.span, self.filter.clone());
        if let (Rows::Window, Some(seen)) = (&self.rows, self.scope.from_window.seen()) {
            filter = conjunct::all(&[seen.clone()].into_iter().chain(filter).collect::<Vec<_>>());
        }
        let count = Facts { nullable: false, faulty: argument.facts.faulty, ..Facts::within(0..=self.most_rows()) };
        let (facts, result) = match kind {
            AggregateKind::Count => (count, BIGINT),
            AggregateKind::Sum => {
                let total = Facts::of(Op::Binary(Binary::Multiply, argument.facts, count), self.binder.bits());
                (Facts { nullable: true, ..total }, computed(argument.kind))
            }
            AggregateKind::FloatSum | AggregateKind::Moments { .. } => {
                (Facts { faulty: true, ..Facts::within(double::RANGE) }, DOUBLE)
            }
            _ => (Facts { nullable: true, ..argument.facts }, argument.kind),
        };
        let counts_rows = kind == AggregateKind::Count && !argument.facts.nullable && !argument.facts.faulty;
        let argument = if counts_rows { Expr::constant(Some(1), span) } else { arguments[0].expr.clone() };
        let others = arguments[1..].iter().map(|other| other.expr.clone()).collect();
        let aggregate = Aggregate { kind, argument, others, filter, distinct: self.distinct.clone(), span };
        // In a pattern, a fault of the filter becomes the aggregate's value.
        let faulty = facts.faulty || matches!(self.rows, Rows::Variable(_)) && aggregate.filter.is_some();
        let slot = match self.rows.clone() {
            Rows::Window => Slot::Aggregate(aggregate),
            Rows::Frame(partition, frame) => Slot::Over(partition, OverFunction::Aggregate(aggregate, frame)),
            Rows::Variable(variable) => Slot::Term(Term::Aggregate { variable, aggregate }),
        };
        self.binder.slot(self.scope, slot, Facts { faulty, ..facts }, result, span)
    }
}
