"""The journal branch, which holds the log of runs and the dismissals.

Start at `journal.py`. `withheld.py` keeps the private words off the branch.
"""
