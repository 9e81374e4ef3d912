"""The demo: the real commands, run on invented logs and exports. Start at `tour.py`."""
