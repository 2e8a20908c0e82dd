//! Cuts Verilog, as Weir lays it out, into the units that are mapped apart. Any other text is one unit.

use std::collections::{BTreeMap, BTreeSet};

/// A shorter module is mapped with its parent, wherever it is used.
const FEWEST_LINES: usize = 60;

/// The top, a child of the top, a large module that is named in several places, or a gate, which is repeated and logic alone,
/// with all else that lies below it.
pub struct Unit<'a> {
    pub name: &'a str,
    /// The name without the top's before it, or a variant's number after it.
    pub kind: &'a str,
    pub instances: u64,
    pub is_gate: bool,
    /// Other units are black boxes here.
    pub verilog: String,
}

/// The units below `top`, the longest text first.
pub fn split<'a>(verilog: &'a str, top: &'a str) -> Vec<Unit<'a>> {
    let texts: BTreeMap<&str, &str> = verilog.split_inclusive("\nendmodule\n").filter_map(named).collect();
    let children = |name: &str| -> Vec<&'a str> {
        let instances = texts[name].lines().filter_map(|line| line.strip_suffix(" (")?.split_whitespace().next());
        instances.filter(|child| texts.contains_key(child)).collect()
    };
    let children: BTreeMap<&str, Vec<&str>> = texts.keys().map(|&name| (name, children(name))).collect();
    if children.get(top).is_none_or(Vec::is_empty) || texts.len() != verilog.matches("endmodule").count() {
        return vec![Unit { name: top, kind: top, instances: 1, is_gate: false, verilog: verilog.to_owned() }];
    }
    let (mut instances, mut pending) = (BTreeMap::<&str, u64>::new(), vec![top]);
    while let Some(name) = pending.pop() {
        *instances.entry(name).or_default() += 1;
        pending.extend(&children[name]);
    }
    let is_shared = |name| children.values().flatten().filter(|&&child| child == name).count() > 1;
    let is_gate = |name: &str| instances[name] > 1 && children[name].is_empty() && !texts[name].contains("always");
    let is_unit = |name: &'a str| {
        let is_large = is_shared(name) && texts[name].lines().count() > FEWEST_LINES;
        name == top || children[top].contains(&name) || is_large || is_gate(name)
    };
    let unit = |(name, instances): (&'a str, u64)| {
        let (mut verilog, mut seen, mut pending) = (String::new(), BTreeSet::new(), vec![name]);
        while let Some(next) = pending.pop() {
            if !seen.insert(next) {
                continue;
            }
            match texts[next].split_once("\n);").filter(|_| next != name && is_unit(next)) {
                Some((ports, _)) => verilog += &format!("(* blackbox *) {ports}\n);\nendmodule\n"),
                None => {
                    verilog += texts[next];
                    pending.extend(&children[next]);
                }
            }
        }
        let kind = name.strip_prefix(top).and_then(|rest| rest.split('_').nth(1)).unwrap_or(name);
        Unit { name, kind, instances, is_gate: is_gate(name), verilog }
    };
    let mut units: Vec<Unit> =
        instances.iter().map(|(&name, &count)| (name, count)).filter(|(name, _)| is_unit(name)).map(unit).collect();
    units.sort_by_key(|unit| std::cmp::Reverse(unit.verilog.len()));
    units
}

/// The name and the text of the module with which `text` ends.
fn named(text: &str) -> Option<(&str, &str)> {
    let text = &text[text.find("\nmodule ").map_or(0, |newline| newline + 1)..];
    Some((text.strip_prefix("module ")?.lines().next()?.strip_suffix(" (")?, text))
}
