"""The map between a table's values and the sampler's cells."""
