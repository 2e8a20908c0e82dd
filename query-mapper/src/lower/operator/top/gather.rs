//! Stores a window's rows in a join, under a number for their key. The token of a closing key then brings them back together.

use weir_bitstreams::Opcode;

use crate::ir::{
    Interval, Join, JoinMethod, JoinSide, JoinedWord, NodeKind, Operand, SlotConstraint, Storage, Windows,
};
use crate::lower::builder::Builder;
use crate::lower::intern::intern;
use crate::lower::lasting::for_good;
use crate::lower::relation::Relation;
use crate::lower::state::state_operation;

/// Returns the `rows` key by key, with a last column that counts those of their key from 1. The last of each key is also among the
/// second relation, with the columns of the `closed` key.
pub fn by_key(
    builder: &mut Builder,
    rows: &Relation,
    closed: &Relation,
    storage: &Storage,
    windows: &Windows,
) -> (Relation, Relation) {
    let (both, one) = (Relation::together(&[rows, closed]), [Operand::Constant(1), Operand::Null]);
    let ordinal = state_operation(builder, &both, &rows.rows, Opcode::Count, one, storage.clone());
    let row_number = state_operation(builder, rows, &rows.rows, Opcode::Count, one, Storage::default());
    let key = state_operation(builder, &both, &rows.rows, Opcode::First, [row_number, Operand::Null], storage.clone());

    let mut inputs = [rows.clone(), builder.checked_columns(closed)];
    let interval = match windows.clock {
        Some(clock) => Interval { clock: Some(clock), lifetimes: [windows.size, 0], has_times: true },
        None => for_good(builder, &mut inputs),
    };
    let (mut sides, mut words, half) = (Vec::new(), Vec::new(), builder.engine.join_window / 2);
    // For each side, each column's word in a joined row.
    let mut places: Vec<Vec<Option<usize>>> = Vec::new();
    for (side, input) in inputs.iter().enumerate() {
        let mut kept = Vec::new();
        let mut place = |&column: &Operand| {
            let value = (column != Operand::Null).then(|| builder.in_slot(input, column))?;
            Some(intern(&mut words, JoinedWord::Kept { side, index: intern(&mut kept, value) }))
        };
        places.push(input.columns.iter().chain([&ordinal]).map(&mut place).collect());
        let operands = vec![builder.in_slot(input, key)];
        sides.push(JoinSide {
            rows: input.rows.clone(),
            stream: None,
            places: side * half..(side + 1) * half,
            operands,
            kept,
        });
    }
    let (classes, joined) = (builder.graph.token_class(), builder.new_tag());
    let values: Vec<_> =
        (1..=words.len()).map(|slot| builder.block_result(&classes, SlotConstraint::Fixed(slot))).collect();
    builder.block_result(&classes, SlotConstraint::Time);
    let join = Join {
        method: JoinMethod::Keyed,
        interval: Some(interval),
        sides,
        joined,
        words,
        has_late_columns: false,
        is_counted: false,
    };
    builder.add(NodeKind::Join(join));

    let [gathered, mut of_key] = [0, 1].map(|side| {
        let columns =
            places[side].iter().map(|place| place.map_or(Operand::Null, |place| Operand::Value(values[place])));
        Relation::of(joined, classes.clone(), columns.collect(), closed.clock)
    });
    let count = of_key.columns.pop().expect("the count follows the columns");
    let is_last = builder.compute(&gathered, Opcode::Equal, gathered.columns[gathered.columns.len() - 1], count);
    (gathered, builder.filter(&of_key, is_last))
}
