//! SQL types, and how each lies in a word.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{double, limits, literal};

/// A value of any type; `None` is NULL. A 32-bit word is held sign-extended.
pub type Word = Option<i64>;

/// The values of a signed word of `word_bits` bits.
pub fn word_range(word_bits: u32) -> RangeInclusive<i64> {
    (i64::MIN >> (64 - word_bits))..=(i64::MAX >> (64 - word_bits))
}

/// The type of a column. Computed integers are BIGINT and computed decimals have precision 18, but either may use
/// the whole word. Wide ones have precision 38.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// 0 or 1.
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    /// The number times 10^scale. With over 18 digits it is *wide*, and takes two words, the high one first.
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// See [`double`].
    Double,
    /// Days since 1970.
    Date,
    /// Ticks of 10^-precision seconds since 1970, UTC.
    Timestamp {
        precision: u8,
    },
    /// Ticks of 10^-precision seconds since midnight.
    Time {
        precision: u8,
    },
    /// A word from a [`Dictionary`](crate::Dictionary). `length` is the declared limit, in characters.
    Text {
        length: Option<u32>,
    },
}

impl Type {
    /// A DECIMAL, if there is one of so many digits.
    pub fn decimal(precision: i64, scale: i64) -> Option<Self> {
        ((1..=i64::from(limits::WIDE_DIGITS)).contains(&precision) && (0..=precision).contains(&scale))
            .then_some(Type::Decimal { precision: precision as u8, scale: scale as u8 })
    }

    /// The words that input and CAST accept for this type on an engine of `word_bits` bits.
    pub fn range(self, word_bits: u32) -> RangeInclusive<i64> {
        let declared = match self {
            Type::Boolean => 0..=1,
            Type::TinyInt => word_range(8),
            Type::SmallInt => word_range(16),
            Type::Int => word_range(32),
            Type::Double => double::RANGE,
            Type::Decimal { .. } if self.is_wide() => word_range(64),
            Type::Decimal { precision, .. } => {
                let largest = 10i64.saturating_pow(precision.into()) - 1;
                -largest..=largest
            }
            Type::Time { .. } => 0..=Type::Date.tick() / self.tick() - 1,
            Type::BigInt | Type::Date | Type::Timestamp { .. } | Type::Text { .. } => word_range(64),
        };
        let word = word_range(word_bits);
        *declared.start().max(word.start())..=*declared.end().min(word.end())
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::TinyInt | Type::SmallInt | Type::Int | Type::BigInt)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || matches!(self, Type::Decimal { .. } | Type::Double)
    }

    /// A DECIMAL of two words.
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Decimal { precision, .. } if precision > limits::DIGITS)
    }

    /// An exact number of one word.
    #[inline]
    pub fn is_narrow(self) -> bool {
        self.is_number() && self != Type::Double && !self.is_wide()
    }

    pub fn words(self) -> usize {
        1 + usize::from(self.is_wide())
    }

    /// The greatest magnitude of a DECIMAL, times 10^scale.
    pub fn largest(self) -> Option<i128> {
        if let Type::Decimal { precision, .. } = self { Some(10i128.pow(precision.into()) - 1) } else { None }
    }

    /// DATE or TIMESTAMP.
    pub fn is_time(self) -> bool {
        matches!(self, Type::Date | Type::Timestamp { .. })
    }

    pub(crate) fn suits_a_time_column(self) -> bool {
        self.is_time() || self.is_integer()
    }

    pub fn is_time_of_day(self) -> bool {
        matches!(self, Type::Time { .. })
    }

    /// DATE, TIMESTAMP or TIME.
    pub fn has_ticks(self) -> bool {
        self.is_time() || self.is_time_of_day()
    }

    /// The decimals of the seconds of a TIMESTAMP or a TIME.
    pub fn precision(self) -> Option<u8> {
        if let Type::Timestamp { precision } | Type::Time { precision } = self { Some(precision) } else { None }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Type::Text { .. })
    }

    /// The digits after a number's point; 0 for every type but DECIMAL.
    pub fn scale(self) -> u8 {
        match self {
            Type::Decimal { scale, .. } => scale,
            _ => 0,
        }
    }

    /// The nanoseconds in one tick of a DATE, a TIMESTAMP or a TIME, and 1 for other types. A time column's word times this
    /// compares with any other's.
    pub fn tick(self) -> i64 {
        match self {
            Type::Date => literal::DAY,
            Type::Timestamp { precision } | Type::Time { precision } => {
                10i64.pow(9u32.saturating_sub(precision.into()))
            }
            _ => 1,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Boolean => f.write_str("BOOLEAN"),
            Type::TinyInt => f.write_str("TINYINT"),
            Type::SmallInt => f.write_str("SMALLINT"),
            Type::Int => f.write_str("INT"),
            Type::BigInt => f.write_str("BIGINT"),
            Type::Decimal { precision, scale } => write!(f, "DECIMAL({precision},{scale})"),
            Type::Double => f.write_str("DOUBLE"),
            Type::Date => f.write_str("DATE"),
            Type::Timestamp { precision } => write!(f, "TIMESTAMP({precision})"),
            Type::Time { precision } => write!(f, "TIME({precision})"),
            Type::Text { length: Some(length) } => write!(f, "VARCHAR({length})"),
            Type::Text { length: None } => f.write_str("VARCHAR"),
        }
    }
}
