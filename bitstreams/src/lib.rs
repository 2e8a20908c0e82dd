//! The contract between Weir's software and its hardware.
