"""Handling of text that came from users: secrets, terminals, Markdown."""
