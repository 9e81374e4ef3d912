"""Find the problems in rule files, a config, a committed output or a Markdown list.

Start with `sources.py`, which reads what is to be checked from the disk, the index or a branch.
The other modules are given that content, and `rules.py` has the checks between rules.
"""
