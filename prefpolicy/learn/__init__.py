"""Stage 2, pure: evidence in, candidates out."""
