//! Signals that hold a variant of a plain enum, coded by its position.

use std::any::{Any, TypeId, type_name};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

use strum::VariantArray;

use crate::signal::{Fixed, Kind, Role, Signal};
use crate::value::{Value, address_bits};

/// A signal that holds an `E`. It starts as the first variant, and so does a code past the last.
pub type Choice<R, E> = Signal<R, ChoiceKind<E>>;

/// An enum without fields.
pub trait Variant: Copy + PartialEq + Debug + VariantArray + 'static {}

impl<E: Copy + PartialEq + Debug + VariantArray + 'static> Variant for E {}

#[derive(Clone)]
pub struct ChoiceKind<E>(PhantomData<E>);

impl<E: Variant> Kind for ChoiceKind<E> {
    type Value = E;

    fn encode(variant: E, _width: u32) -> u64 {
        E::VARIANTS.iter().take_while(|other| **other != variant).count() as u64
    }

    fn decode(code: u64, _width: u32) -> E {
        decode(code)
    }
}

impl<R: Role, E: Variant> Default for Choice<R, E> {
    fn default() -> Self {
        let variants = Variants::of::<E>();
        Self::with(variants.width(), E::VARIANTS[0], Some(variants))
    }
}

impl<E: Variant> Choice<Fixed, E> {
    pub fn fixed(variant: E) -> Self {
        Self::default().holding(variant)
    }
}

pub(crate) fn decode<E: Variant>(code: u64) -> E {
    *E::VARIANTS.get(code as usize).unwrap_or(&E::VARIANTS[0])
}

/// The code of a variant whose type is known only at run time.
pub(crate) fn encode_any(variant: &dyn Any) -> Option<Value> {
    known().iter().find_map(|variants| Some(Value::unsigned((variants.encode)(variant)?, variants.width())))
}

/// An enum as rust-hdl's syntax tree sees it: by name.
#[derive(Debug)]
pub struct Variants {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) names: Vec<String>,
    encode: fn(&dyn Any) -> Option<u64>,
}

/// Every enum for which a `Choice` has been made.
fn known() -> MutexGuard<'static, Vec<&'static Variants>> {
    static KNOWN: Mutex<Vec<&'static Variants>> = Mutex::new(Vec::new());
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Variants {
    fn of<E: Variant>() -> &'static Self {
        let mut known = known();
        if let Some(variants) = known.iter().find(|variants| variants.id == TypeId::of::<E>()) {
            return variants;
        }
        let variants = Box::leak(Box::new(Self {
            id: TypeId::of::<E>(),
            name: type_name::<E>().rsplit(':').next().unwrap_or_default(),
            names: E::VARIANTS.iter().map(|variant| format!("{variant:?}")).collect(),
            encode: |any| Some(ChoiceKind::<E>::encode(*any.downcast_ref()?, 0)),
        }));
        known.push(variants);
        variants
    }

    /// The only known enum that has this name and this variant.
    pub(crate) fn named(name: &str, variant: &str) -> Option<&'static Self> {
        let known = known();
        let mut found = known.iter().filter(|variants| variants.name == name && variants.code(variant).is_some());
        found.next().copied().filter(|_| found.next().is_none())
    }

    pub(crate) fn width(&self) -> u32 {
        address_bits(self.names.len())
    }

    pub(crate) fn code(&self, variant: &str) -> Option<u64> {
        self.names.iter().position(|name| name == variant).map(|code| code as u64)
    }
}
