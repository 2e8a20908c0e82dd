//! Run-time-sized signals and primitives for rust-hdl, and their netlist and Verilog.

pub mod netlist;
