//! What expressions mean when Rust runs them. `elaborate::expression` gives the netlist the same meaning.

use std::any::Any;
use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Neg, Not, Shl, Shr, Sub};

use crate::choice::{self, Variant};
use crate::netlist::{mask, sign_extend};

/// The bits, at least one, that tell `n` things apart.
pub fn address_bits(n: usize) -> u32 {
    count_bits(n.saturating_sub(1))
}

/// The bits, at least one, that hold `0..=n`.
pub fn count_bits(n: usize) -> u32 {
    (usize::BITS - n.leading_zeros()).max(1)
}

/// The value of a word or an expression.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    bits: u64,
    format: Format,
}

/// How an operand's bits are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    /// An integer that takes the format of whatever it meets.
    Literal,
    Unsigned(u32),
    Signed(u32),
}

impl Format {
    pub fn width(self) -> u32 {
        match self {
            Self::Literal => 64,
            Self::Unsigned(width) | Self::Signed(width) => width,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    /// The format in which two operands are combined.
    pub fn common(self, other: Self) -> Self {
        match (self, other) {
            (Self::Literal, format) | (format, Self::Literal) => format,
            (Self::Signed(a), Self::Signed(b)) => Self::Signed(a.max(b)),
            (a, b) => Self::Unsigned(a.width().max(b.width())),
        }
    }

    /// Widened so that a comparison does not cut a positive literal short.
    pub fn holding(self, literal: u64) -> Self {
        let needed = u64::BITS - literal.leading_zeros();
        match self {
            Self::Unsigned(width) if needed < 64 => Self::Unsigned(width.max(needed)),
            Self::Signed(width) if needed < 64 => Self::Signed(width.max(needed + 1)),
            _ => self,
        }
    }
}

/// A word used as an index into a `Vec` or into the bits of a value.
#[derive(Clone, Copy, Debug)]
pub struct Position(pub(crate) u64);

impl From<usize> for Position {
    fn from(index: usize) -> Self {
        Self(index as u64)
    }
}

impl Value {
    fn new(bits: u64, format: Format) -> Self {
        Self { bits: bits & mask(format.width()), format }
    }

    pub(crate) fn unsigned(bits: u64, width: u32) -> Self {
        Self::new(bits, Format::Unsigned(width))
    }

    pub(crate) fn literal(bits: u64) -> Self {
        Self { bits, format: Format::Literal }
    }

    /// The bits that a signal of this width takes when it is assigned the value.
    pub(crate) fn assigned(self, width: u32) -> u64 {
        self.extended(true) & mask(width)
    }

    fn extended(self, keep_sign: bool) -> u64 {
        match self.format {
            Format::Signed(width) if keep_sign => sign_extend(self.bits, width) as u64,
            _ => self.bits,
        }
    }

    fn combine(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        let format = self.format.common(other.format);
        Self::new(operation(self.extended(format.is_signed()), other.extended(format.is_signed())), format)
    }

    fn compare(self, other: Self) -> Ordering {
        let literals = [self, other].into_iter().filter(|side| side.format == Format::Literal);
        let format = literals.fold(self.format.common(other.format), |format, side| format.holding(side.bits));
        let number = |side: Self| Self::new(side.extended(format.is_signed()), format).extended(true);
        let (a, b) = (number(self), number(other));
        if format.is_signed() { (a as i64).cmp(&(b as i64)) } else { a.cmp(&b) }
    }

    fn amount(self) -> u32 {
        self.bits.min(64) as u32
    }

    /// Converts to the value of a `Word`, a `Flag` or a `Choice`.
    pub fn into<T: FromValue<Kind>, Kind>(self) -> T {
        T::from_value(self)
    }

    /// The plain number, for `match` and for tests.
    pub fn to_bits(self) -> u64 {
        self.bits
    }

    /// The same bits as a two's-complement number.
    pub fn to_signed_bits(self) -> Self {
        Self { bits: self.bits, format: Format::Signed(self.format.width()) }
    }

    pub fn index(self) -> Position {
        Position(self.bits)
    }

    /// `N` bits from `offset` up. Those past the end are 0.
    pub fn get_bits<const N: usize>(self, offset: impl Into<Position>) -> Self {
        Self::unsigned(self.bits.unbounded_shr(Self::literal(offset.into().0).amount()), N as u32)
    }

    pub fn get_bit(self, index: impl Into<Position>) -> bool {
        self.get_bits::<1>(index).any()
    }

    pub fn replace_bit(self, index: impl Into<Position>, bit: bool) -> Self {
        let chosen = 1_u64.unbounded_shl(Self::literal(index.into().0).amount());
        Self::new(if bit { self.bits | chosen } else { self.bits & !chosen }, self.format)
    }

    pub fn any(self) -> bool {
        self.bits != 0
    }

    pub fn all(self) -> bool {
        self.bits == mask(self.format.width())
    }

    pub fn xor(self) -> bool {
        self.bits.count_ones() % 2 == 1
    }
}

/// What [`Value::into`] can give. `Kind` only keeps the implementations apart.
pub trait FromValue<Kind> {
    fn from_value(value: Value) -> Self;
}

impl FromValue<Value> for Value {
    fn from_value(value: Value) -> Self {
        value
    }
}

impl FromValue<bool> for bool {
    fn from_value(value: Value) -> Self {
        value.get_bit(0)
    }
}

impl<E: Variant> FromValue<()> for E {
    fn from_value(value: Value) -> Self {
        choice::decode(value.assigned(address_bits(E::VARIANTS.len())))
    }
}

/// From a `bool`, an integer, or a variant of an enum that some `Choice` holds.
///
/// Rust's coherence rules allow no implementation for foreign enums beside those for integers, hence the one for all.
impl<T: Any + Eq> From<T> for Value {
    fn from(source: T) -> Self {
        let source: &dyn Any = &source;
        macro_rules! integers {
            ($($integer:ty),*) => {$(
                if let Some(&number) = source.downcast_ref::<$integer>() {
                    return Self::literal(number as u64);
                }
            )*};
        }
        integers!(i32, usize, u64, u32, u16, u8, i64);
        match source.downcast_ref::<bool>() {
            Some(&flag) => Self::unsigned(flag.into(), 1),
            None => choice::encode_any(source).unwrap_or_else(|| {
                panic!("a value must be an integer, a bool or a Choice's enum, not {}", std::any::type_name::<T>())
            }),
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operation:path;)*) => {$(
        impl<T: Into<Value>> $name<T> for Value {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.combine(other.into(), $operation)
            }
        }
    )*};
}

operators! {
    Add add u64::wrapping_add;
    Sub sub u64::wrapping_sub;
    BitAnd bitand u64::bitand;
    BitOr bitor u64::bitor;
    BitXor bitxor u64::bitxor;
}

impl<T: Into<Value>> Shl<T> for Value {
    type Output = Self;

    fn shl(self, amount: T) -> Self {
        Self::new(self.bits.unbounded_shl(amount.into().amount()), self.format)
    }
}

impl<T: Into<Value>> Shr<T> for Value {
    type Output = Self;

    fn shr(self, amount: T) -> Self {
        let amount = amount.into().amount();
        match self.format {
            Format::Signed(width) => Self::new(sign_extend(self.bits, width).unbounded_shr(amount) as u64, self.format),
            _ => Self::new(self.bits.unbounded_shr(amount), self.format),
        }
    }
}

impl Not for Value {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(!self.bits, self.format)
    }
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(self.bits.wrapping_neg(), self.format)
    }
}

impl<T: Into<Value> + Copy> PartialEq<T> for Value {
    fn eq(&self, other: &T) -> bool {
        self.compare((*other).into()).is_eq()
    }
}

impl<T: Into<Value> + Copy> PartialOrd<T> for Value {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        Some(self.compare((*other).into()))
    }
}
