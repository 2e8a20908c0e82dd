//! Runs a module's statements symbolically, to find the one value that each signal ends with.

use std::collections::{BTreeMap, BTreeSet};

use super::Translated;
use super::expression::{Evaluator, Operand};
use super::layout::{Layout, RESET_SLOT};
use super::syntax::{self, Binary, Expression, Path, Statement};
use crate::expansion::ast::VerilogStatement;
use crate::netlist::{Netlist, NodeId, Register};
use crate::signal::RoleKind;

/// A `match` on an enum becomes a tree of multiplexers for a signal that at least this many arms assign.
const MIN_TREE_ARMS: usize = 3;

/// The slots that a branch assigns, and their last values.
type Changes = BTreeMap<usize, NodeId>;

/// A module's body and the driver of each slot.
pub fn translate(layout: &Layout, hdl: &[VerilogStatement]) -> Translated<(Netlist, Vec<Option<NodeId>>)> {
    let statements = syntax::block(hdl)?;
    let mut translator = Translator { values: Evaluator::new(layout), branches: vec![Changes::new()] };
    translator.block(&statements)?;

    let mut drivers: Vec<_> =
        (0..layout.slots).map(|slot| layout.assigns(slot).then(|| translator.current(slot))).collect();
    let running = translator.values.read(RESET_SLOT).node;
    for child in &layout.children {
        drivers[child.base + RESET_SLOT] = Some(running);
    }
    let mut registers = Vec::new();
    for (slot, signal) in layout.signals.iter().enumerate() {
        let raw = signal.raw;
        if raw.role.is_register() {
            let (mut next, reset) = (translator.current(slot), (raw.role == RoleKind::Control).then_some(0));
            if let Some(value) = reset {
                let value = translator.values.nodes.constant(value, raw.width);
                next = translator.values.nodes.mux(running, next, value);
            }
            registers.push(Register { next, initial: 0, reset, kept: raw.kept, rare: raw.rare });
        }
        if raw.role.is_register() || raw.role == RoleKind::Fixed {
            drivers[slot] = Some(translator.values.read(slot).node);
        }
    }
    Ok((Netlist { nodes: translator.values.nodes.finish(), registers, ..Netlist::default() }, drivers))
}

struct Translator<'a> {
    values: Evaluator<'a>,
    /// The assignments of each enclosing branch, innermost last.
    branches: Vec<Changes>,
}

impl<'a> Translator<'a> {
    /// What the statements so far have assigned to a slot. Unassigned, a register holds and a wire is 0.
    fn current(&mut self, slot: usize) -> NodeId {
        let raw = self.values.layout.signal(slot).raw;
        match self.branches.iter().rev().find_map(|changes| changes.get(&slot)) {
            Some(&node) => node,
            None if raw.role.is_register() => self.values.read(slot).node,
            None => self.values.nodes.constant(0, raw.width),
        }
    }

    fn set(&mut self, slot: usize, node: NodeId) {
        self.branches.last_mut().expect("the whole body is a branch").insert(slot, node);
    }

    fn assign(&mut self, slot: usize, value: Operand) {
        let node = self.values.assigned(value, &self.values.layout.signal(slot).raw);
        self.set(slot, node);
    }

    fn block(&mut self, statements: &'a [Statement]) -> Translated<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn branch(&mut self, statements: &'a [Statement]) -> Translated<Changes> {
        self.branches.push(Changes::new());
        self.block(statements)?;
        Ok(self.branches.pop().unwrap_or_default())
    }

    fn statement(&mut self, statement: &'a Statement) -> Translated<()> {
        match statement {
            Statement::Link { target, source: Expression::Path(source) } if source.origin == syntax::Origin::Field => {
                self.link(source, target)
            }
            Statement::Assign { target, value } | Statement::Link { target, source: value } => {
                let [slot] = self.values.targets(target)?[..] else {
                    return Err(format!("`{}` must be one signal, not a bundle", target.text));
                };
                let value = self.values.evaluate(value, self.values.layout.signal(slot).raw.variants)?;
                self.assign(slot, value);
                Ok(())
            }
            Statement::If { test, then, otherwise } => {
                let test = self.values.evaluate(test, None)?.node;
                let always = self.values.nodes.constant(1, 1);
                let arms = self.reachable([(test, then.as_slice()), (always, otherwise)])?;
                for slot in changed(&arms) {
                    self.chain(slot, &arms);
                }
                Ok(())
            }
            Statement::Match { test, arms } => self.choose(test, arms),
            Statement::For { variable, range, body } => range.clone().try_for_each(|index| {
                self.values.variables.push((variable, index));
                self.block(body)?;
                self.values.variables.pop();
                Ok(())
            }),
        }
    }

    fn link(&mut self, source: &Path, target: &Path) -> Translated<()> {
        let slots = self.values.targets(target)?;
        let values = match self.values.sources(source)? {
            Some(values) => values,
            None => vec![self.values.evaluate(&Expression::Integer(0), None)?; slots.len()],
        };
        if values.len() != slots.len() {
            let (source, target) = (&source.text, &target.text);
            return Err(format!("`{source}` must have {} signals like `{target}`, not {}", slots.len(), values.len()));
        }
        slots.into_iter().zip(values).for_each(|(slot, value)| self.assign(slot, value));
        Ok(())
    }

    /// Runs the arms that can be taken. The others may index what does not exist.
    fn reachable(&mut self, arms: impl IntoIterator<Item = (NodeId, &'a [Statement])>) -> Translated<Vec<Arm>> {
        let mut reachable = Vec::new();
        for (position, (test, body)) in arms.into_iter().enumerate() {
            let known = self.values.nodes.value(test);
            if known != Some(0) {
                reachable.push(Arm { position, test, changes: self.branch(body)? });
            }
            if known == Some(1) {
                break;
            }
        }
        Ok(reachable)
    }

    /// Gives a slot its value from the first arm whose test holds.
    fn chain(&mut self, slot: usize, arms: &[Arm]) {
        let before = self.current(slot);
        let pick = |rest, arm: &Arm| self.values.nodes.mux(arm.test, *arm.changes.get(&slot).unwrap_or(&before), rest);
        let node = arms.iter().rev().fold(before, pick);
        self.set(slot, node);
    }

    fn choose(&mut self, test: &Expression, arms: &'a [(Option<Expression>, Vec<Statement>)]) -> Translated<()> {
        let test = self.values.evaluate(test, None)?;
        let (mut codes, mut tests) = (Vec::new(), Vec::new());
        for (pattern, body) in arms {
            let pattern = pattern.as_ref().map_or(Ok(test), |pattern| self.values.evaluate(pattern, test.variants))?;
            codes.push(self.values.nodes.value(pattern.node));
            tests.push((self.values.compare(Binary::Eq, test, pattern), body.as_slice()));
        }
        let arms = self.reachable(tests)?;
        for slot in changed(&arms) {
            let assigning = arms.iter().filter(|arm| arm.changes.contains_key(&slot)).count();
            let Some(variants) = test.variants.filter(|_| assigning >= MIN_TREE_ARMS) else {
                self.chain(slot, &arms);
                continue;
            };
            let before = self.current(slot);
            let value = |code| {
                let arm = arms.iter().find(|arm| codes[arm.position].is_none_or(|own| own == code));
                *arm.and_then(|arm| arm.changes.get(&slot)).unwrap_or(&before)
            };
            let values: Vec<_> = (0..variants.names.len() as u64).map(value).collect();
            let node = self.values.select(test.node, &values, None);
            self.set(slot, node);
        }
        Ok(())
    }
}

struct Arm {
    position: usize,
    test: NodeId,
    changes: Changes,
}

fn changed(arms: &[Arm]) -> BTreeSet<usize> {
    arms.iter().flat_map(|arm| arm.changes.keys().copied()).collect()
}
