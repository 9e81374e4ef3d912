"""What a person states outright is ready, or is shown with the reason why it is not."""

from collections import defaultdict
from dataclasses import replace

from prefpolicy.learn.candidate import THRESHOLD, Candidate
from prefpolicy.learn.remarks.group import Group, spelling
from prefpolicy.store.item import Item
from prefpolicy.words.chat.corrections import PASSAGE, is_one_sentence, own_words, statement_in
from prefpolicy.words.chat.outright import Statement


def by_statement(group: Group) -> list[Group]:
    """Mark the statements in a group that has not recurred, and keep one from hiding another.

    A recorded "Never ..." is marked only now, so that its rewordings could first form one group.
    """
    if group.recurs:
        return [group]
    said = {each.item.id: _statement(each.item) for each in group.remarks}
    remarks = [
        each._replace(outright=said[each.item.id] is Statement.SURE) for each in group.remarks
    ]
    stated = {spelling(each.text) for each in remarks if each.outright}
    cited = group.past_rule.rule.cited if group.past_rule else ()
    is_shared = bool(stated) or not group.past_rule
    parts = defaultdict(list)
    for each in remarks:
        words = spelling(each.text)
        may_be_hidden = is_shared and said[each.item.id].is_doubtful and words not in stated
        parts[words if may_be_hidden and each.item.id not in cited else ""].append(each)
    return [Group(tuple(part), None if key else group.past_rule) for key, part in parts.items()]


def with_statement_explained(candidate: Candidate) -> Candidate:
    """Say why a statement is not ready."""
    if candidate.status != "watching" or candidate.rule.worded_by or candidate.rule.match:
        return candidate
    doubt = next((each for each in map(_statement, candidate.support) if each.is_doubtful), None)
    if not doubt or candidate.count >= THRESHOLD:
        return candidate
    is_talk = doubt in (Statement.AT_HAND, Statement.PERSONAL)
    return replace(candidate, reason=f"stated, but {doubt.value}", is_stated=not is_talk)


def _statement(item: Item) -> Statement:
    if item.excerpt or item.outcome not in ("correction", "feedback", "reject", "edit"):
        return Statement.NONE
    # A review comment, or the reason for a rejection, may be about one line or one call.
    is_recorded = item.outcome in ("correction", "feedback") and item.source_kind != "review"
    alone = item.alone if item.is_chat else is_recorded and is_one_sentence(item.text)
    said = statement_in(own_words(item.text), alone)
    if said is Statement.SURE and item.relayed:
        return Statement.RELAYED
    is_in_passage = item.is_chat and item.kind == PASSAGE
    return Statement.PASSAGE if said is Statement.SURE and is_in_passage else said
