"""One entry of the policy: a rule or a setting."""

import datetime
import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from prefpolicy.policy.match import Match
from prefpolicy.text.paths import without_homes
from prefpolicy.text.secrets import redact

GLOBAL = "global"
MAX_TEXT = 300
RULE_CAP = 20
SETTING_CAP = 100
#: The one learned entry whose evidence is days of activity, and not corrections.
ACTIVE_HOURS = "workflow.active_hours"
BASES = ("explicit", "observed", "feedback", "revision")
#: What can be done with a message.
TRIAGE = ("ignore", "priority:high", "priority:medium", "priority:low")
ACTIONS = (*TRIAGE, "reject", "edit")

Scalar: TypeAlias = str | int | float | bool
Value: TypeAlias = Scalar | list[Scalar]


@dataclass(frozen=True)
class Support:
    """A rule file's `evidence` field: the rule's support when it was proposed."""

    corrections: int = 0
    exceptions: int = 0
    first: datetime.date | None = None
    last: datetime.date | None = None
    #: `Item.id` of the oldest corrections; the same in every clone.
    ids: tuple[str, ...] = ()
    #: Likewise, of a few exceptions.
    exception_ids: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        dates = {name: day for name, day in (("first", self.first), ("last", self.last)) if day}
        counts = {"corrections": self.corrections, "exceptions": self.exceptions}
        against = {"exception_ids": list(self.exception_ids)} if self.exception_ids else {}
        return {**counts, **dates, "ids": list(self.ids), **against}


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The fields of `policy/rules/<id>.yaml`, with their defaults."""

    id: str
    date: datetime.date = field(default_factory=datetime.date.today)
    text: str = ""
    scope: str = GLOBAL
    basis: str = "explicit"
    action: str | None = None
    match: Match = field(default_factory=Match)
    key: str | None = None
    value: Value | None = None
    topics: tuple[str, ...] = ()
    #: Globs from the top of the repository, for a rule about a part of it.
    paths: tuple[str, ...] = ()
    distinct_from: tuple[str, ...] = ()
    #: Its guardrail denies, or with "ask" routes to a person's approval.
    enforced: bool | Literal["ask"] = False
    #: "model" if a language model chose the words.
    worded_by: str | None = None
    evidence: Support | None = None
    #: Fields that this release does not know.
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_setting(self) -> bool:
        return self.key is not None

    @property
    def is_list_item(self) -> bool:
        """Whether this is one of the many values under an `always` or `never` key."""
        return self.key is not None and is_list_key(self.key)

    @property
    def is_sole_value(self) -> bool:
        """Whether this is a setting whose key holds one value, which a new one replaces."""
        return self.is_setting and not self.is_list_item

    @property
    def cited(self) -> frozenset[str]:
        """The ids of the corrections that its file names."""
        return frozenset(self.evidence.ids if self.evidence else ())

    @property
    def learned(self) -> bool:
        return self.basis != "explicit"

    @property
    def evidence_noun(self) -> str:
        return "active day" if self.key == ACTIVE_HOURS else "correction"

    @property
    def sentence(self) -> str:
        """What an agent reads."""
        places = ", ".join(f"`{glob}`" for glob in self.paths)
        return f"In {places}: {self.statement}" if places else self.statement

    @property
    def statement(self) -> str:
        """The sentence without its paths."""
        if self.key is None:
            return self.text
        setting = f"{self.key}: {show_value(self.value)}"
        return f"{setting} — {self.text}" if self.text else setting

    def as_dict(self) -> dict[str, Any]:
        """Every field with its default, as JSON types."""
        fields = {
            "id": self.id,
            "date": self.date,
            "text": self.text,
            "scope": self.scope,
            "basis": self.basis,
            "action": self.action,
            "match": self.match.as_dict(),
            "key": self.key,
            "value": self.value,
            "topics": self.topics,
            "paths": self.paths,
            "distinct_from": self.distinct_from,
            "enforced": self.enforced,
            "worded_by": self.worded_by,
            "evidence": self.evidence.as_dict() if self.evidence else None,
        }
        unknown = {name: value for name, value in self.extra.items() if name not in fields}
        plain: dict[str, Any] = json.loads(json.dumps(fields | unknown, default=str, skipkeys=True))
        return plain


def split_paths(sentence: str) -> tuple[str, tuple[str, ...]]:
    """The statement and the paths that `Rule.sentence` joined."""
    found = re.fullmatch(r"In `([^`]+(?:`, `[^`]+)*)`: (.+)", sentence)
    return (found[2], tuple(found[1].split("`, `"))) if found else (sentence, ())


def is_list_key(key: str) -> bool:
    return key.rpartition(".")[2] in ("always", "never")


def show_value(value: Value | None) -> str:
    if isinstance(value, list):
        return ", ".join(map(show_value, value))
    return value if isinstance(value, str) else json.dumps(value)


def make_id(label: str, *identity: object) -> str:
    """A readable slug of `label` and a short hash of `identity`, safe as a file and a branch name.

    The same identity gives the same id in every run and clone, so it must not hold anything that
    changes as evidence grows. `identity` is made of JSON types.
    """
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return f"{_slug(label)}-{digest[:6]}"


def identity_of(rule_id: str) -> str:
    """The hash that ends an id from `make_id`, which a rewording keeps. Any other id as it is."""
    found = re.fullmatch(r".+-([0-9a-f]{6})", rule_id)
    return found[1] if found else rule_id


def reworded_id(rule: Rule) -> str:
    """The id of a rule that a person has edited, without the words that they took out."""
    identity = identity_of(rule.id)
    said = _words(f"{rule.sentence} {rule.match.as_dict()} {ACTIONS}")
    if identity == rule.id or set(rule.id.split("-")) <= {*said, identity}:
        return rule.id
    return f"{_slug(rule.statement)}-{identity}"


def _words(text: str) -> list[str]:
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.findall("[a-z0-9]+", ascii_text.lower().replace("'", ""))


def _slug(label: str) -> str:
    slug = "-".join(_words(without_homes(redact(label))))
    if len(slug) > 40:
        slug = slug[:41].rpartition("-")[0] or slug[:40]
    return slug or "rule"


def exact_scalar(text: str) -> Scalar:
    """The number or boolean that is shown as `text`, else the text: `1.10` and `007` stay."""
    if not re.fullmatch(r"true|false|-?(0|[1-9]\d{0,14})(\.\d+)?", text, re.ASCII):
        return text
    value: Scalar = json.loads(text)
    return value if show_value(value) == text else text
