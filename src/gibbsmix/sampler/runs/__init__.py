"""Many chains: where they run, what they keep and when they stop."""
