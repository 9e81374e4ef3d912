"""A pull request, as planning sees it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

PullState: TypeAlias = Literal["open", "closed", "merged"]


class Content(NamedTuple):
    title: str
    body: str


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    branch: str
    #: The branch's commit: its tip while open, and what it was at closing afterwards.
    #: Empty if the server does not say.
    head: str
    base: str
    #: `closed` is closed without merging.
    state: PullState
    title: str = ""
    body: str = ""
    labels: tuple[str, ...] = ()
    #: When it was closed or merged, as `Event.ts`; empty while open.
    closed_at: str = ""
