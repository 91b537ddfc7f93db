"""Profiling and encoding a table a chunk at a time, into the classes that it has as a whole."""
