//! Every simulator against the netlist's plain interpreter.

mod compiled;
mod frozen;
mod lockstep;
mod outside;
mod random;
mod sketch;
mod synthesis;
mod waveform;
