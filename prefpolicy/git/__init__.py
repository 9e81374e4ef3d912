"""Running git, and the policy repository on this machine.

Start at `workspace.py`. `commands.py` runs git, and `local.py` does so for the agents' hooks,
which must start quickly.
"""
