"""Whether a rule helps: `report/` reads the evidence, and `eval/` runs an agent.

`matcher.py` says which rule applies to a row, for `report`, `match` and the guardrails.
"""
