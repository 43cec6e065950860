"""The exact law of the number of clusters K, and calibration to it."""
