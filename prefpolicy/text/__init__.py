"""Make text from users and models safe to store, print and publish.

Start at `secrets.py`, which redacts with the four `secret_*` finders. `safe.py` is for terminals
and Markdown, and `forge.py` for GitHub and GitLab.
"""
