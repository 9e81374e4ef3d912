"""When a committed output and a rule file disagree, tell which of the two a person reworded."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from rapidfuzz import fuzz

from prefpolicy.outputs.committed import Committed
from prefpolicy.outputs.formats.base import split_setting, split_topics
from prefpolicy.outputs.formats.escaping import unescape
from prefpolicy.outputs.formats.slotted import Slotted
from prefpolicy.plan.stated import exact_scalar
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule, show_value, split_paths
from prefpolicy.policy.rulefile import edit_rule

#: How alike, out of 100, two sentences are before they pass for versions of one rule.
_ALIKE = 60


class Reworded(NamedTuple):
    #: The new text of the rule files whose lines a person reworded, by id.
    sources: Mapping[str, str]
    #: The keys of the lines that stand for a rule, and may be written over.
    outdated: Collection[str]


class Arrival(NamedTuple):
    """The commit that added a rule."""

    message: str = ""
    #: The keys of the lines that it added to the output.
    lines: Collection[str] = ()


def find_rewordings(
    file: Committed,
    policy: Policy,
    past_rules: Sequence[Rule],
    versions: Sequence[Slotted],
    arrival_of: Callable[[str], Arrival],
) -> Reworded:
    """`versions` are the file's earlier blocks, newest first.

    A new line is the rewording if its slot once held the rule as the file has it now. A squash
    hides that, but the commit's message may still have the words that were proposed. If it has not,
    the line that came with the rule is known to be the rule's, and the rule file wins.
    """
    wanted, outdated, sources = file.wanted(policy.rules), file.keys(past_rules), {}
    former = {line.key: slot for block in reversed(versions) for slot, line in block.lines()}
    missing = file.missing(wanted)
    for slot, line in file.strays({*wanted, *outdated}):
        fitting = [rule for rule in missing if former.get(file.key(rule), slot) == slot]
        if not line.is_prose or not fitting:
            continue
        likeness = {rule.id: fuzz.ratio(line.words, file.words(rule)) for rule in fitting}
        own = {rule.id for rule in fitting if line.key in arrival_of(rule.id).lines}
        rule = max(fitting, key=lambda r: (file.key(r) in former, r.id in own, likeness[r.id]))
        message, words = " ".join(arrival_of(rule.id).message.split()), unescape(line.words)
        if file.key(rule) in former or (rule.sentence in message and words not in message):
            if not (source := reworded_source(policy, rule, line.words)):
                continue
            sources[rule.id] = source
        elif rule.id not in own and likeness[rule.id] < _ALIKE and words not in message:
            continue
        outdated.add(line.key)
        missing.remove(rule)
    return Reworded(sources, outdated)


def reworded_source(policy: Policy, rule: Rule, line: str) -> str | None:
    """The text of the rule's file, changed to read as `line`. None if no valid rule would."""
    fields = _fields(rule, unescape(line))
    source = edit_rule(policy.sources[rule.id], **fields)
    return source if fields and policy.parse(rule.id, source)[0] else None


def _fields(rule: Rule, words: str) -> dict[str, Any]:
    """The fields that make `rule` read as `words`; none if it cannot."""
    sentence, topics = split_topics(words)
    statement, paths = split_paths(sentence)
    fields: dict[str, Any] = {"text": statement, "paths": paths or None, "worded_by": None}
    if topics:
        fields["topics"] = topics
    if rule.key is None:
        return fields
    key, value, note = split_setting(statement, [rule.key]) or ("", "", "")
    if value != show_value(rule.value):
        items = [exact_scalar(each) for each in value.split(", ")]
        fields["value"] = items if isinstance(rule.value, list) else exact_scalar(value)
    return fields | {"text": note or None} if key == rule.key else {}
