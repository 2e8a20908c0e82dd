//! C's types, as g++ has them on 64-bit Linux.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// 1 for `bool`.
    pub bits: u32,
    pub signed: bool,
    /// It is `char` and not `signed char`, or `long long` and not `long`. Such a pair has the same values, but a
    /// reference of one type to a variable of the other refers to a copy.
    pub is_alternate: bool,
}

impl Integer {
    pub const BOOL: Integer = Integer::unsigned(1);
    pub const INT: Integer = Integer::signed(32);
    pub const CHAR: Integer = Integer { is_alternate: true, ..Integer::signed(8) };
    pub const LONG: Integer = Integer::signed(64);
    pub const LONG_LONG: Integer = Integer { is_alternate: true, ..Integer::LONG };

    pub const fn signed(bits: u32) -> Self {
        Integer { bits, signed: true, is_alternate: false }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Integer { bits, signed: false, is_alternate: false }
    }

    /// A type with a name of one word, other than C's keywords for integers.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "bool" | "_Bool" => return Some(Integer::BOOL),
            "size_t" | "uintmax_t" | "uintptr_t" => return Some(Integer::unsigned(64)),
            "ptrdiff_t" | "intmax_t" | "intptr_t" => return Some(Integer::LONG),
            _ => {}
        }
        let width = name.strip_prefix('u').unwrap_or(name).strip_prefix("int")?.strip_suffix("_t")?;
        let bits = match width.strip_prefix("_least").unwrap_or(width) {
            "8" | "_fast8" => 8,
            "16" => 16,
            "32" => 32,
            "64" | "_fast16" | "_fast32" | "_fast64" => 64,
            _ => return None,
        };
        Some(Integer { bits, signed: !name.starts_with('u'), is_alternate: false })
    }

    pub fn min(self) -> i128 {
        if self.signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    pub fn promoted(self) -> Self {
        if self.bits < 32 { Integer::INT } else { self }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Self) -> Self {
        let (a, b) = (self.promoted(), other.promoted());
        Integer {
            is_alternate: a.is_alternate || b.is_alternate,
            ..std::cmp::max_by_key(a, b, |ty| (ty.bits, !ty.signed))
        }
    }
}

/// A value is a list of cells, one for each number in it.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Integer(Integer),
    Double,
    Struct(Rc<Struct>),
    Array(Rc<Type>, usize),
}

#[derive(Debug)]
pub struct Struct {
    pub fields: Vec<Field>,
    cells: Vec<Type>,
    layout: Layout,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// Its first cell.
    pub offset: usize,
}

/// Each definition is a type of its own.
impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Struct {}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub cells: usize,
    pub bytes: usize,
    alignment: usize,
    pub depth: usize,
}

impl Struct {
    pub fn new(members: Vec<(String, Type)>) -> Self {
        let mut layout = Layout { cells: 0, bytes: 0, alignment: 1, depth: 1 };
        let (mut fields, mut cells) = (Vec::new(), Vec::new());
        for (name, ty) in members {
            let own = ty.layout();
            layout.bytes = layout.bytes.next_multiple_of(own.alignment) + own.bytes;
            layout.alignment = layout.alignment.max(own.alignment);
            layout.depth = layout.depth.max(own.depth + 1);
            cells.extend(ty.cells());
            fields.push(Field { name, ty, offset: layout.cells });
            layout.cells += own.cells;
        }
        layout.bytes = layout.bytes.next_multiple_of(layout.alignment).max(1);
        Struct { fields, cells, layout }
    }
}

impl Type {
    pub fn layout(&self) -> Layout {
        let scalar = |cells, bytes| Layout { cells, bytes, alignment: bytes, depth: 0 };
        match self {
            Type::Void => scalar(0, 1),
            Type::Integer(integer) => scalar(1, integer.bits.div_ceil(8) as usize),
            Type::Double => scalar(1, 8),
            Type::Struct(definition) => definition.layout,
            Type::Array(element, length) => {
                let one = element.layout();
                Layout { cells: one.cells * length, bytes: one.bytes * length, depth: one.depth + 1, ..one }
            }
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Integer(_) | Type::Double)
    }

    /// The type of each.
    pub fn cells(&self) -> Vec<Type> {
        match self {
            Type::Void => Vec::new(),
            Type::Integer(_) | Type::Double => vec![self.clone()],
            Type::Struct(definition) => definition.cells.clone(),
            Type::Array(element, length) => vec![element.cells(); *length].concat(),
        }
    }

    /// For messages.
    pub fn kind(&self) -> &'static str {
        match self {
            Type::Void => "void",
            Type::Integer(_) => "an integer",
            Type::Double => "a double",
            Type::Struct(_) => "a struct",
            Type::Array(..) => "an array",
        }
    }
}
