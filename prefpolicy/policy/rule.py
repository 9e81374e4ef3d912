"""One entry of the policy: a rule or a setting."""

import datetime
import hashlib
import json
import re
import sys
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta

from prefpolicy.policy.match import Match
from prefpolicy.policy.steps import Steps
from prefpolicy.text.paths import without_homes
from prefpolicy.text.secrets import redact

GLOBAL = "global"
#: Characters in a rule's text, or in a setting's value.
MAX_TEXT = 300
#: Rules in one scope.
RULE_CAP = 20
#: Settings in one scope.
SETTING_CAP = 100
#: The learned settings whose evidence is not corrections.
ACTIVE_HOURS = "workflow.active_hours"
RESPONSE_LENGTH = "communication.response_length"
BASES = ("explicit", "observed", "feedback", "revision")
#: What can be done with a message.
TRIAGE = ("ignore", "priority:high", "priority:medium", "priority:low")
#: The actions of rules about tool calls, which are also the outcomes of corrected calls.
ABOUT_CALLS = ("reject", "edit")
ACTIONS = (*TRIAGE, *ABOUT_CALLS)

A_LINE = f"one line of 1 to {MAX_TEXT} characters"
_A_DAY = Meta(description="a real day, written YYYY-MM-DD as in 2026-08-18")
_A_COUNT = Meta(description="a whole number")
_FINITE = Meta(ge=-sys.float_info.max, le=sys.float_info.max)
_DOTTED = rf"\A(?=.{{,{MAX_TEXT}}}\Z)[^\s.]+(?:[ .][^\s.]+)*\Z"

Scalar: TypeAlias = str | int | Annotated[float, _FINITE] | bool
Value: TypeAlias = Scalar | list[Scalar]
OneLine: TypeAlias = Annotated[
    str, Meta(pattern=rf"\A[^\r\n]{{1,{MAX_TEXT}}}\Z", description=A_LINE)
]
_Names: TypeAlias = Annotated[tuple[OneLine, ...], Meta(description="a name, or a list of names")]
_Glob: TypeAlias = Annotated[str, Meta(pattern=rf"\A[^`\r\n]{{1,{MAX_TEXT}}}\Z")]
_Key: TypeAlias = Annotated[str, Meta(pattern=_DOTTED)]
_Basis: TypeAlias = Annotated[str, Meta(pattern=rf"\A(?:{'|'.join(BASES)})\Z")]
_Action: TypeAlias = Annotated[str, Meta(pattern=rf"\A(?:{'|'.join(ACTIONS)})\Z")]


@dataclass(frozen=True)
class Support:
    """A rule file's `evidence` field: the rule's support when it was proposed."""

    #: How many corrections supported the rule.
    corrections: Annotated[int, _A_COUNT] = 0
    #: How many items the rule would have hit against the person's wish.
    exceptions: Annotated[int, _A_COUNT] = 0
    #: The day of the first correction.
    first: Annotated[datetime.date | None, _A_DAY] = None
    #: The day of the latest correction.
    last: Annotated[datetime.date | None, _A_DAY] = None
    #: The ids of the oldest corrections in the store. They are the same in every clone.
    ids: tuple[str, ...] = ()
    #: The ids of a few exceptions.
    exception_ids: tuple[str, ...] = ()
    #: If each correction is a conversation: how many people had those conversations.
    people: Annotated[int, _A_COUNT] = 0
    #: Those of the people who are teammates and shared a lesson.
    shared_by: tuple[OneLine, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        """The counts and `ids`, and each other field that is set."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
            if value or name in ("corrections", "exceptions", "ids")
        }


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The fields of `policy/rules/<id>.yaml`, in the order in which they are written.

    `fields.py` checks a file against these types. A description completes "`field` must be ...".
    """

    id: str
    #: The day on which the rule was made. Every file needs it, and it cannot be in the future.
    date: Annotated[datetime.date, _A_DAY] = field(default_factory=datetime.date.today)
    #: What the agent should do. Only a setting may lack it.
    text: OneLine = ""
    #: Makes the entry a setting. Under a key that ends in `always` or `never`, each item of the
    #: list has its own file.
    key: Annotated[
        _Key | None, Meta(description="names joined by dots, as in code.line_length")
    ] = None
    #: The setting's value.
    value: Annotated[
        Value | None, Meta(description="text, a finite number, true, false or a list of those")
    ] = None
    #: `global`, or the name of the project that the rule is for.
    scope: OneLine = GLOBAL
    #: `explicit` if a person stated the rule. The others say what it was learned from.
    basis: Annotated[_Basis, Meta(description=f"one of {', '.join(BASES)}")] = "explicit"
    #: What to do with an item that fits `match`. Programs obey it without reading the text.
    action: Annotated[_Action | None, Meta(description=f"one of {', '.join(ACTIONS)}")] = None
    #: The conditions that an item must meet.
    match: Match = field(default_factory=Match)
    #: What a coding agent must run or edit, and when.
    steps: Steps | None = None
    #: The types of task that the rule applies to. Without any, it applies to all.
    topics: _Names = ()
    #: Globs from the top of the repository, for a rule about a part of it.
    paths: Annotated[
        tuple[_Glob, ...], Meta(description="globs with no backtick, as in docs/**")
    ] = ()
    #: The ids of rules that a person has judged not to be duplicates of this one.
    distinct_from: _Names = ()
    #: The rules that were merged into it. Corrections that repeat one of them count for this one.
    merged_from: _Names = ()
    #: A call that breaks the rule is denied (`true`), goes to a person (`ask`) or is turned back
    #: once (`remind`). `graduate` sets it.
    enforced: Annotated[
        bool | Literal["ask", "remind"], Meta(description="true, false, ask or remind")
    ] = False
    #: The instruction file in which a person wrote it. Agents read it there, so no output has it.
    written_in: Annotated[OneLine | None, Meta(description="a file, as in CLAUDE.md")] = None
    #: `model` if a language model chose the words.
    worded_by: Annotated[OneLine | None, Meta(description=A_LINE)] = None
    #: What supported the rule when it was proposed. It quotes nothing.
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
    def has_guardrail(self) -> bool:
        """Whether programs act on its `match` alone. A reminder leaves the choice to the agent."""
        return self.enforced in (True, "ask")

    @property
    def cited(self) -> frozenset[str]:
        """The ids of the corrections that its file names."""
        return frozenset(self.evidence.ids if self.evidence else ())

    @property
    def learned(self) -> bool:
        return self.basis != "explicit"

    @property
    def evidence_noun(self) -> str:
        nouns = {ACTIVE_HOURS: "active day", RESPONSE_LENGTH: "exchange"}
        return nouns.get(self.key or "", "correction")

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

    def written(self, name: str) -> Any:
        """One of `FIELDS`, as a file holds it."""
        value = getattr(self, name)
        return value.as_dict() if isinstance(value, Match | Steps | Support) else value

    def as_dict(self) -> dict[str, Any]:
        """Every field with its default, as JSON types."""
        known = {name: self.written(name) for name in ("id", *FIELDS)}
        unknown = {name: value for name, value in self.extra.items() if name not in known}
        plain: dict[str, Any] = json.loads(json.dumps(known | unknown, default=str, skipkeys=True))
        return plain


#: What a rule file may hold.
FIELDS = tuple(each.name for each in fields(Rule) if each.name not in ("id", "extra"))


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
