"""Read the logs of agents, and of the platforms where people correct them. One module a format.

Start at `turns.py`, which makes events of a reader's conversations. `places.py` says where each
agent keeps its logs, and `prompt_hook.py` reads what a prompt hook receives.
"""
