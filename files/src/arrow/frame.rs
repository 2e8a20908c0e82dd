//! A stream of record batches as a run's input.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, Field, TimeUnit};
use weir_sql::{Column, InputColumn, Stream, Type, Word};

use super::read::{Refusal, decode};
use crate::cell::{Decoder, FileMark};
use crate::read::{ReadStatus, Reader, Schema};
use crate::{Error, Frame};

/// So many are decoded at once, a column at a time.
const CHUNK_ROWS: usize = 2048;

impl Frame {
    /// Messages call it `name`.
    pub fn new(name: &str, batches: Box<dyn RecordBatchReader + Send>) -> Self {
        let (batches, own_name) = (Mutex::new(Some(batches)), name.to_owned());
        let open = move |schema: &Schema| {
            let batches = batches.lock().unwrap_or_else(PoisonError::into_inner).take();
            let batches = batches.ok_or_else(|| Error::Input(format!("{own_name} has already been read")))?;
            let mut reader = Chunks {
                name: own_name.clone(),
                stream: Arc::clone(&schema.stream),
                decoders: schema.decoders(FileMark::POINT),
                rest: RecordBatch::new_empty(batches.schema()),
                batches,
                words: vec![],
                chunk: 0..0,
                rows: 0,
            };
            // A frame with no rows must have the columns too.
            reader.load_chunk()?;
            Ok(Box::new(reader) as Box<dyn Reader>)
        };
        Frame { name: name.to_owned(), open: Arc::new(open) }
    }
}

struct Chunks {
    name: String,
    stream: Arc<Stream>,
    decoders: Vec<Decoder>,
    batches: Box<dyn RecordBatchReader + Send>,
    /// What is left of the latest batch.
    rest: RecordBatch,
    words: Vec<Word>,
    /// The rows in `words` that are still to be given.
    chunk: std::ops::Range<usize>,
    rows: usize,
}

impl Chunks {
    fn load_chunk(&mut self) -> Result<(), Error> {
        let (rows, width) = (self.rest.num_rows().min(CHUNK_ROWS), self.decoders.len());
        let chunk = self.rest.slice(0, rows);
        (self.rest, self.chunk) = (self.rest.slice(rows, self.rest.num_rows() - rows), 0..rows);
        self.words.clear();
        self.words.resize(rows * width, None);
        let put = |row, at, word| self.words[row * width + at] = word;
        decode(&chunk, self.rows, &self.stream, &mut self.decoders, put).map_err(|Refusal { row, problem }| {
            let row = row.map(|row| format!(", row {}", row + 1)).unwrap_or_default();
            Error::Input(format!("{}{row}: {problem}", self.name))
        })
    }
}

impl Reader for Chunks {
    fn next(&mut self, row: &mut [Word]) -> Result<ReadStatus, Error> {
        loop {
            if let Some(index) = self.chunk.next() {
                let width = self.decoders.len();
                row[..width].copy_from_slice(&self.words[index * width..][..width]);
                self.rows += 1;
                return Ok(ReadStatus::Ready);
            }
            if self.rest.num_rows() == 0 {
                let Some(batch) = self.batches.next() else { return Ok(ReadStatus::End) };
                self.rest = batch.map_err(|error| Error::Input(format!("cannot read {}: {error}", self.name)))?;
            }
            self.load_chunk()?;
        }
    }

    fn line(&self) -> u64 {
        self.rows as u64
    }
}

/// The column that holds every value of a field.
pub fn input_column(field: &Field) -> InputColumn {
    let (values, length) = match field.data_type() {
        DataType::FixedSizeList(element, length @ 1..) => (element.data_type(), Some(*length as usize)),
        values => (values, None),
    };
    match type_of(values) {
        Some(ty) => InputColumn::Typed(Column { length, ..Column::new(field.name(), ty) }),
        None => InputColumn::Foreign { name: field.name().clone(), ty: field.data_type().to_string() },
    }
}

fn type_of(values: &DataType) -> Option<Type> {
    let digits = |unit| match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    };
    Some(match *values {
        DataType::Boolean => Type::Boolean,
        DataType::Int8 => Type::TinyInt,
        DataType::Int16 | DataType::UInt8 => Type::SmallInt,
        DataType::Int32 | DataType::UInt16 => Type::Int,
        DataType::Int64 | DataType::UInt32 => Type::BigInt,
        DataType::UInt64 => Type::Decimal { precision: 20, scale: 0 },
        DataType::Decimal32(precision, scale)
        | DataType::Decimal64(precision, scale)
        | DataType::Decimal128(precision, scale) => Type::decimal(precision.into(), scale.into())?,
        DataType::Float32 | DataType::Float64 => Type::Double,
        DataType::Date32 | DataType::Date64 => Type::Date,
        DataType::Timestamp(unit, _) => Type::Timestamp { precision: digits(unit) },
        DataType::Time32(unit) | DataType::Time64(unit) => Type::Time { precision: digits(unit) },
        DataType::Null | DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Type::Text { length: None },
        DataType::Dictionary(_, ref values) => type_of(values)?,
        _ => return None,
    })
}
