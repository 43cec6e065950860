"""A file for each exact move, and the partition that they work on."""
