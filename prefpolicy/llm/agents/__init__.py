"""Models that are programs: an agent's installed CLI, or any command of the user's.

An agent keeps its login and its provider. Its tools, hooks, skills, MCP servers, instruction
files and saved sessions are turned off, as far as it allows. Start at `sender.py`.
"""
