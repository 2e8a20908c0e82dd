//! The expressions inside an operator.

use crate::{Aggregate, Expr, Match, Operator, OverFunction, RowExtent, Term, Variable};

/// Those that read a pattern's terms, and no column.
pub fn over_terms(pattern: &mut Match) -> impl Iterator<Item = &mut Expr> {
    let variables = pattern
        .variables
        .iter_mut()
        .flat_map(|Variable { condition, updates, .. }| updates.iter_mut().map(|(_, value)| value).chain([condition]));
    variables.chain(&mut pattern.measures)
}

/// Each expression, and the input whose columns it reads; `None` for the columns of all inputs.
pub fn expressions(operator: &mut Operator) -> Vec<(Option<usize>, &mut Expr)> {
    fn of_aggregate(aggregate: &mut Aggregate) -> Vec<&mut Expr> {
        aggregate.expressions().collect()
    }
    fn of_keys(keys: &mut [Vec<Expr>]) -> impl Iterator<Item = (Option<usize>, &mut Expr)> {
        keys.iter_mut().enumerate().flat_map(|(side, keys)| keys.iter_mut().map(move |key| (Some(side), key)))
    }
    let of_input: Vec<&mut Expr> = match operator {
        Operator::Scan(_) | Operator::Union | Operator::Positional => Vec::new(),
        Operator::Join(join) => {
            return of_keys(&mut join.keys).chain(join.conditions.iter_mut().map(|c| (None, c))).collect();
        }
        Operator::AsOf(as_of) => return of_keys(&mut as_of.keys).collect(),
        Operator::Filter(condition) => vec![condition],
        Operator::Project(values) => values.iter_mut().collect(),
        Operator::TimeWindow(window) => {
            window.aggregates.iter_mut().flat_map(of_aggregate).chain(&mut window.keys).collect()
        }
        Operator::Top(top) => top.order.iter_mut().chain(&mut top.keys).collect(),
        Operator::Lead(lead) => lead.values.iter_mut().map(|(value, _)| value).chain(&mut lead.keys).collect(),
        Operator::RowWindow(window) => {
            let until = if let RowExtent::Until(condition) = &mut window.extent { Some(condition) } else { None };
            window.aggregates.iter_mut().flat_map(of_aggregate).chain(&mut window.keys).chain(until).collect()
        }
        Operator::Over(over) => {
            let functions = over.functions.iter_mut().flat_map(|function| match function {
                OverFunction::Aggregate(aggregate, _) => of_aggregate(aggregate),
                OverFunction::Lag { value, default, .. } => vec![value, default],
                OverFunction::Recurrence(_, arguments) => arguments.iter_mut().collect(),
                OverFunction::RowNumber => Vec::new(),
            });
            functions.chain(&mut over.keys).collect()
        }
        Operator::Match(pattern) => {
            let terms = pattern.terms.iter_mut().flat_map(|term| match term {
                Term::Current(value) | Term::Previous { value, .. } => vec![value],
                Term::First(navigation) | Term::Last(navigation) => vec![&mut navigation.value],
                Term::Aggregate { aggregate, .. } => of_aggregate(aggregate),
                Term::Classifier | Term::MatchNumber | Term::State(_) | Term::StateAfter { .. } => Vec::new(),
            });
            terms.chain(&mut pattern.keys).collect()
        }
    };
    of_input.into_iter().map(|expr| (Some(0), expr)).collect()
}
