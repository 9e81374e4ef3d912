"""Evidence in, candidates out. Reads no file, store or clock. Start at `pipeline.py`.

`matches` learns from mail and tool calls, `remarks` from a person's words, and `revisions` from
their edits to drafts. `odds.py` tells a habit from chance, and `threshold.py` gives every
candidate its status.
"""
