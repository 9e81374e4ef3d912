"""Candidates and the policy in, proposals out. Nothing here reads a file or runs git.

`survey.py` gives each candidate its status, and `run.py` plans the proposals. `outgoing.py` is the
one gate for what may leave the machine.
"""
