//! MATCH_RECOGNIZE.

mod anchors;
mod monoids;

use self::anchors::Anchors;
use super::c_state::compact_state;
use super::navigation::PatternScope;
use super::relation::{Field, Relation};
use super::scope::{Clause, SLOTS, Scope, Slot};
use super::typed::Typed;
use super::{Binder, Result};
use crate::hint::Hint;
use crate::syntax::ast::{self, Name};
use crate::{Expr, Match, NodeId, Operator, Pattern, Rounding, Skip, Variable, limits, names};

/// How many variables the pattern has when it is written out.
fn size(pattern: &ast::Pattern) -> usize {
    let total = |parts: &[ast::Pattern]| parts.iter().map(size).fold(0, usize::saturating_add).max(1);
    match pattern {
        ast::Pattern::Variable(_) | ast::Pattern::Anchor { .. } => 1,
        ast::Pattern::Sequence(parts) | ast::Pattern::Alternation(parts) => total(parts),
        ast::Pattern::Permute(parts) => (1..=parts.len()).fold(total(parts), usize::saturating_mul),
        ast::Pattern::Repeat { body, min, max, .. } => size(body).saturating_mul(max.unwrap_or(*min).max(1) as usize),
    }
}

/// Numbers the variables in order of first sight. An anchor becomes one with an empty name, which no query can write.
fn lower(pattern: &ast::Pattern, variables: &mut Vec<Name>, anchors: &mut Anchors) -> Pattern {
    let mut lower_all =
        |parts: &[ast::Pattern]| parts.iter().map(|part| lower(part, variables, anchors)).collect::<Vec<_>>();
    match pattern {
        ast::Pattern::Sequence(parts) => Pattern::Sequence(lower_all(parts)),
        ast::Pattern::Alternation(parts) => Pattern::Alternation(lower_all(parts)),
        ast::Pattern::Permute(parts) => {
            Pattern::Alternation(permutations(&lower_all(parts)).into_iter().map(Pattern::Sequence).collect())
        }
        ast::Pattern::Repeat { body, min, max, greedy } => {
            Pattern::Repeat { body: Box::new(lower(body, variables, anchors)), min: *min, max: *max, greedy: *greedy }
        }
        ast::Pattern::Variable(name) => {
            Pattern::Variable(variables.iter().position(|known| known.is(&name.text)).unwrap_or_else(|| {
                variables.push(name.clone());
                variables.len() - 1
            }))
        }
        &ast::Pattern::Anchor { is_end, span } => {
            let anchor = if is_end { &mut anchors.end } else { &mut anchors.start };
            Pattern::Variable(*anchor.get_or_insert_with(|| {
                variables.push(Name { text: String::new(), span });
                variables.len() - 1
            }))
        }
    }
}

/// All but those of the anchors.
fn written(names: &[Name]) -> impl Iterator<Item = &Name> {
    names.iter().filter(|name| !name.text.is_empty())
}

/// In lexicographic order, which is the order of preference.
fn permutations(parts: &[Pattern]) -> Vec<Vec<Pattern>> {
    if parts.is_empty() {
        return vec![Vec::new()];
    }
    let starting_with = |first: usize| {
        let rests = permutations(&[&parts[..first], &parts[first + 1..]].concat());
        rests.into_iter().map(move |rest| [parts[first].clone()].into_iter().chain(rest).collect())
    };
    (0..parts.len()).flat_map(starting_with).collect()
}

/// The variable of every match's last row, if there is one.
fn last_variable(pattern: &Pattern) -> Option<usize> {
    match pattern {
        Pattern::Variable(variable) => Some(*variable),
        Pattern::Sequence(parts) => last_variable(parts.last()?),
        Pattern::Alternation(parts) => parts.iter().map(last_variable).reduce(|a, b| a.filter(|_| a == b))?,
        Pattern::Repeat { body, min, .. } => last_variable(body).filter(|_| *min > 0),
    }
}

impl Binder<'_> {
    pub(super) fn match_recognize(&mut self, clause: &ast::Match) -> Result<Relation> {
        self.refuse_system_time(&clause.input)?;
        let (input, from_window) = self.table(&clause.input)?;
        let input = self.unwindowed(input, from_window)?;
        self.match_over(input, clause)
    }

    fn match_over(&mut self, input: Relation, clause: &ast::Match) -> Result<Relation> {
        let what = "variables in a pattern, with PERMUTE and counted quantifiers written out";
        self.at_most(size(&clause.pattern), limits::PATTERN, what, clause.pattern_span)?;
        let (mut names, mut anchors) = (Vec::new(), Anchors::default());
        let pattern = lower(&clause.pattern, &mut names, &mut anchors);

        let (count, subsets) = (names.len(), self.subsets(&mut names, clause)?);
        let mut scope = Scope::new(input.fields, "ORDER BY");
        let keys = self.keys(&mut scope, &clause.partition)?;
        keys.iter().try_for_each(|key| self.require_storable(key))?;
        let node = match (self.exprs(&mut scope, &clause.order)?.pop(), &clause.within) {
            (Some(time), _) => self.timed(input.node, time.expr.as_column(), time.span)?,
            (None, Some(within)) => self.timed_by_default(input.node, within.span)?.0,
            (None, None) => input.node,
        };
        let mut within = None;
        if let (Some(length), Some(time)) = (&clause.within, self.graph.nodes[node].time) {
            let ticks = self.duration(length, self.graph.nodes[node].columns[time].ty, Some(Rounding::Ceiling))?;
            within = Some(self.positive(ticks, length.span)?);
        }
        let skip = match &clause.skip {
            ast::Skip::PastLastRow => Skip::PastLastRow,
            ast::Skip::ToNextRow => Skip::ToNextRow,
            ast::Skip::ToFirst(name) => Skip::ToFirst { variable: self.variable(&names, name)?, span: name.span },
            ast::Skip::ToLast(name) => Skip::ToLast { variable: self.variable(&names, name)?, span: name.span },
        };
        let mut variables = self.definitions(&mut scope, &names, count, clause)?;

        scope.clause = Clause::plain("MEASURES");
        scope.pattern = Some(PatternScope::measures(names, last_variable(&pattern)));
        self.distinct("a measure", clause.measures.iter().filter_map(|measure| measure.alias.as_ref()))?;
        let named = |(key, value): (&ast::Expr, &Typed)| (self.column_name(key, None), value.clone());
        let mut columns: Vec<(String, Typed)> = clause.partition.iter().zip(&keys).map(named).collect();
        for measure in &clause.measures {
            let value = self.expr(&mut scope, &measure.value)?;
            self.require_storable(&value)?;
            columns.push((self.column_name(&measure.value, measure.alias.as_ref()), value));
        }
        if columns.is_empty() {
            let error = self.error(clause.pattern_span, "a match needs a column to show for it");
            return Err(error.hint(Hint::AddMeasures));
        }

        let bits = self.bits();
        let over_terms = |expr: &Expr| expr.substitute(bits, |column, span| Expr::column(column - SLOTS, span));
        for Variable { condition, updates, .. } in &mut variables {
            updates.iter_mut().map(|(_, value)| value).chain([condition]).for_each(|expr| *expr = over_terms(expr));
        }
        let terms = scope
            .slots
            .into_iter()
            .filter_map(|(slot, ..)| if let Slot::Term(term) = slot { Some(term) } else { None });
        let mut operator = Match {
            measures: columns[keys.len()..]
                .iter()
                .flat_map(|(_, value)| value.words())
                .map(|word| over_terms(&word.expr))
                .collect(),
            keys: keys.iter().flat_map(Typed::words).map(|key| key.expr).collect(),
            ordered: clause.order.is_some() || within.is_some(),
            pattern,
            variables,
            subsets,
            skip,
            within,
            terms: terms.collect(),
            state_fields: 0,
        };
        let node = self.resolve_anchors(&mut operator, anchors, node, clause.pattern_span)?;
        monoids::keep_in_state(&mut operator, bits);
        compact_state(&mut operator);
        self.match_result(operator, node, &columns, clause)
    }

    pub(super) fn variable(&self, variables: &[Name], name: &Name) -> Result<usize> {
        let index = variables.iter().position(|known| known.is(&name.text));
        index.ok_or_else(|| self.unknown("pattern variable", name, written(variables).map(|known| known.text.as_str())))
    }

    /// Adds their names to those of the variables.
    fn subsets(&self, names: &mut Vec<Name>, clause: &ast::Match) -> Result<Vec<Vec<usize>>> {
        let members =
            |(_, members): &(Name, Vec<Name>)| members.iter().map(|name| self.variable(names, name)).collect();
        let subsets = clause.subsets.iter().map(members).collect::<Result<_>>()?;
        names.extend(clause.subsets.iter().map(|(name, _)| name.clone()));
        self.distinct("a pattern variable", written(names)).map(|()| subsets)
    }

    /// The first `count` names are those of variables.
    fn definitions(
        &mut self,
        scope: &mut Scope,
        names: &[Name],
        count: usize,
        clause: &ast::Match,
    ) -> Result<Vec<Variable>> {
        self.at_most(names.len(), limits::AGGREGATES, "different variables in a pattern", clause.pattern_span)?;
        self.distinct("a definition of", clause.definitions.iter().map(|(name, _)| name))?;
        let variable = |name: &Name| Variable {
            name: name.text.clone(),
            classifier: self.plan.dictionary.encode(&name.text),
            condition: Expr::constant(Some(1), name.span),
            updates: Vec::new(),
        };
        let mut variables: Vec<Variable> = names[..count].iter().map(variable).collect();
        scope.clause = Clause::plain("DEFINE");
        for (name, condition) in &clause.definitions {
            let variable = self.variable(&names[..count], name)?;
            scope.pattern = Some(PatternScope::definition(names.to_vec(), variable));
            (variables[variable].condition, variables[variable].updates) = self.definition(scope, condition)?;
        }
        Ok(variables)
    }

    /// A measure named like a partition column takes that column's place.
    fn match_result(
        &mut self,
        operator: Match,
        input: NodeId,
        columns: &[(String, Typed)],
        clause: &ast::Match,
    ) -> Result<Relation> {
        let mut keys = Field::row(columns);
        let node = self.node(
            Operator::Match(operator),
            vec![input],
            keys.iter().flat_map(Field::made).collect(),
            clause.span,
        )?;
        let mut measures = keys.split_off(clause.partition.len());
        for key in &mut keys {
            if let Some(index) = measures.iter().position(|measure| names::same(&measure.name, &key.name)) {
                *key = measures.remove(index);
            }
        }
        let values = keys.iter().chain(&measures).map(|field| (field.name.clone(), field.value(clause.span)));
        self.project(node, values.collect(), clause.span)
    }
}
