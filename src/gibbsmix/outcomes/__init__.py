"""Outcomes, campaigns, mixes and migration, among the rows with each label."""
