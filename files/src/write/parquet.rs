//! Results as Parquet.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, Int32Type, Int64Type,
};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Node;
use weir_sql::{Column, Type, Word, double};

use super::output::{Encoder, unwritable};
use super::value::{is_null, number};
use crate::Texts;

const GROUP_ROWS: usize = 1 << 16;

pub(super) struct ParquetEncoder {
    file: SerializedFileWriter<Vec<u8>>,
    fields: Vec<Field>,
    rows: usize,
    texts: Texts,
}

/// One column of the row group that is being gathered.
struct Field {
    column: Column,
    words: Range<usize>,
    physical: Physical,
    /// What a word is multiplied by, as Parquet has only three units of time.
    factor: i64,
    levels: Vec<i16>,
    repetitions: Vec<i16>,
    /// For text and wide DECIMALs, where each value ends in `bytes`.
    values: Vec<i64>,
    bytes: Vec<u8>,
}

fn layout(ty: Type) -> (Physical, Option<LogicalType>, i64) {
    match ty {
        Type::Boolean => (Physical::BOOLEAN, None, 1),
        Type::TinyInt => (Physical::INT32, Some(LogicalType::integer(8, true)), 1),
        Type::SmallInt => (Physical::INT32, Some(LogicalType::integer(16, true)), 1),
        Type::Int => (Physical::INT32, None, 1),
        Type::BigInt => (Physical::INT64, None, 1),
        Type::Decimal { precision, scale } => {
            let physical = if ty.is_wide() { Physical::FIXED_LEN_BYTE_ARRAY } else { Physical::INT64 };
            (physical, Some(LogicalType::decimal(scale.into(), precision.into())), 1)
        }
        Type::Double => (Physical::DOUBLE, None, 1),
        Type::Date => (Physical::INT32, Some(LogicalType::Date), 1),
        Type::Timestamp { precision } => {
            let (unit, digits) = match precision {
                0..=3 => (TimeUnit::MILLIS, 3),
                4..=6 => (TimeUnit::MICROS, 6),
                _ => (TimeUnit::NANOS, 9),
            };
            (Physical::INT64, Some(LogicalType::timestamp(false, unit)), 10i64.pow(digits - u32::from(precision)))
        }
        Type::Time { precision: ..=6 } => {
            (Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS)), ty.tick() / 1000)
        }
        Type::Time { .. } => (Physical::INT64, Some(LogicalType::time(false, TimeUnit::NANOS)), ty.tick()),
        Type::Text { .. } => (Physical::BYTE_ARRAY, Some(LogicalType::String), 1),
    }
}

impl ParquetEncoder {
    pub fn new(columns: &[Column], texts: &Texts) -> io::Result<Self> {
        let (mut nodes, mut fields) = (vec![], vec![]);
        for (column, words) in Column::runs(columns) {
            let (physical, logical, factor) = layout(column.ty);
            let mut node =
                Node::primitive_type_builder(if column.length.is_some() { "element" } else { &column.name }, physical);
            if let Type::Decimal { precision, scale } = column.ty {
                node = node
                    .with_precision(precision.into())
                    .with_scale(scale.into())
                    .with_length(if column.ty.is_wide() { 16 } else { -1 });
            }
            let mut node = node.with_repetition(Repetition::OPTIONAL).with_logical_type(logical).build()?;
            if column.length.is_some() {
                let list = Node::group_type_builder("list")
                    .with_repetition(Repetition::REPEATED)
                    .with_fields(vec![Arc::new(node)]);
                let outer = Node::group_type_builder(&column.name).with_repetition(Repetition::OPTIONAL);
                node = outer
                    .with_logical_type(Some(LogicalType::List))
                    .with_fields(vec![Arc::new(list.build()?)])
                    .build()?;
            }
            nodes.push(Arc::new(node));
            let (levels, repetitions, values, bytes) = Default::default();
            fields.push(Field { column: column.clone(), words, physical, factor, levels, repetitions, values, bytes });
        }
        let schema = Node::group_type_builder("schema").with_fields(nodes).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(vec![], Arc::new(schema), Arc::new(properties))?;
        Ok(Self { file, fields, rows: 0, texts: texts.clone() })
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for field in &mut self.fields {
            if let Some(mut column) = group.next_column()? {
                field.write(&mut column)?;
                column.close()?;
            }
        }
        group.close().map(drop)
    }
}

impl Field {
    fn has_bytes(&self) -> bool {
        matches!(self.physical, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY)
    }

    /// An error is a word that the column's Parquet type cannot hold.
    #[inline]
    fn push(&mut self, row: &[Word], texts: &Texts) -> Result<(), i128> {
        let (words, is_list) = (&row[self.words.clone()], self.column.length.is_some());
        if is_null(words) {
            self.levels.push(0);
            self.repetitions.push(0);
            return Ok(());
        }
        for (index, element) in words.chunks(self.column.ty.words()).map(number).enumerate() {
            if let Some(element) = element {
                let value = self.value(element, texts).ok_or(element)?;
                self.values.push(value);
            }
            self.levels.push(2 * i16::from(is_list) + i16::from(element.is_some()));
            self.repetitions.push((index > 0).into());
        }
        Ok(())
    }

    #[inline]
    fn value(&mut self, number: i128, texts: &Texts) -> Option<i64> {
        let word = number as i64;
        match self.physical {
            Physical::BYTE_ARRAY => texts.decode(word, |text| self.bytes.extend_from_slice(text))?,
            Physical::FIXED_LEN_BYTE_ARRAY => self.bytes.extend(number.to_be_bytes()),
            physical => {
                let bits = if physical == Physical::INT32 { 32 } else { 64 };
                return word.checked_mul(self.factor).filter(|_| self.column.ty.range(bits).contains(&word));
            }
        }
        Some(self.bytes.len() as i64)
    }

    /// Keeps only so many rows.
    fn truncate(&mut self, rows: usize) {
        let mut starts = self.repetitions.iter().enumerate().filter(|(_, level)| **level == 0);
        let end = starts.nth(rows).map_or(self.levels.len(), |(start, _)| start);
        self.levels.truncate(end);
        self.repetitions.truncate(end);
        self.values.truncate(self.levels.iter().filter(|&&level| level % 2 == 1).count());
        self.bytes.truncate(self.values.last().filter(|_| self.has_bytes()).map_or(0, |&end| end as usize));
    }

    fn write(&mut self, column: &mut SerializedColumnWriter<'_>) -> Result<(), ParquetError> {
        fn put<T: DataType>(
            column: &mut SerializedColumnWriter<'_>,
            field: &Field,
            value: impl FnMut(i64) -> T::T,
        ) -> Result<usize, ParquetError> {
            let values: Vec<T::T> = field.values.iter().copied().map(value).collect();
            column.typed::<T>().write_batch(&values, Some(&field.levels), Some(&field.repetitions))
        }
        let (all, mut start) = (ByteArray::from(std::mem::take(&mut self.bytes)), 0);
        let mut slice = |end: i64| {
            let start = std::mem::replace(&mut start, end as usize);
            all.slice(start, end as usize - start)
        };
        match self.physical {
            Physical::BOOLEAN => put::<BoolType>(column, self, |value| value != 0),
            Physical::INT32 => put::<Int32Type>(column, self, |value| value as i32),
            Physical::DOUBLE => put::<DoubleType>(column, self, double::value),
            Physical::BYTE_ARRAY => put::<ByteArrayType>(column, self, slice),
            Physical::FIXED_LEN_BYTE_ARRAY => put::<FixedLenByteArrayType>(column, self, |end| slice(end).into()),
            _ => put::<Int64Type>(column, self, |value| value),
        }?;
        self.repetitions.clear();
        self.levels.clear();
        self.values.clear();
        Ok(())
    }
}

impl Encoder for ParquetEncoder {
    fn encode(&mut self, row: &[Word]) -> io::Result<()> {
        let push = |field: &mut Field| field.push(row, &self.texts).map_err(|word| unwritable(&field.column, word));
        let pushed = self.fields.iter_mut().try_for_each(push);
        pushed.inspect_err(|_| self.fields.iter_mut().for_each(|field| field.truncate(self.rows)))?;
        self.rows += 1;
        if self.rows == GROUP_ROWS { Ok(self.write_group()?) } else { Ok(()) }
    }

    fn finish(&mut self) -> io::Result<()> {
        self.write_group()?;
        self.file.finish()?;
        Ok(())
    }

    fn bytes(&mut self) -> &mut Vec<u8> {
        self.file.inner_mut()
    }
}
