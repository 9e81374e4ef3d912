"""Stage 4: git, the forge and files."""
