//! Results as Parquet.

use std::io;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Node;
use weir_sql::{Column, Type, Word};

use super::output::{Encoder, unwritable};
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
    physical: Physical,
    /// What a word is multiplied by, as Parquet has only three units of time.
    factor: i64,
    levels: Vec<i16>,
    /// For text, where each value ends in `text`.
    values: Vec<i64>,
    text: Vec<u8>,
}

fn layout(ty: Type) -> (Physical, Option<LogicalType>, i64) {
    match ty {
        Type::Boolean => (Physical::BOOLEAN, None, 1),
        Type::TinyInt => (Physical::INT32, Some(LogicalType::integer(8, true)), 1),
        Type::SmallInt => (Physical::INT32, Some(LogicalType::integer(16, true)), 1),
        Type::Int => (Physical::INT32, None, 1),
        Type::BigInt => (Physical::INT64, None, 1),
        Type::Decimal { precision, scale } => {
            (Physical::INT64, Some(LogicalType::decimal(scale.into(), precision.into())), 1)
        }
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
        for column in columns {
            let (physical, logical, factor) = layout(column.ty);
            let mut node = Node::primitive_type_builder(&column.name, physical);
            if let Type::Decimal { precision, scale } = column.ty {
                node = node.with_precision(precision.into()).with_scale(scale.into());
            }
            nodes.push(Arc::new(node.with_repetition(Repetition::OPTIONAL).with_logical_type(logical).build()?));
            fields.push(Field {
                column: column.clone(),
                physical,
                factor,
                levels: vec![],
                values: vec![],
                text: vec![],
            });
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
    /// `None` if the column's Parquet type cannot hold the word.
    #[inline]
    fn push(&mut self, word: i64, texts: &Texts) -> Option<()> {
        let value = if self.column.ty.is_text() {
            texts.decode(word, |text| self.text.extend_from_slice(text))?;
            self.text.len() as i64
        } else {
            let bits = if self.physical == Physical::INT32 { 32 } else { 64 };
            word.checked_mul(self.factor).filter(|_| self.column.ty.range(bits).contains(&word))?
        };
        self.values.push(value);
        Some(())
    }

    /// Takes back the last cell.
    fn pop(&mut self) {
        if self.levels.pop() == Some(1) {
            self.values.pop();
        }
        if self.column.ty.is_text() {
            self.text.truncate(self.values.last().map_or(0, |&end| end as usize));
        }
    }

    fn write(&mut self, column: &mut SerializedColumnWriter<'_>) -> Result<(), ParquetError> {
        let (levels, values) = (Some(&self.levels[..]), self.values.iter().copied());
        match self.physical {
            Physical::BOOLEAN => column.typed::<BoolType>().write_batch(
                &values.map(|value| value != 0).collect::<Vec<_>>(),
                levels,
                None,
            ),
            Physical::INT32 => column.typed::<Int32Type>().write_batch(
                &values.map(|value| value as i32).collect::<Vec<_>>(),
                levels,
                None,
            ),
            Physical::BYTE_ARRAY => {
                let (all, mut start) = (ByteArray::from(std::mem::take(&mut self.text)), 0);
                let slice = |end| {
                    let start = std::mem::replace(&mut start, end as usize);
                    all.slice(start, end as usize - start)
                };
                column.typed::<ByteArrayType>().write_batch(&values.map(slice).collect::<Vec<_>>(), levels, None)
            }
            _ => column.typed::<Int64Type>().write_batch(&self.values, levels, None),
        }?;
        self.levels.clear();
        self.values.clear();
        Ok(())
    }
}

impl Encoder for ParquetEncoder {
    fn encode(&mut self, row: &[Word]) -> io::Result<()> {
        for (index, &word) in row.iter().enumerate() {
            let field = &mut self.fields[index];
            if let Some(word) = word
                && field.push(word, &self.texts).is_none()
            {
                let error = unwritable(&field.column, word);
                self.fields[..index].iter_mut().for_each(Field::pop);
                return Err(error);
            }
            field.levels.push(word.is_some().into());
        }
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
