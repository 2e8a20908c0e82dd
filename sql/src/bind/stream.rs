//! CREATE STREAM.

use std::collections::BTreeMap;
use std::ops::Range;

use super::relation::{Field, Relation};
use super::scope::Scope;
use super::typed::{Kind, Typed};
use super::{Binder, Result, connector};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::{self, Arithmetic, Kind as Syntax, Name};
use crate::{Column, Expr, MessageLayout, Op, Operator, Program, Rounding, Span, Stream, Type, binary};

pub const OPTIONS: [&str; 12] = [
    "path",
    "format",
    "header",
    "skip",
    "delimiter",
    "quote",
    "decimal",
    "null",
    "time-format",
    "time-zone",
    "idle-timeout",
    "connector",
];

impl Binder<'_> {
    pub(super) fn stream(&mut self, declaration: &ast::Stream) -> Result<()> {
        let name = &declaration.name;
        self.check_width(declaration.columns.len() + declaration.computed.len(), name.span)?;
        let computed = declaration.computed.iter().map(|(_, name, _)| name);
        self.distinct("a column", declaration.columns.iter().map(|(name, _)| name).chain(computed))?;
        if let Some(index) = self.plan.streams[..self.running.0].iter().position(|stream| name.is(&stream.name)) {
            return self.check_against_running(declaration, index);
        }
        self.require_new_table(name)?;
        let run = |(name, ty): &(Name, Option<ast::ColumnType>)| match *ty {
            Some((ty, length)) => Ok(Column::run(&name.text, ty, length)),
            None => Err(self.error(name.span, format!("the column {} needs a type", self.quote(name.span)))),
        };
        let mut columns = declaration.columns.iter().map(run).collect::<Result<Vec<_>>>()?.concat();
        self.check_width(columns.len(), name.span)?;
        if columns.is_empty() {
            return Err(self.error(name.span, "a stream needs at least one column"));
        }
        let mut view = self.computed_view(declaration, &columns)?;
        let computed = Vec::from_iter(self.store_computed_time(declaration, &mut columns, &mut view)?);
        let watermark = self.watermark(declaration, &columns)?;
        let mut key = Vec::new();
        // With a WATERMARK, its rows are versions, and a key comes again.
        for name in declaration.key.iter().filter(|_| watermark.is_none()) {
            let first = self.column_named(&columns[..columns.len() - computed.len()], name)?;
            key.extend(first..first + columns[first].words());
        }
        // The wall clock is the time of a stream that names no other.
        let time = watermark.map(|(time, _)| time).or(computed.first().map(|_| columns.len() - 1));
        let settled = if key.is_empty() { time.map(Some) } else { Some(None) };
        let stream = Stream {
            name: name.text.clone(),
            columns,
            view,
            computed,
            is_table: declaration.is_table,
            key,
            time: None,
            delay: watermark.map_or(0, |(_, delay)| delay),
            options: self.options(declaration)?,
            read: false,
            used: Vec::new(),
            span: name.span,
        };
        MessageLayout::of(&stream).map_err(|(key, problem)| {
            let option = declaration.options.iter().find(|(own, _)| own.is(key));
            self.error(option.map_or(name.span, |(_, value)| value.span), problem)
        })?;
        self.add_stream(stream, settled)
    }

    /// All declared columns over the `stored` ones, or nothing if none is computed.
    fn computed_view(&mut self, declaration: &ast::Stream, stored: &[Column]) -> Result<Vec<(Column, Expr)>> {
        let Some((_, first, _)) = declaration.computed.first() else { return Ok(Vec::new()) };
        let mut scope = Scope::of_declaration(self.stored_fields(stored), "a computed column");
        let mut view: Vec<_> = scope.fields.iter().map(|own| (own.name.clone(), own.value(first.span))).collect();
        for (earlier, (place, name, value)) in declaration.computed.iter().enumerate() {
            let value = self.expr(&mut scope, value)?;
            self.require_storable(&value)?;
            view.insert(place + earlier, (name.text.clone(), value));
        }
        let columns = Field::row(&view).into_iter().flat_map(|field| field.made()).map(|(column, _)| column);
        Ok(columns.zip(view.iter().flat_map(|(_, value)| value.words()).map(|word| word.expr)).collect())
    }

    /// If WATERMARK names a computed column, or there is none and one is PROCTIME(), makes it the last of `columns`, and gives its value.
    fn store_computed_time(
        &self,
        declaration: &ast::Stream,
        columns: &mut Vec<Column>,
        view: &mut [(Column, Expr)],
    ) -> Result<Option<Expr>> {
        let is_computed = |name: &&Name| declaration.computed.iter().any(|(_, own, _)| name.is(&own.text));
        let is_clock = |(.., value): &&(usize, Name, ast::Expr)| matches!(&*value.kind, Syntax::Call(call) if call.name.is("PROCTIME"));
        let clock =
            declaration.computed.iter().find(is_clock).map(|(_, name, _)| name).filter(|_| declaration.key.is_empty());
        let Some(name) = declaration.watermark.as_ref().map(|(name, _)| name).or(clock).filter(is_computed) else {
            return Ok(None);
        };
        let (column, value) = view.iter_mut().find(|(column, _)| name.is(&column.name)).expect("the view has them all");
        let is_unfit = |(op, _): &(Op<usize>, Span)| matches!(op, Op::Parameter(_));
        if let Some((_, span)) = Program::new([&*value]).steps.into_iter().find(is_unfit) {
            return Err(self.error(span, "a time column cannot be computed from a parameter"));
        }
        columns.push(column.clone());
        Ok(Some(std::mem::replace(value, Expr::column(columns.len() - 1, name.span))))
    }

    /// Takes over a stream of a running query, whose time column is settled.
    pub(super) fn adopt_stream(&mut self, stream: &Stream) -> Result<()> {
        self.add_stream(Stream { read: false, ..stream.clone() }.declared_at(Span::default()), Some(stream.time))
    }

    pub(super) fn stored_fields(&self, columns: &[Column]) -> Vec<Field> {
        let field = |(column, words): (&Column, Range<usize>)| {
            Field::new(&column.name, words.start, Facts::within(column.ty.range(self.bits())), Kind::of(column))
        };
        Column::runs(columns).map(field).collect()
    }

    /// With its time column, or that it has none, if that is `settled`.
    fn add_stream(&mut self, stream: Stream, settled: Option<Option<usize>>) -> Result<()> {
        let (mut fields, span) = (self.stored_fields(&stream.columns), stream.span);
        let scan = Operator::Scan(self.plan.streams.len());
        let node = self.node(scan, Vec::new(), fields.iter().flat_map(Field::made).collect(), span)?;
        fields.retain(|field| field.column < stream.stored().len());
        if let Some(time) = settled {
            self.graph.fix_time(node, time);
        }
        let word = |(column, expr): &(Column, Expr)| {
            let facts = Facts::of_expr(expr, |column| self.graph.properties[node][column].facts, self.bits());
            Typed::new(expr.clone(), facts, Kind::Of(column.ty), span)
        };
        let (columns, words): (Vec<_>, Vec<_>) = stream.view.iter().map(|own| (own.0.clone(), word(own))).unzip();
        let value = |(column, run): (&Column, Range<usize>)| {
            (column.name.clone(), Typed::of_words(&words[run], Kind::of(column), span))
        };
        let view: Vec<_> = Column::runs(&columns).map(value).collect();
        let relation = if view.is_empty() { Relation { node, fields } } else { self.project(node, view, span)? };
        self.text.tables.push((stream.name.clone(), relation.clone()));
        self.streams.push((stream.name.clone(), relation));
        self.plan.streams.push(stream);
        Ok(())
    }

    fn column_named(&self, columns: &[Column], name: &Name) -> Result<usize> {
        let index = columns.iter().position(|column| name.is(&column.name));
        index.ok_or_else(|| self.unknown("column", name, columns.iter().map(|column| column.name.as_str())))
    }

    /// The time column and the delay.
    fn watermark(&mut self, declaration: &ast::Stream, columns: &[Column]) -> Result<Option<(usize, i64)>> {
        let Some((name, watermark)) = &declaration.watermark else { return Ok(None) };
        let time = self.column_named(columns, name)?;
        let ty = columns[time].ty;
        if !ty.suits_a_time_column() || columns[time].length.is_some() {
            let ty = columns[time].type_name();
            return Err(
                self.error(name.span, format!("a time column must be a TIMESTAMP, a DATE or an integer, not {ty}"))
            );
        }
        let is_time =
            |expr: &ast::Expr| matches!(&*expr.kind, Syntax::Column { table: None, name: own } if own.is(&name.text));
        match &*watermark.kind {
            _ if is_time(watermark) => Ok(Some((time, 0))),
            Syntax::Arithmetic(first, rest)
                if is_time(first)
                    && let [(Arithmetic::Subtract, delay)] = &rest[..] =>
            {
                Ok(Some((time, self.duration(delay, ty, Some(Rounding::Floor))?)))
            }
            _ => Err(self.error(watermark.span, format!("a watermark must be `{0}`, or `{0} - delay`", name.text))),
        }
    }

    fn options(&self, declaration: &ast::Stream) -> Result<BTreeMap<String, String>> {
        let options = connector::translate(&declaration.options);
        self.distinct("an option", options.iter().map(|(key, _)| key))?;
        let known = || OPTIONS.into_iter().chain(binary::OPTIONS);
        let option = |(key, value): &(Name, Name)| match known().find(|known| key.is(known)) {
            Some("time-zone") => self.zone(value).map(|_| ("time-zone".to_owned(), value.text.clone())),
            Some(known) => Ok((known.to_owned(), value.text.clone())),
            None => Err(self.unknown("option", key, known())),
        };
        options.iter().map(option).collect()
    }

    /// The running declaration holds, with its files; this one may repeat any part of it.
    fn check_against_running(&mut self, declaration: &ast::Stream, index: usize) -> Result<()> {
        let running = self.plan.streams[index].clone();
        for (_, name, value) in &declaration.computed {
            let value = self
                .expr(&mut Scope::of_declaration(self.stored_fields(&running.columns), "a computed column"), value)?;
            let is_same = |(column, own): &(Column, Expr)| {
                let is_time = own.as_column().is_some_and(|own| Some(own) == running.time);
                name.is(&column.name)
                    && (*own == value.words()[0].expr || is_time && running.computed.first() == Some(&value.expr))
            };
            if !running.view.iter().any(is_same) {
                return Err(
                    self.error(name.span, format!("the running query does not compute {} so", self.quote(name.span)))
                );
            }
        }
        for (name, ty) in &declaration.columns {
            let running = running.columns[self.column_named(&running.columns, name)?].type_name();
            let declared = ty.map(|(ty, length)| Column { length, ..Column::new("", ty) }.type_name());
            if let Some(ty) = declared.filter(|ty| *ty != running) {
                let message = format!("{} must be {running}, as in the running query, not {ty}", self.quote(name.span));
                return Err(self.error(name.span, message));
            }
        }
        let watermark = self.watermark(declaration, &running.columns)?;
        if let Some((name, _)) = &declaration.watermark
            && watermark != running.time.map(|time| (time, running.delay))
        {
            let error = self.error(name.span, "the running query gives this stream another time column or delay");
            return Err(error.hint(running.time.map(|_| Hint::ShareWatermark)));
        }
        self.plan.streams[index].span = declaration.name.span;
        self.options(declaration).map(drop)
    }

    /// Refuses a used column of which hardly any value would fit the word.
    pub(super) fn check_word_fits_streams(&self) -> Result<()> {
        for stream in self.plan.streams.iter().filter(|stream| stream.read && self.bits() < 64) {
            for Column { name, ty, .. } in stream.used.iter().map(|&column| &stream.columns[column]) {
                if !matches!(
                    ty,
                    Type::Timestamp { precision: 1.. }
                        | Type::Time { precision: 5.. }
                        | Type::Decimal { scale: 10.., .. }
                        | Type::Decimal { precision: 19.., .. }
                        | Type::Double
                ) {
                    continue;
                }
                let message = format!("the column `{name}` is {ty}, which does not fit a {}-bit word", self.bits());
                return Err(self.error(stream.span, message).hint(Hint::WiderEngine));
            }
        }
        Ok(())
    }
}
