"""From a file or an object to typed columns."""
