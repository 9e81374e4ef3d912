"""Hold rules against evidence or an agent, and enforce those that fail."""
