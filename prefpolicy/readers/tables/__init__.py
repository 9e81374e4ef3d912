"""Exports that are tables of rows, in whichever format they were saved."""
