//! A stream's WITH options.

use weir_sql::Stream;

use crate::Error;
use crate::cell::TimeFormat;
use crate::format::Format;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub format: Option<Format>,
    pub headless: bool,
    pub delimiter: Option<u8>,
    pub decimal_mark: Option<u8>,
    pub null: Option<String>,
    pub time_format: TimeFormat,
}

impl Options {
    pub fn of(stream: &Stream) -> Result<Self, Error> {
        let mut options = Self::default();
        for (key, value) in &stream.options {
            let refuse = |expected: &str| {
                Error::Input(format!("option '{key}' of stream {} must be {expected}, not '{value}'", stream.name))
            };
            match (key.as_str(), value.to_ascii_lowercase().as_bytes()) {
                ("format", _) => {
                    options.format = Some(Format::named(value).ok_or_else(|| refuse("csv, tsv, jsonl or parquet"))?);
                }
                ("header", b"true" | b"false") => options.headless = value.eq_ignore_ascii_case("false"),
                ("header", _) => return Err(refuse("true or false")),
                ("delimiter", b"\\t" | b"tab") => options.delimiter = Some(b'\t'),
                ("delimiter", [byte]) if !b"\"\r\n".contains(byte) => options.delimiter = value.bytes().next(),
                ("delimiter", _) => return Err(refuse("one ASCII character other than a quote, or \\t")),
                ("decimal", &[mark @ (b'.' | b',')]) => options.decimal_mark = Some(mark),
                ("decimal", _) => return Err(refuse("a point or a comma")),
                ("null", _) => options.null = Some(value.clone()),
                ("time-format", _) => {
                    let expected = "epoch_s, epoch_ms, epoch_us, epoch_ns, or a strftime format such as \
                                    %d/%m/%Y %H:%M:%S (with .%f or %3f for a fraction, and %z, not %Z, for a zone)";
                    options.time_format = TimeFormat::new(value).ok_or_else(|| refuse(expected))?;
                }
                // The binder has judged the names.
                _ => {}
            }
        }
        Ok(options)
    }
}
