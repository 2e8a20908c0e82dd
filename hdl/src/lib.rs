//! Weir's hardware, a module a file.
