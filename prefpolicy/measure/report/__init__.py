"""Whether each rule works, judged from the evidence. Start at `build_report` in `report.py`.

For each rule, `evidence.py` collects its items, `periods.py` divides them at its merge,
`coverage.py` says what time was observed, `measurement.py` computes rates and `verdict.py` judges.
`conduct.py` counts what an agent's logs show it doing under the rule.
`praise.py` gives each rule its praise, and `rewrites.py` finds the work that is often rewritten.
"""
