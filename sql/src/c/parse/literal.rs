//! Numbers and characters.

use super::{Parsed, Tokens};
use crate::c::lex::Kind;
use crate::c::syntax::Form;
use crate::c::types::Integer;

pub fn literal(input: Tokens) -> Parsed<Form> {
    let token = input.peek(0);
    let form = match (token.kind, token.text) {
        (Kind::Name, "true" | "false") => Some(Form::Integer((token.text == "true").into(), Integer::BOOL)),
        (Kind::Character, text) => character(&text[1..text.len() - 1]),
        (Kind::Number, text) => number(&text.replace('\'', "").to_ascii_lowercase()),
        _ => return input.expected("an expression"),
    };
    match form {
        Some(form) => Ok((input.after(1), form)),
        None if token.kind == Kind::Character => input.refuse("this character is not supported", "write its number"),
        None => input.refuse("this literal is malformed or too large", "write a number of at most 64 bits"),
    }
}

fn character(text: &str) -> Option<Form> {
    let byte = match text.as_bytes() {
        [b'\\', b'0'] => 0,
        [b'\\', b'n'] => b'\n',
        [b'\\', b'r'] => b'\r',
        [b'\\', b't'] => b'\t',
        [b'\\', byte @ (b'\\' | b'\'' | b'"')] | [byte] => *byte,
        _ => return None,
    };
    Some(Form::Integer(byte.into(), Integer::signed(8)))
}

fn number(text: &str) -> Option<Form> {
    if !text.starts_with("0x") && text.contains(['.', 'e']) {
        return fraction(text.strip_suffix(['f', 'l']).unwrap_or(text));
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
    Some(Form::Integer(value, ty))
}

fn fraction(text: &str) -> Option<Form> {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: i128 = format!("{whole}{decimals}").parse().ok()?;
    let exponent = i32::from(exponent.parse::<i8>().ok()?) - decimals.len() as i32;
    let power = 10i128.checked_pow(exponent.unsigned_abs())?;
    Some(if exponent < 0 { Form::Fraction(digits, power) } else { Form::Fraction(digits.checked_mul(power)?, 1) })
}
