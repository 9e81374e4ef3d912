"""The policy for other programs: `policy.py` is the Python API, and `server.py` serves MCP."""
