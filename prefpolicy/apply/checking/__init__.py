"""What `check` judges: files on disk, the index, or a branch as it would merge."""
