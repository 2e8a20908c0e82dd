//! Finds the bands in the conditions of a join of two sides. A *band* bounds the difference between a value of each
//! side, as `b.x BETWEEN a.x - 1 AND a.x + 5` does, and the join array's compare lanes test it on many rows at once.
//!
//! The lanes may let too many pairs through, because all conditions are judged again afterwards. They must not hold
//! back a pair whose conditions are true, nor one whose conditions overflow.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::{BAND_BITS, BAND_HEADROOM};
use weir_sql::{Binary, Comparison, Expr, Op, Program, Unary};

use super::double_bands::{self, DoubleBounds};

/// A band with one bound is given another by letting the lanes judge only operands up to this size.
const MAX_OPEN_OPERAND: i64 = (1 << (BAND_BITS - BAND_HEADROOM - 1)) - 1;

/// The right operand less the left one lies in `range`. Each operand is over its own side's columns.
pub struct Band {
    pub operands: [Expr; 2],
    pub range: [i64; 2],
}

pub struct Bands {
    pub bands: Vec<Band>,
    /// A NULL operand leaves the pair to conditions that may fault.
    pub nulls_match: bool,
}

/// A multiple of a step that reads one side.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Term {
    step: usize,
    factor: i128,
}

/// A term of each side at most, and a constant.
#[derive(Clone, Copy, Default)]
struct LinearForm {
    terms: [Option<Term>; 2],
    constant: i128,
    /// No constant on the way here was larger.
    largest_constant: i128,
}

/// `low <= right term - left term <= high`, and the conditions that say so.
struct Bounds {
    terms: [Term; 2],
    low: Option<i128>,
    high: Option<i128>,
    conditions: Vec<usize>,
}

impl LinearForm {
    fn times(self, factor: i128) -> Option<LinearForm> {
        let terms = self.terms.map(|term| term.map(|term| Term { factor: term.factor * factor, ..term }));
        (factor != 0).then_some(LinearForm {
            terms,
            constant: self.constant * factor,
            largest_constant: self.largest_constant * factor.abs(),
        })
    }

    fn plus(self, other: LinearForm) -> Option<LinearForm> {
        let is_apart = self.terms.iter().zip(other.terms).all(|(a, b)| a.is_none() || b.is_none());
        let terms = [0, 1].map(|side| self.terms[side].or(other.terms[side]));
        is_apart.then_some(LinearForm {
            terms,
            constant: self.constant + other.constant,
            largest_constant: self.largest_constant + other.largest_constant,
        })
    }

    fn as_constant(self) -> Option<i128> {
        (self.terms == [None; 2]).then_some(self.constant)
    }

    /// Whether no step on the way here overflows while the terms leave the headroom free.
    fn is_small(&self, word_bits: u32) -> bool {
        let factors = self.terms.iter().flatten().map(|term| term.factor.abs());
        factors.chain([self.largest_constant]).all(|number| number < 1 << (word_bits - BAND_HEADROOM))
    }
}

impl Bounds {
    fn span(&self) -> Option<i128> {
        Some(self.high? - self.low?).filter(|span| *span < 1 << BAND_BITS)
    }
}

/// As many bands as the engine takes, the narrowest first. The right side's columns start at `split`.
pub fn find(conditions: &[Expr], split: usize, engine: &Engine) -> Bands {
    let (program, word_bits) = (Program::new(conditions), engine.width());
    let sides = sides(&program, split);
    let forms = linear_forms(&program, &sides, word_bits);
    let mut all: Vec<Bounds> = Vec::new();
    for new in (0..conditions.len()).filter_map(|condition| bounds(&program, &forms, condition)) {
        match all.iter_mut().find(|old| old.terms == new.terms) {
            Some(old) => {
                (old.low, old.high) = (old.low.max(new.low), old.high.into_iter().chain(new.high).min());
                old.conditions.extend(new.conditions);
            }
            None => all.push(new),
        }
    }
    all.sort_by_key(|bounds| bounds.span().unwrap_or(i128::MAX));
    // Each side of a band on DOUBLEs takes a shifter and a multiplier.
    let mut doubles = double_bands::find(&program, &sides);
    let closed = all.iter().filter(|bounds| bounds.span().is_some()).count();
    doubles.truncate(engine.join_bands.saturating_sub(closed).min(engine.shifters.min(engine.multipliers) / 2));
    all.truncate(if doubles.is_empty() { all.len() } else { closed });
    // A row that is too large for an open band escapes all bands, so such a band goes only with others on its operands.
    let kind = |bounds: &Bounds| bounds.span().is_none().then(|| bounds.terms.map(|term| term.step));
    let first = all.first().map(kind);
    all.retain(|bounds| Some(kind(bounds)) == first);
    all.truncate(engine.join_bands);

    let inside = all.iter().map(|bounds| &bounds.conditions).chain(doubles.iter().map(|bounds| &bounds.conditions));
    let is_outside = |index: &usize| inside.clone().all(|conditions| !conditions.contains(index));
    let others = Program::new((0..conditions.len()).filter(is_outside).map(|index| &conditions[index]));
    let of_doubles = |bounds: &DoubleBounds| Band {
        operands: bounds.terms.map(|(step, sign)| bounds.operand(&on_its_side(&program, step, split, word_bits), sign)),
        range: bounds.range(),
    };
    Bands {
        nulls_match: others.steps.iter().any(|&(op, _)| may_fault(op)),
        bands: all
            .iter()
            .map(|bounds| band(&program, bounds, split, word_bits))
            .chain(doubles.iter().map(of_doubles))
            .collect(),
    }
}

fn may_fault(op: Op<usize>) -> bool {
    use Binary::{Add, Multiply, Remainder, Subtract};
    op.is_float()
        || matches!(
            op,
            Op::Unary(Unary::Negate | Unary::Abs, _)
                | Op::Binary(Add | Subtract | Multiply | Remainder, ..)
                | Op::Divide { .. }
                | Op::CheckRange { .. }
        )
}

/// For each step, the one side that can compute it in advance.
fn sides(program: &Program, split: usize) -> Vec<Option<usize>> {
    let mut reads: Vec<[bool; 2]> = Vec::new();
    for (op, _) in &program.steps {
        reads.push(match *op {
            Op::Column(column) => [column < split, column >= split],
            // A parameter may change while a row waits, and the one floating-point unit is needed behind the join.
            _ if matches!(op, Op::Parameter(_)) || op.is_float() => [true; 2],
            _ => [0, 1].map(|side| op.operands().any(|&operand| reads[operand][side])),
        });
    }
    reads.into_iter().map(|[left, right]| (left != right).then_some(right.into())).collect()
}

/// Each step as a linear form, where it has one.
fn linear_forms(program: &Program, sides: &[Option<usize>], word_bits: u32) -> Vec<Option<LinearForm>> {
    let mut forms: Vec<Option<LinearForm>> = Vec::new();
    for (step, (op, _)) in program.steps.iter().enumerate() {
        let terms = [0, 1].map(|side| (sides[step] == Some(side)).then_some(Term { step, factor: 1 }));
        let form = combine(op.map(|&operand| forms[operand])).filter(|form| form.is_small(word_bits));
        forms.push(form.or(sides[step].map(|_| LinearForm { terms, ..LinearForm::default() })));
    }
    forms
}

fn combine(op: Op<Option<LinearForm>>) -> Option<LinearForm> {
    match op {
        Op::Constant(word) => word.map(i128::from).map(|constant| LinearForm {
            terms: [None; 2],
            constant,
            largest_constant: constant.abs(),
        }),
        Op::Unary(Unary::Negate, a) => a?.times(-1),
        Op::Binary(Binary::Add, a, b) => a?.plus(b?),
        Op::Binary(Binary::Subtract, a, b) => a?.plus(b?.times(-1)?),
        Op::Binary(Binary::Multiply, a, b) => match a?.as_constant() {
            Some(factor) => b?.times(factor),
            None => a?.times(b?.as_constant()?),
        },
        _ => None,
    }
}

fn bounds(program: &Program, forms: &[Option<LinearForm>], condition: usize) -> Option<Bounds> {
    let Op::Binary(Binary::Compare(comparison), a, b) = program.steps[program.results[condition]].0 else {
        return None;
    };
    let (a, b, comparison) = match comparison {
        Comparison::Greater | Comparison::GreaterOrEqual => (b, a, comparison.mirrored()),
        Comparison::NotEqual => return None,
        _ => (a, b, comparison),
    };
    let slack = i128::from(comparison == Comparison::Less);
    let (form, low, high) = match (program.steps[a].0, forms[b]?.as_constant()) {
        (Op::Unary(Unary::Abs, inner), Some(limit)) => (forms[inner]?, Some(slack - limit), limit - slack),
        _ => (forms[a]?.plus(forms[b]?.times(-1)?)?, (comparison == Comparison::Equal).then_some(0), -slack),
    };
    let (low, high) = (low.map(|low| low - form.constant), Some(high - form.constant));
    let (left, right) = (form.terms[0]?, form.terms[1]?);
    let sign = right.factor.signum();
    let terms = [Term { factor: -sign * left.factor, ..left }, Term { factor: sign * right.factor, ..right }];
    let (low, high) = if sign > 0 { (low, high) } else { (high.map(|high| -high), low.map(|low| -low)) };
    Some(Bounds { terms, low, high, conditions: vec![condition] })
}

/// A step that reads one side, over that side's own columns.
fn on_its_side(program: &Program, step: usize, split: usize, word_bits: u32) -> Expr {
    let own = |column, span| Expr::column(if column < split { column } else { column - split }, span);
    Program { steps: program.steps.clone(), results: vec![step] }.substitute(word_bits, own).swap_remove(0)
}

fn band(program: &Program, bounds: &Bounds, split: usize, word_bits: u32) -> Band {
    let is_open = bounds.span().is_none();
    let operands = bounds.terms.map(|Term { step, factor }| {
        let value = on_its_side(program, step, split, word_bits);
        let span = value.span();
        let value = match factor {
            1 => value,
            -1 => Expr::new(Op::Unary(Unary::Negate, value), span),
            _ => Expr::new(Op::Binary(Binary::Multiply, value, Expr::constant(Some(factor as i64), span)), span),
        };
        if is_open {
            Expr::new(Op::CheckRange { value, low: -MAX_OPEN_OPERAND, high: MAX_OPEN_OPERAND }, span)
        } else {
            value
        }
    });
    let reach = if is_open { 2 * MAX_OPEN_OPERAND } else { i64::MAX };
    let within = |bound: Option<i128>, none: i64| bound.map_or(none, |b| b.clamp((-reach).into(), reach.into()) as i64);
    let low = within(bounds.low, -reach);
    Band { operands, range: [low, within(bounds.high, reach).max(low)] }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use weir_sql::Operator;

    use super::*;

    fn bands_of(on: &str) -> (Vec<[i64; 2]>, bool) {
        let text = format!(
            "CREATE STREAM s (x BIGINT, y DECIMAL(6,2), d DOUBLE); CREATE PARAMETER p INT DEFAULT 1;
             SELECT a.x FROM s a [ROWS 4] JOIN s b [ROWS 4] ON {on};"
        );
        let plan = weir_sql::compile(Path::new("bands.sql"), &text, 64).unwrap();
        let node = plan.nodes.iter().find(|node| matches!(node.operator, Operator::Join(_))).unwrap();
        let Operator::Join(join) = &node.operator else { unreachable!() };
        let found = find(&join.conditions, plan.nodes[node.inputs[0]].columns.len(), &Engine::STANDARD);
        (found.bands.iter().map(|band| band.range).collect(), found.nulls_match)
    }

    #[test]
    fn each_spelling_gives_its_band() {
        for (on, range) in [
            ("a.x BETWEEN b.x - 1 AND b.x + 5", [-5, 1]),
            ("a.x - b.x BETWEEN 0 AND 2", [-2, 0]),
            ("ABS(a.x - b.x + 1) < 4", [-2, 4]),
            ("a.x + b.x = 9", [9, 9]),
            ("b.y > a.y - 1 AND b.y < a.y + 1", [-99, 99]),
            ("ABS(a.x % 10 - b.x / 3) <= 1", [-1, 1]),
            ("a.x < b.x", [1, 2 * MAX_OPEN_OPERAND]),
        ] {
            assert_eq!(bands_of(on), (vec![range], false), "{on}");
        }
    }

    #[test]
    fn the_narrowest_go_first_and_an_open_band_only_alone() {
        assert_eq!(bands_of("ABS(a.y - b.y) <= 1 AND ABS(a.x - b.x) <= 1").0, [[-1, 1], [-100, 100]]);
        assert_eq!(bands_of("a.y < b.y AND a.x < b.x").0.len(), 1);
        assert_eq!(bands_of("a.y < b.y AND ABS(a.x - b.x) <= 1"), (vec![[-1, 1]], false));
    }

    #[test]
    fn bounds_of_different_scales_or_ratios_take_a_band_each() {
        let reach = 2 * MAX_OPEN_OPERAND;
        assert_eq!(bands_of("a.y BETWEEN b.y * 0.999 AND b.y * 1.001").0, [[-reach, 0], [0, reach]]);
        assert_eq!(bands_of("a.y BETWEEN b.y - 1 AND b.y + 0.005").0, [[-reach, 100], [-5, reach]]);
    }

    #[test]
    fn a_band_on_doubles_is_in_small_units() {
        assert_eq!(bands_of("a.d BETWEEN b.d - 2.5 AND b.d + 0.5"), (vec![[-21, 85]], false));
        assert_eq!(bands_of("ABS(a.d - b.d) < 1e-3 AND ABS(a.x - b.x) <= 1").0, [[-1, 1], [-37, 37]]);
        assert!(bands_of("a.d < b.d + 1").0.is_empty() && bands_of("ABS(a.d * 2 - b.d) < 1").0.is_empty());
    }

    #[test]
    fn other_conditions_are_left_to_the_lanes() {
        for on in ["a.x <> b.x", "a.x * b.x < 5", "ABS(a.x - b.x) > 3", "a.x < b.x + p", "a.x < b.x OR a.y < b.y"] {
            assert!(bands_of(on).0.is_empty(), "{on}");
        }
        assert!(bands_of("ABS(a.x - b.x) <= 1 AND a.x * b.x < 5").1);
    }
}
