"""Learn rules from a person's edits to drafts. Start at `miner.py`.

`diff` finds what changed. `phrases` counts the words that are cut or replaced, `wording` makes
rules of them, and `lengths` measures drafts and paragraphs. A language model names other habits:
`passages` and `left` are what it reads, and `lessons` weighs what it finds.
"""
