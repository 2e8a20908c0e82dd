//! Turns a function of a window's rows into one of a few values from the past. Each of those costs a RAM, so what the
//! code does alike to every row is done once, as the row comes, and a sum over the rows becomes a sliding sum.

use std::collections::{BTreeMap, HashMap};

use super::graph::{Graph, Id};
use crate::{Binary, Expr, Op, Program, Word};

/// Expressions here are over a row's fields.
pub enum Past {
    /// On the row that came `rows` earlier, or `default` if there is none. With 0, on this row.
    Row { value: Expr, rows: usize, default: Word },
    /// Over the latest `rows` rows, this one included.
    Sum { value: Expr, rows: usize },
}

/// What a node depends on.
#[derive(Clone, Copy, PartialEq)]
enum Reads {
    Nothing,
    /// The rows `first..=last`: for each, the node `term` as if that row were the newest, all added up. The range of a
    /// partial sum may have been checked, and then the whole must be.
    Rows {
        first: usize,
        last: usize,
        term: Id,
        check: Option<(i64, i64)>,
    },
    Mixed,
}

/// `cells` are the columns of the window, newest row first, and `fields` gives the values of one row.
pub fn lower(graph: &mut Graph, result: Id, fields: &[Id], cells: &[Id]) -> (Expr, Vec<Past>) {
    let reads = classify(graph, result, fields.len(), cells);
    let word_bits = graph.word_bits;
    let zeros = vec![Ok(Some(0)); 2 * fields.len()];
    let on_zeros = |term: Id| Program::new([&graph[term].expr]).evaluate(&zeros, &[], word_bits)[0].ok().flatten();
    let over_fields =
        |term: Id| graph[term].expr.substitute(word_bits, |cell, _| graph[fields[cell % fields.len()]].expr.clone());

    // The nodes that the result needs, each with the value from the past that replaces it, if one does.
    let cut = |whole_terms: bool| {
        let mut needed: BTreeMap<Id, Option<Past>> = BTreeMap::new();
        let mut pending = vec![result];
        while let Some(id) = pending.pop() {
            if needed.contains_key(&id) {
                continue;
            }
            let is_column = matches!(graph[id].op, Op::Column(_));
            let past = match reads[id] {
                Reads::Rows { first: rows, last, term, .. } if rows == last && (is_column || whole_terms) => {
                    Some(Past::Row { value: over_fields(term), rows, default: on_zeros(term) })
                }
                Reads::Rows { first: 0, last: last @ 2.., term, check }
                    if whole_terms && on_zeros(term) == Some(0) && (check.is_none() || graph.unchecked(id) != id) =>
                {
                    Some(Past::Sum { value: over_fields(term), rows: last + 1 })
                }
                _ => None,
            };
            pending.extend(graph[id].op.operands().filter(|_| past.is_none()));
            needed.insert(id, past);
        }
        needed
    };
    let rams = |needed: &BTreeMap<Id, Option<Past>>| -> usize {
        let cost = |past: &Past| if let Past::Row { rows, .. } = past { usize::from(*rows > 0) } else { 2 };
        needed.values().flatten().map(cost).sum()
    };

    let (mut built, mut list): (HashMap<Id, Expr>, Vec<Past>) = Default::default();
    for (id, past) in std::cmp::min_by_key(cut(true), cut(false), rams) {
        let (op, span) = (graph[id].op, graph[id].expr.span());
        let column = Expr::column(list.len(), span);
        let expr = match (&past, op) {
            (Some(Past::Sum { .. }), Op::CheckRange { .. }) => Expr::new(op.map(|_| column.clone()), span),
            (Some(_), _) => column,
            (None, _) => Expr::new(op.map(|operand| built[operand].clone()), span),
        };
        built.insert(id, expr);
        list.extend(past);
    }
    (built[&result].clone(), list)
}

/// What each node up to `result` reads. One that may fault is never a term: its fault may be one that C would not meet.
fn classify(graph: &mut Graph, result: Id, width: usize, cells: &[Id]) -> Vec<Reads> {
    let one_row = |row, term| Reads::Rows { first: row, last: row, term, check: None };
    let mut reads: Vec<Reads> = Vec::new();
    for id in 0..=result {
        let op = graph[id].op;
        let mut rows = op.operands().map(|&operand| reads[operand]).filter(|read| *read != Reads::Nothing).map(
            |read| match read {
                Reads::Rows { first, last, .. } if first == last => Some(first),
                _ => None,
            },
        );
        let only_row =
            rows.next().flatten().filter(|&row| rows.all(|other| other == Some(row)) && !graph[id].may_fault);
        reads.push(match (op.map(|&operand| reads[operand]), only_row) {
            (Op::Constant(_), _) => Reads::Nothing,
            (Op::Column(index), _) if index >= width => one_row(index / width - 1, cells[index % width]),
            (_, Some(row)) => {
                graph.span = graph[id].expr.span();
                let on_newest =
                    op.map(|&operand| if let Reads::Rows { term, .. } = reads[operand] { term } else { operand });
                one_row(row, graph.apply(on_newest))
            }
            (Op::Binary(Binary::Add, a, b), _) => joined(a, b).or(joined(b, a)).unwrap_or(Reads::Mixed),
            (Op::CheckRange { value: Reads::Rows { first, last, term, check }, low, high }, _)
                if first < last && check.is_none_or(|earlier| earlier == (low, high)) =>
            {
                Reads::Rows { first, last, term, check: Some((low, high)) }
            }
            _ => Reads::Mixed,
        });
    }
    reads
}

/// The sum of two sums of one term over neighbouring rows.
fn joined(newer: Reads, older: Reads) -> Option<Reads> {
    let Reads::Rows { first, last: end, term, check } = newer else { return None };
    let Reads::Rows { first: next, last, term: same, check: other } = older else { return None };
    let agree = term == same && next == end + 1 && (check.is_none() || other.is_none());
    agree.then_some(Reads::Rows { first, last, term, check: check.or(other) })
}
