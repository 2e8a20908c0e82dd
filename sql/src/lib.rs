//! Weir's query language: parser, binder, optimiser and reference evaluator.
//!
//! [`compile()`] takes a query through three phases, each a module:
//!
//! 1. `syntax` parses the text into a tree.
//! 2. `bind` resolves names, checks types and builds a graph of [`Operator`]s, whose [`Expr`]essions work on words. For
//!    a call of a C function it has `c` inline the function into such an expression.
//! 3. `optimise` pushes filters down, merges equal nodes and drops unused columns.
//!
//! The result is a [`Plan`], and [`mod@reference`] says what a plan means. A refusal is a [`Diagnostic`]; any advice in
//! it comes from `hint`.

// The tests of hints share a file with the integration tests, which name this crate.
#[cfg(test)]
extern crate self as weir_sql;

mod binary;
mod bind;
mod bounds;
mod c;
mod column;
mod column_use;
mod compile;
mod conjunct;
mod diagnostic;
mod dictionary;
pub mod double;
mod expr;
mod facts;
mod finish;
mod fold;
mod graph;
mod hint;
mod inferred;
mod limits;
mod literal;
mod live_columns;
mod monoid;
mod names;
mod optimise;
mod order;
mod origin;
mod pattern;
mod plan;
mod program;
pub mod reference;
mod sharding;
mod source;
mod stream;
mod subscription;
pub mod symbolic;
mod syntax;
mod text;
mod text_lifetime;
mod types;
mod unsupported;
mod wide;
mod word;
mod zone;

pub use binary::{FeedOptions, Field, Framing, MessageLayout};
pub use column::Column;
pub use column_use::ColumnUse;
pub use compile::{Loader, compile, compile_added, compile_stored, compile_with, keep_for_subscribers, share_link};
pub use conjunct::split as conjuncts;
pub use diagnostic::Diagnostic;
pub use dictionary::Dictionary;
pub use expr::{Binary, Comparison, Expr, Op, Rounding, Unary};
pub use finish::{Finish, Sort, SortKey};
pub use inferred::{InputColumn, compile_inferred, leaves_undeclared};
pub use literal::BadValue;
pub use order::shared_clocks;
pub use pattern::{Match, Navigation, Pattern, Skip, Term, Variable};
pub use plan::{
    Aggregate, AggregateKind, AsOf, Frame, Join, JoinWindow, Lead, Node, NodeId, Operator, Output, Over, OverFunction,
    Parameter, Plan, Recurrence, RowExtent, RowWindow, TimeExtent, TimeWindow, Top,
};
pub use program::Program;
pub use sharding::{Split, Unshardable, sharding};
pub use source::{Sources, Span};
pub use stream::{Completion, Stream};
pub use subscription::{Lineage, Publication, Subscription, Supply};
pub use text::{HostProgram, TextFunction};
pub use text_lifetime::{Closing, KeyExpiry, TextLifetime, Wait, text_lifetimes};
pub use types::{Type, Word, word_range};
pub use word::{Fault, FaultKind, Value};
pub use zone::Zone;
