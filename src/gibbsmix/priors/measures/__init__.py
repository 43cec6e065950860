"""Random probability measures: their weights and urns, and the processes that users sample."""
