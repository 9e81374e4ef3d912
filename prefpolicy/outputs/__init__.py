"""The files on this machine that agents read the policy from."""
