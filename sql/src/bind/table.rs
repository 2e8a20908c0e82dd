//! One table in FROM, and the window that it comes with.

use super::period::{Calendar, Period};
use super::relation::{Field, Relation};
use super::scope::Scope;
use super::typed::{BIGINT, Kind, Typed};
use super::{Binder, Result};
use crate::hint::Hint;
use crate::syntax::ast::{self, Arithmetic, Name, Source};
use crate::{Expr, Frame, RowExtent, Span, Stream, TimeExtent, Type, names};

/// The window that a table's aggregates see.
#[derive(Clone, Debug)]
pub enum FromWindow {
    None,
    Time(Box<TimeWindowSpec>),
    Rows(RowWindowSpec),
}

impl FromWindow {
    /// WHERE, if it only says which of a window's rows the aggregates see.
    pub fn seen(&self) -> Option<&Expr> {
        match self {
            FromWindow::Rows(window) => window.seen.as_ref(),
            FromWindow::Time(window) if let Shape::Session { seen, .. } = &window.shape => seen.as_ref(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Shape {
    Fixed,
    /// A HOP whose rows count only up to the end of their period. That is as long as the window, and one starts at `origin`.
    Cumulating {
        origin: i64,
    },
    /// The size is the gap. In FROM it has its own `partition`, and every row holds a session open.
    Session {
        partition: Option<Vec<Expr>>,
        seen: Option<Expr>,
    },
}

#[derive(Clone, Debug)]
pub struct TimeWindowSpec {
    pub shape: Shape,
    pub size: i64,
    pub slide: i64,
    /// From 0 to below `slide`.
    pub offset: i64,
    /// The periods that it stands for. If their lengths differ, it is longer than its slide.
    pub calendar: Option<Calendar>,
    /// The key of GROUP BY that is the period's start, if that has made the window.
    pub key: Option<Typed>,
    /// The time column.
    pub time: Typed,
    /// The bracket's PARTITION BY. `None` for TUMBLE and HOP, whose GROUP BY must name the window.
    pub bracket: Option<Vec<Typed>>,
    /// Its spelling, if it is a call in GROUP BY.
    pub written: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct RowWindowSpec {
    pub keys: Vec<Expr>,
    pub extent: Extent,
    /// WHERE, which says which rows the aggregates see.
    pub seen: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Extent {
    /// A row for each input row.
    Sliding(Frame),
    Closing(RowExtent),
}

impl Extent {
    /// Whether a row may be in several windows.
    pub fn slides(&self) -> bool {
        match *self {
            Extent::Sliding(frame) => frame != Frame::Unbounded,
            Extent::Closing(RowExtent::Tuples { size, advance }) => size != advance,
            Extent::Closing(RowExtent::Until(_)) => false,
        }
    }

    /// The most rows in a window.
    pub fn size(&self) -> Option<usize> {
        match self {
            Extent::Sliding(Frame::Rows(size)) | Extent::Closing(RowExtent::Tuples { size, .. }) => Some(*size),
            _ => None,
        }
    }
}

pub const WINDOW_COLUMNS: [&str; 2] = ["window_start", "window_end"];

impl TimeWindowSpec {
    pub fn new(size: i64, slide: i64, time: Typed, span: Span) -> Self {
        let (offset, calendar, key, bracket, written) = Default::default();
        TimeWindowSpec { shape: Shape::Fixed, size, slide, offset, calendar, key, time, bracket, written, span }
    }

    pub fn extent(&self) -> TimeExtent {
        match self.shape {
            Shape::Session { .. } => TimeExtent::Session { gap: self.size },
            _ => TimeExtent::Fixed { size: self.size, slide: self.slide, offset: self.offset },
        }
    }

    /// Its periods, if their lengths differ.
    pub fn uneven(&self) -> Option<&Calendar> {
        self.calendar.as_ref().filter(|_| self.size != self.slide)
    }

    /// The kind of `window_start` and `window_end`.
    pub fn kind(&self) -> Kind {
        if self.time.kind.is(Type::is_integer) { BIGINT } else { self.time.kind }
    }
}

impl Binder<'_> {
    /// The fields of the relation are its node's columns, in order.
    pub(super) fn table(&mut self, table: &ast::Table) -> Result<(Relation, FromWindow)> {
        let (mut relation, mut from_window) = self.source(&table.source)?;
        if let Some(alias) = &table.alias {
            relation.fields.iter_mut().for_each(|field| field.table = Some(alias.text.clone()));
        }
        self.rename(&mut relation, &table.columns)?;
        if let Some(bracket) = &table.bracket {
            relation = self.unwindowed(relation, from_window)?;
            from_window = self.bracket(&mut relation, bracket)?;
        }
        Ok((relation, from_window))
    }

    /// For a table that is not the right side of a join.
    pub(super) fn refuse_system_time(&self, table: &ast::Table) -> Result<()> {
        match &table.as_of {
            Some(time) => {
                Err(self.error(time.span, "FOR SYSTEM_TIME AS OF can stand only on the right side of a join"))
            }
            None => Ok(()),
        }
    }

    pub(super) fn rename(&self, relation: &mut Relation, names: &[Name]) -> Result<()> {
        if let Some(last) = names.last().filter(|_| names.len() != relation.fields.len()) {
            let message =
                format!("there must be {} names, one for each column, not {}", relation.fields.len(), names.len());
            return Err(self.error(names[0].span.to(last.span), message));
        }
        relation.fields.iter_mut().zip(names).for_each(|(field, name)| field.name.clone_from(&name.text));
        Ok(())
    }

    fn source(&mut self, source: &Source) -> Result<(Relation, FromWindow)> {
        let relation = match source {
            Source::Named(name) => self.named(name)?,
            Source::Query(query) => self.query(query)?,
            Source::Match(pattern) => self.match_recognize(pattern)?,
            Source::Windowed(windowed) => return self.windowed(windowed),
        };
        Ok((relation, FromWindow::None))
    }

    fn named(&mut self, name: &Name) -> Result<Relation> {
        let own = self.text.tables.iter().rfind(|(known, _)| name.is(known)).map(|(_, relation)| relation.clone());
        let Some(relation) = own.map(Ok).or_else(|| self.subscribe(name)).transpose()? else {
            let earlier = self.plan.publications.iter().flat_map(|publication| &publication.names);
            let known = self.text.tables.iter().map(|(known, _)| known).chain(earlier);
            let error = self.unknown("stream or view", name, known.map(String::as_str));
            return Err(error.hint(self.text.tables.is_empty().then_some(Hint::DeclareStream)));
        };
        let is_running_table =
            |(stream, (known, _)): (&Stream, &(String, Relation))| stream.is_lookup_table() && name.is(known);
        if self.text.query > 0 && self.plan.streams.iter().zip(&self.streams).any(is_running_table) {
            let message = "a lookup table is loaded before the first row, so an added query can read it only through the first query's views";
            return Err(self.error(name.span, message));
        }
        let fields = relation.fields.iter().map(|field| Field { table: Some(name.text.clone()), ..field.clone() });
        Ok(Relation { node: relation.node, fields: fields.collect() })
    }

    fn windowed(&mut self, windowed: &ast::Windowed) -> Result<(Relation, FromWindow)> {
        let (input, _) = self.source(&windowed.input)?;
        let mut scope = Scope { input: Some(input.node), ..Scope::new(input.fields, "DESCRIPTOR") };
        let mut window = self.window_spec(&mut scope, windowed.function, &windowed.arguments, windowed.span)?;
        if let Shape::Session { partition, .. } = &mut window.shape {
            *partition = Some(
                self.keys(&mut scope, &windowed.partition)?.iter().flat_map(Typed::words).map(|key| key.expr).collect(),
            );
        }
        Ok((
            Relation { node: scope.input.unwrap_or(input.node), fields: scope.fields },
            FromWindow::Time(Box::new(window)),
        ))
    }

    pub(super) fn positive(&self, ticks: i64, span: Span) -> Result<i64> {
        if ticks > 0 {
            Ok(ticks)
        } else {
            Err(self.error(span, format!("a window must be longer than {}", self.quote(span))))
        }
    }

    fn bracket(&mut self, input: &mut Relation, bracket: &ast::Bracket) -> Result<FromWindow> {
        let span = bracket.span;
        let mut scope = Scope::new(input.fields.clone(), "a window's brackets");
        let keys: Vec<Typed> = self.keys(&mut scope, &bracket.partition)?.iter().flat_map(Typed::words).collect();
        let extent = match &bracket.extent {
            ast::Extent::Time { size, advance } => {
                let (node, column) = self.timed_by_default(input.node, span)?;
                input.node = node;
                let time = self.columns_of(node, span).swap_remove(column).1;
                let mut length = |length: &ast::Expr| {
                    let ticks = self.bracket_duration(length, time.kind.ty())?;
                    self.positive(ticks, length.span)
                };
                let size = length(size)?;
                let slide = advance.as_ref().map_or(Ok(size), length)?;
                self.check_overlap(size, slide, span)?;
                return Ok(FromWindow::Time(Box::new(TimeWindowSpec {
                    bracket: Some(keys),
                    ..TimeWindowSpec::new(size, slide, time, span)
                })));
            }
            ast::Extent::Tuples { size, advance } => {
                let size = self.rows(size, 1)?;
                let advance = advance.as_ref().map_or(Ok(size), |advance| self.rows(advance, 1))?;
                Extent::Closing(RowExtent::Tuples { size, advance })
            }
            ast::Extent::Until(condition) => {
                Extent::Closing(RowExtent::Until(self.condition(&mut scope, condition)?.expr))
            }
            ast::Extent::Rows(Some(rows)) => Extent::Sliding(Frame::Rows(self.rows(rows, 1)?)),
            ast::Extent::Rows(None) => Extent::Sliding(Frame::Unbounded),
        };
        let keys = keys.into_iter().map(|key| key.expr).collect();
        Ok(FromWindow::Rows(RowWindowSpec { keys, extent, seen: None, span }))
    }

    /// The start and end of the one window that a row is in. The text at `span` needs them.
    pub(super) fn bounds_of_row(&self, window: &TimeWindowSpec, span: Span) -> Result<[Typed; 2]> {
        if let Some(calendar) = window.uneven() {
            return self.period_of_row(window, calendar, span);
        }
        if let Shape::Session { .. } = window.shape {
            let error = self.error(span, "a session's bounds are known only when it closes, so it must be aggregated");
            return Err(error.hint(Hint::GroupByWindow));
        }
        if window.slide != window.size {
            let error =
                self.error(span, "a row is in several of these windows, or in none, so they must be aggregated");
            return Err(error.hint(Hint::GroupByWindow));
        }
        self.period_bounds(Period::Ticks { length: window.size, origin: window.offset }, &window.time, span)
    }

    /// The last millisecond of a window, or where a word cannot hold that, its last tick.
    pub(super) fn window_time(&self, end: Typed, span: Span) -> Result<Typed> {
        let before = match end.kind.ty() {
            Type::Timestamp { .. } if self.bits() == 64 => Kind::Interval(Type::Timestamp { precision: 3 }),
            ty if ty.is_time() => Kind::Interval(ty),
            _ => BIGINT,
        };
        self.arithmetic(Arithmetic::Subtract, end, Typed::constant(Some(1), before, span), span)
    }

    /// A table whose rows are used one by one. Only TUMBLE allows that, and then adds its two columns.
    pub(super) fn unwindowed(&mut self, relation: Relation, from_window: FromWindow) -> Result<Relation> {
        let span = match from_window {
            FromWindow::None => return Ok(relation),
            FromWindow::Time(window) if window.bracket.is_none() => {
                let span = window.span;
                let table = relation.fields.first().and_then(|field| field.table.clone());
                let kept = relation
                    .fields
                    .iter()
                    .filter(|field| !WINDOW_COLUMNS.iter().any(|bound| names::same(bound, &field.name)));
                let bounds = WINDOW_COLUMNS.map(String::from).into_iter().zip(self.bounds_of_row(&window, span)?);
                let values = kept.map(|field| (field.name.clone(), field.value(span))).chain(bounds).collect();
                let mut relation = self.project(relation.node, values, span)?;
                relation.fields.iter_mut().for_each(|field| field.table.clone_from(&table));
                return Ok(relation);
            }
            FromWindow::Time(window) => window.span,
            FromWindow::Rows(window) => window.span,
        };
        let error = self.error(span, format!("the window {} cannot stand here", self.quote(span)));
        Err(error.hint(Hint::AggregateFirst))
    }
}
