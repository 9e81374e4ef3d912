"""What `init` sets up, `doctor` checks and `uninstall` removes. Start at `commands/init.py`.

`first_commit.py` and `workflows.py` are for the repository. The rest is for one clone: git hooks,
agents' hooks and skills, the outputs that those agents read, and a Hermes assistant.
"""
