//! LEAD, as LAG of everything else: a row's token gives the columns of its key's earlier row beside its own value. At the end of
//! the input, tokens with no value push each key's last rows out.

use weir_sql::{self as sql, Lead, TimeExtent};

use super::time_window::{Grouping, group};
use crate::ir::Operand;
use crate::lower::builder::Builder;
use crate::lower::copies::copies;
use crate::lower::expression::lower_expression;
use crate::lower::partition::{Partitioned, key_words};
use crate::lower::relation::Relation;
use crate::lower::state::delayed;
use crate::refusal::Result;

pub fn lower(builder: &mut Builder, node: &sql::Node, lead: &Lead, input: &Relation) -> Result<Relation> {
    let input = &mut builder.checked_columns(input);
    let keys = key_words(builder, input, &lead.keys)?;
    let Grouping { storage, closed, .. } = group(builder, node, TimeExtent::Whole, input, keys, false)?;
    let (padding, _) = copies(builder, input, &Relation { columns: vec![], ..closed }, lead.rows);
    let both =
        Partitioned { relation: Relation::together(&[input, &padding]), table: storage.table, fresh: storage.clears };

    let mut words = vec![(Operand::Constant(1), lead.rows)];
    words.extend(input.columns.iter().map(|&column| (column, lead.rows)));
    for (value, rows) in &lead.values {
        let value = lower_expression(builder, input, value);
        words.push((builder.checked(input, value), lead.rows - rows));
    }
    let earlier = |(word, rows): (Operand, usize)| {
        let word = builder.pick(&both.relation, &input.rows, word, Operand::Null);
        if rows == 0 { Ok(word) } else { delayed(builder, &both, word, rows) }
    };
    let mut columns = words.into_iter().map(earlier).collect::<Result<Vec<_>>>()?;
    let is_row = columns.remove(0);
    Ok(builder.filter(&Relation { columns, ..both.relation }, is_row))
}
