"""The `Format` protocol, and the helpers that several formats share."""

import json
import re
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.formats.escaping import unformatted
from prefpolicy.policy.rule import Rule, is_list_key, show_value

_SETTING = re.compile(r"([^\s:][^:]*): (.+?)(?: — (.+))?")
_DOTTED_KEY = re.compile(r"[a-z]\w*(\.[a-z][\w-]*)+")
_HOST_OR_FILE = re.compile(r"\.(\w\w|com|org|net|edu|gov|dev|app|json|toml|ya?ml|txt|example)$")
_TOPICS = re.compile(r"(.*) \(only for: ([^()]+)\)")
_PATHS = re.compile(r"In `([^`]+(?:`, `[^`]+)*)`: (.+)")


class FormatError(PolicyError):
    """Text that does not have a format's shape. The caller knows the file's name and adds it."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Put the file's name before a FormatError."""
    try:
        yield
    except FormatError as error:
        raise PolicyError(f"{path}: {error}.") from None


class OutputEntry(NamedTuple):
    """A rule, a setting or one item of a list, as a file shows it."""

    #: A bullet's words or, in a format that has keys, the value as JSON.
    text: str
    key: str = ""
    date: str = ""
    basis: str = "explicit"
    line: int = 0
    #: A bullet's words as they stand in the file, before they were escaped.
    typed: str = ""
    #: The number of its slot, in a committed output.
    slot: int | None = None

    @property
    def identity(self) -> str:
        """Equal for two entries that say the same, even if a formatter has respelled one."""
        return f"{self.key}\n{self.text}" if self.key else unformatted(self.text)


class Contents(NamedTuple):
    """The entries found in an output."""

    entries: Sequence[OutputEntry]
    #: In a marked block, the checksum of the entries that it was written with.
    checksum: str = ""


class Format(Protocol):
    """How one kind of output is written and read back. `render.py` lists every format."""

    #: Lower-case glob patterns for the files that get this format when none is given.
    file_names: Sequence[str] = ()
    #: Whether a setting is shown as its key and value alone, among keys that may be others'.
    is_keyed: bool = False

    def entry(self, rule: Rule) -> OutputEntry:
        """How this format shows `rule`."""

    def arrange(self, rules: Sequence[Rule]) -> list[Rule]:
        """`rules`, given most important first, in the order for display."""
        return list(rules)

    def size(self, text: str) -> int:
        """How much of a budget `text` takes."""
        return len(text)

    def unread(self, text: str) -> str:
        """A phrase naming what the file's own reader drops from `text`, if anything."""
        return ""

    def read(self, text: str) -> Contents | None:
        """The entries in `text`. None if it has no section for them."""

    def write(
        self, text: str, entries: Sequence[OutputEntry], dropped: Collection[str] = ()
    ) -> str:
        """`text`, which is empty for a new file, with `entries` and without the `dropped` keys."""

    def without(
        self, text: str, unwanted: Collection[OutputEntry], written: Sequence[OutputEntry]
    ) -> str:
        """An edited `text` without the `unwanted` entries, and with the checksum of `written`."""
        keys, contents = {entry.key for entry in unwanted}, self.read(text)
        kept = [
            entry._replace(date=entry.date[:10])
            for entry in (contents.entries if contents else ())
            if entry.key in keys and entry not in unwanted
        ]
        return self.write(text, kept, sorted(keys - {entry.key for entry in kept}))


def identities(entries: Iterable[OutputEntry]) -> set[str]:
    return {entry.identity for entry in entries}


def by_section(rules: Sequence[Rule]) -> list[Rule]:
    """Rules by weight, then settings by section, each with its `always` and `never` lists last."""

    def place(rule: Rule) -> tuple[bool, str, bool, str]:
        key = rule.key or ""
        return rule.is_setting, key.rpartition(".")[0], rule.is_list_item, key

    return sorted(rules, key=place)


def in_words(rule: Rule) -> str:
    """The rule's sentence, with the topics that it is limited to."""
    return f"{rule.sentence} (only for: {', '.join(rule.topics)})" if rule.topics else rule.sentence


def from_words(words: str, keys: Container[str | None] = ()) -> Rule:
    """The reverse of `in_words`, unchecked and with a setting's value as text.

    A key without a dot looks like the start of a sentence, so it must be among the `keys`.
    """
    rule = Rule(id="", text=words)
    if found := _TOPICS.fullmatch(rule.text):
        topics = tuple(filter(None, map(str.strip, found[2].split(","))))
        rule = replace(rule, text=found[1], topics=topics)
    if found := _PATHS.fullmatch(rule.text):
        rule = replace(rule, text=found[2], paths=tuple(found[1].split("`, `")))
    if found := _SETTING.fullmatch(rule.text):
        key, value, note = found.groups("")
        is_dotted = _DOTTED_KEY.fullmatch(key) and not _HOST_OR_FILE.search(key)
        if is_dotted or key in keys or key in ("always", "never"):
            return replace(rule, key=key, value=value, text=note)
    return rule


#: The key of the list that holds whatever is a sentence rather than a plain setting.
RULES = "rules"
#: AuthorClaw has no such list, so there each sentence has a key of this shape.
RULE_KEY = re.compile(r"rule\.[0-9a-f]{6}")


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def holds_items(key: str) -> bool:
    """Whether each item of this key's list is an entry of its own."""
    return key == RULES or is_list_key(key)


def keyed_entry(rule: Rule, sentence_key: str) -> OutputEntry:
    """A setting under its key. A rule, or a setting with topics or paths, is a sentence."""
    if rule.key is None or rule.topics or rule.paths or rule.key == RULES:
        return OutputEntry(to_json(in_words(rule)), sentence_key)
    many_in_one = rule.is_list_item and isinstance(rule.value, list)
    return OutputEntry(to_json(show_value(rule.value) if many_in_one else rule.value), rule.key)


def entries_of(key: str, value: Any, line: int) -> list[OutputEntry]:
    if value is None:
        return []
    values = value if holds_items(key) and isinstance(value, list) else [value]
    return [OutputEntry(to_json(one), key, line=line) for one in values]


def values_of(entries: Iterable[OutputEntry]) -> dict[str, Any]:
    """The reverse of `entries_of`."""
    values: dict[str, Any] = {}
    for entry in entries:
        if holds_items(entry.key):
            values.setdefault(entry.key, []).append(json.loads(entry.text))
        else:
            values.setdefault(entry.key, json.loads(entry.text))
    return values
