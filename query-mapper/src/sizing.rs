//! Finds a larger engine that holds a query, so that a refusal can say exactly what to raise.
//!
//! The parameter that ran out first is seldom the whole answer. Others may run out next, it may be capped by others, or
//! it may be at its maximum. So the advice is found by trial: what runs out is doubled until the query maps, and then
//! each parameter is brought down again as far as it still does.

use std::fmt;

use weir_bitstreams::{Engine, GRID, PARAMETERS, Parameter};

/// The parameters that cap others, as `lanes` caps `dividers`.
const CAPS: [&str; 4] = ["row_words", "lanes", "columns", "column_units"];
/// More of these is no way out. The plan was made for one word, a port needs memory behind it, and the others only speed up
/// a join.
const FIXED: [&str; 4] = ["word_bits", "memory_ports", "compare_lanes", "join_bands"];

/// An engine that differs from another in some parameters, each of which is larger. It prints as a hint to raise them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LargerEngine {
    pub engine: Engine,
    /// The parameters, with their new values.
    pub raised: Vec<(&'static str, usize)>,
}

impl LargerEngine {
    fn new(base: &Engine, engine: Engine) -> Self {
        let raised = PARAMETERS.iter().filter(|parameter| (parameter.get)(&engine) != (parameter.get)(base));
        LargerEngine { raised: raised.map(|parameter| (parameter.name, (parameter.get)(&engine))).collect(), engine }
    }

    /// `base` with twice as much of a parameter, or its maximum. `None` if it has that already.
    pub(crate) fn doubling(base: &Engine, name: &str) -> Option<Self> {
        doubled(base, parameter(name)).map(|engine| LargerEngine::new(base, engine))
    }

    /// `base` with each parameter at least at its value. `None` if one cannot be so large.
    pub(crate) fn with_at_least(base: &Engine, values: &[(&str, usize)]) -> Option<Self> {
        let mut engine = base.clone();
        for &(name, value) in values {
            engine.set(name, value.max((parameter(name).get)(base)) as i64).ok()?;
        }
        Some(LargerEngine::new(base, engine))
    }
}

impl fmt::Display for LargerEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "raise ")?;
        for (index, (name, value)) in self.raised.iter().enumerate() {
            let before = match index {
                0 => "",
                _ if index + 1 == self.raised.len() => " and ",
                _ => ", ",
            };
            write!(f, "{before}`{name}` to {value}")?;
        }
        write!(f, " in an engine file")
    }
}

/// How a query fares on an engine: it maps, or it is refused, perhaps for want of some parameter.
pub type Outcome = Result<(), Option<&'static str>>;

/// An engine for a query that `base` refuses for want of `short`. If there is none, the last call of `map` was for the
/// largest engine.
pub fn search(base: &Engine, short: &'static str, mut map: impl FnMut(&Engine) -> Outcome) -> Option<LargerEngine> {
    let mut engine =
        grow(base, short, &mut map).or_else(|| Some(largest(base)).filter(|engine| map(engine).is_ok()))?;
    loop {
        // From the last, because a parameter comes after those that cap it.
        let lower = |engine, parameter| lowered(engine, parameter, base, &mut map);
        let smaller = PARAMETERS.iter().rev().fold(engine.clone(), lower);
        if smaller == engine {
            return Some(LargerEngine::new(base, engine));
        }
        engine = smaller;
    }
}

/// Doubles whatever runs out, until the query maps or that is at its maximum.
fn grow(base: &Engine, mut short: &'static str, map: &mut impl FnMut(&Engine) -> Outcome) -> Option<Engine> {
    let mut engine = base.clone();
    loop {
        let alternatives = if GRID.contains(&short) { &GRID[..] } else { &[short] };
        engine = alternatives.iter().find_map(|name| doubled(&engine, parameter(name)))?;
        match map(&engine) {
            Ok(()) => return Some(engine),
            Err(next) => short = next?,
        }
    }
}

/// The engine with twice as much of a parameter, or its maximum, and with whatever caps it raised to suit.
fn doubled(engine: &Engine, parameter: &Parameter) -> Option<Engine> {
    let value = (parameter.get)(engine);
    let mut engine = (value < parameter.most).then(|| engine.with(parameter, (2 * value).max(1)))?;
    while engine.check().is_err() {
        let helps = |cap: &&Parameter| excess(&engine.with(cap, cap.most)) < excess(&engine);
        let cap = CAPS.into_iter().map(self::parameter).find(helps)?;
        engine = engine.with(cap, (cap.get)(&engine) + 1);
    }
    Some(engine)
}

/// By how much in all the parameters are above their caps.
fn excess(engine: &Engine) -> usize {
    let mut capped = engine.clone();
    capped.shrink(|_| false);
    PARAMETERS.iter().map(|parameter| (parameter.get)(engine) - (parameter.get)(&capped)).sum()
}

fn largest(base: &Engine) -> Engine {
    let free = PARAMETERS.iter().filter(|parameter| !FIXED.contains(&parameter.name));
    let mut engine = free.fold(base.clone(), |engine, parameter| engine.with(parameter, parameter.most));
    engine.shrink(|_| false);
    engine
}

/// Takes one parameter back to its value in `base`, or else bisects. The query maps on `engine`, and on the result.
fn lowered(engine: Engine, parameter: &Parameter, base: &Engine, map: &mut impl FnMut(&Engine) -> Outcome) -> Engine {
    let next = |&value: &usize| Some(if parameter.power_of_two { 2 * value } else { value + 1 });
    let values = std::iter::successors(Some((parameter.get)(base)), next);
    let lower: Vec<usize> = values.take_while(|&value| value < (parameter.get)(&engine)).collect();
    let (mut best, mut untried, mut index) = (engine, &lower[..], 0);
    while let Some(&value) = untried.get(index) {
        let candidate = best.with(parameter, value);
        if candidate.check().is_ok() && map(&candidate).is_ok() {
            (best, untried) = (candidate, &untried[..index]);
        } else {
            untried = &untried[index + 1..];
        }
        index = untried.len() / 2;
    }
    best
}

fn parameter(name: &str) -> &'static Parameter {
    Parameter::named(name).expect("the mapper names only an engine's parameters")
}
