"""One chain: its state, its compiled iteration, its start and its tuning."""
