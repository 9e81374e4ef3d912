"""Whether a coding agent kept a rule, judged by what it ran and edited.

`step.py` splits an agent's calls into steps, with the help of `shell.py`. `evaluator.py` judges
them, for a replay of past logs and for the hook alike. Nothing here runs a command or asks a model.
"""
