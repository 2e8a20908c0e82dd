//! Writes a design as one Verilog module for each distinct Rust module.

use rustc_hash::FxHashMap;

use super::body::Body;
use super::comment::doc_comment;
use super::names::Names;
use super::{CLOCK, file, module, pack, range, slices};
use crate::elaborate::{Definition, Design, RESET_SLOT};
use crate::netlist::{NodeId, Op};
use crate::signal::RoleKind;

impl Design {
    /// The top module has this name, and the names of all others start with it, so that designs can share a project.
    pub fn verilog(&self, name: &str) -> String {
        self.verilog_with_attributes(name, &[])
    }

    /// As [`verilog`](Self::verilog), with attributes on the top's ports, each given as `[port, attribute, value]`.
    pub fn verilog_with_attributes(&self, name: &str, attributes: &[[&str; 3]]) -> String {
        let (top, inner) = self.definitions.split_last().expect("a design has a top");
        let mut names = Names::default();
        let name = names.claim(name);
        let (mut text, mut written, mut known) = (String::new(), Vec::new(), FxHashMap::default());
        for definition in inner {
            let mut writer = Writer::new(definition);
            let ports = writer.separate_ports();
            let signals = writer.slots.clone();
            let given = self.bodies.iter().find(|(type_name, _)| *type_name == definition.type_name);
            let body = given.map_or_else(|| writer.finish(&written), |(_, body)| body.clone());
            let module_name = known.entry((definition.type_name, ports, body)).or_insert_with_key(|key| {
                let module_name = names.claim(&format!("{name}_{}", definition.type_name));
                text += &module(&doc_comment(definition.contract, ""), &module_name, &key.1, &key.2);
                module_name
            });
            written.push(Written { name: module_name.clone(), signals });
        }
        let mut writer = Writer::new(top);
        let ports = writer.packed_ports(attributes);
        file(&(module(&doc_comment(top.contract, ""), &name, &ports, &writer.finish(&written)) + &text))
    }
}

/// What a parent needs to know of a module: its name and those of its ports, by slot.
struct Written {
    name: String,
    signals: Vec<Option<String>>,
}

struct Writer<'a> {
    definition: &'a Definition,
    body: Body<'a>,
    /// The name of each slot that is declared.
    slots: Vec<Option<String>>,
}

fn direction(role: RoleKind) -> &'static str {
    if role == RoleKind::In { "input" } else { "output" }
}

impl<'a> Writer<'a> {
    fn new(definition: &'a Definition) -> Self {
        Self { definition, body: Body::new(&definition.body), slots: vec![None; definition.layout.slots] }
    }

    /// A port for each signal. Packing them would make false loops.
    fn separate_ports(&mut self) -> Vec<String> {
        let mut ports = vec![format!("    input wire {CLOCK}")];
        for (slot, signal) in self.definition.layout.signals.iter().enumerate().filter(|x| x.1.raw.role.is_port()) {
            let name = self.body.names.claim(&signal.name);
            let (comment, range) = (self.comment(slot), range(signal.raw.width));
            ports.push(format!("{comment}    {} wire {range}{name}", direction(signal.raw.role)));
            self.slots[slot] = Some(name);
        }
        ports
    }

    fn packed_ports(&mut self, attributes: &[[&str; 3]]) -> Vec<String> {
        let layout = &self.definition.layout;
        let mut ports = vec![format!("    {}input wire {CLOCK}", annotation(CLOCK, attributes))];
        let packed: Vec<_> =
            layout.packed_ports().into_iter().map(|port| (self.body.names.claim(&port.name), port)).collect();
        for (name, port) in packed {
            let widths: Vec<_> = port.slots.iter().map(|&slot| layout.signals[slot].raw.width).collect();
            let (annotation, range) = (annotation(&port.name, attributes), range(widths.iter().sum()));
            let comment = self.comment(port.slots[0]);
            ports.push(format!("{comment}    {annotation}{} wire {range}{name}", direction(port.role)));
            if let [slot] = port.slots[..] {
                self.slots[slot] = Some(name);
                continue;
            }
            let words: Vec<_> = port.slots.iter().map(|&slot| self.declare(slot)).collect();
            if port.role == RoleKind::Out {
                emit!(self.body.text, "assign {name} = {};", pack(words.into_iter()));
            } else {
                for (word, slice) in words.iter().zip(slices(&name, &widths)) {
                    emit!(self.body.text, "assign {word} = {slice};");
                }
            }
        }
        ports
    }

    /// The lines that stand before the declaration of one of the module's own signals.
    fn comment(&self, slot: usize) -> String {
        self.definition.layout.signals[slot].comments.iter().map(|comment| doc_comment(comment, "    ")).collect()
    }

    /// A slot's name, declared as a wire if it is new.
    fn declare(&mut self, slot: usize) -> String {
        let layout = &self.definition.layout;
        let is_local = layout.signals.get(slot).is_some_and(|signal| signal.raw.role == RoleKind::Local);
        let comment = if is_local { self.comment(slot) } else { String::new() };
        let name = self.slots[slot].get_or_insert_with(|| {
            self.body.text += &comment;
            let name = self.body.names.claim(&layout.describe(slot));
            emit!(self.body.text, "wire {}{name};", range(layout.signal(slot).raw.width));
            name
        });
        name.clone()
    }

    fn finish(mut self, written: &[Written]) -> String {
        let Definition { layout, drivers, body: netlist, .. } = self.definition;
        for child in &layout.children {
            self.slots[child.base + RESET_SLOT] = self.slots[RESET_SLOT].clone();
        }
        for (slot, driver) in drivers.iter().enumerate() {
            let (signal, own) = (layout.signal(slot), slot < layout.signals.len());
            match (signal.raw.role, *driver) {
                (RoleKind::Reg | RoleKind::Control, Some(node)) => {
                    let attribute = if signal.raw.asynchronous { "    (* ASYNC_REG = \"TRUE\" *)\n" } else { "" };
                    self.body.suggest(node, signal.name.to_string(), self.comment(slot) + attribute)
                }
                (RoleKind::In, _) if !own && self.slots[slot].is_some() => {}
                (RoleKind::In | RoleKind::Out | RoleKind::Local, Some(node)) => {
                    let name = self.declare(slot);
                    self.body.drive(name, node);
                }
                (RoleKind::Out, None) => drop(self.declare(slot)),
                _ => {}
            }
        }
        for (id, node) in (0..).map(NodeId).zip(&netlist.nodes) {
            if let Op::Input { port, .. } = node.op {
                let name = self.declare(port as usize);
                self.body.name(id, name);
            }
        }
        let mut instances = String::new();
        for child in &layout.children {
            let Written { name, signals } = &written[child.definition.index];
            instances += &doc_comment(child.comment, "    ");
            // The prefix keeps an instance from hiding a signal of the same name inside it.
            emit!(instances, "{name} {} (", self.body.names.claim(&format!("u_{}", child.name)));
            let ports = signals.iter().zip(&self.slots[child.base..]).filter_map(|x| x.0.as_ref().zip(x.1.as_ref()));
            let connections: String = ports.map(|(port, wire)| format!(",\n        .{port}({wire})")).collect();
            emit!(instances, "    .{CLOCK}({CLOCK}){connections}\n    );");
        }
        self.body.finish() + &instances
    }
}

/// The attributes of one port, ready to stand before its declaration.
fn annotation(port: &str, attributes: &[[&str; 3]]) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\*".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let attribute = |[_, name, value]: &[&str; 3]| {
        format!("(* {} = \"{}\" *)\n    ", Names::default().claim(name), value.bytes().map(escape).collect::<String>())
    };
    attributes.iter().filter(|attribute| attribute[0] == port).map(attribute).collect()
}
