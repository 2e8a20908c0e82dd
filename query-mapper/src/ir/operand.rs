//! What an operation reads.

use super::ids::ValueId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    #[default]
    Null,
    Constant(i64),
    Parameter(usize),
    Value(ValueId),
}

impl Operand {
    pub fn value(self) -> Option<ValueId> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }
}
