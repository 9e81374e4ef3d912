"""Learn rules from a person's edits to drafts. Start at `miner.py`."""
