"""Whether two entries say the same thing or opposite things, by their fields and words alone."""

from prefpolicy.policy.keys import as_setting, compare_with_setting
from prefpolicy.policy.match import casefold
from prefpolicy.policy.reach import overlap, within
from prefpolicy.policy.rule import Rule, show_value
from prefpolicy.policy.same_words import Clash, compare_words


def topics_of(rule: Rule) -> frozenset[str]:
    return frozenset(map(casefold, rule.topics))


def same_scope(rule: Rule, other: Rule) -> bool:
    return casefold(rule.scope) == casefold(other.scope)


def judged_distinct(rule: Rule, other: Rule) -> bool:
    return other.id in rule.distinct_from or rule.id in other.distinct_from


def statement(rule: Rule) -> str:
    """The entry as a sentence that can be compared with a rule's text."""
    if rule.is_list_item:
        return f"{str(rule.key).rpartition('.')[2]} {show_value(rule.value)}"
    return rule.statement


def _compare_settings(rule: Rule, other: Rule) -> Clash | None:
    key, other_key = casefold(str(rule.key)), casefold(str(other.key))
    if rule.is_list_item and other.is_list_item:
        one_section = key.rpartition(".")[0] == other_key.rpartition(".")[0]
        return compare_words(statement(rule), statement(other)) if one_section else None
    if key != other_key:
        return None
    same = casefold(show_value(rule.value)) == casefold(show_value(other.value))
    return "duplicate" if same else "contradiction"


def compare(rule: Rule, other: Rule) -> Clash | None:
    """How two entries clash, whatever their scopes, topics and paths."""
    if rule.is_setting and other.is_setting:
        return _compare_settings(rule, other)
    # One call can be edited in many ways, so only the text tells two `edit` rules apart.
    decided = not {rule.action, other.action} & {None, "edit"}
    if decided and rule.match and other.match and rule.match.folded() == other.match.folded():
        return "duplicate" if rule.action == other.action else "contradiction"
    if judged_distinct(rule, other):
        return None
    for one, worded in ((rule, other), (other, rule)):
        setting = one if one.is_sole_value else as_setting(one.text)
        if setting and not worded.key and (found := compare_with_setting(worded.text, setting)):
            return found
    return compare_words(statement(rule), statement(other))


def within_paths(rule: Rule, found: Clash | None, other: Rule) -> Clash | None:
    """The clash, if the paths overlap. An exception for some paths is not a contradiction."""
    nested = within(rule.paths, other.paths), within(other.paths, rule.paths)
    if found == "duplicate":
        return found if any(nested) else None
    return found if nested[0] == nested[1] and overlap(rule.paths, other.paths) else None


def clash(rule: Rule, other: Rule) -> Clash | None:
    """How two entries clash in one scope. An exception for some topics is no contradiction."""
    if not same_scope(rule, other):
        return None
    topics, other_topics = topics_of(rule), topics_of(other)
    if topics and other_topics and not topics & other_topics:
        return None
    found = compare(rule, other)
    found = found and within_paths(rule, found, other)
    if bool(topics) != bool(other_topics) and (found == "contradiction" or rule.is_setting):
        return None
    return found
