//! Calls: which function a name means, and the scalar ones.

use super::integers::Integers;
use super::scope::Scope;
use super::typed::{Kind, Typed};
use super::{Binder, Result, aggregate, array, double, statistics, text};
use crate::hint::Hint;
use crate::literal::{HOUR, MINUTE, SECOND, Unit};
use crate::syntax::ast::{Arithmetic, Call, Name, Part, WindowFunction};
use crate::{Binary, Comparison, Diagnostic, Rounding, Type, Unary, limits, names, unsupported};

const UNLIMITED: usize = usize::MAX;

/// Each with its least and its greatest number of arguments.
const SCALARS: [(&str, usize, usize); 20] = [
    ("ABS", 1, 1),
    ("CEIL", 1, 1),
    ("CEILING", 1, 1),
    ("COALESCE", 1, UNLIMITED),
    ("FLOOR", 1, 1),
    ("GREATEST", 1, UNLIMITED),
    ("HOUR", 1, 1),
    ("IF", 3, 3),
    ("IFNULL", 2, 2),
    ("LEAST", 1, UNLIMITED),
    ("MINUTE", 1, 1),
    ("MOD", 2, 2),
    ("NULLIF", 2, 2),
    ("NVL", 2, 2),
    ("ROUND", 1, 2),
    ("SECOND", 1, 1),
    ("SIGN", 1, 1),
    ("TRUNC", 1, 2),
    ("TRUNCATE", 1, 2),
    ("TRY", 1, 1),
];

const IN_PATTERNS: [&str; 5] = ["PREV", "FIRST", "LAST", "CLASSIFIER", "MATCH_NUMBER"];
const TIME_BUCKET: &str = "TIME_BUCKET";
const POWER: [&str; 2] = ["POWER", "POW"];
const EMA: &str = "EMA";
const LEAD: &str = "LEAD";
const PROCTIME: &str = "PROCTIME";
const WITH_OVER: [&str; 2] = ["LAG", "ROW_NUMBER"];
const SPECIAL_FORMS: [&str; 6] = ["CAST", "TRY_CAST", "EXTRACT", "DATE_TRUNC", "TIMESTAMPDIFF", "TIMESTAMPADD"];

/// The names of the language's own functions.
pub fn built_in<'a>() -> impl Iterator<Item = &'a str> {
    let names = SCALARS.iter().map(|&(name, ..)| name).chain(aggregate::NAMES);
    names.chain(IN_PATTERNS).chain(WITH_OVER).chain(SPECIAL_FORMS)
}

/// Its further functions, whose names a query may also give to its own.
fn unreserved<'a>() -> impl Iterator<Item = &'a str> {
    let scalars = double::FUNCTIONS.map(|(name, _)| name).into_iter().chain(array::FUNCTIONS.map(|(name, _)| name));
    scalars
        .chain(POWER)
        .chain([TIME_BUCKET, EMA, LEAD, PROCTIME])
        .chain(text::FUNCTIONS.map(|(name, ..)| name))
        .chain(aggregate::SELECTIONS)
        .chain(statistics::NAMES)
}

impl Binder<'_> {
    pub(super) fn call(&mut self, scope: &mut Scope, call: &Call) -> Result<Typed> {
        let name = call.name.text.to_ascii_uppercase();
        let name = name.as_str();
        self.check_semantics(scope, call)?;
        let is_built_in = built_in().any(|known| known == name);
        if let Some(callee) = self.c_function(&call.name, is_built_in) {
            return self.c_call(scope, &callee, call);
        }
        let is_unreserved = self.is_unreserved(&call.name);
        let is_further_aggregate = aggregate::SELECTIONS.contains(&name) || statistics::NAMES.contains(&name);
        if aggregate::NAMES.contains(&name) || is_unreserved && is_further_aggregate {
            return self.aggregate(scope, name, call);
        }
        if scope.pattern.is_none() && ["FIRST", "LAST"].contains(&name) {
            return self.aggregate(scope, &format!("{name}_VALUE"), call);
        }
        if let Some(bound) = self.bound_of_group_window(scope, name, call) {
            return call.require_plain(false, &self.plan.sources).and(bound);
        }
        if !is_built_in && !is_unreserved && self.text.function(&call.name).is_none() {
            return Err(self.unknown_function(call));
        }
        let takes_over = WITH_OVER.contains(&name) || is_unreserved && [EMA, LEAD].contains(&name);
        call.require_plain(takes_over, &self.plan.sources)?;
        if is_unreserved {
            self.unreserved_call(scope, name, call)
        } else if WITH_OVER.contains(&name) {
            self.row_function(scope, name, call)
        } else if IN_PATTERNS.contains(&name) {
            self.navigation(scope, name, call)
        } else if let Some(&(_, least, most)) = SCALARS.iter().find(|(known, ..)| *known == name) {
            self.arity(call, least, most)?;
            let arguments = self.exprs(scope, &call.arguments)?;
            self.scalar(name, arguments, call)
        } else {
            self.sql_function(scope, call)
        }
    }

    /// For a call that its clause reads, so that [`call`](Self::call) never sees it.
    pub(super) fn check_plain_call(&self, scope: &Scope, call: &Call) -> Result<()> {
        self.check_semantics(scope, call)?;
        call.require_plain(false, &self.plan.sources)
    }

    fn unreserved_call(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Result<Typed> {
        let on_arrays = array::FUNCTIONS.iter().find(|(known, _)| *known == name);
        let count = match name {
            TIME_BUCKET => return self.time_bucket(scope, call),
            EMA => return self.moving_average(scope, call),
            LEAD => return self.row_function(scope, name, call),
            PROCTIME => return self.arity(call, 0, 0).and_then(|()| self.processing_time(scope, call.span)),
            _ if text::FUNCTIONS.iter().any(|(known, ..)| *known == name) => {
                return self.text_function(scope, name, call);
            }
            _ => on_arrays.map_or(1 + usize::from(POWER.contains(&name)), |&(_, count)| count),
        };
        self.arity(call, count, count)?;
        let arguments = self.exprs(scope, &call.arguments)?;
        match on_arrays {
            Some(_) => self.array_function(name, &arguments, call.span),
            None => self.double_function(name, &arguments, call.span),
        }
    }

    /// Whether the name is that of one of [`unreserved`], and of no function of the query's own.
    pub(super) fn is_unreserved(&self, name: &Name) -> bool {
        let is_own = self.text.function(name).is_some();
        unreserved().any(|known| name.is(known)) && !is_own && self.c_function(name, false).is_none()
    }

    pub(super) fn is_time_bucket(&self, name: &Name) -> bool {
        name.is(TIME_BUCKET) && self.is_unreserved(name)
    }

    /// A call of a function that is neither built in nor written in SQL or C.
    fn unknown_function(&self, call: &Call) -> Diagnostic {
        let Name { text, span } = &call.name;
        let in_from = match text.to_ascii_uppercase().as_str() {
            "TUMBLE" | "TUMBLE_START" | "TUMBLE_END" => Some(Hint::TumbleInFrom),
            "HOP" | "HOP_START" | "HOP_END" => Some(Hint::HopInFrom),
            _ => None,
        };
        if let Some(function) = text.split('_').next().filter(|first| WindowFunction::named(first).is_some()) {
            let message = format!("{text} needs {function} as a table in FROM, or as a key of GROUP BY");
            return self.error(*span, message).hint(in_from);
        }
        if names::is_among(text, unsupported::FUNCTIONS) {
            return self.error(*span, format!("the function {text} is not supported"));
        }
        let own =
            self.text.functions.iter().map(|function| function.name.as_str()).chain(self.text.c_functions.names());
        self.unknown("function", &call.name, own.chain(built_in()).chain(unreserved()))
    }

    pub(super) fn arity(&self, call: &Call, least: usize, most: usize) -> Result<()> {
        let count = call.arguments.len();
        let wanted = match (least, most) {
            _ if (least..=most).contains(&count) => return Ok(()),
            (1, 1) => "1 argument".to_owned(),
            (_, UNLIMITED) => format!("{least} or more arguments"),
            _ if least == most => format!("{least} arguments"),
            _ => format!("{least} to {most} arguments"),
        };
        Err(self.error(call.span, format!("{} takes {wanted}, not {count}", call.name.text)))
    }

    fn scalar(&mut self, name: &str, mut arguments: Vec<Typed>, call: &Call) -> Result<Typed> {
        let (span, first) = (call.span, arguments[0].clone());
        match name {
            "ABS" => self.signed(Unary::Abs, &first, span),
            "CEIL" | "CEILING" => self.round(&first, 0, Rounding::Ceiling, span),
            "FLOOR" => self.round(&first, 0, Rounding::Floor, span),
            "ROUND" | "TRUNC" | "TRUNCATE" => {
                let most = i64::from(limits::WIDE_DIGITS);
                let digits =
                    call.arguments.get(1).map_or(Ok(0), |n| self.integer(n, "the digits to keep", -most, most))?;
                self.round(
                    &first,
                    digits,
                    if name == "ROUND" { Rounding::HalfAway } else { Rounding::TowardZero },
                    span,
                )
            }
            "COALESCE" | "IFNULL" | "NVL" => self.coalesce(arguments, span),
            "GREATEST" => self.extreme(Binary::Max, arguments, span),
            "LEAST" => self.extreme(Binary::Min, arguments, span),
            "HOUR" => self.extract(Part::Of(Unit::Fixed(HOUR)), &first, span),
            "MINUTE" => self.extract(Part::Of(Unit::Fixed(MINUTE)), &first, span),
            "SECOND" => self.extract(Part::Of(Unit::Fixed(SECOND)), &first, span),
            "IF" => self.choose(&[first], arguments.split_off(1), span),
            "MOD" => self.arithmetic(Arithmetic::Remainder, first, arguments.swap_remove(1), span),
            "NULLIF" => {
                let equal = self.compare(Comparison::Equal, &first, &arguments[1], span)?;
                self.choose(&[equal], vec![Typed::null(span), first], span)
            }
            "SIGN" => {
                self.require(&first, Type::is_number, "a number")?;
                if first.kind.is(Type::is_wide) {
                    self.wide_sign(&first, span)
                } else if first.unrounded.is_some() {
                    self.quotient_sign(&first, span)
                } else {
                    Integers(self, span).sign(&first)
                }
            }
            _ => self.attempt(&first, span),
        }
    }

    fn sql_function(&mut self, scope: &mut Scope, call: &Call) -> Result<Typed> {
        let Some(function) = self.text.function(&call.name).cloned() else {
            return Err(self.unknown_function(call));
        };
        self.arity(call, function.arguments.len(), function.arguments.len())?;
        let values = self.exprs(scope, &call.arguments)?;
        let cast = |(value, &ty): (&Typed, &Type)| self.cast(value, ty, value.span);
        let arguments = values.iter().zip(&function.arguments).map(cast).collect::<Result<Vec<_>>>()?;
        let words: Vec<Typed> = arguments.iter().flat_map(Typed::words).collect();
        self.inline(&function.body, &words, Kind::Of(function.returns), call.span)
    }
}
