"""What a user can say about how their files are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from prefpolicy.readers.projects import Projects


@dataclass(frozen=True)
class ReadOptions:
    #: Our name for a column or a value, and the export's names for it, separated by commas.
    mapping: Mapping[str, str] = field(default_factory=dict)
    #: Count and report bad rows instead of failing at the first.
    skip_bad: bool = False
    #: "dmy" or "mdy", for dates such as 01/02/2026.
    date_order: str | None = None
    #: The project of rows that name none.
    project: str | None = None
    #: Also read tables that are no audit trail, such as an inbox. Their rows have the type `seen`.
    any_rows: bool = False
    #: Logins whose review comments count, whatever their standing in the repository.
    reviewers: tuple[str, ...] = ()
    #: Keep each prompt whole, for a language model to read.
    for_model: bool = False
    #: Names the project of a folder that a log gives.
    projects: Projects = field(default_factory=Projects)
    #: Take only the conversations of `projects.own`.
    only_own: bool = False
    #: The home of the Hermes assistant that this clone is wired to. Its chats are `projects.own`'s.
    assistant: Path | None = None
    #: We found the files ourselves, so one that cannot be read is passed over.
    found: bool = False
    #: `--from` and `--everywhere`, and the folder that they apply to.
    agents: tuple[str, ...] = field(default=(), repr=False, compare=False)
    everywhere: bool = field(default=False, repr=False, compare=False)
    start: Path = field(default=Path(), repr=False, compare=False)
