"""The learner for mail and tool calls, whose rules have a `match`. Start at `candidates.py`.

1. `table` numbers the items, and `past` gives earlier rules the ones that they match.
2. `mail` and `calls` list the groups of items that a rule could be about. They use `subjects`,
   and `arguments`, `limits`, `stated`, `reasons` and `edits`.
3. `learner` chooses among the groups. `noise` scores each, and `splits` finds its exceptions.
4. `wording` writes each choice as a rule, with the `provisos` that the person gave.

It needs no model, and the same evidence always gives the same rules with the same ids.
"""
