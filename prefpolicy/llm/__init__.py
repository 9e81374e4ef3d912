"""Ask a language model, or another program of the user's.

Start at `model.py`, which sends a request through `endpoint.py` or `agents/`. `protocol.py` reads
the answer, and `study/` has the requests themselves.
"""
