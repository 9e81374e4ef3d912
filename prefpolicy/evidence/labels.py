"""The fields that few values cover. A row holds their hash, and the store each value once."""

import json
from typing import NamedTuple

from prefpolicy.evidence.digest import digest
from prefpolicy.evidence.event import EventType

_quoted = json.JSONEncoder(ensure_ascii=False).encode


class Who(NamedTuple):
    sender: str
    name: str


class Sort(NamedTuple):
    """As in `Event`, but `before` is JSON or empty."""

    type: EventType
    person: str
    source: str
    kind: str
    tool: str
    priority: str
    before: str
    project: str


def _encode(label: Who | Sort) -> str:
    """As JSON. The encoder is several times quicker on strings than on a list of them."""
    return f"[{', '.join(map(_quoted, label))}]"


class Labels:
    def __init__(self) -> None:
        self.whos: dict[int, Who] = {}
        self.sorts: dict[int, Sort] = {}

    def add(self, label: Who | Sort) -> int:
        key = digest(_encode(label))
        if isinstance(label, Who):
            self.whos[key] = label
        else:
            self.sorts[key] = label
        return key

    def update(self, other: "Labels") -> None:
        self.whos |= other.whos
        self.sorts |= other.sorts

    def text(self, key: int) -> str:
        """A label as it is stored. Its key is the hash of this."""
        return _encode(self.whos.get(key) or self.sorts[key])

    def load(self, texts: dict[int, str]) -> None:
        for key, values in zip(texts, json.loads(f"[{','.join(texts.values())}]"), strict=True):
            if len(values) == len(Who._fields):
                self.whos[key] = Who(*values)
            else:
                self.sorts[key] = Sort(*values)
