"""Measures Weir through its command, and writes docs/performance.md."""
