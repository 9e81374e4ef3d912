"""Stored rows in, items out: each once, in its latest state, whatever order the rows came in."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from operator import attrgetter

import numpy as np

from prefpolicy.evidence.arrays import Array, among, repeated
from prefpolicy.evidence.dedupe import net_of_restores, without_copies
from prefpolicy.evidence.digest import conversation_unit, digest, short_id
from prefpolicy.evidence.fold import completed, in_order, item_id, senders_agree, settled
from prefpolicy.evidence.glimpses import Glimpses, Summary
from prefpolicy.evidence.item import Item
from prefpolicy.evidence.outcomes import as_items
from prefpolicy.evidence.pages import load_labels, load_sightings
from prefpolicy.evidence.row import Act, is_spoken
from prefpolicy.evidence.sheets import load_acts

#: Acts on one thread that follow each other this closely are one bulk action.
BULK_SECONDS = 2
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
    words, loose, deeds = _by_sort(without_copies(load_acts(db)))
    items = np.array([act.item for act in deeds], np.int64)
    untouched = glimpses.apart_from(items)
    # Most acts are the only row about their item.
    alone = ~repeated(items) & ~among(items, glimpses.item)
    decided = [(short_id(str(act.key)), act) for act in net_of_restores(loose)]
    decided += [(item_id(act.item, act.sender), act) for act in compress(deeds, alone.tolist())]
    decided += _weighed(compress(deeds, (~alone).tolist()), glimpses)
    acted = as_items(chain(_spoken(words, glimpses), _in_units(decided)))
    return Settled(list(acted), glimpses, untouched)


def _by_sort(acts: Iterable[Act]) -> tuple[list[Act], list[Act], list[Act]]:
    """What was said, what was done to no item in particular, and what was done to an item."""
    words, loose, deeds = list[Act](), list[Act](), list[Act]()
    for act in acts:
        (words if is_spoken(act) else deeds if act.item else loose).append(act)
    return words, loose, deeds


def _weighed(deeds: Iterable[Act], glimpses: Glimpses) -> Iterator[tuple[str, Act]]:
    """The id and the deciding row of each item that has several rows."""
    by_item: defaultdict[int, list[Act]] = defaultdict(list)
    for act in deeds:
        by_item[act.item].append(act)
    found = glimpses.find(list(by_item))
    summaries = glimpses.summaries(found)
    for acts, entries in zip(by_item.values(), found, strict=True):
        if lone := _lone(acts, entries, summaries):
            yield item_id(lone.item, lone.sender), lone
        else:
            yield from settled([*acts, *glimpses.as_acts(entries)])


def _lone(acts: Sequence[Act], entries: range, summaries: Mapping[int, Summary]) -> Act | None:
    """The usual case, which needs no weighing: one act that comes last and says it all."""
    act = acts[0]
    if len(acts) > 1 or len(entries) != 1:
        return None
    time, who, sort = summaries[entries[0]]
    alike = who == (act.sender, act.name) and _what(act) == _what(sort)
    if not (alike and act.subject and 0 < time < act.time):
        return None
    return act if act.priority or not sort.priority else act._replace(priority=sort.priority)


def _spoken(words: Sequence[Act], glimpses: Glimpses) -> Iterator[tuple[str, str, Act]]:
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
        yield name, conversation_unit(shared, act.project) if shared else "", act


def _in_units(decided: Sequence[tuple[str, Act]]) -> Iterator[tuple[str, str, Act]]:
    """Each with its unit, which those of one bulk action share."""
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
    return ((name, unit, act) for (name, act), unit in zip(decided, units, strict=True))
