"""One file a command: its options, what only it does, and what it prints.

`cli/group.py` lists them. Logic that several share is in the folder of its subject.
"""
