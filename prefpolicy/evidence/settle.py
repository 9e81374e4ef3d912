"""Stored rows in, items out: each once, in its latest state, whatever order the rows came in."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prefpolicy.evidence.acts import Act, is_spoken
from prefpolicy.evidence.arrays import Array
from prefpolicy.evidence.digest import digest, short_id
from prefpolicy.evidence.glimpses import Glimpses
from prefpolicy.evidence.item import Item
from prefpolicy.evidence.loose import net_of_restores, without_copies
from prefpolicy.evidence.pages import load_labels, load_sightings
from prefpolicy.evidence.states import as_item, completed, in_order, item_id, senders_agree, settled
from prefpolicy.evidence.tables import load_acts

#: Acts on one thread that follow each other this closely are one bulk action.
BULK_SECONDS = 2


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
    decided = [(as_item(act, short_id(str(act.key))), act) for act in net_of_restores(loose)]
    for acts, entries in zip(deeds.values(), glimpses.find(list(deeds)), strict=True):
        if lone := _lone(acts, glimpses, entries):
            decided.append((as_item(lone, item_id(lone.item, lone.sender)), lone))
        else:
            decided += settled([*acts, *glimpses.as_acts(entries)])
    acted = [*_spoken(words, glimpses), *_in_units(decided)]
    return Settled(acted, glimpses, glimpses.apart_from(list(deeds)))


def _lone(acts: Sequence[Act], glimpses: Glimpses, entries: range) -> Act | None:
    """The usual case, which needs no weighing: one act that comes last and says it all."""
    act = acts[0]
    if len(acts) > 1 or len(entries) > 1:
        return None
    if not entries:
        return act
    time, who, sort = glimpses.summary(entries[0])
    own = (act.source, act.kind, act.tool, act.project)
    alike = who == (act.sender, act.name) and own == (
        sort.source,
        sort.kind,
        sort.tool,
        sort.project,
    )
    if not (alike and act.subject and 0 < time < act.time):
        return None
    return act if act.priority else act._replace(priority=sort.priority)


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
        yield as_item(act, name, short_id(f"{shared}\0{act.project}") if shared else "")


def _in_units(decided: Sequence[tuple[Item, Act]]) -> list[Item]:
    """The items, where those of one bulk action share a unit."""
    items = []
    threads: defaultdict[int, list[tuple[float, str, Item]]] = defaultdict(list)
    for item, act in decided:
        if act.thread:
            threads[act.thread].append((act.time, item.id, item))
        else:
            items.append(item)
    for members in threads.values():
        if len(members) == 1:
            items.append(members[0][2])
            continue
        members.sort(key=lambda member: member[:2])
        unit, previous = "", float("-inf")
        for time, name, item in members:
            unit = unit if time - previous <= BULK_SECONDS else name
            previous = time
            items.append(item._replace(unit=unit))
    return items
