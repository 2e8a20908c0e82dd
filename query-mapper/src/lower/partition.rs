//! PARTITION BY and GROUP BY: giving each row the context of its key.

use weir_sql::Expr;

use super::builder::Builder;
use super::expression::lower_expressions;
use super::lowered::Expiry;
use super::relation::Relation;
use crate::ir::{KeyTable, Mask, NodeId, NodeKind, Storage, ValueId};
use crate::refusal::{Refusal, Result};

/// A relation whose rows have the contexts of their keys.
#[derive(Clone, Debug)]
pub struct Partitioned {
    pub relation: Relation,
    /// `None` if all rows share one context.
    pub table: Option<NodeId>,
    /// The tokens that start a context. They need not be among the relation's rows.
    pub fresh: Mask,
}

impl Partitioned {
    pub fn without_keys(relation: &Relation) -> Self {
        Partitioned { relation: relation.clone(), table: None, fresh: Mask::new() }
    }

    /// A word for each context, which starts empty.
    pub fn storage(&self) -> Storage {
        Storage { table: self.table, clears: self.fresh.clone(), ..Storage::default() }
    }
}

/// When an operator no longer needs a key.
#[derive(Clone, Debug, Default)]
pub struct KeyEnd {
    /// So many ticks after its last row.
    pub life: Option<i64>,
    /// After one of these rows, which are those for which the condition holds.
    pub closes: Option<(Mask, Expr)>,
}

/// Operators with the same rows and keys share a key table, which frees a key once none of them needs it.
pub fn partition(
    builder: &mut Builder,
    relation: &Relation,
    keys: &[Expr],
    KeyEnd { life, closes }: KeyEnd,
) -> Result<Partitioned> {
    let (closes, condition) = closes.map_or((Mask::new(), None), |(rows, condition)| (rows, Some(condition)));
    let expiry = |table| (life.is_some() || condition.is_some()).then(|| Expiry { table, closes: condition.clone() });
    if keys.is_empty() {
        builder.expiry = expiry(None);
        return Ok(Partitioned::without_keys(relation));
    }
    let keys = key_words(builder, relation, keys)?;
    let shared = (relation.rows.clone(), keys.clone());
    let table = builder.tables.get(&shared).copied().unwrap_or_else(|| {
        let table = KeyTable { life, closes: closes.clone(), ..new_key_table(builder, &relation.rows, keys) };
        builder.add(NodeKind::KeyTable(table))
    });
    builder.tables.insert(shared, table);
    builder.expiry = expiry(Some(table));
    let keys = builder.graph.key_table(table).expect("the node is a key table");
    keys.wants_memory |= builder.wants_memory;
    keys.life = keys.life.zip(life).map(|(theirs, own)| theirs.max(own));
    if keys.closes != closes {
        keys.closes.clear();
    }
    let fresh = Mask::from([keys.fresh]);
    Ok(Partitioned { relation: relation.clone(), table: Some(table), fresh })
}

/// The keys as words of the row, with no fault in them.
pub fn key_words(builder: &mut Builder, on: &Relation, keys: &[Expr]) -> Result<Vec<ValueId>> {
    Refusal::within(builder.span, "columns in a key", keys.len(), builder.bounds.key_words, "key_words")?;
    let keys = lower_expressions(builder, on, keys).into_iter().map(|key| {
        let key = builder.checked(on, key);
        builder.in_slot(on, key)
    });
    Ok(keys.collect())
}

/// A key table for the next node, with no probes and no windows.
pub fn new_key_table(builder: &mut Builder, rows: &Mask, keys: Vec<ValueId>) -> KeyTable {
    let [known, found, fresh] = [(); 3].map(|()| builder.new_tag());
    KeyTable {
        rows: rows.clone(),
        keys,
        probes: Mask::new(),
        probe_keys: vec![],
        known,
        found,
        fresh,
        windows: None,
        life: None,
        closes: Mask::new(),
        wants_memory: builder.wants_memory,
    }
}
