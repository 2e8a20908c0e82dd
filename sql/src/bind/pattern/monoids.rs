//! The aggregates of a pattern that no register can keep alone. Their words become state fields, as those of C functions are.

use std::collections::BTreeMap;

use crate::pattern::includes;
use crate::{Aggregate, Expr, Match, Op, Span, Term, Unary};

pub fn term(terms: &mut Vec<Term>, term: Term, span: Span) -> Expr {
    let index = terms.iter().position(|known| *known == term).unwrap_or(terms.len());
    terms.extend((index == terms.len()).then_some(term));
    Expr::column(index, span)
}

pub fn keep_in_state(operator: &mut Match, word_bits: u32) {
    let Match { terms, variables, subsets, measures, .. } = operator;
    let count = variables.len();
    let includes = |named, variable| includes(subsets, count, named, variable);
    let read = terms.iter().filter_map(|term| match term {
        Term::State(field) | Term::StateAfter { field, .. } => Some(*field),
        _ => None,
    });
    let written = variables.iter().flat_map(|variable| &variable.updates).map(|(field, _)| *field);
    let mut next_field = read.chain(written).max().map_or(0, |last| last + 1);
    // Each aggregate, and its first field.
    let mut kept: Vec<((Option<usize>, Aggregate), usize)> = Vec::new();
    // For each of their terms: whose rows it counts, and its value before the current row and with it.
    let mut values = BTreeMap::new();
    for (index, own) in terms.clone().into_iter().enumerate() {
        let Term::Aggregate { variable, aggregate } = own else { continue };
        let Aggregate { kind, span, .. } = aggregate;
        if kind.is_plain() {
            continue;
        }
        let whole = (variable, Aggregate { kind: kind.with_word(0), ..aggregate.clone() });
        let known = kept.iter().find(|(known, _)| *known == whole).map(|&(_, first)| first);
        let first = known.unwrap_or(next_field);
        // State starts as zero and holds no NULL, so a last field says that the others are in use.
        let only_if =
            |condition: &Expr, word| Expr::new(Op::If(condition.clone(), word, Expr::constant(None, span)), span);
        let is_used = term(terms, Term::State(first + kind.words()), span);
        let before: Vec<Expr> =
            (0..kind.words()).map(|at| only_if(&is_used, term(terms, Term::State(first + at), span))).collect();
        let mut current = |value: &Expr| match value.op() {
            Op::Constant(_) => value.clone(),
            _ => term(terms, Term::Current(value.clone()), span),
        };
        let filter = aggregate.filter.as_ref().map(&mut current);
        let row = aggregate
            .arguments()
            .map(current)
            .map(|word| filter.iter().fold(word, |word, filter| only_if(filter, word)));
        let after = kind.combine(&before, &Vec::from_iter(row), span);
        if known.is_none() {
            let is_empty = Expr::new(Op::Unary(Unary::IsNull, after[0].clone()), span);
            let updates =
                (first..).zip(after.iter().cloned().chain([Expr::new(Op::Unary(Unary::Not, is_empty), span)]));
            let counted = variables.iter_mut().enumerate().filter(|(own, _)| includes(variable, *own));
            counted.for_each(|(_, counted)| counted.updates.extend(updates.clone()));
            kept.push((whole, first));
            next_field += kind.words() + 1;
        }
        values.insert(index, (variable, before[kind.word()].clone(), after[kind.word()].clone()));
    }

    let replace = |expr: &mut Expr, defined: Option<usize>| {
        *expr = expr.substitute(word_bits, |column, span| match values.get(&column) {
            Some((named, _, after)) if defined.is_some_and(|defined| includes(*named, defined)) => after.clone(),
            Some((_, before, _)) => before.clone(),
            None => Expr::column(column, span),
        });
    };
    for (index, variable) in variables.iter_mut().enumerate() {
        let exprs = variable.updates.iter_mut().map(|(_, value)| value).chain([&mut variable.condition]);
        exprs.for_each(|expr| replace(expr, Some(index)));
    }
    measures.iter_mut().for_each(|measure| replace(measure, None));
}
