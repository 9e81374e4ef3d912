"""The policy model and its file formats. Nothing here knows of git."""
