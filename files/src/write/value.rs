//! The elements of a result's value, as the formats take them.

use weir_sql::Word;

/// The word of an element, or the two of a wide DECIMAL together. `None` is NULL.
#[inline]
pub(crate) fn number(words: &[Word]) -> Option<i128> {
    match *words {
        [high, low] => Some(i128::from(high?) << 64 | i128::from(low? as u64)),
        _ => words[0].map(i128::from),
    }
}

/// An array is NULL if all its elements are.
#[inline]
pub(crate) fn is_null(words: &[Word]) -> bool {
    words.iter().all(Option::is_none)
}
