"""Exports that are tables of rows, in whichever format they were saved.

Each format gives chunks of cells. Start with `reader.py`, which makes events of them.
"""
