"""Segments that are cut to differ in an outcome."""
