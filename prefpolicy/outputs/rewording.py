"""Put the words that a person gave a rule's line into the rule's file."""

from collections.abc import Iterator
from typing import Any

from prefpolicy.outputs.committed import CommittedFile, Origin, Origins
from prefpolicy.outputs.formats.base import split_setting, split_topics
from prefpolicy.outputs.formats.escaping import unescape
from prefpolicy.outputs.formats.slotted import Line
from prefpolicy.policy.action_words import after_rewording
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule, exact_scalar, show_value, split_paths
from prefpolicy.policy.rulefile import edit_rule


def rewordings(
    file: CommittedFile, policy: Policy, origins: Origins
) -> Iterator[tuple[Rule, Line]]:
    """Each rule whose one line has new words while its file has not, with that line."""
    wanted = file.wanted(policy.rules)
    strays = [(line, origins[line.key]) for _, line in file.strays(wanted) if line.is_prose]
    for rule in file.missing(wanted):
        match [(line, each) for line, each in strays if each.rule and each.rule.id == rule.id]:
            case [(line, Origin(rule=Rule() as agreed, is_reworded=True))]:
                if file.words(agreed) == file.words(rule) and not file.path_file(rule):
                    yield rule, line


def reworded_source(policy: Policy, rule: Rule, line: str) -> str | None:
    """The text of the rule's file, changed to read as `line`. None if no valid rule would."""
    fields = _fields(rule, unescape(line))
    source = edit_rule(policy.sources[rule.id], **fields)
    return source if fields and policy.parse(rule.id, source)[0] else None


def _fields(rule: Rule, words: str) -> dict[str, Any]:
    """The fields that make `rule` read as `words`; none if it cannot."""
    sentence, topics = split_topics(words)
    statement, paths = split_paths(sentence)
    fields: dict[str, Any] = after_rewording(rule, statement) | {"paths": paths or None}
    if topics:
        fields["topics"] = topics
    if rule.key is None:
        return fields
    key, value, note = split_setting(statement, [rule.key]) or ("", "", "")
    if value != show_value(rule.value):
        items = [exact_scalar(each) for each in value.split(", ")]
        fields["value"] = items if isinstance(rule.value, list) else exact_scalar(value)
    return fields | {"text": note or None} if key == rule.key else {}
