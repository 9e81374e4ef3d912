"""Ask which key is meant, where several end alike."""

from collections.abc import Callable
from typing import TypeVar

import click

from prefpolicy.cli import terminal
from prefpolicy.policy.keys import AmbiguousKey

Result = TypeVar("Result")


def asking_which(action: Callable[[str], Result], given: str) -> Result:
    """Away from a terminal, the question is the error."""
    try:
        return action(given)
    except AmbiguousKey as several:
        if not terminal.is_interactive():
            raise
        return action(click.prompt("Which key", type=click.Choice(several.keys)))
