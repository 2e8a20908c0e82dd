//! How large C may be. `docs/limits.md` states these.

pub const FILE_BYTES: usize = 256 * 1024;
pub const TOKENS: usize = 100_000;
pub const MACRO_DEPTH: usize = 32;
/// Of statements and expressions in one function, and of types.
pub const NESTING: usize = 100;
/// The same, through all the calls that are open.
pub const INLINED_NESTING: usize = 200;
/// The numbers in all the variables that are alive at once.
pub const CELLS: usize = 4096;
/// Of one loop.
pub const ITERATIONS: usize = 1024;
/// The statements, expressions and operations of one call, once unrolled.
pub const STEPS: usize = 200_000;
