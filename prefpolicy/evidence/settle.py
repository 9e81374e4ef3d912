"""Stored rows in, items out: each once, in its latest state, whatever order the rows came in."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import ne
from typing import cast

from prefpolicy.evidence.acts import Act, decoded
from prefpolicy.evidence.batch import WORDS
from prefpolicy.evidence.clock import stamp
from prefpolicy.evidence.digest import Memo, digest, short_id
from prefpolicy.evidence.item import Item, Outcome
from prefpolicy.evidence.loose import net_of_restores, without_copies
from prefpolicy.evidence.sightings import Sort
from prefpolicy.evidence.states import (
    as_item,
    completed,
    fullest,
    in_order,
    item_id,
    senders_agree,
    settled,
)
from prefpolicy.evidence.tables import Rows

#: Acts on one thread that follow each other this closely are one bulk action.
BULK_SECONDS = 2
_LAST_TURN = 1 << 62


@dataclass
class Settled:
    rows: Rows
    #: The items that a person acted on.
    acted: list[Item]
    #: For every other item, the one of `rows.sightings` that now stands for it.
    untouched: list[int]

    def id_of(self, row: int) -> str:
        seen = self.rows.sightings
        return item_id(seen.item[row], self.rows.whos[seen.who[row]].sender)

    def item(self, row: int, weight: int = 1) -> Item:
        seen, name = self.rows.sightings, self.id_of(row)
        who, sort = self.rows.whos[seen.who[row]], self.rows.sorts[seen.sort[row]]
        return Item(
            name,
            cast(Outcome, sort.type),
            row=name,
            ts=stamp(seen.time[row]),
            subject=seen.subject[row],
            sender=who.sender,
            name=who.name,
            source=sort.source,
            kind=sort.kind,
            tool=sort.tool,
            priority=sort.priority,
            before=decoded(sort.before),
            project=sort.project,
            person=sort.person,
            weight=weight,
        )


def settle(rows: Rows) -> Settled:
    """Changes `rows.sightings` in place."""
    index = _SightingsByItem(rows)
    words, loose = [], []
    deeds: defaultdict[int, list[Act]] = defaultdict(list)
    for act in without_copies(rows.acts):
        (words if act.type in WORDS else deeds[act.item] if act.item else loose).append(act)
    acted = list(_spoken(words, index))
    decided = [(as_item(act, short_id(str(act.key))), act) for act in net_of_restores(loose)]
    for item, acts in deeds.items():
        sightings = index.take(item)
        if len(acts) == 1 and not sightings:
            decided.append((as_item(acts[0], item_id(item, acts[0].sender)), acts[0]))
        else:
            decided += settled(acts + [index.as_act(row) for row in sightings])
    return Settled(rows, acted + _in_units(decided), index.remaining())


def _spoken(words: Sequence[Act], index: "_SightingsByItem") -> Iterator[Item]:
    said = set()
    for act in sorted(words):
        if act.item:
            saying = (act.item, act.type, act.id, int(act.time), act.text, act.before, act.after)
            if saying in said:
                continue
            said.add(saying)
            if rows := index.rows(act.item):
                known = [row for row in map(index.as_act, rows) if senders_agree(row, act)]
                act = completed(act, in_order([*known, act]))
        shared = act.item or act.thread
        unit = short_id(f"{shared}\0{act.project}") if shared else ""
        yield as_item(act, short_id(str(act.key)), unit)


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


class _SightingsByItem:
    """Finds an item's sightings. Most items have one, which is given no list of its own."""

    def __init__(self, rows: Rows) -> None:
        self._seen, self._whos, self._sorts = rows.sightings, rows.whos, rows.sorts
        self._blends: Memo[tuple[int, ...], int] = Memo(self._blend)
        items = self._seen.item
        self._last = dict(zip(items, count()))
        self._earlier: defaultdict[int, list[int]] = defaultdict(list)
        if len(self._last) < len(items):
            for row in compress(count(), map(ne, map(self._last.__getitem__, items), count())):
                self._earlier[items[row]].append(row)

    def rows(self, item: int) -> list[int]:
        return [*self._earlier.get(item, ()), self._last[item]] if item in self._last else []

    def take(self, item: int) -> list[int]:
        if item not in self._last:
            return []
        return [*self._earlier.pop(item, ()), self._last.pop(item)]

    def as_act(self, row: int) -> Act:
        seen = self._seen
        who, sort = self._whos[seen.who[row]], self._sorts[seen.sort[row]]
        turn = _LAST_TURN if sort.type == "kept" else -1
        identity = (seen.key[row], 0, seen.item[row], 0, turn, sort.type)
        when = (str(seen.serial[row] or ""), seen.time[row])
        what = (seen.subject[row], "", *who, sort.source, sort.kind, sort.tool, sort.priority)
        return Act(
            *identity,
            *when,
            *what,
            sort.before,
            "",
            "",
            sort.project,
            "",
            "",
            sort.person,
            "",
            False,
        )

    def remaining(self) -> list[int]:
        """One row for each item that was not taken."""
        folded = []
        for item, rows in self._earlier.items():
            rows.append(self._last.pop(item))
            folded += map(self._folded, self._by_sender(rows))
        return [*self._last.values(), *folded]

    def _by_sender(self, rows: list[int]) -> Iterable[list[int]]:
        """Two ledgers can use one item id; their senders tell them apart."""
        who = self._seen.who
        keys = {who[row] for row in rows}
        if len(keys) == 1:
            return [rows]
        whos = self._whos
        ranked = sorted(keys, key=lambda key: (fullest(whos[key]), key), reverse=True)
        groups = defaultdict(list)
        for row in rows:
            who[row] = next(key for key in ranked if senders_agree(whos[key], whos[who[row]]))
            groups[who[row]].append(row)
        return groups.values()

    def _folded(self, rows: list[int]) -> int:
        """Write what the rows say together into the latest of them."""
        seen = self._seen
        rows.sort(key=lambda row: (seen.time[row], seen.serial[row], seen.key[row]), reverse=True)
        last = rows[0]
        seen.sort[last] = self._blends[tuple(dict.fromkeys([seen.sort[row] for row in rows]))]
        if not seen.subject[last]:
            seen.subject[last] = next(filter(None, (seen.subject[row] for row in rows)), "")
        return last

    def _blend(self, newest_first: tuple[int, ...]) -> int:
        sorts = [self._sorts[key] for key in newest_first]
        blend = Sort(*(next(filter(None, values), "") for values in zip(*sorts, strict=True)))
        if any(sort.type == "kept" for sort in sorts):
            blend = blend._replace(type="kept")
        self._sorts[key := digest("\0".join(blend))] = blend
        return key
