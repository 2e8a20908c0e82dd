//! Cycle-accurate simulators behind one port-level interface.
