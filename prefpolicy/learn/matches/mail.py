"""List the groups of messages that a rule could be about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.domains import host_of, organisations
from prefpolicy.learn.matches.learner import Finding
from prefpolicy.learn.matches.odds import SHORT_EXPORT
from prefpolicy.learn.matches.subjects import SubjectPattern, find_patterns
from prefpolicy.learn.matches.table import ItemGroup, Sort, Table, Tally, sample
from prefpolicy.policy.match import TEXT_FIELDS, Match, casefold
from prefpolicy.policy.rule import TRIAGE
from prefpolicy.store.item import Evidence, Item

#: A group with a smaller share of corrected items is not looked into.
_LEAST_RATE = 0.12
#: Subject patterns are looked for in this many corrections, and so many are counted in full.
_SAMPLE, _MAX_PATTERNS = 2000, 300
#: A rule names a domain of at most this many labels.
_MAX_LABELS = 6


def mail_table(evidence: Evidence) -> Table:
    corrected = [item for item in evidence.corrected if item.outcome in TRIAGE]
    # Approved tool calls and chat say nothing about how often mail is corrected.
    uncorrected = [
        item
        for item in evidence.uncorrected
        if item.sender or (not item.tool and (item.subject or item.kind))
    ]
    return Table(corrected, uncorrected, is_mail=True)


def merge_contained(findings: Sequence[Finding]) -> list[Finding]:
    """Give a ready rule's corrections to the next wider ready rule, if that has the same action."""
    merged = {each.group: each for each in findings}
    ready = [each.group for each in findings if not each.objection]
    ready.sort(key=lambda group: len(group.rows))
    # Most rules are about a whole sender, and no other sender's rule contains those.
    across_senders = [group for group in ready if not group.match.sender]
    for group in ready:
        others = across_senders if group.sort is Sort.SENDER else ready
        wider = next((each for each in others if each in merged and _contains(each, group)), None)
        if wider and wider.action == group.action:
            support = merged[wider].support | merged.pop(group).support
            merged[wider] = merged[wider]._replace(support=support)
    return list(merged.values())


def _contains(wide: ItemGroup, narrow: ItemGroup) -> bool:
    """Whether it does so by its conditions, and not only in this export."""
    if wide is narrow or not narrow.rows <= wide.rows:
        return False
    # The least that is known of an item which `narrow` matches.
    known = (name for name in TEXT_FIELDS if name not in ("sender", "domain"))
    fields = {name: getattr(narrow.match, name) for name in known}
    senders = narrow.match.senders or [f"anyone@{narrow.match.domain}"]
    items = (Item("", "seen", sender=sender, **fields) for sender in senders)
    return all(map(wide.match.applies_to, items))


class _Circumstances(NamedTuple):
    """The fields of a message that have few values."""

    source: str
    kind: str
    channel: str
    addressing: str
    linked: str


class MailGroups:
    """Finds the groups with three corrections that no past rule has taken."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._addresses = table.by("sender")
        alike = defaultdict(list)
        for row, fields in enumerate(map(attrgetter(*_Circumstances._fields), table.items)):
            alike[fields].append(row)
        self._alike = {_Circumstances(*fields): rows for fields, rows in alike.items()}
        # For each folded sender that is linked to others: all of them, as `Match.sender`.
        links = [each.linked for each in self._alike if each.linked]
        latest = {casefold(sender): link for link in links for sender in link.split("\t")}
        self._people = {
            sender: "\t".join(each for each in link.split("\t") if latest[casefold(each)] == link)
            for sender, link in latest.items()
        }

    def find(self) -> Iterator[ItemGroup]:
        for action in TRIAGE:
            rows = sorted(self._table.corrected_to[action] - self._table.taken)
            if len(rows) >= THRESHOLD:
                yield from self._senders(action, rows)
                yield from self._domains(action)
                yield from self._subjects(action, rows)
                for match, (sort, kind) in self._kinds.items():
                    yield from self._group(match, action, kind, sort)

    def by_sender(self, rows: Iterable[int]) -> dict[str, list[int]]:
        """`rows` by folded `Match.sender`. A person's linked senders count as one."""
        found, senders = defaultdict(list), self._senders_of_corrections
        for row in rows:
            found[senders[row]].append(row)
        return found

    @cached_property
    def _senders_of_corrections(self) -> list[str]:
        count = len(self._table.corrections)
        senders = [""] * count
        for address, rows in self._addresses.items():
            person = casefold(self._people.get(address, address))
            for row in rows:
                if row < count:
                    senders[row] = person
        return senders

    def of_sender(self, action: str, row: int) -> ItemGroup:
        """All the mail of whoever sent `row`."""
        sender = self._table.items[row].sender
        match = Match(sender=self._people.get(casefold(sender), sender))
        return self._table.group(match, action, self._rows_of(casefold(match.sender)), Sort.SENDER)

    def _rows_of(self, person: str) -> list[int]:
        return [row for each in person.split("\t") for row in self._addresses.get(each, ())]

    def _tally(self, action: str, rows: Collection[int]) -> Tally:
        """A quick one, which counts each correction of a bulk action."""
        hits = len(self._table.corrected_to[action].intersection(rows))
        return Tally(hits, sum(map(self._table.weights(action).__getitem__, rows)) - hits)

    def _group(
        self, match: Match, action: str, rows: Collection[int], sort: Sort
    ) -> Iterator[ItemGroup]:
        """Nothing if it has too few corrections to be worth a look."""
        tally = self._tally(action, rows)
        if tally.hits >= THRESHOLD and tally.rate >= _LEAST_RATE:
            yield self._table.group(match, action, rows, sort)

    def _senders(self, action: str, rows: Iterable[int]) -> Iterator[ItemGroup]:
        """Each sender, and their mail in one channel or with one addressing."""
        has_places = any(each.channel or each.addressing for each in self._alike)
        for sender, corrected in self.by_sender(rows).items():
            if sender and len(corrected) >= THRESHOLD:
                if self._tally(action, self._rows_of(sender)).rate >= _LEAST_RATE:
                    yield self.of_sender(action, corrected[0])
                if has_places:
                    yield from self._places(self.of_sender(action, corrected[0]))

    def _places(self, sender: ItemGroup) -> Iterator[ItemGroup]:
        for field in ("addressing", "channel"):
            parts = defaultdict(list)
            for row in sender.rows:
                parts[getattr(self._table.items[row], field)].append(row)
            for value, part in sorted(parts.items()):
                if value and self._spares_misses(sender, part):
                    match = replace(sender.match, **{field: value})
                    yield from self._group(match, sender.action, part, Sort.SENDER_PART)

    def _spares_misses(self, sender: ItemGroup, part: Collection[int]) -> bool:
        """Whether some of the sender's mail outside `part` went another way."""
        outside = sender.rows.difference(sender.agreeing, part, self._table.outdated)
        return any(map(self._table.weights(sender.action).__getitem__, outside))

    @cached_property
    def _members(self) -> dict[str, list[list[int]]]:
        """For each domain with several senders, the rows of each. The narrowest come first."""
        at_host, members = defaultdict(list), defaultdict[str, list[list[int]]](list)
        for address, rows in self._addresses.items():
            at_host[host_of(address)].append(rows)
        for host, senders in at_host.items():
            labels = host.split(".")[-_MAX_LABELS:]
            for start in range(len(labels) - 1):
                members[".".join(labels[start:])] += senders
        shared = [domain for domain, senders in members.items() if len(senders) > 1]
        return {domain: members[domain] for domain in sorted(shared, key=lambda d: -d.count("."))}

    def _domains(self, action: str) -> Iterator[ItemGroup]:
        """Each domain whose corrections are not all due to one sender."""
        corrected = self._table.corrected_to[action] - self._table.taken
        for domain, senders in self._members.items():
            counts = [len(corrected.intersection(rows)) for rows in senders]
            if sum(counts) < THRESHOLD or sum(counts) == max(counts):
                continue
            top = senders[counts.index(max(counts))]
            others = [row for rows in senders if rows is not top for row in rows]
            if self._tally(action, others).rate < _LEAST_RATE:
                continue
            # A shared provider may lie below the domain, as users.noreply.github.com does.
            hosts = {host_of(casefold(self._table.items[rows[0]].sender)) for rows in senders}
            if domain in organisations(domain) and all(map(organisations, hosts)):
                yield from self._group(Match(domain=domain), action, top + others, Sort.DOMAIN)

    def _subjects(self, action: str, rows: Sequence[int]) -> Iterator[ItemGroup]:
        """Each subject pattern across senders, and within each sender who has three of it."""
        table = self._table
        sampled = sample(rows, _SAMPLE)
        uncorrected = range(len(table.corrections), len(table.items))
        # Counting a pattern reads every subject, so a sample first shows if that is worth it.
        others = "\n".join(
            casefold(table.items[row].subject) for row in sample(uncorrected, _SAMPLE)
        )
        scale = table.untouched / _SAMPLE * len(sampled) / len(rows)
        # A pattern that one sample lacks may still have uncorrected items, and three in the other
        # sample are often chance.
        least = max(scale / 2, THRESHOLD if len(sampled) == len(rows) else 2 * THRESHOLD)
        counted, of_sender = 0, dict[str, ItemGroup]()
        for pattern in find_patterns({row: table.items[row].subject for row in sampled}):
            # Without other mail to compare with, a phrase needs two words and five corrections.
            is_weak = len(pattern.rows) < 5 or " " not in pattern.text.strip("* ")
            if pattern.sort is Sort.PHRASE and is_weak and not uncorrected:
                continue
            senders = self.by_sender(pattern.rows)
            for sender, corrected in senders.items():
                if sender and len(corrected) >= THRESHOLD:
                    if sender not in of_sender:
                        of_sender[sender] = self.of_sender(action, corrected[0])
                    yield from self._within_sender(of_sender[sender], pattern)
            if counted == _MAX_PATTERNS or (len(senders) == 1 and "" not in senders):
                continue
            seen = others.count(max(casefold(pattern.text).split("*"), key=len))
            if len(uncorrected) <= _SAMPLE or len(pattern.rows) >= max(least, 0.2 * scale * seen):
                counted += 1
                match = Match(subject=pattern.text)
                yield from self._group(match, action, table.matching(match), pattern.sort)

    def _within_sender(self, sender: ItemGroup, pattern: SubjectPattern) -> Iterator[ItemGroup]:
        table = self._table
        part = table.with_subject(pattern.text, sender.rows)
        # In a long export of corrections alone, the sender's other mail may just be unseen.
        is_unseen = not table.untouched and len(table.corrections) > SHORT_EXPORT
        # But a tag or a fixed subject that all their mail has only says again who sent it.
        if pattern.sort is Sort.TAG or "*" not in pattern.text:
            is_unseen &= len(part) < len(sender.rows)
        if is_unseen or self._spares_misses(sender, part):
            match = replace(sender.match, subject=pattern.text)
            sort = Sort.PHRASE if pattern.sort is Sort.PHRASE else Sort.SENDER_PART
            yield from self._group(match, sender.action, part, sort)

    @cached_property
    def _kinds(self) -> dict[Match, tuple[Sort, list[int]]]:
        """Each channel and addressing, and each addressing and kind within a source."""
        kinds, spelling = dict[Match, tuple[Sort, list[int]]](), dict[Match, Match]()
        # Without its source, a match applies to all sources.
        has_sources = any(each.source for each in self._alike)
        for (source, kind, channel, addressing, _), rows in self._alike.items():
            is_chat = source not in ("", "email", "mail")
            for is_given, match, sort in (
                (channel, Match(channel=channel), Sort.CHANNEL if is_chat else Sort.BROAD),
                (source and addressing, Match(source=source, addressing=addressing), Sort.BROAD),
                (addressing, Match(addressing=addressing), Sort.BROAD),
                (kind and (source or not has_sources), Match(source=source, kind=kind), Sort.BROAD),
            ):
                if is_given:
                    first = spelling.setdefault(match.folded(), match)
                    kinds.setdefault(first, (sort, []))[1].extend(rows)
        # A folder or an addressing that all the mail has sets none of it apart.
        return {
            match: (sort, rows)
            for match, (sort, rows) in kinds.items()
            if match.kind or sort is Sort.CHANNEL or len(rows) < len(self._table.items)
        }
