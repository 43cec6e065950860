"""Segments for people who run no Python: rules to read, and a query to run."""
