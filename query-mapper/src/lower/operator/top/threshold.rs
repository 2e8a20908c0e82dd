//! Drops most of the rows that cannot be among the best N, on five state units whatever N is.
//!
//! The rows are dealt out to N buckets in turn, and each bucket keeps its greatest. N rows are then no less than the least of those.

use weir_bitstreams::Opcode;
use weir_sql::word_range;

use crate::ir::{Mask, Operand, Storage};
use crate::lower::builder::Builder;
use crate::lower::partition::Partitioned;
use crate::lower::relation::Relation;
use crate::lower::state::{cyclic_counter, state_operation};

/// Those of the `rows` that may be, by their first column. The first `limit` of each key all are.
pub fn candidates(builder: &mut Builder, rows: &Relation, storage: &Storage, limit: usize) -> Relation {
    let keep = |builder: &mut Builder, writers: &Mask, opcode, operands, storage| {
        state_operation(builder, rows, writers, opcode, operands, storage)
    };
    let test = |builder: &mut Builder, opcode, a, b: usize| {
        let holds = builder.compute(rows, opcode, a, Operand::Constant(b as i64));
        builder.filter(rows, holds).rows
    };
    let least = Operand::Constant(*word_range(builder.plan.word_bits).start());
    let word = builder.compute(rows, Opcode::Coalesce, rows.columns[0], least);
    let count = keep(builder, &rows.rows, Opcode::Count, [Operand::Constant(1), Operand::Null], storage.clone());
    let of_key = Partitioned { relation: rows.clone(), table: storage.table, fresh: storage.clears.clone() };
    let bucket = cyclic_counter(builder, &of_key, limit, 1);
    let [first_round, starts_round, ends_round] =
        [(Opcode::LessOrEqual, count, limit), (Opcode::Equal, bucket, 1), (Opcode::Equal, bucket, limit)]
            .map(|(opcode, a, b)| test(builder, opcode, a, b));

    // Only one key has rows at a time, so the buckets need no context.
    let buckets = Storage {
        ring: limit.next_power_of_two().ilog2(),
        positioned: true,
        clears: first_round,
        ..Storage::default()
    };
    let greatest = keep(builder, &rows.rows, Opcode::Greatest, [word, bucket], buckets);
    let of_round = keep(
        builder,
        &rows.rows,
        Opcode::Least,
        [greatest, Operand::Null],
        Storage { clears: starts_round, ..Storage::default() },
    );
    let whole_round = builder.pick(rows, &ends_round, of_round, least);
    let threshold = keep(builder, &rows.rows, Opcode::Greatest, [whole_round, Operand::Null], storage.clone());
    let may_be = builder.compute(rows, Opcode::LessOrEqual, threshold, word);
    let passed = builder.filter(rows, may_be);
    Relation { scope: passed.rows.clone(), ..passed }
}
