"""Failures that a user can act on. Each message names the place and the fix."""


class PolicyError(Exception):
    """An operation could not be done. The command line exits 1."""


class InputError(PolicyError):
    """A file or an argument is unusable. The command line exits 2."""
