"""Git itself, and the policy repository on this machine."""
