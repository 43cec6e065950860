"""Saved fits, segments and checkpoints: their fields, the netCDF file, and older formats."""
