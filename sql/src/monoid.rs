//! The aggregates that no state unit keeps, as monoids: some words, and a way to combine those of older and newer rows.

use crate::symbolic::Sym;
use crate::{AggregateKind, Binary, Expr, Span};

impl AggregateKind {
    /// The words that it keeps, which are also those of its arguments.
    pub fn words(self) -> usize {
        match self {
            AggregateKind::Greatest { words, .. } => words.into(),
            AggregateKind::Moments { variables, .. } => 2 * usize::from(variables) + 2,
            _ => 1,
        }
    }

    /// Which of them it gives.
    pub fn word(self) -> usize {
        if let AggregateKind::Greatest { word, .. } | AggregateKind::Moments { word, .. } = self {
            word.into()
        } else {
            0
        }
    }

    /// The same aggregate, giving another word.
    pub fn with_word(mut self, index: usize) -> Self {
        if let AggregateKind::Greatest { word, .. } | AggregateKind::Moments { word, .. } = &mut self {
            *word = index as u8;
        }
        self
    }

    /// Whether a state unit can combine its words.
    pub fn is_plain(self) -> bool {
        !matches!(self, AggregateKind::FloatSum | AggregateKind::Greatest { .. } | AggregateKind::Moments { .. })
    }

    /// The words for two runs of rows together. The first word of a run with no rows is NULL. Not for Count and Sum.
    pub fn combine(self, older: &[Expr], newer: &[Expr], span: Span) -> Vec<Expr> {
        let [a, b] = [older, newer].map(|words| Vec::from_iter(words.iter().map(|word| Sym::new(word, span))));
        let either = |op| a[0].binary(op, &b[0]).coalesce(a[0].coalesce(&b[0]));
        let words = match self {
            AggregateKind::First => vec![a[0].coalesce(&b[0])],
            AggregateKind::Last => vec![b[0].coalesce(&a[0])],
            AggregateKind::Min => vec![either(Binary::Min)],
            AggregateKind::Max => vec![either(Binary::Max)],
            AggregateKind::FloatSum => vec![either(Binary::FloatAdd)],
            AggregateKind::Greatest { keys, .. } => {
                let is_above = |lower: Option<Sym>, (a, b): (&Sym, &Sym)| {
                    Some(lower.map_or(b.greater(a), |lower| a.equals(b).select(lower, b.greater(a))))
                };
                let wins = a.iter().zip(&b).take(keys.into()).rev().fold(None, is_above).expect("there is a key");
                let wins = wins.coalesce(b[0].is_null().xor(1));
                a.iter().zip(&b).map(|(a, b)| wins.select(b, a)).collect()
            }
            AggregateKind::Moments { variables, .. } => {
                let pick =
                    |((a_word, b_word), both)| b[0].is_null().select(a_word, a[0].is_null().select(b_word, both));
                a.iter().zip(&b).zip(moments(&a, &b, variables.into())).map(pick).collect()
            }
            AggregateKind::Count | AggregateKind::Sum => unreachable!("a total has guard bits, which no word holds"),
        };
        words.into_iter().map(|word| word.expr).collect()
    }
}

/// The newer rows' sums are moved to the older ones' origin.
fn moments(a: &[Sym], b: &[Sym], variables: usize) -> Vec<Sym> {
    let (count, sums, last) = (variables, variables + 1, variables - 1);
    let product = |a: &Sym, b: &Sym| if b.is(0) { b.clone() } else { a.float_times(b) };
    let distances: Vec<Sym> = (0..variables).map(|index| b[index].float_minus(&a[index])).collect();
    let moved = |index: usize| b[sums + index].float_plus(product(&distances[index], &b[count]));
    let products = b[sums + variables].float_plus(product(&distances[0], &b[sums + last]));
    let products = products.float_plus(product(&distances[last], &moved(0)));
    let added = [b[count].clone()].into_iter().chain((0..variables).map(moved)).chain([products]);
    a[..variables]
        .iter()
        .cloned()
        .chain(a[count..].iter().zip(added).map(|(own, added)| own.float_plus(added)))
        .collect()
}
