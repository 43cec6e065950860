"""Questions and their answers: scales in words, batteries, and codes outside a scale."""
