"""Candidates and the policy in, proposals out. Nothing here reads a file or runs git.

`survey.py` gives each candidate its status, by comparing it with `past_rules` and with the
`written` instructions. `run.py` then plans the proposals, and `outgoing.py` decides what may leave
the machine.
"""
