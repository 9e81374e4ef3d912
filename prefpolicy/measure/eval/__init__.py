"""Run an agent with a rule and without it, and compare. Start at `runner.py`.

Cases come from `from_evidence.py` or `casefile.py`. `result.py` has the paired test.
"""
