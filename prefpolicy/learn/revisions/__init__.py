"""Learn rules from a person's edits to drafts. Start at `miner.py`.

`diff` finds what changed. `phrases` counts the words that are cut or replaced, `sure` chooses among
them, and `grouping` and `wording` make their rules. `lengths` measures drafts and paragraphs.
A language model names other habits from `passages` and `left`, and `lessons` weighs those.
"""
