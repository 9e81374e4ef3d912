"""Turn exports and agents' logs into events.

Start at `registry.py`, which lists the formats. `ingest.py` runs a reader over a `Source`, and the
readers themselves are in `tables/` and `agents/`.
"""
