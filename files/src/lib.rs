//! Reads rows from users' files and writes results.
