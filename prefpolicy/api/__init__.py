"""The policy for other programs: a Python interface, and a server for agents."""
