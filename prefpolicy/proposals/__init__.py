"""Proposals in git: their branches, the commits that accept them, the journal and the remote.

Start at `state.py`, which reads what is open and what has been decided. `plan/` decides what a run
should change, and `branches.py` and `commits.py` write that.
"""
