//! Integers of several words, as expressions on single ones.

mod division;

use crate::symbolic::Sym;
use crate::{Binary, Comparison, Expr, Span};

/// In two's complement, from -2^`bits` to below 2^`bits`. A NULL is in every word, and a fault at least in the highest.
#[derive(Clone, Debug)]
pub(crate) struct Wide {
    /// The lowest first, and as many as `bits` and a sign take.
    words: Vec<Sym>,
    pub bits: u32,
}

fn count(bits: u32) -> usize {
    bits as usize / 64 + 1
}

/// The bits that a number has beside its sign.
pub(crate) fn length(number: i128) -> u32 {
    128 - (number ^ number >> 127).leading_zeros()
}

/// Adds up the words in each column, and carries into the next.
fn total(columns: Vec<Vec<Sym>>, zero: &Sym, bits: u32) -> Wide {
    let (mut words, mut carry) = (Vec::new(), zero.clone());
    for column in columns {
        let mut terms =
            column.into_iter().chain([std::mem::replace(&mut carry, zero.clone())]).filter(|term| !term.is(0));
        let first = terms.next().unwrap_or(zero.clone());
        words.push(terms.fold(first, |sum, term| {
            let next = sum.plus(term);
            carry = carry.plus(next.below(sum));
            next
        }));
    }
    Wide { words, bits }
}

impl Wide {
    /// From its words, the lowest first. Any that `bits` does not need are dropped.
    pub fn new(mut words: Vec<Sym>, bits: u32) -> Self {
        words.truncate(count(bits));
        Wide { words, bits }
    }

    pub fn constant(number: i128, span: Span) -> Self {
        let word = |word: i128| Sym::new(&Expr::constant(Some(word as i64), span), span);
        Wide::new(vec![word(number), word(number >> 64)], length(number))
    }

    fn like(&self, number: i128) -> Self {
        Wide::new([number, number >> 64].map(|word| self.top().of(word as i64)).to_vec(), length(number))
    }

    fn top(&self) -> &Sym {
        &self.words[self.words.len() - 1]
    }

    /// Past the highest, all bits are the sign.
    pub fn word(&self, index: usize) -> Sym {
        self.words.get(index).cloned().unwrap_or_else(|| self.top().sar(63))
    }

    /// The same number, which is known to need no more bits than these.
    pub fn known_within(&self, bits: u32) -> Self {
        Wide::new(self.words.clone(), bits.min(self.bits))
    }

    /// The same number, or an overflow if its magnitude is over `most`.
    pub fn at_most(&self, most: i128) -> Self {
        if self.bits < length(most) {
            return self.clone();
        }
        let is_beyond = self.like(most).less(self).or(self.less(&self.like(-most)));
        self.known_within(length(most)).overflows_if(&is_beyond)
    }

    fn overflows_if(mut self, condition: &Sym) -> Self {
        let top = self.top().overflows_if(condition);
        self.words.pop();
        self.words.push(top);
        self
    }

    /// As one word, or an overflow.
    pub fn narrowed(&self) -> Sym {
        let is_beyond = self.words[1..].iter().map(|word| word.differs(self.words[0].sar(63))).reduce(|a, b| a.or(b));
        is_beyond.map_or(self.word(0), |is_beyond| self.words[0].overflows_if(&is_beyond))
    }

    pub fn plus(&self, other: &Self) -> Self {
        let bits = self.bits.max(other.bits) + 1;
        total(
            (0..count(bits)).map(|index| vec![self.word(index), other.word(index)]).collect(),
            &self.top().of(0),
            bits,
        )
    }

    pub fn minus(&self, other: &Self) -> Self {
        let (bits, mut borrow) = (self.bits.max(other.bits) + 1, self.top().of(0));
        let word = |index: usize| {
            let (a, b) = (self.word(index), other.word(index));
            let (difference, taken) = (a.minus(&b), borrow.clone());
            borrow = if taken.is(0) { a.below(b) } else { a.below(b).or(difference.below(&taken)) };
            difference.minus(taken)
        };
        Wide { words: (0..count(bits)).map(word).collect(), bits }
    }

    pub fn negated(&self) -> Self {
        self.like(0).minus(self)
    }

    pub fn times(&self, other: &Self) -> Self {
        let bits = self.bits + other.bits + 1;
        let mut columns = vec![Vec::new(); count(bits) + 1];
        for (i, a) in self.words.iter().enumerate() {
            for (j, b) in other.words.iter().enumerate() {
                let is_signed = [i + 1 == self.words.len(), j + 1 == other.words.len()];
                // The multiplier takes the top bit of a lower word for a sign, and so falls short by the other factor.
                let lower = [(a, b), (b, a)].into_iter().zip(is_signed).filter(|(_, is_signed)| !is_signed);
                let shortfalls = lower.map(|((own, other), _)| (own.sar(63), other)).filter(|(mask, _)| !mask.is(0));
                let high = shortfalls.fold(a.high(b), |high, (mask, other)| high.plus(mask.and(other)));
                if is_signed.contains(&true) {
                    columns[i + j + 2..].iter_mut().for_each(|column| column.push(high.sar(63)));
                }
                columns[i + j].push(a.times(b));
                columns[i + j + 1].push(high);
            }
        }
        columns.pop();
        total(columns, &self.top().of(0), bits)
    }

    /// Times 10^`digits`.
    pub fn times_ten_to(&self, digits: u32) -> Self {
        match digits {
            0 => self.clone(),
            1..=38 => self.times(&self.like(10i128.pow(digits))).known_within(self.bits + length(10i128.pow(digits))),
            _ => self.times_ten_to(38).times_ten_to(digits - 38),
        }
    }

    /// Times 2^`count`.
    pub fn shifted_left(&self, count: u32) -> Self {
        let (skipped, shift, bits) = (count as usize / 64, i64::from(count % 64), self.bits + count);
        let word = |index: usize| match index.checked_sub(skipped) {
            None => self.top().of(0),
            Some(index) if index == 0 || shift == 0 => self.word(index).shl(shift),
            Some(index) if index == self.words.len() => self.top().sar(64 - shift),
            Some(index) => self.word(index).shl(shift).or(self.word(index - 1).shr(64 - shift)),
        };
        Wide { words: (0..self::count(bits)).map(word).collect(), bits }
    }

    /// Over 2^`count`, rounded down.
    pub fn shifted_right(&self, count: u32) -> Self {
        let (skipped, shift, bits) = (count as usize / 64, i64::from(count % 64), self.bits.saturating_sub(count));
        let word = |index: usize| match shift {
            _ if index + 1 >= self.words.len() => self.word(index).sar(shift),
            0 => self.word(index),
            _ => self.word(index).shr(shift).or(self.word(index + 1).shl(64 - shift)),
        };
        Wide { words: (skipped..skipped + self::count(bits)).map(word).collect(), bits }
    }

    /// So many of its bits, fewer than 64, from this one up.
    pub fn field(&self, from: u32, bits: u32) -> Sym {
        let (index, shift) = (from as usize / 64, i64::from(from % 64));
        let mut word = self.word(index).shr(shift);
        if from % 64 + bits > 64 {
            word = word.or(self.word(index + 1).shl(64 - shift));
        }
        if from % 64 + bits == 64 { word } else { word.and((1 << bits) - 1) }
    }

    /// `self` where the condition holds.
    pub fn or(&self, condition: &Sym, other: &Self) -> Self {
        let bits = self.bits.max(other.bits);
        Wide {
            words: (0..count(bits)).map(|index| condition.select(self.word(index), other.word(index))).collect(),
            bits,
        }
    }

    pub fn is_negative(&self) -> Sym {
        self.top().less(0)
    }

    pub fn negated_if(&self, condition: &Sym) -> Self {
        self.negated().or(condition, self)
    }

    pub fn less(&self, other: &Self) -> Sym {
        let top = count(self.bits.max(other.bits)) - 1;
        let step = |lower: Option<Sym>, index: usize| {
            let (a, b) = (self.word(index), other.word(index));
            let is_less = if index == top { a.less(&b) } else { a.below(&b) };
            Some(lower.map_or(is_less.clone(), |lower| a.equals(b).select(lower, is_less)))
        };
        (0..=top).fold(None, step).expect("there is a word")
    }

    /// An equality is a conjunction, so that a join finds its keys in it.
    pub fn compare(&self, comparison: Comparison, other: &Self) -> Sym {
        let pairs = (0..count(self.bits.max(other.bits))).map(|index| self.word(index).equals(other.word(index)));
        match comparison {
            Comparison::Less => self.less(other),
            Comparison::Greater => other.less(self),
            Comparison::Equal => pairs.reduce(|a, b| a.binary(Binary::And, b)).expect("there is a word"),
            _ => self.compare(comparison.negated(), other).equals(0),
        }
    }

    /// -1, 0 or 1.
    pub fn sign(&self) -> Sym {
        self.like(0).less(self).minus(self.is_negative())
    }

    /// As a DOUBLE, with a rounding for each word. Each is taken as signed, so that none cancels the next.
    pub fn approximate(&self) -> Sym {
        let (mut sum, mut carry) = (self.top().of(0), self.top().of(0));
        for (index, word) in self.words.iter().enumerate() {
            let may_wrap = index > 0 && index + 1 == self.words.len() && self.bits % 64 == 63;
            let digit = if may_wrap { word.min(i64::MAX - 1) } else { word.clone() }.plus(&carry);
            carry = if index == 0 { word.less(0) } else { word.or(&digit).less(0) };
            sum = sum.float_plus(digit.scale(64 * index as i64));
        }
        sum
    }

    /// A DOUBLE of at most so many bits, rounded down.
    pub fn floor(double: &Sym, bits: u32) -> Self {
        let [significand, exponent] = double.parts();
        let word = |index: usize| {
            let count = exponent.minus(64 * index as i64);
            let word = significand.shifted(&count);
            if bits < 64 * index as u32 + 116 { word } else { count.greater(63).select(0, word) }
        };
        Wide { words: (0..count(bits)).map(word).collect(), bits }
    }
}

#[cfg(test)]
mod tests;
