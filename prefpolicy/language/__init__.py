"""What sentences mean: which are corrections, which agree and which conflict."""
