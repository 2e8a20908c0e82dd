//! A stream's WITH options.

use std::time::Duration;

use weir_sql::{Stream, Zone};

use crate::Error;
use crate::cell::TimeFormat;
use crate::format::Format;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub format: Option<Format>,
    pub headless: bool,
    /// Flink's files have no header, but a first line that names every column is one even so.
    pub may_have_header: bool,
    /// How long a live source may be silent before the others go on without it.
    pub idle_timeout: Option<Duration>,
    pub delimiter: Option<u8>,
    pub decimal_mark: Option<u8>,
    pub quote: Option<u8>,
    /// How many lines to pass over unread.
    pub skip: u64,
    pub nulls: Vec<String>,
    pub time_format: TimeFormat,
    /// That of times with no offset. `None` is UTC.
    pub zone: Option<Zone>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: None,
            headless: false,
            may_have_header: false,
            idle_timeout: None,
            delimiter: None,
            decimal_mark: None,
            quote: Some(b'"'),
            skip: 0,
            nulls: vec![],
            time_format: TimeFormat::default(),
            zone: None,
        }
    }
}

impl Options {
    /// Those that hold for rows from a program, which no file spells.
    pub fn for_values(stream: &Stream) -> Self {
        Self { zone: stream.options.get("time-zone").and_then(|name| Zone::named(name)), ..Self::default() }
    }

    pub fn of(stream: &Stream) -> Result<Self, Error> {
        let may_have_header = stream.options.contains_key("connector") && !stream.options.contains_key("header");
        let mut options = Self { headless: may_have_header, may_have_header, ..Self::default() };
        for (key, value) in &stream.options {
            let refuse = |expected: &str| {
                Error::Input(format!("option '{key}' of stream {} must be {expected}, not '{value}'", stream.name))
            };
            match (key.as_str(), value.to_ascii_lowercase().as_bytes()) {
                ("format", b"binary") => {}
                ("format", _) => {
                    options.format =
                        Some(Format::named(value).ok_or_else(|| refuse("csv, tsv, jsonl, parquet or binary"))?);
                }
                ("header", b"true" | b"false") => options.headless = value.eq_ignore_ascii_case("false"),
                ("header", _) => return Err(refuse("true or false")),
                ("delimiter", b"\\t" | b"tab") => options.delimiter = Some(b'\t'),
                ("delimiter", [byte]) if !b"\"\r\n".contains(byte) => options.delimiter = value.bytes().next(),
                ("delimiter", _) => return Err(refuse("one ASCII character other than a quote, or \\t")),
                ("decimal", &[mark @ (b'.' | b',')]) => options.decimal_mark = Some(mark),
                ("decimal", _) => return Err(refuse("a point or a comma")),
                ("quote", []) => options.quote = None,
                ("quote", &[quote]) if quote.is_ascii_punctuation() && !b",;|".contains(&quote) => {
                    options.quote = Some(quote);
                }
                ("quote", _) => return Err(refuse("one ASCII mark other than a delimiter, or '' for none")),
                ("skip", _) => options.skip = value.parse().map_err(|_| refuse("a number of lines"))?,
                ("null", _) => options.nulls = value.split('|').map(|marker| marker.trim().to_owned()).collect(),
                ("time-format", _) => {
                    let expected = "epoch_s, epoch_ms, epoch_us, epoch_ns, or a strftime format such as \
                                    %d/%m/%Y %H:%M:%S (with .%f or %3f for a fraction, and %z, not %Z, for a zone)";
                    options.time_format = TimeFormat::new(value).ok_or_else(|| refuse(expected))?;
                }
                ("time-zone", _) => {
                    options.zone = Some(Zone::named(value).ok_or_else(|| refuse("a zone's IANA name"))?)
                }
                ("idle-timeout", _) => {
                    options.idle_timeout =
                        Some(duration(value).ok_or_else(|| refuse("a time such as '2 s', in ms, s, min or h"))?)
                }
                // The binder has judged the names.
                _ => {}
            }
        }
        if options.quote.is_some() && options.quote == options.delimiter {
            return Err(Error::Input(format!("options 'quote' and 'delimiter' of stream {} must differ", stream.name)));
        }
        Ok(options)
    }
}

fn duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let seconds = match unit.trim().to_ascii_lowercase().as_str() {
        "ms" | "millisecond" | "milliseconds" => 0.001,
        "s" | "sec" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        _ => return None,
    };
    Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * seconds).ok().filter(|length| !length.is_zero())
}
