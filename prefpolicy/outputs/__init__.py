"""Outputs: the files that agents read the policy from.

`formats` and `guardrails` turn rules into text, and touch no file. `registry` lists this machine's
outputs, `refresh` keeps them current, and `files` reads and writes them.
"""
