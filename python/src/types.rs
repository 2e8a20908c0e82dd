//! Gives each result column the Arrow type that its values came in with.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::{Array, ArrayRef, NullArray, RecordBatch, make_array};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use serde_json::{Value, json};
use weir::Workload;
use weir_files::arrow::input_column;
use weir_sql::{Column, InputColumn, Type};

/// The schemas of the frames that streams were given.
#[derive(Clone, Default)]
pub struct InputTypes(pub Vec<(String, SchemaRef)>);

impl InputTypes {
    /// Forgets the fields that now come as another type, whose values may not fit the first.
    pub fn keep_alike(&mut self, stream: &str, latest: &Schema) {
        let is_alike = |field: &&Arc<Field>| {
            latest.field_with_name(field.name()).is_ok_and(|own| own.data_type() == field.data_type())
        };
        for (_, schema) in self.0.iter_mut().filter(|(name, _)| name.eq_ignore_ascii_case(stream)) {
            *schema = Arc::new(Schema::new_with_metadata(
                Vec::from_iter(schema.fields().iter().filter(is_alike).cloned()),
                schema.metadata().clone(),
            ));
        }
    }

    /// For the batches of one of the workload's outputs.
    pub fn restore(&self, workload: &Workload, output: usize, batches: Vec<RecordBatch>) -> Result<Vec<RecordBatch>> {
        let mut outputs = workload.plans.iter().flat_map(|plan| plan.outputs.iter().map(move |output| (plan, output)));
        let (plan, output) = outputs.nth(output).expect("the batches are of this workload");
        let origins = plan.origins(output);
        let wanted = |(column, words): (&Column, std::ops::Range<usize>)| {
            let field = |&(stream, at): &(usize, usize)| {
                let stream = &plan.streams[stream];
                let (_, schema) = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(&stream.name))?;
                let declared = stream.stored().get(at).filter(|declared| declared.type_name() == column.type_name())?;
                let field = schema.fields().iter().find(|field| field.name().eq_ignore_ascii_case(&declared.name))?;
                fits(field, declared)
                    .then(|| Original { field: field.as_ref().clone(), dtype: pandas_dtype(schema, field) })
            };
            let mut fields = origins[words.start].iter().map(field);
            let first = fields.next()??;
            let agree = fields.all(|own| own.is_some_and(|own| own.field.data_type() == first.field.data_type()));
            (agree && words.clone().all(|word| !origins[word].is_empty())).then_some(first)
        };
        let wanted = Vec::from_iter(Column::runs(output.result_columns()).map(wanted));
        batches.iter().map(|batch| convert(batch, &wanted)).collect()
    }
}

/// The input column that a result's values come from.
struct Original {
    field: Field,
    /// What pandas has noted of it, without which an integer column with a NULL comes back as floats.
    dtype: Option<Value>,
}

fn pandas_dtype(schema: &Schema, field: &Field) -> Option<Value> {
    let notes: Value = serde_json::from_str(schema.metadata().get("pandas")?).ok()?;
    notes["columns"].as_array()?.iter().find(|column| column["field_name"] == **field.name()).cloned()
}

/// Whether the field's type means what the declared one does.
fn fits(field: &Field, declared: &Column) -> bool {
    let InputColumn::Typed(own) = input_column(field) else { return false };
    own.length == declared.length
        && match (own.ty, declared.ty) {
            (Type::Text { .. }, Type::Text { .. }) => true,
            // A window's bounds may have all the declared digits.
            (Type::Timestamp { precision: own }, Type::Timestamp { precision }) => own >= precision,
            (own, declared) => own == declared,
        }
}

fn convert(batch: &RecordBatch, wanted: &[Option<Original>]) -> Result<RecordBatch> {
    let (mut fields, mut columns, mut dtypes) = (vec![], vec![], vec![]);
    for ((own, values), wanted) in batch.schema_ref().fields().iter().zip(batch.columns()).zip(wanted) {
        columns.push(wanted.as_ref().map_or(Ok(Arc::clone(values)), |wanted| cast(values, wanted.field.data_type()))?);
        if let Some(mut dtype) = wanted.as_ref().and_then(|wanted| wanted.dtype.clone()) {
            (dtype["name"], dtype["field_name"]) = (json!(own.name()), json!(own.name()));
            dtypes.push(dtype);
        }
        let metadata = wanted.as_ref().map(|wanted| wanted.field.metadata().clone()).unwrap_or_default();
        fields.push(Field::new(own.name(), columns[fields.len()].data_type().clone(), true).with_metadata(metadata));
    }
    let notes = json!({"columns": dtypes, "index_columns": [], "column_indexes": []});
    let notes = HashMap::<_, _>::from_iter((!dtypes.is_empty()).then(|| ("pandas".to_owned(), notes.to_string())));
    Ok(RecordBatch::try_new(Arc::new(Schema::new_with_metadata(fields, notes)), columns)?)
}

fn cast(values: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    let cast = |to: &DataType| cast_with_options(values, to, &CastOptions { safe: false, ..CastOptions::default() });
    Ok(match to {
        DataType::Null => Arc::new(NullArray::new(values.len())),
        // The values count from 1970 in UTC already, and a cast would take them for the zone's wall clock.
        DataType::Timestamp(unit, Some(_)) => make_array(
            cast(&DataType::Timestamp(*unit, None))?.into_data().into_builder().data_type(to.clone()).build()?,
        ),
        _ => cast(to)?,
    })
}
