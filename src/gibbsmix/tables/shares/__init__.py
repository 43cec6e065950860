"""Columns that are parts of one whole, such as a basket: finding them, and what the model sees."""
