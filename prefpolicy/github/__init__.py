"""Pull requests on GitHub.

Start at `pulls.py`, which keeps them in step with proposals. `content.py` words them, `client.py`
has the API's calls, and `session.py` sends those.
"""
