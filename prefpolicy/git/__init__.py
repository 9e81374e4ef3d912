"""The policy repository: its git, its base, its proposal branches and its journal."""
