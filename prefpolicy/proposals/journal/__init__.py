"""The journal branch, which holds the log of runs and the dismissals."""
