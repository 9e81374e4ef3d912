"""`python -m prefpolicy`, which is how the git hooks start it."""

from prefpolicy.cli.main import main

main()
