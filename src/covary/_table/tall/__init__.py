"""Profiling and encoding a table in one reading, a chunk at a time, with the classes it has whole."""
