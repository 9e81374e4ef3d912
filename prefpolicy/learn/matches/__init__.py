"""The learner for mail and tool calls, whose rules have a `match`. Start at `candidates.py`.

`mail`, `calls` and `edits` list the groups of items that a rule could be about. `odds` scores a
group, `splits` finds its exceptions, `learner` chooses among the groups, and `wording` writes each
choice as a rule. Before all that, `past` gives earlier rules the items that they match.
"""
