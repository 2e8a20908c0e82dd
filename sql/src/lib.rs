//! Weir's query language: parser, binder and reference evaluator.
