"""Learn rules from a person's edits to drafts. Start at `miner.py`.

`diff` finds what an edit removed. `habits` finds classes of edit, such as a change of tense, and
`phrases` the words that are cut or replaced.
"""
