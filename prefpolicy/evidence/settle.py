"""Stored rows in, items out: each once, in its latest state, whatever order the rows came in."""

import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from prefpolicy.evidence.acts import Act, is_spoken
from prefpolicy.evidence.arrays import Array, stamps
from prefpolicy.evidence.batch import decoded
from prefpolicy.evidence.clock import stamp
from prefpolicy.evidence.digest import digest, short_id
from prefpolicy.evidence.glimpses import Glimpses, Summary
from prefpolicy.evidence.item import Item
from prefpolicy.evidence.loose import net_of_restores, without_copies
from prefpolicy.evidence.pages import load_labels, load_sightings
from prefpolicy.evidence.sheets import load_acts
from prefpolicy.evidence.states import completed, in_order, item_id, senders_agree, settled

#: Acts on one thread that follow each other this closely are one bulk action.
BULK_SECONDS = 2
_OUTCOMES = {"ignored": "ignore", "rejected": "reject", "edited": "edit"}
_what = attrgetter("source", "kind", "tool", "project")


@dataclass
class Settled:
    #: The items that a person acted on.
    acted: list[Item]
    glimpses: Glimpses
    #: Those of the `glimpses` that are all the other items.
    untouched: Array


def settle(db: sqlite3.Connection) -> Settled:
    glimpses = Glimpses(load_sightings(db), load_labels(db))
    words: list[Act] = []
    loose: list[Act] = []
    deeds: defaultdict[int, list[Act]] = defaultdict(list)
    for act in without_copies(load_acts(db)):
        (words if is_spoken(act) else deeds[act.item] if act.item else loose).append(act)
    found = glimpses.find(list(deeds))
    summaries = glimpses.summaries(found)
    decided = [(short_id(str(act.key)), act) for act in net_of_restores(loose)]
    for acts, entries in zip(deeds.values(), found, strict=True):
        if lone := _lone(acts, entries, summaries):
            decided.append((item_id(lone.item, lone.sender), lone))
        else:
            decided += settled([*acts, *glimpses.as_acts(entries)])
    acted = [*_spoken(words, glimpses), *_in_units(decided)]
    return Settled(acted, glimpses, glimpses.apart_from(found))


def _lone(acts: Sequence[Act], entries: range, summaries: Mapping[int, Summary]) -> Act | None:
    """The usual case, which needs no weighing: one act that comes last and says it all."""
    act = acts[0]
    if len(acts) > 1 or len(entries) > 1:
        return None
    if not entries:
        return act
    time, who, sort = summaries[entries[0]]
    alike = who == (act.sender, act.name) and _what(act) == _what(sort)
    if not (alike and act.subject and 0 < time < act.time):
        return None
    return act if act.priority or not sort.priority else act._replace(priority=sort.priority)


def _spoken(words: Sequence[Act], glimpses: Glimpses) -> Iterator[Item]:
    """Each thing said is an item, however often. Those of one conversation share a unit."""
    words = sorted(words, key=lambda act: (act.relayed, act.time, act.key))
    # At a conversation's first prompt, a hook knows it only by its run.
    by_run = {digest(act.run): act.item for act in words if act.item not in (0, digest(act.run))}
    said = set()
    for act, entries in zip(words, glimpses.find([act.item for act in words]), strict=True):
        about = by_run.get(act.item, act.item)
        saying = (about, act.project, act.type, act.subject, act.text, act.before, act.after)
        name = short_id("\0".join(map(str, saying)) if about else str(act.key))
        if name in said:
            continue
        said.add(name)
        if known := [row for row in glimpses.as_acts(entries) if senders_agree(row, act)]:
            act = completed(act, in_order([*known, act]))
        shared = about or act.thread
        unit = short_id(f"{shared}\0{act.project}") if shared else ""
        yield _item(act, name, unit, stamp(act.time))


def _in_units(decided: Sequence[tuple[str, Act]]) -> Iterator[Item]:
    """The items, where those of one bulk action share a unit."""
    acts = [act for _, act in decided]
    times = stamps([act.time for act in acts])
    return map(_item, acts, [name for name, _ in decided], _units(decided), times)


def _units(decided: Sequence[tuple[str, Act]]) -> list[str]:
    threads: defaultdict[int, list[tuple[float, str, int]]] = defaultdict(list)
    for place, (name, act) in enumerate(decided):
        if act.thread:
            threads[act.thread].append((act.time, name, place))
    units = [""] * len(decided)
    for members in threads.values():
        unit, previous = "", float("-inf")
        for time, name, place in sorted(members) if len(members) > 1 else ():
            units[place] = unit = unit if time - previous <= BULK_SECONDS else name
            previous = time
    return units


def _item(act: Act, name: str, unit: str, ts: str) -> Item:
    outcome, after, priority = _OUTCOMES.get(act.type, act.type), decoded(act.after), act.priority
    if outcome == "priority_override":
        outcome = sys.intern(f"priority:{after}") if after and after != priority else "kept"
    what = (act.sender, act.name, act.source, act.kind, act.tool, priority)
    head = (name, outcome, unit, act.id or name, ts, act.subject, *what)
    source = (act.project, act.agent, act.run, act.person, act.origin, bool(act.relayed))
    return Item._make((*head, decoded(act.before), after, act.text, *source, 1))
