"""The policy's git repository: its base, proposal branches, history, journal and remote."""
