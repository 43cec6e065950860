"""The Gaussian block: a file for each covariance, and the algebra that they share."""
