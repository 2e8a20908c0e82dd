//! A pattern's automaton. It may take several ways on one row, and lists them in order of preference.

use std::collections::HashMap;
use std::hash::Hash;

use weir_bitstreams::Engine;
use weir_bitstreams::settings::Way;
use weir_sql::{Pattern, Span};

use super::positions::{Choice, LONGEST_CHOICE, Positions, TooWide, distinct};
use crate::refusal::{Refusal, Result};

/// The search stops at so many options in all states, before equal states are merged.
const MOST_OPTIONS: usize = 200_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton {
    /// The ways out of each state. State 0 has none: it is a finished match.
    pub states: Vec<Vec<Way>>,
    pub start: usize,
    /// A match may be empty.
    pub start_accepts: bool,
}

enum Excess {
    States,
    Ways(String),
}

impl From<TooWide> for Excess {
    fn from(_: TooWide) -> Self {
        Excess::Ways(format!("over {LONGEST_CHOICE}"))
    }
}

/// Numbers things in order of first sight.
struct Numbering<T>(HashMap<T, usize>, Vec<T>);

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn from_zero(zero: T) -> Self {
        Numbering(HashMap::from([(zero.clone(), 0)]), vec![zero])
    }

    fn of(&mut self, item: T) -> usize {
        *self.0.entry(item).or_insert_with_key(|item| {
            self.1.push(item.clone());
            self.1.len() - 1
        })
    }
}

impl Automaton {
    pub fn new(pattern: &Pattern, engine: &Engine, span: Span) -> Result<Self> {
        let Engine { pattern_states: states, pattern_ways: ways, .. } = *engine;
        let built = Positions::of(pattern).map_err(Excess::from).and_then(|(positions, first)| {
            let build = |joins| Automaton::explore(&positions, &first, joins)?.minimal(states)?.within(ways);
            build(true).or_else(|excess| build(false).map_err(|_| excess))
        });
        built.map_err(|excess| match excess {
            Excess::States => {
                Refusal::shortage(span, "pattern states", format!("over {states}"), states, "pattern_states")
            }
            Excess::Ways(needed) => {
                Refusal::shortage(span, "ways out of a pattern state", needed, ways, "pattern_ways")
            }
        })
    }

    /// A state is a choice of positions. With `joins`, neighbours with one variable become one way, which saves
    /// partial matches and mostly states too.
    fn explore(positions: &Positions, first: &Choice, joins: bool) -> std::result::Result<Self, Excess> {
        let mut choices = Numbering::from_zero(Vec::new());
        // What is less preferred than a match that is already there never counts.
        let enter = |choices: &mut Numbering<Vec<usize>>, choice: &Choice| {
            (choices.of(choice.iter().map_while(|option| *option).collect()), choice.contains(&None))
        };
        let (start, start_accepts) = enter(&mut choices, first);
        let (mut states, mut options) = (Vec::new(), 0);
        while let Some(choice) = choices.1.get(states.len()).cloned() {
            let mut ways = Vec::new();
            for alike in choice.chunk_by(|&a, &b| joins && positions.variables[a] == positions.variables[b]) {
                options += alike.iter().map(|&position| positions.follows[position].len()).sum::<usize>().div_ceil(8);
                if options > MOST_OPTIONS {
                    return Err(Excess::States);
                }
                let follow = distinct(alike.iter().flat_map(|&position| positions.follows[position].iter().copied()))?;
                let (target, accepts) = enter(&mut choices, &follow);
                ways.push(Way { variable: positions.variables[alike[0]], target, accepts });
            }
            states.push(ways);
        }
        Ok(Automaton { states, start, start_accepts })
    }

    /// Merges the states that no rows can tell apart, by splitting classes until they are stable.
    fn minimal(self, most_states: usize) -> std::result::Result<Self, Excess> {
        let (mut classes, mut count) = (vec![0; self.states.len()], 0);
        loop {
            let mut distinct_ways = Numbering::from_zero(Vec::new());
            let classify = |ways: &Vec<Way>| {
                let mut seen = Vec::new();
                for way in ways.iter().map(|&way| Way { target: classes[way.target], ..way }) {
                    seen.extend((!seen.contains(&way)).then_some(way));
                }
                distinct_ways.of(seen)
            };
            let finer: Vec<usize> = self.states.iter().map(classify).collect();
            if distinct_ways.1.len() > most_states {
                return Err(Excess::States);
            }
            if distinct_ways.1.len() == count {
                return Ok(Automaton { states: distinct_ways.1, start: classes[self.start], ..self });
            }
            (classes, count) = (finer, distinct_ways.1.len());
        }
    }

    fn within(self, most_ways: usize) -> std::result::Result<Self, Excess> {
        let widest = self.states.iter().map(Vec::len).max().unwrap_or(0);
        if widest > most_ways { Err(Excess::Ways(widest.to_string())) } else { Ok(self) }
    }

    pub fn ways(&self) -> impl Iterator<Item = &Way> {
        self.states.iter().flatten()
    }

    /// Whether the variable may take a match's first row.
    pub fn may_open(&self, variable: usize) -> bool {
        self.states[self.start].iter().any(|way| way.variable == variable)
    }

    /// Whether it may take any other.
    pub fn may_continue(&self, variable: usize) -> bool {
        self.ways().flat_map(|way| &self.states[way.target]).any(|way| way.variable == variable)
    }

    /// Whether it may take a match's last row.
    pub fn may_close(&self, variable: usize) -> bool {
        self.ways().any(|way| way.variable == variable && way.accepts)
    }
}
