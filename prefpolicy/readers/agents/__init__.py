"""The logs of agents and of the platforms where people correct them."""
