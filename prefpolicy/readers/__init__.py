"""Stage 1: a small reader per format, one event type out."""
