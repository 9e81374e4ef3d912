"""Turn entries into the text of one format, within a budget."""

import bisect
import dataclasses
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.outputs.formats.authorclaw import AuthorClaw
from prefpolicy.outputs.formats.base import Entry, Layout
from prefpolicy.outputs.formats.bullets import CURSOR_HEADER, Block, DatedSection, Section
from prefpolicy.outputs.formats.plainjson import PlainJson
from prefpolicy.outputs.formats.profile import Profile
from prefpolicy.policy.match import fold
from prefpolicy.policy.rule import Rule

_LAYOUTS: dict[str, Layout] = {
    "hermes": DatedSection(),
    "prompt": Section(),
    "agents": Block(),
    "cursor": Block(CURSOR_HEADER),
    "yaml": Profile(),
    "authorclaw": AuthorClaw(),
    "json": PlainJson(),
}
FORMATS = tuple(_LAYOUTS)
#: The formats that show a setting as its key and value alone.
KEYED_FORMATS = ("yaml", "authorclaw")

#: The endings of the names from which a format is inferred.
SUFFIXES = ("", ".md", ".markdown", ".mdc", ".txt", ".yaml", ".yml", ".json")
# The first pattern that fits the end of a lower-cased path decides.
_PATTERNS = {
    "cursor": ("*.mdc",),
    "yaml": ("*.yaml", "*.yml"),
    "authorclaw": ("user-preferences.json",),
    "json": ("*.json",),
    "agents": (
        *("agents.md", "agents.*.md", "claude.md", "claude.*.md", "gemini.md", ".cursorrules"),
        *("copilot-instructions.md", "*.instructions.md", ".claude/rules/*", ".claude/rules/*/*"),
    ),
    "prompt": ("*.txt", "*prompt*"),
}


class Rendered(NamedTuple):
    text: str
    #: The entries that the budget left no room for.
    cut: tuple[Rule, ...]


def infer_format(path: str | PurePath) -> str:
    """The format that the reader of a file with this name expects."""
    lowered = PurePath(str(path).lower())
    fitting = (name for name, patterns in _PATTERNS.items() if any(map(lowered.match, patterns)))
    return next(fitting, "hermes")


def layout_of(format: str) -> Layout:
    if format not in _LAYOUTS:
        raise InputError(f"There is no format {format!r}. Use one of: {', '.join(FORMATS)}.")
    return _LAYOUTS[format]


def entry_of(rule: Rule, format: str, topic: str | None = None) -> Entry:
    """How `format` shows `rule`. Text that is only for `topic` has no need to name it."""
    if topic and format != "json" and fold(topic) in map(fold, rule.topics):
        rule = dataclasses.replace(rule, topics=())
    return layout_of(format).entry(rule)


def shown(rules: Sequence[Rule], format: str, topic: str | None = None) -> list[Entry]:
    """The entries for `rules`, in the order for display."""
    return [entry_of(rule, format, topic) for rule in layout_of(format).arrange(rules)]


def render(
    entries: Sequence[Rule], format: str, budget: int | None = None, *, topic: str | None = None
) -> Rendered:
    """The text for `entries`, which come weightiest first, in at most `budget` characters.

    No entry stays where a weightier one was cut. If not even the heading fits, the text is empty.
    """

    def text_of(count: int) -> str:
        return layout_of(format).write("", shown(entries[:count], format, topic))

    whole = text_of(len(entries))
    if budget is None or len(whole) <= budget:
        return Rendered(whole, ())
    kept = bisect.bisect_right(range(len(entries)), budget, key=lambda n: len(text_of(n))) - 1
    return (
        Rendered(text_of(kept), tuple(entries[kept:])) if kept >= 0 else Rendered("", (*entries,))
    )
