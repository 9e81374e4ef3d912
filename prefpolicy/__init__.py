"""Turn the corrections you keep giving an AI agent into reviewed rules in git."""

__version__ = "0.1.0"
