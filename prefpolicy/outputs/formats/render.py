"""List the formats, tell which one a file has, and render rules in one within a budget."""

import bisect
import dataclasses
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.outputs.formats.base import Format, FormatError, OutputEntry
from prefpolicy.outputs.formats.bullets import Block, CursorBlock, DatedSection, Section
from prefpolicy.outputs.formats.jsonedit import load_object
from prefpolicy.outputs.formats.jsonfiles import AuthorClaw, PlainJson
from prefpolicy.outputs.formats.profile import Profile
from prefpolicy.policy import yamlio
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import Rule

#: Every output format, by its name for `--format`.
FORMATS: dict[str, Format] = {
    "hermes": DatedSection(),
    "prompt": Section(),
    "agents": Block(),
    "cursor": CursorBlock(),
    "yaml": Profile(),
    "authorclaw": AuthorClaw(),
    "json": PlainJson(),
}
_PATTERNS = [(pattern, name) for name, each in FORMATS.items() for pattern in each.file_names]
#: The endings of the names from which a format is inferred.
SUFFIXES = {PurePath(pattern).suffix for pattern, _ in _PATTERNS}
_MARKDOWN = (".md", ".mdc", ".markdown")


class Rendered(NamedTuple):
    text: str
    #: The entries that the budget left no room for.
    cut: tuple[Rule, ...]


def infer_format(path: str | PurePath) -> str:
    """The format for a file of this name. An exact name wins, and then the format listed last."""
    lowered = PurePath(str(path).lower())
    fitting = [(pattern, name) for pattern, name in _PATTERNS if lowered.match(pattern)]
    fitting.sort(key=lambda found: "*" not in found[0])
    return fitting[-1][1] if fitting else "hermes"


def block_format(path: PurePath, format: str | None = None) -> Block:
    """The marked block for a file of this name, with the header that its agent needs."""
    if (format or infer_format(path)) == "cursor":
        return CursorBlock()
    # Copilot ignores a path-specific file that does not say which paths it is for.
    return Block('---\napplyTo: "**"\n---\n\n' if path.name.endswith(".instructions.md") else "")


def format_named(format: str) -> Format:
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Use one of: {', '.join(FORMATS)}.")
    return FORMATS[format]


def entry_of(rule: Rule, format: str, topic: str | None = None) -> OutputEntry:
    """How `format` shows `rule`. Text that is only for `topic` has no need to name it."""
    if topic and format != "json" and casefold(topic) in map(casefold, rule.topics):
        rule = dataclasses.replace(rule, topics=())
    return format_named(format).entry(rule)


def rendered_entries(
    rules: Sequence[Rule], format: str, topic: str | None = None
) -> list[OutputEntry]:
    """The entries for `rules`, in the order for display."""
    return [entry_of(rule, format, topic) for rule in format_named(format).arrange(rules)]


def render(
    entries: Sequence[Rule], format: str, budget: int | None = None, *, topic: str | None = None
) -> Rendered:
    """The text for `entries`, most important first, in at most `budget` characters.

    Entries are cut from the end. If not even the heading fits, the text is empty.
    """

    def text_of(count: int) -> str:
        return format_named(format).write("", rendered_entries(entries[:count], format, topic))

    whole, size = text_of(len(entries)), format_named(format).size
    if budget is None or size(whole) <= budget:
        return Rendered(whole, ())
    kept = bisect.bisect_right(range(len(entries)), budget, key=lambda n: size(text_of(n))) - 1
    if kept < 0:
        return Rendered("", tuple(entries))
    return Rendered(text_of(kept), tuple(entries[kept:]))


def detect_format(text: str, path: PurePath) -> str:
    named = infer_format(path)
    if text.lstrip().startswith("{") and named != "yaml":
        return _json_format(text)
    if named in ("json", "authorclaw"):
        load_object(text)
    if named == "yaml" or (path.suffix.lower() not in _MARKDOWN and _is_profile(text)):
        return "yaml"
    if format_named("agents").read(text) is not None:
        return "cursor" if named == "cursor" else "agents"
    undated = format_named("hermes").read(text) is None
    return "prompt" if undated and format_named("prompt").read(text) is not None else "hermes"


def _json_format(text: str) -> str:
    document = load_object(text)
    if "preferences" in document:
        return "authorclaw"
    if "rules" in document:
        return "json"
    raise FormatError('it has neither AuthorClaw\'s "preferences" nor a list of "rules"')


def _is_profile(text: str) -> bool:
    """Whether `text` has sections of settings. A line of prose can pass for YAML too."""
    try:
        document = yamlio.load(text)
    except yamlio.YamlError:
        return False
    return isinstance(document, dict) and any(isinstance(one, dict) for one in document.values())
