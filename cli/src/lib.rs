//! The weir command and its library front.
