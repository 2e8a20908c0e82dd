//! Functions of text, and PROCTIME. The optimiser later moves them to the host.

use super::scope::{SLOTS, Scope, Slot};
use super::typed::{BIGINT, BOOLEAN, Kind, TEXT, Typed};
use super::{Binder, Result};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::{self, Call};
use crate::text::like_as_regex;
use crate::{Expr, HostProgram, Navigation, Op, Span, Term, TextFunction, Type, word_range};

/// Each with its least and its greatest number of arguments.
pub const FUNCTIONS: [(&str, usize, usize); 16] = [
    ("CHAR_LENGTH", 1, 1),
    ("CHARACTER_LENGTH", 1, 1),
    ("CONCAT", 1, usize::MAX),
    ("DATE_FORMAT", 2, 2),
    ("LENGTH", 1, 1),
    ("LOWER", 1, 1),
    ("LTRIM", 1, 2),
    ("REGEXP_EXTRACT", 2, 3),
    ("REPLACE", 3, 3),
    ("RTRIM", 1, 2),
    ("SPLIT_INDEX", 3, 3),
    ("SPLIT_PART", 3, 3),
    ("SUBSTR", 2, 3),
    ("SUBSTRING", 2, 3),
    ("TRIM", 1, 2),
    ("UPPER", 1, 1),
];

/// The bytes by which a text with no declared length is ranked. A longer one is an error.
const SORTED_BYTES: u32 = 16;
const MOST_SORTED_BYTES: u32 = 256;

/// Java's letters for the parts of a time, as Flink takes them: what `strftime` calls each, and its digits if they are fixed.
const TIME_PARTS: [(&str, &str, Option<usize>); 22] = [
    ("yyyy", "%Y", Some(4)),
    ("yy", "%y", Some(2)),
    ("MMMM", "%B", None),
    ("MMM", "%b", None),
    ("MM", "%m", Some(2)),
    ("M", "%-m", None),
    ("dd", "%d", Some(2)),
    ("d", "%-d", None),
    ("HH", "%H", Some(2)),
    ("H", "%-H", None),
    ("hh", "%I", Some(2)),
    ("h", "%-I", None),
    ("mm", "%M", Some(2)),
    ("m", "%-M", None),
    ("ss", "%S", Some(2)),
    ("s", "%-S", None),
    ("SSS", "%3f", Some(3)),
    ("SSSSSS", "%6f", Some(6)),
    ("SSSSSSSSS", "%9f", Some(9)),
    ("EEEE", "%A", None),
    ("EEE", "%a", None),
    ("a", "%p", None),
];

impl Binder<'_> {
    pub(super) fn text_function(&mut self, scope: &mut Scope, name: &str, call: &Call) -> Result<Typed> {
        let (_, least, most) = FUNCTIONS.into_iter().find(|(known, ..)| *known == name).expect("it is one of them");
        self.arity(call, least, most)?;
        let (mut arguments, span) = (self.exprs(scope, &call.arguments)?, call.span);
        let number = |word| Typed::constant(Some(word), BIGINT, span);
        // How many of its arguments are texts. The rest are integers.
        let (function, texts) = match name {
            "CONCAT" => return self.concat(scope, arguments, span),
            "DATE_FORMAT" => return self.date_format(scope, &arguments[0], &call.arguments[1], span),
            "LOWER" => (TextFunction::Lower, 1),
            "UPPER" => (TextFunction::Upper, 1),
            "REPLACE" => (TextFunction::Replace, 3),
            "SPLIT_PART" => (TextFunction::SplitPart, 2),
            "SPLIT_INDEX" => (TextFunction::SplitIndex, 2),
            "REGEXP_EXTRACT" => (TextFunction::RegexpExtract, 2),
            "SUBSTR" | "SUBSTRING" => {
                arguments.resize(3, number(*word_range(self.bits()).end()));
                (TextFunction::Substring, 1)
            }
            "TRIM" | "LTRIM" | "RTRIM" => {
                arguments.resize(2, Typed::constant(Some(b' '.into()), TEXT, span));
                (TextFunction::Trim { start: name != "RTRIM", end: name != "LTRIM" }, 2)
            }
            _ => (TextFunction::Length, 1),
        };
        self.require_texts(&arguments[..texts])?;
        arguments[texts..].iter().try_for_each(|argument| self.require(argument, Type::is_integer, "an integer"))?;
        if function == TextFunction::RegexpExtract {
            self.check_regular_expression(&arguments[1], arguments.get(2))?;
        }
        self.on_host(scope, function, &arguments, if function == TextFunction::Length { BIGINT } else { TEXT }, span)
    }

    fn require_texts(&self, values: &[Typed]) -> Result<()> {
        values.iter().try_for_each(|value| self.require(value, Type::is_text, "text"))
    }

    fn check_regular_expression(&self, pattern: &Typed, group: Option<&Typed>) -> Result<()> {
        let Some(text) = self.constant_text(pattern) else { return Ok(()) };
        let regex = regex::Regex::new(&text).map_err(|error| {
            let why = error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
            self.error(pattern.span, format!("this regular expression is not supported: {why}"))
        })?;
        match group
            .filter(|group| group.word().is_some_and(|number| !(0..regex.captures_len() as i64).contains(&number)))
        {
            Some(group) => {
                Err(self.error(group.span, format!("the regular expression has no group {}", self.quote(group.span))))
            }
            None => Ok(()),
        }
    }

    pub(super) fn concat(&mut self, scope: &mut Scope, parts: Vec<Typed>, span: Span) -> Result<Typed> {
        self.require_texts(&parts)?;
        let first = parts[0].clone().of_kind(TEXT);
        parts
            .into_iter()
            .skip(1)
            .try_fold(first, |left, right| self.on_host(scope, TextFunction::Concat, &[left, right], TEXT, span))
    }

    /// `CAST(value AS VARCHAR)`, if the value is an exact number of one word, or a time.
    pub(super) fn spelt(&mut self, scope: &mut Scope, value: &Typed, span: Span) -> Result<Option<Typed>> {
        let (value, number) = (value.clone().rounded(), |word| Typed::constant(Some(word), BIGINT, span));
        let format = match value.kind {
            Kind::Of(ty) if ty.is_narrow() => {
                return self
                    .on_host(scope, TextFunction::Digits, &[value, number(ty.scale().into())], TEXT, span)
                    .map(Some);
            }
            Kind::Of(Type::Date) => "%F",
            Kind::Of(Type::Timestamp { precision: 0 }) => "%F %T",
            Kind::Of(Type::Timestamp { precision: 3 }) => "%F %T%.3f",
            Kind::Of(Type::Timestamp { precision: 6 }) => "%F %T%.6f",
            Kind::Of(Type::Timestamp { precision: 9 }) => "%F %T%.9f",
            _ => return Ok(None),
        };
        let (format, tick) =
            (Typed::constant(Some(self.plan.dictionary.encode(format)), TEXT, span), value.kind.ty().tick());
        self.on_host(scope, TextFunction::DateFormat, &[value, format, number(tick)], TEXT, span).map(Some)
    }

    pub(super) fn like(
        &mut self,
        scope: &mut Scope,
        operands: &[ast::Expr],
        ignores_case: bool,
        span: Span,
    ) -> Result<Typed> {
        let operands = self.exprs(scope, operands)?;
        self.require_texts(&operands)?;
        let escape = operands.get(2).and_then(|escape| self.constant_text(escape)).unwrap_or_default();
        if escape.chars().count() > 1 {
            return Err(self.error(operands[2].span, "ESCAPE must be one character"));
        }
        if self
            .constant_text(&operands[1])
            .is_some_and(|pattern| like_as_regex(&pattern, escape.chars().next(), false).is_none())
        {
            return Err(self.error(operands[1].span, "a pattern must not end in its escape character"));
        }
        Ok(self.on_host(scope, TextFunction::Like { ignores_case }, &operands, BOOLEAN, span)?.within(0, 1))
    }

    fn date_format(&mut self, scope: &mut Scope, time: &Typed, format: &ast::Expr, span: Span) -> Result<Typed> {
        self.require(time, Type::is_time, "a DATE or a TIMESTAMP")?;
        let written = self.constant_expr(format)?;
        let written = self.constant_text(&written).ok_or_else(|| self.mistyped(&written, "text"))?;
        let (strftime, bytes) = translate_format(&written).map_err(|letters| {
            let known = TIME_PARTS.map(|(letters, ..)| letters).join(" ");
            self.error(
                format.span,
                format!("DATE_FORMAT has no `{letters}`; it has {known}, and text in single quotes"),
            )
        })?;
        let (format, tick) = (self.plan.dictionary.encode(&strftime), time.kind.ty().tick());
        let operands =
            [time.clone(), Typed::constant(Some(format), TEXT, span), Typed::constant(Some(tick), BIGINT, span)];
        let text = self.on_host(scope, TextFunction::DateFormat, &operands, TEXT, span)?;
        Ok(match bytes.filter(|bytes| (1..=self.bits() as usize / 8).contains(bytes)) {
            Some(bytes) => text.within(1 << (8 * bytes - 8), i64::MAX >> (64 - 8 * bytes)),
            None => text,
        })
    }

    /// Words that compare as the text does.
    pub(super) fn sort_words(&mut self, scope: &mut Scope, text: &Typed) -> Result<Vec<Typed>> {
        let declared = if let Type::Text { length } = text.kind.ty() { length } else { None };
        let words = declared.unwrap_or(0).clamp(SORTED_BYTES, MOST_SORTED_BYTES).div_ceil(self.bits() / 8);
        let number = |word: u32| Typed::constant(Some(word.into()), BIGINT, text.span);
        let word = |index| {
            self.on_host(
                scope,
                TextFunction::SortWord,
                &[text.clone(), number(index), number(words)],
                BIGINT,
                text.span,
            )
        };
        (0..words).map(word).collect()
    }

    /// In a declaration it is the wall clock, as the host reads the row. A SELECT has only its rows' own time.
    pub(super) fn processing_time(&mut self, scope: &Scope, span: Span) -> Result<Typed> {
        if scope.has_wall_clock {
            self.require_long_words("PROCTIME", span)?;
            let zero = Typed::constant(Some(0), BIGINT, span);
            return Ok(self.op(
                Op::Text(TextFunction::Now, &zero, &zero, &zero),
                Kind::Of(Type::Timestamp { precision: 3 }),
                span,
            ));
        }
        let time_of = |input| Some(self.words_of(input, span).swap_remove(self.graph.default_time(input)?));
        let time = scope.input.and_then(time_of);
        time.ok_or_else(|| {
            self.error(span, "PROCTIME() in a SELECT needs one input with a time column")
                .hint(Hint::DeclareProcessingTime)
        })
    }

    fn on_host(
        &mut self,
        scope: &mut Scope,
        function: TextFunction,
        operands: &[Typed],
        kind: Kind,
        span: Span,
    ) -> Result<Typed> {
        let zero = Typed::constant(Some(0), BIGINT, span);
        let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).unwrap_or(&zero));
        let call = self.op(Op::Text(function, a, b, c), kind, span);
        if operands.iter().all(|operand| operand.expr.as_constant().is_some())
            && let [Ok(word)] = HostProgram::new(std::slice::from_ref(&call.expr), self.bits())
                .evaluate(&[], &mut self.plan.dictionary)[..]
        {
            return Ok(Typed::constant(word, kind, span));
        }
        // In a pattern it is computed of the input row, before the term picks that row.
        let [slot @ (SLOTS..)] = call.expr.columns()[..] else { return Ok(call) };
        let Slot::Term(mut term) = scope.slots[slot - SLOTS].0.clone() else { return Ok(call) };
        let (Term::Current(value)
        | Term::Previous { value, .. }
        | Term::First(Navigation { value, .. })
        | Term::Last(Navigation { value, .. })) = &mut term
        else {
            return Ok(call);
        };
        if operands.iter().any(|operand| !matches!(operand.expr.op(), Op::Column(_) | Op::Constant(_))) {
            return Ok(call);
        }
        *value = call.expr.substitute(self.bits(), |_, _| Expr::clone(value));
        self.slot(scope, Slot::Term(term), call.facts, kind, span)
    }
}

/// Whether all its values fit a word and have one length, so that their words compare as they do.
pub fn is_ordered_as_words(Facts { low, high, .. }: Facts) -> bool {
    low > 0 && high > 0 && low.ilog2() / 8 == high.ilog2() / 8
}

/// A format for `strftime`, and the bytes of what it gives if those are fixed and ASCII. An error is the letters that have no meaning.
fn translate_format(format: &str) -> Result<(String, Option<usize>), String> {
    let (mut strftime, mut bytes) = (String::new(), Some(0));
    let pieces: Vec<&str> = format.split('\'').collect();
    for (index, piece) in pieces.iter().enumerate() {
        let is_quote = piece.is_empty() && index > 0 && index + 1 < pieces.len();
        for run in Vec::from_iter(if is_quote { "'" } else { piece }.chars()).chunk_by(char::eq) {
            let run = String::from_iter(run);
            let (written, length) = match TIME_PARTS.iter().find(|(letters, ..)| *letters == run) {
                _ if index % 2 == 1 || !run.starts_with(|c: char| c.is_ascii_alphabetic()) => (
                    run.replace('%', "%%"),
                    run.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ').then_some(run.len()),
                ),
                Some(&(_, written, length)) => (written.to_owned(), length),
                None => return Err(run),
            };
            strftime += &written;
            bytes = bytes.zip(length).map(|(bytes, length)| bytes + length);
        }
    }
    Ok((strftime, bytes))
}
