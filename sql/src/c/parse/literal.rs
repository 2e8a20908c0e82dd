//! Numbers and characters.

use super::{Parsed, Tokens};
use crate::c::ast::ExpressionKind;
use crate::c::lexer::Kind;
use crate::c::types::Integer;
use crate::hint::Hint;

pub fn literal(input: Tokens) -> Parsed<ExpressionKind> {
    let token = input.peek(0);
    let kind = match (token.kind, token.text) {
        (Kind::Name, "true" | "false") => Some(ExpressionKind::Integer((token.text == "true").into(), Integer::BOOL)),
        (Kind::Character, text) => character(&text[1..text.len() - 1]),
        (Kind::Number, text) => number(&text.replace('\'', "").to_ascii_lowercase()),
        _ => return input.expected("an expression"),
    };
    match kind {
        Some(kind) => Ok((input.after(1), kind)),
        None if token.kind == Kind::Character => input.refuse("this character is not supported", Hint::CharacterCode),
        None if token.text.contains('.') && token.text.ends_with(['f', 'F', 'l', 'L']) => {
            input.refuse("float and long double are not supported", Hint::UseDouble)
        }
        None => input.refuse("this literal is malformed or too large", None),
    }
}

fn character(text: &str) -> Option<ExpressionKind> {
    let byte = match text.as_bytes() {
        [b'\\', b'0'] => 0,
        [b'\\', b'n'] => b'\n',
        [b'\\', b'r'] => b'\r',
        [b'\\', b't'] => b'\t',
        [b'\\', byte @ (b'\\' | b'\'' | b'"')] | [byte] => *byte,
        _ => return None,
    };
    Some(ExpressionKind::Integer(byte.into(), Integer::CHAR))
}

fn number(text: &str) -> Option<ExpressionKind> {
    if !text.starts_with("0x") && text.contains(['.', 'e']) {
        return text.parse().ok().filter(|value: &f64| value.is_finite()).map(ExpressionKind::Double);
    }
    let (digits, suffix) = text.split_at(text.trim_end_matches(['u', 'l']).len());
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let allowed = |ty: &Integer| {
        let sign = if suffix.contains('u') { !ty.signed } else { ty.signed || radix != 10 };
        sign && (ty.bits == 64 || !suffix.contains('l')) && value <= ty.max()
    };
    let ty = [Integer::INT, Integer::unsigned(32), Integer::LONG, Integer::unsigned(64)].into_iter().find(allowed)?;
    Some(ExpressionKind::Integer(value, Integer { is_alternate: suffix.contains("ll"), ..ty }))
}
