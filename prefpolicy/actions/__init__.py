"""One use case a file. Each takes plain values, does the work and returns what happened."""
