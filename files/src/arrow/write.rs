//! Rows as a record batch.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, Decimal128Array, FixedSizeListArray, Float64Array, PrimitiveArray,
    RecordBatch, types,
};
use arrow_schema::Field;
use weir_sql::{Column, Type, Word, double};

use crate::write::value::{is_null, number};
use crate::{Error, Texts};

/// Every field may be NULL, and a timestamp has no zone.
pub fn write_batch(rows: &[&[Word]], columns: &[Column], texts: &Texts) -> Result<RecordBatch, Error> {
    let field = |(column, run): (&Column, Range<usize>)| {
        let Column { name, ty, length, .. } = column;
        let words: Vec<Word> = rows.iter().flat_map(|row| &row[run.clone()]).copied().collect();
        let refusal = || Error::Output(format!("column {name} holds a {ty} that Arrow cannot"));
        let mut values = array(&words, *ty, texts).ok_or_else(refusal)?;
        if let Some(length) = length {
            let is_known = words.chunks(run.len()).map(|words| !is_null(words)).collect();
            let element = Arc::new(Field::new_list_field(values.data_type().clone(), true));
            values = Arc::new(FixedSizeListArray::new(element, *length as i32, values, Some(is_known)));
        }
        Ok((name.clone(), values, true))
    };
    let fields = Column::runs(columns).map(field).collect::<Result<Vec<_>, Error>>()?;
    RecordBatch::try_from_iter_with_nullable(fields).map_err(|error| Error::Output(error.to_string()))
}

fn array(words: &[Word], ty: Type, texts: &Texts) -> Option<ArrayRef> {
    Some(match ty {
        Type::Boolean => Arc::new(BooleanArray::from_iter(words.iter().map(|word| word.map(|word| word != 0)))),
        Type::TinyInt => Arc::new(primitive::<types::Int8Type>(words, 1)?),
        Type::SmallInt => Arc::new(primitive::<types::Int16Type>(words, 1)?),
        Type::Int => Arc::new(primitive::<types::Int32Type>(words, 1)?),
        Type::BigInt => Arc::new(primitive::<types::Int64Type>(words, 1)?),
        Type::Decimal { precision, scale } => {
            // A computed decimal says 18 digits, and may use the whole word.
            let precision = if precision == 18 { 19 } else { precision };
            let array = Decimal128Array::from_iter(words.chunks(ty.words()).map(number));
            Arc::new(array.with_precision_and_scale(precision, scale.try_into().ok()?).ok()?)
        }
        Type::Double => Arc::new(Float64Array::from_iter(words.iter().map(|word| word.map(double::value)))),
        Type::Date => Arc::new(primitive::<types::Date32Type>(words, 1)?),
        Type::Timestamp { precision } => {
            let factor = 10i64.pow((precision.next_multiple_of(3) - precision).into());
            match precision {
                0 => Arc::new(primitive::<types::TimestampSecondType>(words, factor)?),
                1..=3 => Arc::new(primitive::<types::TimestampMillisecondType>(words, factor)?),
                4..=6 => Arc::new(primitive::<types::TimestampMicrosecondType>(words, factor)?),
                _ => Arc::new(primitive::<types::TimestampNanosecondType>(words, factor)?),
            }
        }
        Type::Time { precision: ..=6 } => Arc::new(primitive::<types::Time64MicrosecondType>(words, ty.tick() / 1000)?),
        Type::Time { .. } => Arc::new(primitive::<types::Time64NanosecondType>(words, ty.tick())?),
        Type::Text { .. } => {
            let (mut strings, dictionary) = (LargeStringBuilder::new(), texts.dictionary());
            for word in words {
                strings.append_option(word.map_or(Some(None), |word| dictionary.decode(word).map(Some))?);
            }
            Arc::new(strings.finish())
        }
    })
}

fn primitive<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(words: &[Word], factor: i64) -> Option<PrimitiveArray<T>> {
    let value = |word: i64| T::Native::try_from(word.checked_mul(factor)?).ok();
    words.iter().map(|word| word.map_or(Some(None), |word| value(word).map(Some))).collect()
}
