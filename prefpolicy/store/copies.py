"""Find the messages and remarks that are copies of others.

One prompt can come through the hook, in `history.jsonl`, in a transcript, in that of a fork and
in another tool's copy. Each of these may name its conversation differently.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from prefpolicy.store.event import HISTORY, UNKNOWN_RUN, Details, Event, Message

#: Their forks and duplicated chats have new ids, but each message keeps its time.
_FORKING = ("cursor", "copilot", "gemini", "opencode", "cline", "roo")
#: A history line and the same prompt in another log are at most this many seconds apart.
_AT_ONCE = 5

_Words = TypeVar("_Words", Event, Message)


def is_history(said: Details) -> bool:
    return said.origin.startswith(HISTORY)


def without_copied_remarks(remarks: Sequence[Event]) -> list[Event]:
    """Leaves out the remarks that a better log also gives."""
    copies = dict(_unnamed_copies(remarks))
    remarks = [each for index, each in enumerate(remarks) if index not in copies]
    # Without its paste, a history line can split into other sentences than the whole prompt.
    whole = {each.message for each in remarks if each.message and not is_history(each)}
    return [each for each in remarks if not is_history(each) or each.message not in whole]


def sets_of_copies(messages: Sequence[Message]) -> Iterable[list[int]]:
    """The indexes of each prompt's copies. A conversation must have one name in `messages`."""
    links = list(_unnamed_copies(messages))
    first: dict[object, int] = {}
    for index, each in enumerate(messages):
        links.append((index, first.setdefault(each.id, index)))
        if each.run and each.conversation:
            links.append((index, first.setdefault((each.conversation, each.whole), index)))
    sets = {index: [index] for index in range(len(messages))}
    _join(sets, links)
    _join(sets, list(_without_their_pastes(messages, _distinct(sets))))
    return _distinct(sets)


def _join(sets: dict[int, list[int]], links: Iterable[tuple[int, int]]) -> None:
    for one, other in links:
        if sets[one] is not sets[other]:
            sets[other] += sets[one]
            sets.update(dict.fromkeys(sets[one], sets[other]))


def _distinct(sets: dict[int, list[int]]) -> list[list[int]]:
    return [sorted(members) for index, members in sets.items() if index == members[0]]


def _unnamed_copies(said: Sequence[_Words]) -> Iterator[tuple[int, int]]:
    """The index of each copy that does not name its conversation, and that of its original.

    One such copy has no session id. Others have that of a fork, or of one of the several sessions
    of a resumed conversation; their time tells.
    """
    # A message may keep only a hash of its text.
    words = [getattr(each, "whole", each.text) for each in said]
    named = defaultdict(list)
    timed: dict[tuple[str, float], int] = {}
    # The first session to have these words in this second, of those that log milliseconds.
    first: dict[tuple[str, int], int] = {}
    for index, each in sorted(enumerate(said), key=lambda pair: pair[1].run):
        if each.run not in ("", UNKNOWN_RUN):
            named[words[index]].append(index)
            for later in () if is_history(each) else (0, 1):
                timed.setdefault((words[index], each.time // 60 + later), index)
            if each.time % 1:
                first.setdefault((words[index], int(each.time)), index)

    def original_of(each: _Words, text: str) -> int | None:
        if each.run == UNKNOWN_RUN:
            return min(named[text], key=lambda n: abs(said[n].time - each.time), default=None)
        if is_history(each):
            return timed.get((text, round(each.time / 60)))
        found = first.get((text, int(each.time)))
        if found is None or said[found].run == each.run:
            return None
        is_fork = each.agent in _FORKING and said[found].time == each.time
        return found if is_fork or each.agent == "specstory" else None

    originals = enumerate(map(original_of, said, words))
    return ((index, original) for index, original in originals if original is not None)


def _without_their_pastes(
    messages: Sequence[Message], sets: Iterable[list[int]]
) -> Iterator[tuple[int, int]]:
    """History lines lack what was pasted. Pairs each such line with the whole prompt.

    That is a prompt of its conversation which has no history line yet, and which came at the same
    moment or holds all its sentences.
    """
    lines, prompts = [], defaultdict(list)
    for members in sets:
        each, in_history = messages[members[0]], [is_history(messages[n]) for n in members]
        if all(in_history):
            lines.append(members[0])
        elif not any(in_history):
            prompts[each.agent, each.conversation].append(members[0])
    for index in lines:
        line = messages[index]
        others, sentences = prompts[line.agent, line.conversation], set(line.sentences.split())
        for gap, other in sorted((abs(messages[n].time - line.time), n) for n in others):
            holds_all = sentences and sentences <= set(messages[other].sentences.split())
            if holds_all or (line.time and gap <= _AT_ONCE):
                others.remove(other)
                yield index, other
                break
