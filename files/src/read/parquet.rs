//! Parquet, a few thousand rows of each used column at a time.

mod types;
mod values;

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parquet::column::reader::get_column_reader;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescriptor;
pub use types::parquet_columns;
use values::{Annotation, Levels, Values, values};
use weir_sql::Word;

use super::columns::{Mismatch, locate};
use super::{InputFile, ReadStatus, Reader, Schema};
use crate::cell::{Decoder, FileMark};
use crate::{Error, panic};

const CHUNK_ROWS: usize = 2048;

pub(super) struct Parquet {
    name: String,
    schema: Schema,
    file: Arc<File>,
    metadata: ParquetMetaData,
    /// Each used column's place in the file, and what its values mean.
    places: Vec<(usize, Annotation)>,
    decoders: Vec<Decoder>,
    columns: Vec<Box<dyn Values>>,
    next_group: usize,
    left_in_group: usize,
    left_in_chunk: usize,
    row: u64,
    progress: Arc<AtomicU64>,
    bytes_a_row: f64,
}

/// The library panics on some damaged files.
fn guarded<T>(name: &str, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Error> {
    panic::catch(read).unwrap_or_else(|| Err(ParquetError::General("damaged data".to_owned()))).map_err(|error| {
        Error::Input(format!(
            "{name} must be a whole Parquet file, plain or compressed with Snappy, gzip, LZ4 or Zstandard: {error}"
        ))
    })
}

/// Some writers give a dictionary page offset of 0 for none, where the library would look for a page.
fn without_false_dictionary(column: &ColumnChunkMetaData) -> Result<ColumnChunkMetaData, ParquetError> {
    let offset = column.dictionary_page_offset().filter(|&offset| offset > 0);
    column.clone().into_builder().set_dictionary_page_offset(offset).build()
}

/// The last two parts of a list's path only say that it is one.
fn column_name(leaf: &ColumnDescriptor) -> String {
    let parts = leaf.path().parts();
    parts[..if leaf.max_rep_level() > 0 { parts.len().saturating_sub(2).max(1) } else { parts.len() }].join(".")
}

impl Parquet {
    pub fn open(input: &InputFile, progress: &Arc<AtomicU64>, schema: &Schema) -> Result<Self, Error> {
        let (name, file) = (input.name.clone(), input.open_seekable()?);
        let metadata = guarded(&name, || ParquetMetaDataReader::new().parse_and_finish(&file))?;
        let leaves = metadata.file_metadata().schema_descr().columns();
        let names: Vec<_> = leaves.iter().map(|leaf| column_name(leaf)).collect();
        let refuse = |problem: String| Error::Input(format!("{name}: {problem}"));
        let places = locate(&schema.stream, &names).map_err(|mismatch| match mismatch {
            Mismatch::Twice(column) => refuse(format!("column {column} must appear only once")),
            Mismatch::Missing(missing) => {
                refuse(format!("the file lacks column {}; it has {}", missing.join(", "), names.join(", ")))
            }
        })?;
        let annotate = |at: usize| match Annotation::of(&leaves[at]) {
            Some(annotation) => Ok((at, annotation)),
            None => Err(refuse(format!(
                "column {} must hold numbers, text, dates or times, or plain lists of them",
                names[at]
            ))),
        };
        Ok(Self {
            places: places.into_iter().map(annotate).collect::<Result<_, _>>()?,
            bytes_a_row: input.size as f64 / metadata.file_metadata().num_rows().max(1) as f64,
            decoders: schema.decoders(FileMark::POINT),
            schema: schema.clone(),
            progress: Arc::clone(progress),
            columns: vec![],
            next_group: 0,
            left_in_group: 0,
            left_in_chunk: 0,
            row: 0,
            name,
            file: Arc::new(file),
            metadata,
        })
    }

    /// Leaves no rows in the chunk only at the end of the file.
    fn load_chunk(&mut self) -> Result<(), ParquetError> {
        while self.left_in_group == 0 && self.next_group < self.metadata.num_row_groups() {
            let group = self.metadata.row_group(self.next_group);
            let rows = group.num_rows().try_into()?;
            let column = |&(at, annotation): &(usize, Annotation)| {
                let chunk = without_false_dictionary(group.column(at))?;
                let pages = SerializedPageReader::new(Arc::clone(&self.file), &chunk, rows, None)?;
                let reader = get_column_reader(chunk.column_descr_ptr(), Box::new(pages));
                Ok(values(reader, Levels::of(chunk.column_descr()), annotation))
            };
            self.columns = self.places.iter().map(column).collect::<Result<_, ParquetError>>()?;
            self.left_in_group = rows;
            self.next_group += 1;
        }
        let rows = self.left_in_group.min(CHUNK_ROWS);
        (self.left_in_group, self.left_in_chunk) = (self.left_in_group - rows, rows);
        self.progress.fetch_add((rows as f64 * self.bytes_a_row) as u64, Ordering::Relaxed);
        self.columns.iter_mut().try_for_each(|column| column.load(rows))
    }
}

impl Reader for Parquet {
    fn next(&mut self, row: &mut [Word]) -> Result<ReadStatus, Error> {
        if self.left_in_chunk == 0 {
            guarded(&self.name.clone(), || self.load_chunk())?;
            if self.left_in_chunk == 0 {
                return Ok(ReadStatus::End);
            }
        }
        self.left_in_chunk -= 1;
        self.row += 1;
        for (index, (column, decoder)) in self.columns.iter_mut().zip(&mut self.decoders).enumerate() {
            row[index] = column.next(decoder).map_err(|problem| {
                let column = self.schema.used_name(index);
                Error::Input(format!("{}, row {}: column {column} {problem}", self.name, self.row))
            })?;
        }
        Ok(ReadStatus::Ready)
    }

    fn line(&self) -> u64 {
        self.row
    }
}
