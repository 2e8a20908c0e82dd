//! Types, variables, and the items of a file.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::multi::{many0, separated_list1};
use nom::sequence::{preceded, terminated};

use super::expression::assignment;
use super::statement::block;
use super::{Parsed, Tokens, list, name, symbol, until};
use crate::c::ast::{Function, Item, Name, Specifier, Variable};
use crate::c::types::{Integer, Type};
use crate::hint::Hint;

const QUALIFIERS: [&str; 6] = ["const", "constexpr", "static", "inline", "register", "struct"];
const INTEGER_WORDS: [&str; 6] = ["signed", "unsigned", "char", "short", "int", "long"];

/// The type that one word names; `Some(None)` for `auto`.
fn named_type(input: Tokens) -> Option<Option<Type>> {
    match input.next_text() {
        "auto" => Some(None),
        "double" => Some(Some(Type::Double)),
        "void" => Some(Some(Type::Void)),
        text => input.types.get(text).cloned().or(Integer::named(text).map(Type::Integer)).map(Some),
    }
}

pub fn starts_type(input: Tokens) -> bool {
    QUALIFIERS.contains(&input.next_text()) || INTEGER_WORDS.contains(&input.next_text()) || named_type(input).is_some()
}

fn specifier(input: Tokens) -> Parsed<Specifier> {
    let (mut rest, mut named, mut is_integer) = (input, None, false);
    let mut words = Vec::new();
    loop {
        let word = rest.next_text();
        if named.is_none() && INTEGER_WORDS.contains(&word) {
            is_integer = true;
        } else if let Some(ty) = named_type(rest).filter(|_| named.is_none() && !is_integer) {
            named = Some(ty);
        } else if !QUALIFIERS.contains(&word) {
            break;
        }
        words.push(word);
        rest = rest.after(1);
    }
    let has = |word| words.contains(&word);
    let widths = [("char", 8), ("short", 16), ("long", 64)];
    let bits = widths.into_iter().find(|(word, _)| has(word)).map_or(32, |(_, bits)| bits);
    let is_long_long = words.iter().filter(|word| **word == "long").count() > 1;
    let is_alternate = is_long_long || has("char") && !has("signed") && !has("unsigned");
    let integer = Type::Integer(Integer { bits, signed: !has("unsigned"), is_alternate });
    match named.or(is_integer.then_some(Some(integer))) {
        _ if rest.next_text() == "double" || has("double") && INTEGER_WORDS.contains(&rest.next_text()) => {
            rest.refuse("long double is not supported", Hint::UseDouble)
        }
        None if words.last() == Some(&"struct") && [rest.next_text(), rest.peek(1).text].contains(&"{") => {
            rest.refuse("a struct must be defined on its own, outside functions", Hint::MoveStruct)
        }
        None => rest.expected("a type"),
        Some(ty) => Ok((rest, Specifier { ty, constant: has("const") || has("constexpr"), is_static: has("static") })),
    }
}

fn no_pointer(input: Tokens) -> Parsed<()> {
    match input.next_text() {
        "*" => input.refuse("pointers are not supported", Hint::UseReference),
        _ => Ok((input, ())),
    }
}

pub fn type_name(input: Tokens) -> Parsed<Type> {
    match terminated(specifier, no_pointer).parse(input)? {
        (rest, Specifier { ty: Some(ty), .. }) => Ok((rest, ty)),
        _ => input.refuse("auto is only for variables", Hint::NameType),
    }
}

/// What follows the specifier for one variable. A parameter needs no name.
fn declarator<'a>(specifier: &Specifier, is_parameter: bool, input: Tokens<'a>) -> Parsed<'a, Variable> {
    let (rest, (reference, ())) = (opt(symbol("&")), no_pointer).parse(input)?;
    let (rest, name) = match name(rest) {
        Err(_) if is_parameter => (rest, Name { text: String::new(), span: rest.last }),
        named => named?,
    };
    let length = preceded(symbol("["), cut(terminated(opt(assignment), symbol("]"))));
    let (rest, lengths) = many0(length).parse(rest)?;
    let (rest, initial) = match rest.next_text() {
        "=" => assignment.map(Some).parse(rest.after(1))?,
        "{" => assignment.map(Some).parse(rest)?,
        _ => (rest, None),
    };
    Ok((rest, Variable { specifier: specifier.clone(), reference: reference.is_some(), name, lengths, initial }))
}

fn variables(input: Tokens) -> Parsed<Vec<Variable>> {
    let (rest, specifier) = specifier(input)?;
    terminated(separated_list1(symbol(","), cut(|input| declarator(&specifier, false, input))), symbol(";")).parse(rest)
}

pub fn local_variables(input: Tokens) -> Parsed<Vec<Variable>> {
    let (rest, declared) = variables(input)?;
    if declared[0].specifier.is_static && !declared[0].specifier.constant {
        return input.refuse("a static variable must be const", Hint::DeclareConst);
    }
    declared.iter().try_for_each(|variable| hides_no_type(input, variable).map(drop))?;
    Ok((rest, declared))
}

/// The parser would go on reading the name as the type's, as in `sizeof(T)` or `(T) - 1`. For a struct that is named
/// like its own type, that comes to the same.
fn hides_no_type<'a>(input: Tokens<'a>, Variable { name, specifier, lengths, .. }: &Variable) -> Parsed<'a, ()> {
    match input.types.get(&name.text).cloned().or(Integer::named(&name.text).map(Type::Integer)) {
        None => Ok((input, ())),
        own @ Some(Type::Struct(_)) if own == specifier.ty && lengths.is_empty() => Ok((input, ())),
        Some(_) => {
            input.refuse(format!("{} is the name of a type, and cannot name a variable", name.text), Hint::Rename)
        }
    }
}

fn parameter(input: Tokens) -> Parsed<Variable> {
    let (rest, specifier) = specifier(input)?;
    let (rest, variable) = declarator(&specifier, true, rest)?;
    hides_no_type(input, &variable).map(|_| (rest, variable))
}

fn function(input: Tokens) -> Parsed<Item> {
    let (rest, (result, name, _)) = (type_name, name, symbol("(")).parse(input)?;
    let (rest, parameters) = match (symbol("void"), symbol(")")).parse(rest) {
        Ok((rest, _)) => (rest, Vec::new()),
        Err(_) => list(parameter, ")")(rest)?,
    };
    let (rest, _) = opt(symbol("noexcept")).parse(rest)?;
    if let Ok((rest, _)) = symbol(";")(rest) {
        return Ok((rest, Item::Nothing));
    }
    let (rest, body) = block(rest)?;
    Ok((rest, Item::Function(Function { name, result, parameters, body })))
}

/// `struct Tag { ... };` or, with `typedef` before it, `struct Tag { ... } Name;`.
fn definition(input: Tokens, is_typedef: bool) -> Parsed<Item> {
    let (rest, (span, tag, _, members)) =
        (symbol("struct"), opt(name), symbol("{"), until(variables, "}")).parse(input)?;
    let (rest, alias) = terminated(nom::combinator::cond(is_typedef, name), symbol(";")).parse(rest)?;
    let names = tag.into_iter().chain(alias).collect();
    Ok((rest, Item::Struct { names, members: members.into_iter().flatten().collect(), span }))
}

pub fn item(input: Tokens) -> Parsed<Item> {
    let defines = |input: Tokens| input.next_text() == "struct" && [1, 2].iter().any(|&i| input.peek(i).text == "{");
    match input.next_text() {
        ";" => Ok((input.after(1), Item::Nothing)),
        "using" if input.peek(1).text == "namespace" => {
            (symbol("std"), symbol(";")).map(|_| Item::Nothing).parse(input.after(2))
        }
        "using" => {
            let (rest, (name, _, specifier, _)) = (name, symbol("="), specifier, symbol(";")).parse(input.after(1))?;
            let alias = Variable { specifier, reference: false, name, lengths: Vec::new(), initial: None };
            Ok((rest, Item::Alias(vec![alias])))
        }
        "typedef" if defines(input.after(1)) => definition(input.after(1), true),
        "typedef" => variables.map(Item::Alias).parse(input.after(1)),
        _ if defines(input) => definition(input, false),
        _ if (specifier, symbol("&"), name, symbol("(")).parse(input).is_ok() => {
            input.refuse("a function cannot return a reference", None)
        }
        _ if (specifier, name, symbol("(")).parse(input).is_ok() => function(input),
        _ => variables.map(Item::Constants).parse(input),
    }
}
