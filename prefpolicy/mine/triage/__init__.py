"""Rules from ignores and priority overrides."""
