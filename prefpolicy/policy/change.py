"""One commit's worth of change to the policy, and how it is described."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from textwrap import fill
from typing import Literal, NamedTuple

from prefpolicy.policy.rule import GLOBAL, Rule, Support
from prefpolicy.text.forge import inert
from prefpolicy.text.safe import listed, one_line, plural, shorten
from prefpolicy.text.secrets import redact

_CHECK = "Check the lines that this deletes:"
_WARNING = re.compile(rf"\n\n({_CHECK}.*(?:\n.+)*)")


class Author(NamedTuple):
    name: str
    email: str


class Removal(NamedTuple):
    rule: Rule
    why: Literal["evicts", "replaces", "merges", "retires", "trims"]


@dataclass(frozen=True)
class Change:
    message: str
    #: The new text of rule files by id; None removes one.
    sources: Mapping[str, str | None] = field(default_factory=dict)
    #: The new text of other files, by path within the policy folder.
    files: Mapping[str, str] = field(default_factory=dict)
    #: Whether it rewrites the committed outputs whole. Other changes touch only their own lines.
    mends: bool = False

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def reason(self) -> str:
        return reason_in(self.message)

    @property
    def warning(self) -> str:
        """The message's warning about deleted lines that could not be traced to a rule."""
        found = _WARNING.search(self.message)
        return one_line(found[1]) if found else ""

    def with_warning(self, text: str) -> "Change":
        """With `text` as its only warning, which goes before the trailers."""
        paragraphs = _WARNING.sub("", self.message).rstrip("\n").split("\n\n")
        if text:
            at = len(paragraphs) - paragraphs[-1].startswith("Prefpolicy-")
            paragraphs.insert(at, _paragraph(f"{_CHECK} {text}"))
        return replace(self, message="\n\n".join(paragraphs) + "\n")


def reason_in(message: str) -> str:
    """A commit message's own explanation, else its subject."""
    # A squash merge can make a pull request's body the message.
    if found := re.search(r"^- \*\*(Evidence:)\*\*( .*)", message, re.MULTILINE):
        return found[1] + found[2].rstrip()
    subject, *paragraphs = (" ".join(text.split()) for text in message.split("\n\n"))
    prose = (text for text in paragraphs if text and not re.match(r'"|\w+-[\w-]+: ', text))
    return next(prose, subject)


def commit_message(verb: str, what: str, *paragraphs: str, trailers: Sequence[str] = ()) -> str:
    """A message in which users' text cannot pose as a trailer or act on a forge."""
    subject = inert(shorten(f"{verb}: {what}", 72))
    body = [_paragraph(text) for text in paragraphs if text]
    return "\n\n".join(filter(None, [subject, *body, "\n".join(map(one_line, trailers))])) + "\n"


def _paragraph(text: str) -> str:
    return fill(inert(one_line(redact(text))), 72, break_long_words=False, break_on_hyphens=False)


def describe_support(support: Support, noun: str) -> str:
    span = ""
    if support.first and support.last:
        same_day = support.first == support.last
        span = f" on {support.first}" if same_day else f" from {support.first} to {support.last}"
    corrections = plural(support.corrections, noun)
    return f"{corrections}{span}, {plural(support.exceptions, 'exception')}"


def describe_people(support: Support, quoted: Callable[[str], str] = str) -> str:
    """Whose conversations support a rule. Empty if its evidence is something else."""
    if not support.people:
        return ""
    people = plural(support.people, "person", "people")
    shared = f" (shared by {listed(map(quoted, support.shared_by))})" if support.shared_by else ""
    return f"{plural(support.corrections, 'conversation')} of {people}{shared}"


def describe_removal(removal: Removal) -> str:
    rule, why = removal
    cause = ", to stay within the cap" if why == "evicts" else ""
    return f'{why.capitalize()} {rule.id}{cause}: "{rule.sentence}"'


def losses(old: Rule, new: Rule) -> Iterator[str]:
    """What a person has to see to once `new` has replaced `old`."""
    if (old.steps or old.enforced) and not (new.steps or new.enforced):
        yield "The old rule's check goes with it. `prefpolicy graduate` makes one for the new rule."
    if old.written_in and not new.written_in:
        yield f"The old words stay in {one_line(old.written_in)} until you delete them."


def addition(rule: Rule, source: str, removes: Sequence[Removal] = (), reason: str = "") -> Change:
    """The commit that adds `rule`, whose file is `source`. The same input gives the same commit."""
    noun = "setting" if rule.is_setting else "rule"
    verb = f"Add {noun}" if rule.scope == GLOBAL else f"Add {noun} for {rule.scope}"
    why = "Stated by a person."
    if rule.evidence:
        why = f"Evidence: {describe_support(rule.evidence, rule.evidence_noun)}."
    message = commit_message(
        verb,
        rule.sentence,
        f'"{rule.sentence}"' if len(f"{verb}: {rule.sentence}") > 72 else "",
        reason or why,
        f"From {describe_people(rule.evidence)}."
        if rule.evidence and rule.evidence.shared_by
        else "",
        "Worded by a language model." if rule.worded_by else "",
        *map(describe_removal, removes),
        trailers=[f"Prefpolicy-{how.capitalize()}: {gone.id}" for gone, how in removes],
    )
    return Change(message, {rule.id: source, **{gone.id: None for gone, _ in removes}})


def removal(verb: str, rules: Sequence[Rule], reason: str) -> Change:
    """The commit that only removes `rules`."""
    what = rules[0].sentence if len(rules) == 1 else plural(len(rules), "entry", "entries")
    trailers = [f"Prefpolicy-Removes: {rule.id}" for rule in rules]
    message = commit_message(verb, what, reason, trailers=trailers)
    return Change(message, {rule.id: None for rule in rules})


def rewrite(verb: str, rule: Rule, source: str, reason: str) -> Change:
    """The commit that turns an entry into `rule`, whose file is `source`."""
    return Change(commit_message(verb, rule.sentence, reason), {rule.id: source})


def repair(paths: Sequence[str], sources: Mapping[str, str | None], notes: Sequence[str]) -> Change:
    """The commit that ends a disagreement between these outputs and the rule files."""
    why = " ".join(["The rule files and their lines disagreed.", *notes])
    return Change(commit_message("Bring in step", ", ".join(paths), why), sources, mends=True)
