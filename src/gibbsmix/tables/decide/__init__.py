"""What each column is, and whether it is modelled."""
