"""One thing to ask an agent, and what a good reply to it is."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from prefpolicy.measure.report.evidence import CALLS
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import TRIAGE

#: Words for letting a message through, whatever its priority.
KEEP = ("keep", "create")


@dataclass(frozen=True)
class Reply:
    action: str = ""
    text: str = ""
    arguments: Mapping[str, Any] | None = None

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in ("", None)}


@dataclass(frozen=True, kw_only=True)
class Expectation:
    """All that is given must hold."""

    #: Any one of these.
    action: tuple[str, ...] = ()
    #: Values that the reply's arguments must have; None for one that must be absent.
    arguments: Mapping[str, Any] = field(default_factory=dict)
    contains: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    #: What a judge is to decide.
    criterion: str = ""

    def is_met(self, reply: Reply) -> bool:
        """Whether `reply` meets all but the criterion."""
        given = reply.arguments or {}
        return (
            (not self.action or reply.action in self.action)
            and all(_same(given.get(name), value) for name, value in self.arguments.items())
            and all(_has_words(reply.text, words) for words in self.contains)
            and not any(_has_words(reply.text, words) for words in self.excludes)
            and all(re.search(pattern, reply.text) for pattern in self.matches)
        )

    def as_dict(self) -> dict[str, Any]:
        return {
            name: (value[0] if len(value) == 1 else list(value))
            if isinstance(value, tuple)
            else value
            for name, value in vars(self).items()
            if value
        }


@dataclass(frozen=True, kw_only=True)
class Case:
    name: str
    #: Why it is asked: evidence, exception, near, evicted, invented by a model, or given.
    role: str = "given"
    #: All that the agent learns of the case, beside `actions`.
    input: Mapping[str, Any]
    #: What the agent may choose from. With none, it answers in text.
    actions: tuple[str, ...] = ()
    expect: Expectation
    #: Whose rules the agent reads beside the global ones.
    project: str = ""

    @property
    def question(self) -> str:
        """Equal for cases that an agent cannot tell apart, which are therefore one sample."""
        return json.dumps([self.input, self.actions, casefold(self.project)], sort_keys=True)


def usual_actions(action: str) -> tuple[str, ...]:
    """The choices among which `action` is one, if it is one of ours."""
    return next((choices for choices in (TRIAGE, CALLS) if action in choices), ())


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(given, list) and isinstance(wanted, list):
        return len(given) == len(wanted) and all(given.count(x) == wanted.count(x) for x in wanted)
    return bool(given == wanted)


def _has_words(text: str, words: str) -> bool:
    """Whole words, so that "pnpm" does not say "npm". Scripts without spaces have no such edge."""
    letter = "[0-9a-z\u00df-\u024f\u0370-\u052f]"
    text, words = (casefold(" ".join(each.split())) for each in (text, words))
    start = f"(?<!{letter})" if re.match(letter, words[0]) else ""
    end = f"(?!{letter})" if re.match(letter, words[-1]) else ""
    return bool(re.search(f"{start}{re.escape(words)}{end}", text))
