"""One use case a file. Each takes plain values, does the work and returns what happened.

The steps that several share are in `gather`, `planning`, `proposals`, `publish`, `model` and
`hermes`.
"""
