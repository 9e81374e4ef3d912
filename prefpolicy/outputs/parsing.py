"""Turn an entry of an output, or of an imported file, into a new or a changed rule file."""

import datetime
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.outputs.formats.base import (
    RULE_KEY,
    RULES,
    OutputEntry,
    from_words,
)
from prefpolicy.outputs.formats.escaping import unescape
from prefpolicy.outputs.formats.render import format_named
from prefpolicy.policy import yamlio
from prefpolicy.policy.action_words import after_rewording
from prefpolicy.policy.fields import parse_field
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import (
    FIELDS,
    GLOBAL,
    Rule,
    Value,
    exact_scalar,
    is_list_key,
    make_id,
    show_value,
)
from prefpolicy.policy.rulefile import dump_rule, edit_rule, parse_rule
from prefpolicy.policy.shapes import ShapeError
from prefpolicy.text.safe import one_line, printable, shorten
from prefpolicy.text.secrets import redact

_LOOSE_DATE = re.compile(r"[*_(\[]{0,3}(\d{4}-\d\d-\d\d)[*_)\]:]{0,4} (?:[-–—] )?(.+)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]|$)")
_MONTH_NAMES = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%Y%m%d")
# Files are named after ids, on any system, and git hides or refuses some names.
_SAFE_ID = re.compile(r"(?![.\s-])[^\\/:*?\"<>|\x00-\x1f]{1,200}")


class UnusableValueError(InputError):
    """A key's value that no setting can hold. The file's other keys are still good."""


class ParsedEntry(NamedTuple):
    rule: Rule
    source: str
    #: The file and line, for messages.
    place: str
    #: Whether the rule's date is the file's, not just today's.
    dated: bool = True
    #: Whether the file gave its id and all its fields.
    whole: bool = False
    #: Whether `source` is a rule file's own text, comments included.
    verbatim: bool = False


def require_safe_id(rule_id: str, place: str) -> None:
    if not _SAFE_ID.fullmatch(rule_id) or rule_id != one_line(rule_id):
        raise InputError(f"{place}: {shorten(ascii(rule_id), 60)} cannot name a file. Rename it.")


def from_source(rule_id: str, source: str, place: str, project: str | None = None) -> ParsedEntry:
    """A whole rule file. With a `project`, a global one becomes that project's."""
    require_safe_id(rule_id, place)
    rule, problems = parse_rule(rule_id, source, place)
    if problems or not rule:
        raise InputError(f"{place}: {printable(problems[0].message)}")
    if project and rule.scope == GLOBAL != casefold(project):
        moved = make_id(rule_id, rule_id, casefold(project))
        return from_source(moved, edit_rule(source, scope=project), place)
    return ParsedEntry(rule, source, place, whole=True, verbatim=True)


def settings_of(rules: Iterable[Rule]) -> dict[str, Value | None]:
    return {rule.key: rule.value for rule in rules if rule.key}


@dataclass(frozen=True)
class EntryParser:
    """Reads the entries of one file."""

    name: str
    format: str
    project: str | None
    topic: str | None
    #: The policy's own settings. They tell `tone: dry` from a sentence, and give its type.
    settings: Mapping[str, Value | None]
    #: Whether a person added the entries to an output, rather than an assistant to its own file.
    by_hand: bool
    #: The date of entries that the file gives none for.
    today: datetime.date

    def read(self, entry: OutputEntry) -> ParsedEntry:
        place = f"{self.name}:{entry.line}" if entry.line else self.name
        if self.format == "json":
            return self._from_json(json.loads(entry.text), place)
        words = _tidy(entry.typed)
        if not entry.date and (loose := _LOOSE_DATE.fullmatch(words)):
            entry, words = entry._replace(date=loose[1]), loose[2]
        fields = self._fields_of_key(entry, place) if entry.key else self._fields_of_words(words)
        is_observed = not entry.key and entry.date and not self.by_hand
        fields |= {
            "date": _iso_date(entry.date, place) if entry.date else self.today,
            "basis": "observed" if is_observed else entry.basis,
            "scope": self.project or GLOBAL,
            "topics": fields.get("topics") or self.topic or [],
        }
        rule = _new_rule(fields, place)
        parsed = from_source(rule.id, dump_rule(rule), place)
        return parsed._replace(dated=bool(entry.date), whole=False, verbatim=False)

    def reword(self, old: Rule, source: str, parsed: ParsedEntry) -> ParsedEntry:
        """`old`, whose file is `source`, changed to say what `parsed` does."""
        if not parsed.whole and casefold(parsed.rule.key or "") != casefold(old.key or ""):
            raise InputError(f"{parsed.place}: the key is not that of {old.id}.")
        fields = _differences(old, parsed) if parsed.whole else self._shown_differences(old, parsed)
        if isinstance(text := fields.get("text"), str) and "action" not in fields:
            fields = after_rewording(old, text) | fields
        return from_source(old.id, edit_rule(source, **fields) if fields else source, parsed.place)

    def _shown_differences(self, old: Rule, parsed: ParsedEntry) -> dict[str, Any]:
        """The fields to set in `old`, or by None to remove. What the file did not show stays."""
        new, fields = parsed.rule, dict[str, Any]()
        shows_notes = not format_named(self.format).is_keyed
        if new.text != old.text and (new.text or shows_notes):
            fields["text"] = new.text or None
        if new.topics not in (old.topics, (self.topic,)):
            fields["topics"] = new.topics or None
        if new.paths != old.paths:
            fields["paths"] = new.paths or None
        if parsed.dated and new.date != old.date:
            fields["date"] = new.date
        if show_value(new.value) != show_value(old.value):
            fields = {"date": self.today, **fields, "value": new.value}
            if new.basis != old.basis:
                fields |= {"basis": new.basis if new.learned else None, "evidence": None}
        return fields

    def _from_json(self, given: dict[str, Any], place: str) -> ParsedEntry:
        rule_id = str(given.pop("id", None) or "")
        place = f"{place}, rule {shorten(redact(rule_id or str(given.get('text'))), 60)}"
        if rule_id:
            require_safe_id(rule_id, place)
        known = {name: given[name] for name in FIELDS if given.get(name) not in (None, "", {})}
        extra = {name: value for name, value in given.items() if name not in FIELDS}
        rule = _new_rule({"date": self.today} | known, place)
        rule = replace(rule, id=rule_id or rule.id, extra=extra)
        # An output for a project shows the global entries too, and an edit leaves them global.
        project = None if self.by_hand and rule_id else self.project
        return from_source(rule.id, dump_rule(rule), place, project)._replace(verbatim=False)

    def _fields_of_key(self, entry: OutputEntry, place: str) -> dict[str, Any]:
        value = _tidy(json.loads(entry.text))
        if isinstance(value, str) and (entry.key == RULES or RULE_KEY.fullmatch(entry.key)):
            return self._fields_of_words(value)
        if entry.key == RULES:
            raise InputError(
                f"{place}: each item of `{RULES}` must be a sentence. Put it in quotes."
            )
        fields = {"key": one_line(entry.key), "value": value}
        _checked_fields(fields, place, UnusableValueError)
        return fields

    def _fields_of_words(self, words: str) -> dict[str, Any]:
        said = from_words(unescape(words), self.settings)
        fields = {"text": said.text, "topics": list(said.topics), "paths": list(said.paths)}
        if said.key is None:
            return fields
        setting = {"key": said.key, "value": self._typed_value(said.key, str(said.value))}
        return {name: value for name, value in fields.items() if value} | setting

    def _typed_value(self, key: str, text: str) -> Value:
        old = self.settings.get(key)
        if isinstance(old, str) or is_list_key(key):
            return text
        if isinstance(old, list):
            return list(map(exact_scalar, text.split(", ")))
        return exact_scalar(text)


def _differences(old: Rule, parsed: ParsedEntry) -> dict[str, Any]:
    """The fields to set in `old`, or by None to remove, for an entry that gives all of them."""
    was, now = old.as_dict(), parsed.rule.as_dict()
    written = yamlio.load(parsed.source) | {"date": parsed.rule.date}
    differing = (name for name in was | now if was.get(name) != now.get(name))
    return {name: written.get(name) for name in differing if name != "id"}


def _tidy(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_tidy, value))
    # Terminal colour codes are left for the check to refuse. Tidied, they would look like words.
    return one_line(value) if isinstance(value, str) and "\x1b" not in value else value


def _checked_fields(
    fields: Mapping[str, Any], place: str, error: type[InputError]
) -> dict[str, Any]:
    parsed = {}
    for name, value in fields.items():
        try:
            parsed[name] = parse_field(name, value)
        except ShapeError as cause:
            raise error(f"{place}: {printable(str(cause))}") from None
    return parsed


def _new_rule(fields: Mapping[str, Any], place: str) -> Rule:
    rule = Rule(id="", **_checked_fields(fields, place, InputError))
    label = str(rule.key) if rule.is_sole_value else rule.sentence
    identity = casefold(label), casefold(rule.scope), sorted(map(casefold, rule.topics))
    return replace(rule, id=make_id(label, "imported", *identity))


def _iso_date(written: str, place: str) -> str:
    """A date that can be read in only one way, as YYYY-MM-DD."""
    if found := _YEAR_FIRST.match(written):
        return "{}-{:0>2}-{:0>2}".format(*found.groups())
    if re.fullmatch(r"\d{10}(\d{3})?", written):
        return datetime.datetime.fromtimestamp(int(written[:10]), datetime.UTC).date().isoformat()
    for pattern in _MONTH_NAMES:
        try:
            return datetime.datetime.strptime(written.replace(",", ""), pattern).date().isoformat()
        except ValueError:
            continue
    raise InputError(
        f"{place}: the date {shorten(written, 40)!r} must be written YYYY-MM-DD, as in 2026-08-18."
    )
