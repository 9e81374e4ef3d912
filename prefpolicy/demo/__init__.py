"""The demo: two invented exports, and the real commands run on them."""
