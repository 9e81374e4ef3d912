"""One `propose` run, from gathering the evidence to opening pull requests."""
