"""What the formats that map keys to values have in common."""

import json
import re
from collections.abc import Iterable
from typing import Any

from prefpolicy.outputs.formats.base import Entry, in_words
from prefpolicy.policy.rule import Rule, is_list_key, show_value

#: The key of the list that holds whatever is a sentence rather than a plain setting.
RULES = "rules"
#: AuthorClaw has no such list, so there each sentence has a key of this shape.
RULE_KEY = re.compile(r"rule\.[0-9a-f]{6}")


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def holds_items(key: str) -> bool:
    """Whether each item of this key's list is an entry of its own."""
    return key == RULES or is_list_key(key)


def keyed_entry(rule: Rule, sentence_key: str) -> Entry:
    """A setting under its key. A rule, or a setting with topics or paths, is a sentence."""
    if rule.key is None or rule.topics or rule.paths or rule.key == RULES:
        return Entry(to_json(in_words(rule)), sentence_key)
    many_in_one = rule.is_list_item and isinstance(rule.value, list)
    return Entry(to_json(show_value(rule.value) if many_in_one else rule.value), rule.key)


def entries_of(key: str, value: Any, line: int) -> list[Entry]:
    if value is None:
        return []
    values = value if holds_items(key) and isinstance(value, list) else [value]
    return [Entry(to_json(one), key, line=line) for one in values]


def values_of(entries: Iterable[Entry]) -> dict[str, Any]:
    """The reverse of `entries_of`."""
    values: dict[str, Any] = {}
    for entry in entries:
        if holds_items(entry.key):
            values.setdefault(entry.key, []).append(json.loads(entry.text))
        else:
            values.setdefault(entry.key, json.loads(entry.text))
    return values
