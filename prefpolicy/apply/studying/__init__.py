"""Have a language model read what people said, and keep what it finds."""
