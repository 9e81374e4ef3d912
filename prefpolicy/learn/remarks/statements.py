"""What a person states outright is ready, or is shown with the reason why it is not."""

from collections import defaultdict
from dataclasses import replace

from prefpolicy.learn.candidate import THRESHOLD, Candidate
from prefpolicy.learn.remarks.group import Group, spelling
from prefpolicy.store.item import Item
from prefpolicy.words.chat.corrections import PASSAGE, is_one_sentence, own_words, statement_doubt
from prefpolicy.words.chat.outright import AT_HAND, PERSONAL

_STATED = "stated, but "


def by_statement(group: Group) -> list[Group]:
    """Mark the statements in a group that has not recurred, and keep one from hiding another.

    A recorded "Never ..." is marked only now, so that its rewordings could first form one group.
    """
    if group.recurs:
        return [group]
    doubts = {each.item.id: _doubt(each.item) for each in group.remarks}
    remarks = [each._replace(outright=doubts[each.item.id] == "") for each in group.remarks]
    stated = {spelling(each.text) for each in remarks if each.outright}
    cited = group.past_rule.rule.cited if group.past_rule else ()
    parts = defaultdict(list)
    for each in remarks:
        words = spelling(each.text)
        is_hidden = stated and doubts[each.item.id] and words not in stated
        parts[words if is_hidden and each.item.id not in cited else ""].append(each)
    return [Group(tuple(part), None if key else group.past_rule) for key, part in parts.items()]


def with_statement_explained(candidate: Candidate) -> Candidate:
    """Say why a statement is not ready."""
    if candidate.status != "watching" or candidate.rule.worded_by or candidate.rule.match:
        return candidate
    doubt = next(filter(None, map(_doubt, candidate.support)), "")
    if not doubt or candidate.count >= THRESHOLD:
        return candidate
    return replace(candidate, reason=f"{_STATED}{doubt}")


def may_be_meant_as_rule(candidate: Candidate) -> bool:
    """Whether it is a statement that is not ready, and is more than everyday talk."""
    doubt = candidate.reason.removeprefix(_STATED)
    return candidate.reason.startswith(_STATED) and doubt not in (AT_HAND, PERSONAL)


def _doubt(item: Item) -> str | None:
    """Why the item is no rule by itself. Empty if it is one, and None if it states nothing."""
    if item.excerpt or item.outcome not in ("correction", "feedback", "reject", "edit"):
        return None
    # A review comment, or the reason for a rejection, may be about one line or one call.
    is_recorded = item.outcome in ("correction", "feedback") and item.source_kind != "review"
    alone = item.alone if item.is_chat else is_recorded and is_one_sentence(item.text)
    doubt = statement_doubt(own_words(item.text), alone)
    if doubt == "" and item.relayed:
        return "an agent relayed it"
    if doubt == "" and item.is_chat and item.kind == PASSAGE:
        return "it is part of a long message, which may be a draft"
    return doubt
