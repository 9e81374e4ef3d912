"""Ask a language model, or another program of the user's."""
