"""Read a repository's policy and record corrections. Nothing here can change a rule."""

import copy
import datetime
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.formats.render import render
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import Rule
from prefpolicy.sync import local
from prefpolicy.text.safe import one_line, printable

_log = logging.getLogger("prefpolicy")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A rule or a setting: its `id`, `sentence` and `provisos`, and the fields of its file."""

    id: str
    #: What an agent reads: a rule's text, or a setting as `key: value`, after any paths.
    sentence: str
    date: datetime.date
    scope: str
    basis: str
    topics: tuple[str, ...]
    paths: tuple[str, ...] = ()
    action: str | None
    #: The exceptions in its text that `match` cannot test. If there are any, read the item first.
    provisos: tuple[str, ...] = ()
    match: Mapping[str, Any] = field(hash=False)
    key: str | None
    value: str | int | float | bool | list[str | int | float | bool] | None = field(hash=False)


class Policy:
    """The policy on a repository's base branch, as `load` returns it.

    Each call reads the branch anew, so a merge or a revert counts at once. Whatever is left out,
    by the cap, a budget or a broken file, is a warning on the `prefpolicy` logger.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __repr__(self) -> str:
        return f"prefpolicy.load({str(self._folder)!r})"

    def entries(self, *, project: str | None = None, topic: str | None = None) -> list[Entry]:
        """What an agent reads, weightiest first: the global entries and those of `project`.

        With a `topic`, entries that are limited to other topics are left out.
        """
        chosen = local.selection(self._open(), _name(project), _name(topic))
        return list(map(_entry, chosen.entries))

    def render(
        self,
        format: str = "hermes",
        *,
        project: str | None = None,
        topic: str | None = None,
        budget: int | None = None,
    ) -> str:
        """The entries as the text that `prefpolicy render` prints, in `budget` characters."""
        if budget is not None and budget < 1:
            raise InputError(f"The budget is {budget}. Give a number of characters, or none.")
        chosen = local.selection(self._open(), _name(project), _name(topic))
        text, cut = render(chosen.delivered, format, budget, topic=_name(topic))
        if cut:
            _warn(local.describe_cut(f"The text has a budget of {budget:,} characters", cut))
        return text

    def record(
        self,
        text: str,
        *,
        project: str | None = None,
        agent: str | None = None,
        run: str | None = None,
        relayed: bool = False,
    ) -> bool:
        """Store a person's correction as evidence for the next `prefpolicy propose`.

        Repeats within one `run`, such as a conversation, count once; False means that the run
        had these words already. Pass `relayed` if `text` is a model's report of what was said.
        """
        from prefpolicy.runs.capture import capture

        return capture(
            self._open(), text, project=_name(project), agent=_name(agent), run=run, relayed=relayed
        )

    def _open(self) -> Workspace:
        if not self._folder.is_dir():
            raise InputError(f"There is no folder {self._folder}. Name the policy's repository.")
        return Workspace.find(self._folder, _warn)


def load(path: str | os.PathLike[str] = ".") -> Policy:
    """The policy of the repository that holds the folder `path`. InputError if it has none."""
    policy = Policy(Path(path).expanduser().absolute())
    policy._open()
    return policy


def _entry(rule: Rule) -> Entry:
    return Entry(
        id=rule.id,
        sentence=rule.sentence,
        date=rule.date,
        scope=rule.scope,
        basis=rule.basis,
        topics=rule.topics,
        paths=rule.paths,
        action=rule.action,
        provisos=tuple(provisos_of(rule)),
        match=rule.match.as_dict(),
        key=rule.key,
        value=copy.copy(rule.value),  # Parsed rules are cached, so a list must not be shared.
    )


def _name(name: str | None) -> str | None:
    return one_line(name or "") or None


def _warn(message: str) -> None:
    _log.warning("%s", printable(message))
