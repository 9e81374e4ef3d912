"""List the groups of messages that a rule could be about.

A long export is sampled to find subject patterns, and only the commonest are counted in full. So a
rare one may be missed until the commoner ones have become rules.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.domains import host_of, organisations
from prefpolicy.learn.matches.subjects import find_patterns
from prefpolicy.learn.matches.table import Feature, ItemGroup, Table, sample
from prefpolicy.policy.match import Match, casefold
from prefpolicy.policy.rule import TRIAGE
from prefpolicy.store.item import Evidence

#: A group in which a smaller share of the items was corrected is not listed.
_MIN_RATE = 0.12
#: A long export is first looked at in samples of this size. So many subject patterns are counted.
_SAMPLE, _MAX_PATTERNS = 2000, 300
#: What a sample shows to have more uncorrected items than this for each correction is not counted.
_MAX_MISSES = 4
_LONG_EXPORT = 5 * _SAMPLE

#: A message's source, kind, channel and addressing: the fields that have few values.
Place = tuple[str, str, str, str]
_PLACE = attrgetter("source", "kind", "channel", "addressing")


def mail_table(evidence: Evidence, quotes: Mapping[str, str]) -> Table:
    corrected = [item for item in evidence.corrected if item.outcome in TRIAGE]
    # Approved tool calls and chat say nothing about how often mail is corrected.
    uncorrected = [
        item
        for item in evidence.uncorrected
        if item.sender or (not item.tool and (item.subject or item.kind))
    ]
    return Table(corrected, uncorrected, is_mail=True, quotes=quotes)


class MailGroups:
    """Finds the groups with three corrections that no past rule has taken."""

    def __init__(self, table: Table) -> None:
        self._table = table
        corrected = table.items[: len(table.corrections)]
        links = dict.fromkeys(filter(None, map(attrgetter("linked"), corrected)))
        latest = {casefold(sender): link for link in links for sender in link.split("\t")}
        #: For each lower-case sender that is linked to others: all of them, as `Match.sender`.
        self._people = {
            sender: "\t".join(each for each in link.split("\t") if latest[casefold(each)] == link)
            for sender, link in latest.items()
        }
        #: For each correction: its lower-case sender, and that sender with those linked to it.
        self._addresses = [casefold(item.sender) for item in corrected]
        people = {sender: casefold(linked) for sender, linked in self._people.items()}
        self._senders = list(map(people.get, self._addresses, self._addresses))

    def find(self) -> Iterator[ItemGroup]:
        for action in TRIAGE:
            rows = sorted(self._table.corrected_to[action] - self._table.taken)
            if len(rows) >= THRESHOLD:
                places = Counter(map(_PLACE, self._table.items_at(rows)))
                yield from self._by_sender(action, rows, places)
                yield from self._by_domain(action, rows)
                yield from self._by_subject(action, rows)
                yield from self._by_place(action, places)

    def per_sender(self, rows: Iterable[int], least: int = THRESHOLD) -> dict[str, list[int]]:
        """The corrected `rows` of each sender who has `least`. Linked senders count as one."""
        found, senders = defaultdict(list), self._senders
        for row in rows:
            found[senders[row]].append(row)
        return {sender: own for sender, own in found.items() if sender and len(own) >= least}

    def sender_group(self, action: str, row: int) -> ItemGroup:
        """All the mail of whoever sent `row`."""
        table = self._table
        match = Match(sender=self._people.get(self._addresses[row], table.items[row].sender))
        return table.group(match, action, table.matching(match), Feature.SENDER)

    def _by_sender(
        self, action: str, rows: Sequence[int], places: Counter[Place]
    ) -> Iterator[ItemGroup]:
        """Each sender, and their mail in one channel or with one addressing."""
        table = self._table
        weights = table.sender_weights(action)
        has_parts = any(channel or addressing for _, _, channel, addressing in places)
        for sender, own in self.per_sender(rows).items():
            if len(own) >= _MIN_RATE * sum(weights.get(each, 0) for each in sender.split("\t")):
                yield self.sender_group(action, own[0])
            for field in ("addressing", "channel") if has_parts else ():
                for value, count in Counter(map(attrgetter(field), table.items_at(own))).items():
                    if value and count >= THRESHOLD:
                        yield from self._part(action, own[0], Feature.SENDER_PART, {field: value})

    def _part(
        self, action: str, row: int, feature: Feature, condition: dict[str, Any]
    ) -> Iterator[ItemGroup]:
        """The sender of `row` with one more condition, if that spares mail that went otherwise."""
        table, sender = self._table, self.sender_group(action, row)
        match, missed = replace(sender.match, **condition), frozenset(table.missed(sender))
        if table.matching(match, missed) != missed:
            yield from self._group(match, action, feature)

    def _by_domain(self, action: str, rows: Sequence[int]) -> Iterator[ItemGroup]:
        """Each organisation whose corrections are not all due to one sender, narrowest first."""
        table = self._table
        weights = table.sender_weights(action)
        counts = Counter(map(self._addresses.__getitem__, rows))
        domains = (domain for domain in table.senders_at if "." in domain)
        for domain in sorted(domains, key=lambda domain: -domain.count(".")):
            senders = table.senders_at[domain]
            others = sorted(senders, key=counts.__getitem__)[:-1]
            hits = sum(map(counts.__getitem__, others))
            if not hits or hits < _MIN_RATE * sum(map(weights.__getitem__, others)):
                continue
            # A shared provider may lie below the domain, as users.noreply.github.com does.
            hosts = set(map(host_of, senders))
            if domain in organisations(domain) and all(map(organisations, hosts)):
                yield from self._group(Match(domain=domain), action, Feature.DOMAIN)

    def _by_subject(self, action: str, rows: Sequence[int]) -> Iterator[ItemGroup]:
        """Each subject pattern across senders, and within each sender who has three of it."""
        table, counted = self._table, 0
        sampled = sample(rows, _SAMPLE)
        for text, own, feature in find_patterns({row: table.items[row].subject for row in sampled}):
            is_phrase = feature is Feature.PHRASE
            # Without other mail to compare with, a phrase needs two words and five corrections.
            if is_phrase and not table.untouched and (len(own) < 5 or " " not in text.strip("* ")):
                continue
            senders = self.per_sender(own).values()
            for row, *_ in senders:
                part = Feature.PHRASE if is_phrase else Feature.SENDER_PART
                yield from self._part(action, row, part, {"subject": text})
            if counted == _MAX_PATTERNS or [*map(len, senders)] == [len(own)]:
                continue
            # Of so many patterns, some gain three corrections in a sample, or lose three misses.
            hits = len(own) if sampled is rows else (len(own) - THRESHOLD) * len(rows) / _SAMPLE
            hits -= THRESHOLD * table.untouched / _SAMPLE / _MAX_MISSES
            if self._is_worth_counting(match := Match(subject=text), action, hits):
                counted += 1
                yield from self._group(match, action, feature)

    def _by_place(self, action: str, places: Counter[Place]) -> Iterator[ItemGroup]:
        """Each channel and addressing, and each addressing and kind within a source."""
        hits, chats = Counter[Match](), set()
        for (source, kind, channel, addressing), count in places.items():
            matches = {
                Match(channel=channel): channel,
                Match(source=source, addressing=addressing): addressing,
                Match(addressing=addressing): addressing,
                # Without its source, a match applies to all sources.
                Match(source=source, kind=kind): kind and (source or not self._table.by("source")),
            }
            hits.update({match: count for match, is_given in matches.items() if is_given})
            if source not in ("", "email", "mail"):
                chats.add(Match(channel=channel))
        for match in {each.folded(): each for each in hits}.values():
            if not self._is_worth_counting(match, action, hits[match]):
                continue
            feature = Feature.CHANNEL if match in chats else Feature.BROAD
            for group in self._group(match, action, feature):
                # A folder or an addressing that all the mail has sets none of it apart.
                if match.kind or match in chats or len(group.rows) < len(self._table.items):
                    yield group

    def _group(self, match: Match, action: str, feature: Feature) -> Iterator[ItemGroup]:
        """The group, unless it has too few corrections."""
        table = self._table
        group = table.group(match, action, table.matching(match), feature)
        if len(group.agreeing) >= max(THRESHOLD, _MIN_RATE * table.weight(action, group.rows)):
            yield group

    def _is_worth_counting(self, match: Match, action: str, hits: float) -> bool:
        """Counting reads every item, so a sample of the uncorrected ones is asked first."""
        if len(self._table.items) <= _LONG_EXPORT:
            return True
        probe = self._uncorrected_sample
        scale = (len(self._table.items) - len(self._table.corrections)) / (len(probe.items) or 1)
        return hits > 0 and scale * probe.weight(action, probe.matching(match)) < _MAX_MISSES * hits

    @cached_property
    def _uncorrected_sample(self) -> Table:
        table = self._table
        rows = sample(range(len(table.corrections), len(table.items)), _SAMPLE)
        return Table((), table.items_at(rows), is_mail=True, quotes={})
