//! Functions of text. The engine sees a text only as a word, so the host computes them as it encodes or decodes a row.

use std::collections::HashMap;
use std::time::SystemTime;

use chrono::DateTime;
use regex::Regex;

use crate::{Dictionary, Expr, Fault, FaultKind, Op, Program, Value, Word};

/// So many compiled patterns are kept, since a column may give a new one in each row.
const CACHED_PATTERNS: usize = 256;

/// Positions count characters from 1. Unless a variant says otherwise, a NULL operand gives NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextFunction {
    Lower,
    Upper,
    Length,
    /// Of a text, a start and a length. A negative start counts from the end.
    Substring,
    /// Of a text, and the characters to take off.
    Trim {
        start: bool,
        end: bool,
    },
    Concat,
    Replace,
    /// Of a text, a pattern, and an escape character or the empty text.
    Like {
        ignores_case: bool,
    },
    /// Of a text, a separator and a position, which counts from the end if it is negative. Past the last part it is empty.
    SplitPart,
    /// The same, from 0, and NULL past the last part.
    SplitIndex,
    /// Of a text, a regular expression and a group's number. NULL if there is no match.
    RegexpExtract,
    /// Of a time, a `strftime` format, and the nanoseconds in the time's tick.
    DateFormat,
    /// Of an integer or a DECIMAL, and its scale: its digits.
    Digits,
    /// Of a text, `n` and `words`: the n-th of so many words that compare as the texts do. A longer text is out of range.
    SortWord,
    /// Adds a value, which may be NULL, to a text that holds several.
    Pack {
        is_text: bool,
    },
    /// The n-th value of such a text, from 0.
    Unpack {
        is_text: bool,
    },
    /// The wall clock in milliseconds. It never falls.
    Now,
}

/// Expressions that may hold text functions.
#[derive(Clone, Debug)]
pub struct HostProgram {
    program: Program,
    word_bits: u32,
    patterns: HashMap<String, Regex>,
    latest_time: i64,
    /// The long texts that the steps have made of the current row.
    made: Vec<i64>,
}

enum Outcome {
    Word(Word),
    Text(String),
}

impl HostProgram {
    pub fn new(values: &[Expr], word_bits: u32) -> Self {
        HostProgram {
            program: Program::new(values),
            word_bits,
            patterns: HashMap::new(),
            latest_time: 0,
            made: Vec::new(),
        }
    }

    /// The value of each expression. The texts that it makes stay in the dictionary until [`release`](Self::release).
    pub fn evaluate(&mut self, row: &[Word], dictionary: &mut Dictionary) -> Vec<Value> {
        let row: Vec<Value> = row.iter().copied().map(Ok).collect();
        let mut values: Vec<Value> = Vec::with_capacity(self.program.steps.len());
        for step in 0..self.program.steps.len() {
            let (op, span) = self.program.steps[step];
            values.push(match op.map(|&step| values[step]) {
                Op::Text(function, Ok(a), Ok(b), Ok(c)) => match self.apply(function, [a, b, c], dictionary) {
                    Some(Outcome::Word(word)) => Ok(word),
                    Some(Outcome::Text(text)) if !dictionary.is_full() => {
                        let word = dictionary.encode(&text);
                        self.made.extend((word < 0).then_some(word));
                        Ok(Some(word))
                    }
                    _ => Err(Fault { kind: FaultKind::OutOfRange, span }),
                },
                Op::Text(_, a, b, c) => a.and(b).and(c),
                op => op.apply(&row, &[], self.word_bits, span),
            });
        }
        self.program.results.iter().map(|&step| values[step]).collect()
    }

    pub fn release(&mut self, dictionary: &mut Dictionary) {
        self.made.drain(..).for_each(|word| dictionary.release(word, 1));
    }

    /// `None` if an operand is out of range.
    fn apply(&mut self, function: TextFunction, operands: [Word; 3], dictionary: &Dictionary) -> Option<Outcome> {
        let text = |word: i64| dictionary.decode(word);
        let or_null = |text: Option<&str>| text.map_or(Outcome::Word(None), |text| Outcome::Text(text.to_owned()));
        if let (TextFunction::Pack { is_text }, [Some(earlier), value, _]) = (function, operands) {
            let (earlier, value) =
                (text(earlier)?, value.map(|word| if is_text { text(word) } else { Some(word.to_string().into()) }));
            let Some(value) = value else { return Some(Outcome::Text(format!("{earlier}:"))) };
            return value.map(|value| Outcome::Text(format!("{earlier}{}:{value}", value.len())));
        }
        let [Some(a), Some(b), Some(c)] = operands else { return Some(Outcome::Word(None)) };
        let number = |number: i64| Outcome::Word(Some(number));
        Some(match function {
            TextFunction::Lower => Outcome::Text(text(a)?.to_lowercase()),
            TextFunction::Upper => Outcome::Text(text(a)?.to_uppercase()),
            TextFunction::Length => number(text(a)?.chars().count() as i64),
            TextFunction::Substring => Outcome::Text(substring(&text(a)?, b, c)),
            TextFunction::Trim { start, end } => {
                let (whole, unwanted) = (text(a)?, text(b)?);
                let rest = whole.trim_start_matches(|c| start && unwanted.contains(c));
                or_null(Some(rest.trim_end_matches(|c| end && unwanted.contains(c))))
            }
            TextFunction::Concat => Outcome::Text([text(a)?, text(b)?].concat()),
            TextFunction::Replace if b == 0 => or_null(Some(&text(a)?)),
            TextFunction::Replace => Outcome::Text(text(a)?.replace(&*text(b)?, &text(c)?)),
            TextFunction::Like { ignores_case } => {
                let pattern = like_as_regex(&text(b)?, text(c)?.chars().next(), ignores_case)?;
                number(self.compiled(&pattern)?.is_match(&text(a)?).into())
            }
            TextFunction::SplitPart => {
                let (whole, separator) = (text(a)?, text(b)?);
                let parts = parts(&whole, &separator);
                let index = usize::try_from(if c < 0 { parts.len() as i64 + c } else { c - 1 }).ok();
                or_null(index.and_then(|index| parts.get(index).copied()).or(Some("")))
            }
            TextFunction::SplitIndex => {
                let (whole, separator) = (text(a)?, text(b)?);
                or_null(usize::try_from(c).ok().and_then(|index| parts(&whole, &separator).get(index).copied()))
            }
            TextFunction::RegexpExtract => {
                let (whole, group) = (text(a)?, usize::try_from(c).ok()?);
                let found = self.compiled(&text(b)?)?.captures(&whole);
                or_null(found.and_then(|groups| groups.get(group)).map(|group| group.as_str()))
            }
            TextFunction::DateFormat => {
                let nanoseconds = i128::from(a) * i128::from(c);
                let seconds = i64::try_from(nanoseconds.div_euclid(1_000_000_000)).ok()?;
                let time = DateTime::from_timestamp(seconds, nanoseconds.rem_euclid(1_000_000_000) as u32)?;
                // A year of other than four digits would upset the order of such texts.
                (0..=9999).contains(&chrono::Datelike::year(&time)).then_some(())?;
                Outcome::Text(time.format(&text(b)?).to_string())
            }
            TextFunction::Digits => {
                let (scale, sign) = (b as usize, if a < 0 { "-" } else { "" });
                let digits = format!("{:01$}", a.unsigned_abs(), scale + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale);
                Outcome::Text(format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" }))
            }
            TextFunction::SortWord => number(sort_word(&text(a)?, b as usize, c as usize, self.word_bits)?),
            TextFunction::Unpack { is_text } => match unpack(&text(a)?, b as usize)? {
                Some(digits) if !is_text => number(digits.parse().ok()?),
                value => or_null(value),
            },
            TextFunction::Pack { .. } => Outcome::Word(None),
            TextFunction::Now => {
                self.latest_time = self.latest_time.max(SystemTime::UNIX_EPOCH.elapsed().ok()?.as_millis() as i64);
                number(self.latest_time)
            }
        })
    }

    fn compiled(&mut self, pattern: &str) -> Option<&Regex> {
        if !self.patterns.contains_key(pattern) {
            if self.patterns.len() == CACHED_PATTERNS {
                self.patterns.clear();
            }
            self.patterns.insert(pattern.to_owned(), Regex::new(pattern).ok()?);
        }
        self.patterns.get(pattern)
    }
}

impl Expr {
    pub(crate) fn has_text_function(&self) -> bool {
        Program::new([self]).steps.iter().any(|(op, _)| matches!(op, Op::Text(..)))
    }
}

/// As in DuckDB, where a negative length reaches back from the start.
fn substring(text: &str, start: i64, length: i64) -> String {
    let count = text.chars().count() as i64;
    let from = if start < 0 { count + start } else { (start - 1).min(count) };
    let to = from.saturating_add(length);
    let [from, to] = [from.min(to), from.max(to)].map(|position| position.clamp(0, count) as usize);
    text.chars().take(to).skip(from).collect()
}

/// An empty separator cuts between all characters.
fn parts<'t>(text: &'t str, separator: &str) -> Vec<&'t str> {
    text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty()).collect()
}

/// `None` if the pattern ends in its escape character.
pub(crate) fn like_as_regex(pattern: &str, escape: Option<char>, ignores_case: bool) -> Option<String> {
    let (mut regex, mut characters) = (String::from(if ignores_case { "(?si)^" } else { "(?s)^" }), pattern.chars());
    while let Some(character) = characters.next() {
        regex += &match character {
            _ if Some(character) == escape => regex::escape(&characters.next()?.to_string()),
            '%' => ".*".to_owned(),
            '_' => ".".to_owned(),
            _ => regex::escape(&character.to_string()),
        };
    }
    Some(regex + "$")
}

/// UTF-8 has no byte 255, so each byte is raised by one, and 0 fills the rest.
fn sort_word(text: &str, index: usize, words: usize, word_bits: u32) -> Option<i64> {
    let size = word_bits as usize / 8;
    let bytes = text.bytes().map(|byte| byte + 1).chain(std::iter::repeat(0)).skip(index * size).take(size);
    let unsigned = bytes.fold(0, |word, byte| word << 8 | i64::from(byte));
    (text.len() <= words * size).then(|| unsigned.wrapping_sub(1 << (word_bits - 1)))
}

/// Each value follows its length and a colon. NULL has no length.
fn unpack(mut packed: &str, index: usize) -> Option<Option<&str>> {
    let mut value = None;
    for _ in 0..=index {
        let (length, rest) = packed.split_once(':')?;
        let (own, rest) = rest.split_at_checked(length.parse().unwrap_or(0))?;
        (value, packed) = ((!length.is_empty()).then_some(own), rest);
    }
    Some(value)
}
