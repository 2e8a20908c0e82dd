//! Streams of `'format' = 'binary'`: which messages are theirs, and where their columns lie.

use std::net::Ipv4Addr;
use std::ops::{Range, RangeInclusive};

use crate::{Column, Stream, Type, names};

/// The options that only such a stream has.
pub(crate) const OPTIONS: [&str; 8] =
    ["framing", "message", "layout", "byte-order", "gaps", "address", "port", "checksums"];
/// Those that it shares with other streams.
const GENERAL_OPTIONS: [&str; 4] = ["path", "format", "idle-timeout", "connector"];

/// How messages lie in a file or a datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// Each behind two bytes of length.
    Length,
    MoldUdp64,
    IexTp,
    /// One in each.
    Datagram,
}

impl Framing {
    pub fn is_sequenced(self) -> bool {
        matches!(self, Framing::MoldUdp64 | Framing::IexTp)
    }
}

/// What the streams of one feed have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeedOptions {
    pub framing: Framing,
    /// The destination of its datagrams. `None` is any.
    pub address: Option<Ipv4Addr>,
    pub port: Option<u16>,
    pub counts_gaps: bool,
    pub ignores_checksums: bool,
}

/// Some bytes of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: usize,
    pub bytes: usize,
    pub is_signed: bool,
    pub is_little: bool,
    /// `None` for a [piece](Self::pieces) of a field.
    pub ty: Option<Type>,
}

impl Field {
    pub fn span(self) -> Range<usize> {
        self.offset..self.offset + self.bytes
    }

    pub fn is_text(self) -> bool {
        self.ty.is_some_and(Type::is_text)
    }

    /// Whether its bytes make its word with no dictionary and no conversion.
    pub fn is_direct(self, word_bits: u32) -> bool {
        match self.ty {
            Some(Type::Text { .. }) => self.bytes <= word_bits as usize / 8,
            ty => !ty.is_some_and(|ty| ty == Type::Double || ty.is_wide()),
        }
    }

    /// Itself if it is direct, or else its bytes as they stand, a word at a time.
    pub fn pieces(self, word_bits: u32) -> Vec<Field> {
        let most = word_bits as usize / 8;
        let piece = |offset: usize| {
            let bytes = most.min(self.span().end - offset);
            Field { offset, bytes, is_signed: false, is_little: false, ty: None }
        };
        if self.is_direct(word_bits) { vec![self] } else { self.span().step_by(most).map(piece).collect() }
    }

    /// The values that it may have, if it is a number.
    pub fn range(self, word_bits: u32) -> Option<RangeInclusive<i64>> {
        self.ty.filter(|ty| !ty.is_text()).map(|ty| ty.range(word_bits))
    }
}

/// How a stream's rows come from a feed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MessageLayout {
    pub feed: FeedOptions,
    /// The first bytes of its messages. With none, all are its own.
    pub types: Vec<u8>,
    /// To the end of its last field, whether the query uses that or not.
    pub least_bytes: usize,
    /// For each of the stream's stored columns.
    pub fields: Vec<Field>,
}

/// An option that is wrong or missing, and a sentence about it.
pub type BadOption = (&'static str, String);

impl MessageLayout {
    /// Fields must lie within so many bytes.
    pub const MAX_BYTES: usize = 2048;

    /// `None` unless the stream is binary.
    pub fn of(stream: &Stream) -> Result<Option<Self>, BadOption> {
        let option = |key: &str| stream.options.get(key).map(|value| value.trim());
        if !option("format").is_some_and(|format| format.eq_ignore_ascii_case("binary")) {
            let stray = OPTIONS.into_iter().find(|key| option(key).is_some());
            return stray.map_or(Ok(None), |key| Err((key, format!("the option '{key}' needs 'format' = 'binary'"))));
        }
        if let Some(key) =
            stream.options.keys().find(|key| !OPTIONS.iter().chain(&GENERAL_OPTIONS).any(|own| own == key))
        {
            return Err(("format", format!("a binary stream has no option '{key}'")));
        }
        let choice = |key: &'static str, values: &[&str]| {
            let place =
                option(key).map_or(Some(0), |value| values.iter().position(|own| own.eq_ignore_ascii_case(value)));
            place.ok_or_else(|| (key, format!("'{key}' must be one of {}", values.join(", "))))
        };
        let framings = [Framing::Length, Framing::MoldUdp64, Framing::IexTp, Framing::Datagram];
        let address = option("address").map(|text| text.parse().ok().filter(|own: &Ipv4Addr| !own.is_unspecified()));
        let port = option("port").map(|text| text.parse().ok().filter(|&port| port > 0));
        let given = |key, wanted: &str| (key, format!("'{key}' must be {wanted}"));
        let feed = FeedOptions {
            framing: framings[choice("framing", &["length", "moldudp64", "iex-tp", "datagram"])?],
            address: address
                .map(|own| own.ok_or_else(|| given("address", "one of IPv4, such as 233.252.0.1")))
                .transpose()?,
            port: port.map(|own| own.ok_or_else(|| given("port", "from 1 to 65535"))).transpose()?,
            counts_gaps: choice("gaps", &["stop", "count"])? == 1,
            ignores_checksums: choice("checksums", &["check", "ignore"])? == 1,
        };
        let types = option("message").map_or(Some(vec![]), |text| text.split('|').map(first_byte).collect());
        let types = types
            .ok_or_else(|| given("message", "first bytes between bars, each a character or such as 0x41: 'A|F'"))?;
        let layout = option("layout").ok_or_else(|| {
            (
                "format",
                "a binary stream needs a 'layout' with each column's offset:bytes, as in 'price 32:4'".to_owned(),
            )
        })?;
        let is_little = choice("byte-order", &["big", "little"])? == 1;
        let fields = fields(layout, stream.stored(), is_little).map_err(|problem| ("layout", problem))?;
        let least_bytes = fields.iter().map(|field| field.span().end).max().unwrap_or(1);
        Ok(Some(MessageLayout { feed, types, least_bytes, fields }))
    }

    pub fn takes(&self, first_byte: u8) -> bool {
        self.types.is_empty() || self.types.contains(&first_byte)
    }
}

fn first_byte(text: &str) -> Option<u8> {
    match text.trim().as_bytes() {
        &[byte] => Some(byte),
        _ => u8::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok(),
    }
}

fn fields(layout: &str, columns: &[Column], is_little: bool) -> Result<Vec<Field>, String> {
    let mut fields = vec![None; columns.len()];
    for text in layout.split(',').map(str::trim) {
        let (name, offset, bytes, is_signed) = entry(text).ok_or_else(|| {
            format!("{} must be a column and its offset:bytes, with an s after a signed one", names::quote(text))
        })?;
        let named = Column::runs(columns).find(|(column, _)| names::same(&column.name, name));
        let (column, words) = named.ok_or_else(|| format!("the stream has no stored column {}", names::quote(name)))?;
        let is_little = is_little && !column.ty.is_text();
        let field = Field { offset, bytes, is_signed, is_little, ty: Some(column.ty) };
        let problem = if fields[words.start].is_some() {
            Some("must have one place, not two".to_owned())
        } else {
            misfit(column, field)
        };
        if let Some(problem) = problem {
            return Err(format!("the column {} {problem}", names::quote(name)));
        }
        fields[words].fill(Some(field));
    }
    let placed = |(field, column): (Option<Field>, &Column)| {
        field.ok_or_else(|| format!("the layout has no place for the column {}", names::quote(&column.name)))
    };
    fields.into_iter().zip(columns).map(placed).collect()
}

/// `name offset:bytes`, and whether an `s` follows.
fn entry(text: &str) -> Option<(&str, usize, usize, bool)> {
    let (left, right) = text.rsplit_once(':')?;
    let ((name, offset), bytes) =
        (left.trim_end().rsplit_once(char::is_whitespace)?, right.trim_end_matches(['s', 'S']));
    let number = |text: &str| text.trim().parse::<u32>().ok().map(|number| number as usize);
    Some((name.trim().trim_matches(['"', '`']), number(offset)?, number(bytes)?, bytes != right))
}

/// Why the column cannot be read from the field, as the end of a sentence.
fn misfit(column: &Column, field: Field) -> Option<String> {
    let most = match column.ty {
        Type::Text { length } => length.map_or(MessageLayout::MAX_BYTES, |length| length as usize),
        ty => 8 * ty.words(),
    };
    let has_sign = !matches!(column.ty, Type::Text { .. } | Type::Double | Type::Boolean | Type::Time { .. });
    let name = column.type_name();
    Some(match field.bytes {
        _ if column.length.is_some() => "is an array; give each element a column of its own".to_owned(),
        bytes if column.ty == Type::Double && bytes != 4 && bytes != 8 => {
            format!("is DOUBLE, so it must have 4 or 8 bytes, not {bytes}")
        }
        bytes if !(1..=most).contains(&bytes) => format!("is {name}, so it must have 1 to {most} bytes, not {bytes}"),
        _ if field.is_signed && !has_sign => format!("is {name}, so it takes no s"),
        bytes if field.offset.saturating_add(bytes) > MessageLayout::MAX_BYTES => {
            format!("must lie within the first {} bytes of its message", MessageLayout::MAX_BYTES)
        }
        _ => return None,
    })
}
