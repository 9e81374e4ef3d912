"""Have a language model find lessons in messages, and check its answers.

A study has two tasks, `collect` and `confirm`. Start at `steps.py`, which makes each request and
stores its result. `runner.py` sends them to the model. `adviser.py`, `reasons.py` and
`provisos.py` have the other tasks.
"""
