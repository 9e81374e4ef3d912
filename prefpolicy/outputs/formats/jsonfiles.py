"""The JSON formats: AuthorClaw's `user-preferences.json`, and a plain list of rules."""

import hashlib
import json
import math
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any

from prefpolicy.outputs.formats.base import (
    RULES,
    Contents,
    Format,
    FormatError,
    OutputEntry,
    entries_of,
    keyed_entry,
    to_json,
    values_of,
)
from prefpolicy.outputs.formats.jsonedit import lines_of, load_object, remove_member, set_member
from prefpolicy.policy.rule import Rule, show_value

_VALUES, _METADATA = "preferences", "metadata"
_BASIS_OF_SOURCE = {"explicit": "explicit", "observed": "observed", "inferred": "feedback"}
#: AuthorClaw puts keys into its prompt, in the file's order, until they pass this many characters.
_PROMPT_ROOM = 1200


class AuthorClaw(Format):
    """Flat keys in `preferences`, with the source and date of each in `metadata`."""

    file_names = ("user-preferences.json",)
    is_keyed = True

    def entry(self, rule: Rule) -> OutputEntry:
        # Keys count against AuthorClaw's small prompt budget, so a rule's is short.
        entry = keyed_entry(rule, f"rule.{hashlib.sha256(rule.id.encode()).hexdigest()[:6]}")
        return entry._replace(date=rule.date.isoformat(), basis=rule.basis)

    def read(self, text: str) -> Contents | None:
        document = _load(text) if text.strip() else {}
        if _VALUES not in document:
            return None
        lines = lines_of(text, [_VALUES])
        entries = []
        for key, value in document[_VALUES].items():
            about = _about(document, key)
            source = str(about.get("source") or "explicit").strip().lower()
            date, basis = (
                str(about.get("updatedAt") or ""),
                _BASIS_OF_SOURCE.get(source, "feedback"),
            )
            found = entries_of(key, value, lines[key])
            entries += [entry._replace(date=date, basis=basis) for entry in found]
        return Contents(entries)

    def size(self, text: str) -> int:
        """What the entries take in AuthorClaw's prompt, which holds none of the JSON."""
        return sum(_prompt_sizes(text).values())

    def unread(self, text: str) -> str:
        """Which keys never reach the agent, as a phrase; empty if all do."""
        sizes = _prompt_sizes(text)
        totals = zip(sizes, accumulate(sizes.values()), strict=True)
        keys = [key for key, total in totals if total > _PROMPT_ROOM]
        return (
            f"AuthorClaw reads only about {_PROMPT_ROOM:,} characters, so it will not see "
            f"{len(keys)} of {len(sizes)} keys: {', '.join(keys)}"
        ) * bool(keys)

    def write(
        self, text: str, entries: Sequence[OutputEntry], dropped: Collection[str] = ()
    ) -> str:
        values = values_of(entries)
        metadata = {entry.key: _metadata(entry) for entry in reversed(entries)}
        if not text.strip():
            whole = {_VALUES: values, _METADATA: {key: metadata[key] for key in values}}
            return json.dumps(whole, ensure_ascii=False, indent=2) + "\n"
        document = _load(text)
        for name in (_VALUES, _METADATA):
            if name not in document:
                text = set_member(text, [], name, {})
            for key in dropped:
                text = remove_member(text, [name], key)
        for key, value in values.items():
            changed = to_json(document.get(_VALUES, {}).get(key)) != to_json(value)
            if changed:
                text = set_member(text, [_VALUES], key, value)
            about = _about(document, key)
            now_stated = metadata[key]["source"] == "explicit" != about.get("source", "explicit")
            if changed or now_stated:
                text = set_member(text, [_METADATA], key, about | metadata[key])
        return text


def _prompt_sizes(text: str) -> dict[str, int]:
    """The length of each key's line in the prompt, rounded up to tokens of four characters."""
    document, sizes = _load(text) if text.strip() else {}, {}
    for key, value in document.get(_VALUES, {}).items():
        source = _about(document, key).get("source") or "unknown"
        shown = ",".join(map(show_value, value if isinstance(value, list) else [value]))
        line = f"- **{key}**: {shown}" + ("" if source == "explicit" else f" ({source})")
        sizes[key] = 4 * math.ceil(len(line) / 4)
    return sizes


def _load(text: str) -> dict[str, Any]:
    document = load_object(text)
    for name in (_VALUES, _METADATA):
        if not isinstance(document.get(name, {}), dict):
            raise FormatError(f'"{name}" must be a JSON object')
    return document


def _about(document: dict[str, Any], key: str) -> dict[str, Any]:
    about = document.get(_METADATA, {}).get(key)
    return about if isinstance(about, dict) else {}


def _metadata(entry: OutputEntry) -> dict[str, str]:
    source = entry.basis if entry.basis in _BASIS_OF_SOURCE else "inferred"
    return {"source": source, "updatedAt": f"{entry.date}T00:00:00.000Z"}


class PlainJson(Format):
    """`{"rules": [...]}`, with every field of each rule."""

    file_names = ("*.json",)

    def entry(self, rule: Rule) -> OutputEntry:
        return OutputEntry(to_json(dict(sorted(rule.as_dict().items(), key=_id_first))), RULES)

    def read(self, text: str) -> Contents | None:
        rules = load_object(text).get(RULES) if text.strip() else None
        if rules is None:
            return None
        if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
            raise FormatError(f'"{RULES}" must be a list of objects')
        ordered = [dict(sorted(rule.items(), key=_id_first)) for rule in rules]
        return Contents(entries_of(RULES, ordered, 0))

    def write(
        self, text: str, entries: Sequence[OutputEntry], dropped: Collection[str] = ()
    ) -> str:
        text = text if text.strip() else "{}\n"
        rules = values_of(entries).get(RULES, [])
        return text if load_object(text).get(RULES) == rules else set_member(text, [], RULES, rules)


def _id_first(field: tuple[str, object]) -> tuple[bool, bool, str]:
    """One order of fields, so that a formatter that sorts them has changed no entry."""
    return field[0] != "id", field[0] != "text", field[0]
