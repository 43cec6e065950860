"""Natural groups: what the data itself sets apart, however many and however small."""
