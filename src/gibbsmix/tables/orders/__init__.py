"""From order lines to a row per customer."""
