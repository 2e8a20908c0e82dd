//! Turns a tree of modules into a netlist. Each distinct module is translated once, then instantiated.

mod expression;
mod flatten;
mod layout;
mod parse;
mod primitive;
mod statement;
pub(crate) mod syntax;

use std::any::TypeId;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use layout::{Layout, RESET_SLOT};

use crate::OutOfMemory;
use crate::expansion::ast::Verilog;
use crate::netlist::{Netlist, NodeId};
use crate::part::{Module, Part, View};
use crate::primitives::Primitive;
use crate::signal::RoleKind;

/// Why a design cannot be elaborated.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("in {module}: {problem}")]
    Module { module: &'static str, problem: String },
    /// Each signal depends on the next, and the last on the first.
    #[error("combinational loop through {}", .0.join(", "))]
    Loop(Vec<String>),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

/// The result of translating part of a module. The error does not yet name the module.
type Translated<T> = Result<T, String>;

/// An elaborated design.
#[derive(Debug)]
pub struct Design {
    /// Children come before their parents, so the top is last.
    pub(crate) definitions: Vec<Arc<Definition>>,
    netlist: Netlist,
    /// The Verilog that stands inside the modules of these types.
    pub(crate) bodies: Vec<(&'static str, String)>,
}

impl Design {
    pub fn netlist(&self) -> &Netlist {
        &self.netlist
    }

    pub fn into_netlist(self) -> Netlist {
        self.netlist
    }

    /// Gives an inner module that has only ports a body in Verilog. The netlist stays without it.
    pub fn with_body(mut self, type_name: &'static str, verilog: String) -> Self {
        self.bodies.push((type_name, verilog));
        self
    }

    /// The [`Netlist::fingerprint`].
    pub fn fingerprint(&self) -> u64 {
        self.netlist.fingerprint()
    }
}

/// One distinct module.
#[derive(Debug)]
pub(crate) struct Definition {
    /// Its position in [`Design::definitions`].
    pub index: usize,
    pub type_name: &'static str,
    /// The `///` comment on the struct.
    pub contract: &'static str,
    /// Whether it or a child has a field that is [`View::Opaque`].
    has_opaque_data: bool,
    pub layout: Layout,
    /// Its own logic and state, without ports. `Op::Input` reads the slot whose number is its `port`.
    pub body: Netlist,
    /// For each slot, its value, unless the parent or a child gives that.
    pub drivers: Vec<Option<NodeId>>,
}

/// Checks a design and builds its netlist.
pub fn elaborate(top: &dyn Module) -> Result<Design, Error> {
    let mut library = Library::default();
    let top = library.define(top)?;
    let netlist = flatten::flatten(&top)?;
    Ok(Design { bodies: Vec::new(), definitions: library.definitions, netlist })
}

#[derive(Default)]
struct Library {
    definitions: Vec<Arc<Definition>>,
    known: FxHashMap<DefinitionKey, usize>,
}

/// All that can differ between two modules.
#[derive(PartialEq, Eq, Hash)]
struct DefinitionKey {
    module: TypeId,
    primitive: Option<Primitive>,
    has_opaque_data: bool,
    /// Widths, constants, the lengths of lists, the children's definitions and the bounds of loops.
    sizes: Vec<u64>,
}

impl Library {
    fn define(&mut self, module: &dyn Module) -> Result<Arc<Definition>, Error> {
        let mut key =
            DefinitionKey { module: module.type_id(), primitive: None, has_opaque_data: false, sizes: Vec::new() };
        let mut children = Vec::new();
        self.extend_key(module, &mut key, &mut children)?;
        // Building the syntax tree is slow, and without opaque data the key already decides the bounds of its loops.
        let (primitive, has_opaque_data) = (key.primitive, key.has_opaque_data);
        if has_opaque_data && let Verilog::Combinatorial(block) = module.hdl() {
            syntax::loop_bounds(&block, &mut key.sizes);
        }
        let index = *self.known.entry(key).or_insert(self.definitions.len());
        if index == self.definitions.len() {
            let (type_name, layout) = (module.type_name(), Layout::new(module, children));
            let translated = match (primitive, &module.hdl()) {
                (Some(primitive), _) => primitive::translate(&layout, primitive),
                (None, Verilog::Combinatorial(block)) => statement::translate(&layout, block),
                (None, _) => Err("`update` must have the attribute #[hdl_gen]".into()),
            };
            let (body, drivers) = translated.map_err(|problem| Error::Module { module: type_name, problem })?;
            let contract = module.documentation().own;
            self.definitions.push(Arc::new(Definition {
                index,
                type_name,
                contract,
                has_opaque_data,
                layout,
                body,
                drivers,
            }));
        }
        Ok(self.definitions[index].clone())
    }

    /// Adds the fields of `part` to a module's key, and defines the children among them.
    fn extend_key(
        &mut self,
        part: &dyn Part,
        key: &mut DefinitionKey,
        children: &mut Vec<Arc<Definition>>,
    ) -> Result<(), Error> {
        let (mut result, mut count, start) = (Ok(()), 0, key.sizes.len());
        key.sizes.push(0);
        part.parts(&mut |_, field| {
            count += 1;
            match field.view() {
                _ if result.is_err() => {}
                View::Signal(raw) => {
                    let marks = [raw.asynchronous, raw.rare, raw.kept];
                    key.sizes.push(marks.into_iter().fold(raw.width.into(), |key, mark| key << 1 | u64::from(mark)));
                    key.sizes.extend((raw.role == RoleKind::Fixed).then_some(raw.bits));
                }
                View::Number(number) => key.sizes.push(number),
                View::Primitive(primitive) => key.primitive = Some(primitive),
                View::Opaque => key.has_opaque_data = true,
                View::Bundle | View::List => result = self.extend_key(field, key, children),
                View::Module(child) => {
                    result = self.define(child).map(|child| {
                        key.sizes.push(child.index as u64);
                        key.has_opaque_data |= child.has_opaque_data;
                        children.push(child);
                    });
                }
            }
        });
        key.sizes[start] = count;
        result
    }
}
