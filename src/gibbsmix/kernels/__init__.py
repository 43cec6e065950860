"""One cluster: a product of blocks, a Gaussian for the numeric columns and one for the categories.

Compiled moves see it through `cluster`. Python sees it through `base`, `measure`, `mixtures`,
`predictive` and `fields`. The other files are private to this layer.
"""
