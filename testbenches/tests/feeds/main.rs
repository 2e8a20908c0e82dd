//! The feed decoder's hardware against the reference, and the readers of captures against mangled files.

mod captures;
mod decoder;
mod traffic;
mod wired;
