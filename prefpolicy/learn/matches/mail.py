"""List the groups of messages that a rule could be about."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.domains import host_of, organisations
from prefpolicy.learn.matches.odds import SHORT_EXPORT
from prefpolicy.learn.matches.subjects import SubjectPattern, find_patterns
from prefpolicy.learn.matches.table import ItemGroup, Sort, Table, sample
from prefpolicy.policy.match import Match, fits, fold
from prefpolicy.policy.rule import TRIAGE
from prefpolicy.store.item import Evidence

#: A group with a smaller share of corrected items is not looked into.
_LEAST_RATE = 0.12
#: Subject patterns are looked for in this many corrections, and so many are counted in full.
_SAMPLE, _MAX_PATTERNS = 2000, 300


def mail_table(evidence: Evidence) -> Table:
    corrected = [item for item in evidence.corrected if item.outcome in TRIAGE]
    # Approved tool calls and chat say nothing about how often mail is corrected.
    uncorrected = [
        item
        for item in evidence.uncorrected
        if item.sender or (not item.tool and (item.subject or item.kind))
    ]
    return Table(corrected, uncorrected, is_mail=True)


class MailGroups:
    """Finds the groups with three corrections that no past rule has taken."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._addresses = table.by("sender")
        # For each folded sender that is linked to others: all of them, as `Match.sender`.
        links = [table.items[rows[-1]].linked for rows in table.by("linked").values()]
        latest = {fold(sender): link for link in links for sender in link.split("\t")}
        self._people = {
            sender: "\t".join(each for each in link.split("\t") if latest[fold(each)] == link)
            for sender, link in latest.items()
        }
        self._sources: dict[tuple[str, str], dict[str, list[int]]] = {}
        self._at_host: dict[str, list[str]] = defaultdict(list)
        for address in self._addresses:
            self._at_host[host_of(address)].append(address)

    def find(self) -> Iterator[ItemGroup]:
        for action in TRIAGE:
            rows = sorted(self._table.corrected_to[action] - self._table.taken)
            if len(rows) >= THRESHOLD:
                senders = self.by_sender(rows)
                yield from self._senders(action, senders)
                yield from self._domains(action, senders)
                yield from self._subjects(action, rows)
                yield from self._kinds(action)

    def by_sender(self, rows: Iterable[int]) -> dict[str, list[int]]:
        """`rows` by folded `Match.sender`. A person's linked senders count as one."""
        found = defaultdict(list)
        for row in rows:
            sender = fold(self._table.items[row].sender)
            found[fold(self._people[sender]) if sender in self._people else sender].append(row)
        return found

    def of_sender(self, action: str, row: int) -> ItemGroup:
        """All the mail of whoever sent `row`."""
        sender = self._table.items[row].sender
        match = Match(sender=self._people.get(fold(sender), sender))
        return self._table.group(match, action, self._rows_of(fold(match.sender)), Sort.SENDER)

    def _rows_of(self, person: str) -> list[int]:
        return [row for each in person.split("\t") for row in self._addresses.get(each, ())]

    def _could_qualify(self, action: str, hits: int, rows: Collection[int]) -> bool:
        weights = self._table.weights(action)
        return hits >= THRESHOLD and hits >= _LEAST_RATE * sum(map(weights.__getitem__, rows))

    def _group(
        self, match: Match, action: str, rows: Collection[int], sort: Sort
    ) -> Iterator[ItemGroup]:
        hits = self._table.corrected_to[action].intersection(rows)
        if self._could_qualify(action, len(hits), rows):
            yield self._table.group(match, action, rows, sort)

    def _senders(self, action: str, senders: dict[str, list[int]]) -> Iterator[ItemGroup]:
        """Each sender, and their mail in one channel or with one addressing."""
        table = self._table
        fields = [field for field in ("addressing", "channel") if table.by(field)]
        for sender, corrected in senders.items():
            if not sender or len(corrected) < THRESHOLD:
                continue
            rows = self._rows_of(sender)
            if self._could_qualify(action, len(corrected), rows):
                yield self.of_sender(action, corrected[0])
            for field in fields:
                whole = self.of_sender(action, corrected[0])
                for value, part in self._split(rows, field).items():
                    if value and self._spares_misses(whole, part):
                        match = replace(whole.match, **{field: value})  # type: ignore[arg-type]
                        yield from self._group(match, action, part, Sort.SENDER_PART)

    def _spares_misses(self, whole: ItemGroup, part: Collection[int]) -> bool:
        """Whether some of the sender's mail outside `part` went another way."""
        return not set(self._table.missed(whole)).issubset(part)

    def _split(self, rows: Iterable[int], field: str) -> dict[str, list[int]]:
        """`rows` by one field, as the first of them spells it."""
        spelled, parts = defaultdict(list), dict[str, tuple[str, list[int]]]()
        for row in rows:
            spelled[getattr(self._table.items[row], field)].append(row)
        for value, part in spelled.items():
            parts.setdefault(fold(value), (value, []))[1].extend(part)
        return dict(parts.values())

    def _by_source(self, field: str, value: str) -> dict[str, list[int]]:
        if (field, value) not in self._sources:
            self._sources[field, value] = self._split(self._table.by(field)[value], "source")
        return self._sources[field, value]

    def _domains(self, action: str, senders: dict[str, list[int]]) -> Iterator[ItemGroup]:
        """Each domain at which two or more senders were corrected, the narrowest first."""
        hosts = Counter(host_of(each) for person in senders for each in person.split("\t"))
        del hosts[""]
        if hosts.total() < 2:
            return
        addresses, corrected = defaultdict[str, list[str]](list), Counter[str]()
        for host, members in self._at_host.items():
            labels = host.split(".")[-6:]
            for domain in (".".join(labels[start:]) for start in range(len(labels) - 1)):
                addresses[domain] += members
                corrected[domain] += hosts[host]
        for domain in sorted(addresses, key=lambda domain: -domain.count(".")):
            if corrected[domain] > 1:
                rows = [row for each in addresses[domain] for row in self._addresses[each]]
                found = self._group(Match(domain=domain), action, rows, Sort.DOMAIN)
                yield from (group for group in found if domain in organisations(domain))

    def _subjects(self, action: str, rows: Sequence[int]) -> Iterator[ItemGroup]:
        """Each subject pattern across senders, and within each sender who has three of it."""
        table = self._table
        sampled = sample(rows, _SAMPLE)
        patterns = find_patterns({row: table.items[row].subject for row in sampled})
        # Counting a pattern reads every subject, so a sample first shows if that is worth it.
        others = sample(range(len(table.corrections), len(table.items)), _SAMPLE)
        text = "\n".join(fold(table.items[row].subject) for row in others)
        scale = table.untouched / (len(others) or 1) * len(sampled) / len(rows)
        counted, is_sampled = 0, len(table.items) - len(table.corrections) > _SAMPLE
        for pattern in patterns:
            # Without other mail to compare with, a phrase needs two words and five corrections.
            is_weak = len(pattern.rows) < 5 or " " not in pattern.text.strip("* ")
            if pattern.sort is Sort.PHRASE and is_weak and not others:
                continue
            senders = self.by_sender(pattern.rows)
            for sender, corrected in senders.items():
                if sender and len(corrected) >= THRESHOLD:
                    yield from self._within_sender(self.of_sender(action, corrected[0]), pattern)
            if counted == _MAX_PATTERNS or (len(senders) == 1 and "" not in senders):
                continue
            seen = text.count(max(fold(pattern.text).split("*"), key=len))
            # A pattern that the sample lacks may still have a few uncorrected items.
            if not is_sampled or len(pattern.rows) >= scale * max(0.5, _LEAST_RATE * seen):
                counted += 1
                match = Match(subject=pattern.text)
                yield from self._group(match, action, table.matching(match), pattern.sort)

    def _within_sender(self, whole: ItemGroup, pattern: SubjectPattern) -> Iterator[ItemGroup]:
        table, folded = self._table, fold(pattern.text)
        part = [row for row in whole.rows if fits(folded, fold(table.items[row].subject))]
        # In a long export of corrections alone, the sender's other mail may just be unseen.
        is_unseen = not table.untouched and len(table.corrections) > SHORT_EXPORT
        if is_unseen or self._spares_misses(whole, part):
            sort = Sort.PHRASE if pattern.sort is Sort.PHRASE else Sort.SENDER_PART
            yield from self._group(
                replace(whole.match, subject=pattern.text), whole.action, part, sort
            )

    def _kinds(self, action: str) -> Iterator[ItemGroup]:
        """Each channel, and each addressing and kind within a source."""
        table = self._table
        for field in ("channel", "addressing", "kind"):
            for value, rows in table.by(field).items():
                if field != "kind" and len(rows) == len(table.items):
                    continue
                if len(table.corrected_to[action].intersection(rows)) < THRESHOLD:
                    continue
                first = table.items[rows[0]]
                match = Match(**{field: getattr(first, field)})
                if field == "channel":
                    is_folder = first.source in ("", "email", "mail")
                    yield from self._group(
                        match, action, rows, Sort.BROAD if is_folder else Sort.CHANNEL
                    )
                    continue
                sources = self._by_source(field, value)
                for source, part in sources.items():
                    if source or len(sources) == 1:
                        yield from self._group(
                            replace(match, source=source), action, part, Sort.BROAD
                        )
                if field == "addressing" and len(sources) > 1:
                    yield from self._group(match, action, rows, Sort.BROAD)
