//! The query language, from text to plans, results and refusals.

mod added;
mod calendar;
mod drawing;
mod harness;
mod mangled;
mod names;
mod plans;
mod refusals;
mod results;

use harness::{STREAMS, compile, plan, run};
