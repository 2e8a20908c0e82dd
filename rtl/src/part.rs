//! The tree of signals, bundles, lists and modules that makes a design.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Index;

use rust_hdl_core::ast::{VerilogLink, VerilogLinkDetails};
use rust_hdl_core::block::Block;
use rustc_hash::FxHashMap;

use crate::primitives::Primitive;
use crate::signal::{Flag, Local, Wire};
use crate::value::Position;

/// A `Vec` of `make(0)` to `make(count - 1)`.
pub fn many<T>(count: usize, make: impl FnMut(usize) -> T) -> Vec<T> {
    (0..count).map(make).collect()
}

/// A field of a module or a bundle.
pub trait Part {
    fn view(&self) -> View<'_>;

    /// Visits the fields by name, or the items of a list with no name.
    fn parts(&self, _visit: &mut dyn FnMut(&'static str, &dyn Part)) {}

    /// Acts on every signal inside, in order.
    fn apply(&mut self, _action: &mut Action) {}
}

pub enum View<'a> {
    Signal(&'a Wire),
    Bundle,
    List,
    Module(&'a dyn Module),
    /// A plain integer field.
    Number(u64),
    /// The state of a primitive, which stands in for its module's syntax tree.
    Primitive(Primitive),
}

pub enum Action<'a> {
    /// The clock edge.
    Edge { reset: bool },
    /// Sets each signal's `next`.
    Assign(&'a mut dyn Iterator<Item = u64>),
    /// Sets each signal's value, which then stays.
    Hold(&'a mut dyn Iterator<Item = u64>),
}

/// What [`module!`](crate::module) makes.
pub trait Module: Block + Part + Any {
    #[doc(hidden)]
    fn type_name(&self) -> &'static str;
}

/// Signals that are assigned as one: a flag, a word, a choice, a [`bundle!`](crate::bundle), or a `Vec` of any of them.
pub trait Bundle: Block + Part + Clone + 'static {
    /// The same type for every role.
    type Value;

    fn val(&self) -> Self::Value;

    /// Assigns every signal of `target`.
    fn link(source: Self::Value, target: &mut Self);
}

/// The value of a bundle `B`.
pub struct Snapshot<B>(Vec<u64>, PhantomData<B>);

impl<B> Snapshot<B> {
    pub fn of(bundle: &dyn Part) -> Self {
        Self(words(bundle), PhantomData)
    }

    pub fn assign_to(self, bundle: &mut dyn Part) {
        assign(bundle, &self.0);
    }
}

pub(crate) fn each_wire(part: &dyn Part, visit: &mut dyn FnMut(&Wire)) {
    match part.view() {
        View::Signal(wire) => visit(wire),
        _ => part.parts(&mut |_, inner| each_wire(inner, visit)),
    }
}

/// The value of every signal inside.
pub(crate) fn words(part: &dyn Part) -> Vec<u64> {
    let mut words = Vec::new();
    each_wire(part, &mut |wire| words.push(wire.bits));
    words
}

/// Assigns the signals inside in order, and 0 to those left over.
pub(crate) fn assign(part: &mut dyn Part, words: &[u64]) {
    part.apply(&mut Action::Assign(&mut words.iter().copied()));
}

/// `Signals::link(source, &mut target)` assigns a bundle of any type, as a generic module must.
pub struct Signals;

impl Signals {
    pub fn link<B: Bundle>(source: B::Value, target: &mut B) {
        B::link(source, target);
    }

    #[doc(hidden)]
    pub fn link_hdl(name: &str, source: &str, target: &str) -> Vec<VerilogLink> {
        let details = VerilogLinkDetails { my_name: name.into(), owner_name: source.into(), other_name: target.into() };
        vec![VerilogLink::Forward(details)]
    }
}

/// Lets `#[hdl_gen]` translate `Vec::link`. With a single implementation, the item type needs no inferring.
pub trait VecLink {
    #[doc(hidden)]
    fn link_hdl(name: &str, source: &str, target: &str) -> Vec<VerilogLink> {
        Signals::link_hdl(name, source, target)
    }
}

impl VecLink for Vec<Flag<Local>> {}

impl<P: Part> Part for Vec<P> {
    fn view(&self) -> View<'_> {
        View::List
    }

    fn parts(&self, visit: &mut dyn FnMut(&'static str, &dyn Part)) {
        self.iter().for_each(|item| visit("", item));
    }

    fn apply(&mut self, action: &mut Action) {
        self.iter_mut().for_each(|item| item.apply(action));
    }
}

impl<B: Bundle> Bundle for Vec<B> {
    type Value = Vec<B::Value>;

    fn val(&self) -> Self::Value {
        self.iter().map(B::val).collect()
    }

    fn link(source: Self::Value, target: &mut Self) {
        source.into_iter().zip(target).for_each(|(source, target)| B::link(source, target));
    }
}

macro_rules! numbers {
    ($($integer:ty),*) => {$(
        impl Part for $integer {
            fn view(&self) -> View<'_> {
                View::Number(*self as u64)
            }
        }
    )*};
}

numbers!(usize, u64, u32, u16, u8);

impl Part for bool {
    fn view(&self) -> View<'_> {
        const fn constant(bits: u64) -> Wire {
            Wire { role: crate::signal::Use::Fixed, width: 1, kept: false, variants: None, bits }
        }
        View::Signal(if *self { &const { constant(1) } } else { &const { constant(0) } })
    }
}

impl<P: Part + Clone + 'static> Index<Position> for Vec<P> {
    type Output = P;

    fn index(&self, position: Position) -> &P {
        self.as_slice().get(position.0 as usize).unwrap_or_else(|| blank(&self[0]))
    }
}

/// A part like `model` whose signals are all 0. One is kept for each type and size.
fn blank<P: Part + Clone + 'static>(model: &P) -> &'static P {
    type Blanks = FxHashMap<(TypeId, Vec<u32>), &'static dyn Any>;
    thread_local!(static BLANKS: RefCell<Blanks> = RefCell::default());
    let mut widths = Vec::new();
    each_wire(model, &mut |wire| widths.push(wire.width));
    let blank = BLANKS.with_borrow_mut(|blanks| {
        *blanks.entry((TypeId::of::<P>(), widths)).or_insert_with(|| {
            let mut blank = model.clone();
            blank.apply(&mut Action::Hold(&mut std::iter::empty()));
            Box::leak(Box::new(blank))
        })
    });
    blank.downcast_ref().expect("the key holds the type")
}

/// Lets a macro treat every field alike: the methods of [`PlainField`] apply where these do not.
pub struct Field<T>(pub T);

impl<P: Part> Field<&P> {
    pub fn visit(self, name: &'static str, visit: &mut dyn FnMut(&'static str, &dyn Part)) {
        visit(name, self.0);
    }
}

impl<P: Part> Field<&mut P> {
    pub fn act(self, action: &mut Action) {
        self.0.apply(action);
    }
}

/// A field of plain Rust data, which is no part of the hardware.
pub trait PlainField: Sized {
    fn visit(self, _name: &'static str, _visit: &mut dyn FnMut(&'static str, &dyn Part)) {}
    fn act(self, _action: &mut Action) {}
}

impl<T> PlainField for Field<T> {}
