//! The SQL types of a Parquet file's columns.

use parquet::basic::{ConvertedType, Type as Physical};
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::schema::types::ColumnDescriptor;
use weir_sql::{Column, InputColumn, Type};

use super::values::Annotation;
use super::{column_name, guarded};
use crate::format::Format;
use crate::read::{InputFile, Liveness};
use crate::{Error, Location};

/// The columns of a Parquet file, or of a glob's first. `None` for any other input, and for one that can be read only once.
pub fn parquet_columns(location: &Location) -> Result<Option<Vec<InputColumn>>, Error> {
    let input = InputFile::new(location.expand()?.swap_remove(0))?;
    if input.format != Some(Format::Parquet) || input.liveness != Liveness::Stored {
        return Ok(None);
    }
    let file = input.open_seekable()?;
    let metadata = guarded(&input.name, || ParquetMetaDataReader::new().parse_and_finish(&file))?;
    let column = |leaf: &ColumnDescriptor| match type_of(leaf) {
        Ok(ty) => InputColumn::Typed(Column::new(&column_name(leaf), ty)),
        Err(ty) => InputColumn::Foreign { name: column_name(leaf), ty },
    };
    let mut columns = Vec::from_iter(metadata.file_metadata().schema_descr().columns().iter().map(|leaf| column(leaf)));
    // A map has two leaves.
    columns.dedup();
    Ok(Some(columns))
}

fn type_of(leaf: &ColumnDescriptor) -> Result<Type, String> {
    use ConvertedType as C;
    if leaf.max_rep_level() > 0 {
        return Err("list of no declared length".to_owned());
    }
    let foreign = || leaf.logical_type_ref().map_or(leaf.physical_type().to_string(), |ty| format!("{ty:?}"));
    Ok(match (Annotation::of(leaf).ok_or_else(foreign)?, leaf.converted_type(), leaf.physical_type()) {
        (Annotation::Decimal(scale), ..) => {
            Type::decimal(leaf.type_precision().into(), scale.into()).ok_or_else(foreign)?
        }
        (Annotation::Date, ..) => Type::Date,
        (Annotation::Timestamp(digits) | Annotation::WallClock(digits), ..) => {
            Type::Timestamp { precision: digits as u8 }
        }
        (Annotation::Time(digits), ..) => Type::Time { precision: digits as u8 },
        (_, C::UTF8 | C::ENUM | C::JSON, _) => Type::Text { length: None },
        (_, C::INT_8, _) => Type::TinyInt,
        (_, C::INT_16 | C::UINT_8, _) => Type::SmallInt,
        (_, C::UINT_64, _) => Type::Decimal { precision: 20, scale: 0 },
        (_, C::UINT_32, _) | (.., Physical::INT64) => Type::BigInt,
        (.., Physical::INT32) => Type::Int,
        (.., Physical::BOOLEAN) => Type::Boolean,
        (.., Physical::INT96) => Type::Timestamp { precision: 9 },
        (.., Physical::FLOAT | Physical::DOUBLE) => Type::Double,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => return Err(foreign()),
    })
}
