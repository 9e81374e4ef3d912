"""What a coding agent ran and edited, from its own log. One module an agent.

Start at `logs.py`. Commands can hold secrets, so nothing that is read here is stored. The hook
before a tool call uses these readers, so they import little.
"""
