"""A simulated inbox, and a simulated person who corrects an agent's handling of it."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from prefpolicy.store.item import UNCORRECTED, Evidence, Item

FIRST_NAMES = "Ada Bo Cyd Dee Eli Fay Gus Hal Ivy Jo Kit Lou Max Nia Oz Pia Quin Ray Sol Tia"
VOCABULARY = """
    agenda api approval audit backlog branch budget cache campaign client contract cost crash data
    deadline demo design docs draft estimate feature feedback forecast goals hiring idea incident
    install interview issue kernel launch legal lunch meeting memory metrics migration network
    notes offer onboarding outage patch payroll plan policy pricing problem proposal release
    renewal report request results risk roadmap sales schedule security server slides status
    strategy support survey sync team testing timeline training travel update upgrade vendor
"""
OPENERS = ("", "", "", "", "Question about", "Notes on", "Help with", "Update on", "New", "Your")
PROVIDERS = ("gmail.com", "gmail.com", "gmail.com", "yahoo.com", "outlook.com", "yahoo.co.uk")
TEMPLATES = (
    "Build {number} passed",
    "Build {number} failed",
    "Weekly digest for {date}",
    "Invoice INV-{number} is ready",
    "Your order #{number} has shipped",
    "Invitation: {words} @ {date}",
    "{name} commented on {words}",
    "Deploy {hash} finished in {number}s",
    "Security alert for your account",
    "Timesheet reminder: week {number}",
    "{name} shared a document with you",
    "Backup report {date}",
)
MARKS = ("FAILED", "urgent")
START = datetime(2026, 1, 1)
ACTIONS = ("ignore", "ignore", "ignore", "priority:low", "priority:high")
NAMES, WORDS = FIRST_NAMES.split(), VOCABULARY.split()
#: An address and its company, which is empty at a shared provider.
Person = tuple[str, str]


@dataclass(frozen=True)
class World:
    """The shape of an inbox and the manner of its owner."""

    items: int = 5000
    #: How many further items the rules are scored on.
    held_out: int = 3000
    senders: int = 900
    #: How steeply mail gathers on a few senders: the exponent of a Zipf law.
    skew: float = 0.9
    #: The share of senders who work at the largest company.
    colleagues: float = 0.15
    list_share: float = 0.2
    tastes: tuple[str, ...] = ("sender", "sender", "domain", "tag", "template", "sender+template")
    #: Whether an item may fall under two tastes; the earlier one then decides.
    overlap: bool = False
    follows: float = 0.85
    noise: float = 0.03
    noise_actions: tuple[str, ...] = ACTIONS
    #: The outcomes that uncorrected items are exported with; none for corrections alone.
    uncorrected: tuple[str, ...] = ("seen", "kept")
    #: Whether items have a channel and an addressing, and some are posts in chat.
    channels: bool = False
    #: How many of the tastes have an exception: a marked subject, or one sender of several.
    exceptions: int = 0
    #: How many of the tastes change midway. In turn: to another action, begun, and given up.
    changes: int = 0
    #: The export ends at a number of corrections in this range, if one is given.
    corrections: range | None = None


class Mail(NamedTuple):
    sender: str
    subject: str
    source: str = "email"
    kind: str = "action"
    #: What the generator knows and the learner does not.
    company: str = ""
    tag: str = ""
    template: str = ""
    mark: str = ""
    #: The learner sees these too.
    channel: str = ""
    addressing: str = ""


class Taste(NamedTuple):
    #: What the person wants in the end; None for a taste that was given up.
    action: str | None
    #: Reads the fields of `Mail` that it is about, which must equal `value`.
    key: Callable[[Mail], object]
    value: object
    unless: "Taste | None" = None
    #: For the share `until` of the export, they wanted this instead.
    former: str | None = None
    until: float = 0

    def applies(self, mail: Mail) -> bool:
        return self.key(mail) == self.value and not (self.unless and self.unless.applies(mail))


class Inbox:
    """Draws mail from a fixed population of people, robots and lists."""

    def __init__(self, world: World, rng: random.Random) -> None:
        self.world, self.rng = world, rng
        self.people = [self._person(number) for number in range(world.senders)]
        self.popularity = list(
            accumulate((rank + 2) ** -world.skew for rank in range(world.senders))
        )
        self.lists = {f"[{word}-list]": self._some_people(80) for word in rng.sample(WORDS, 6)}
        self.robots = {template: self._robots(template) for template in TEMPLATES}
        #: By tag, each thread's subject and writers.
        self.threads: dict[str, list[tuple[str, list[Person]]]] = defaultdict(list)

    def draw(self) -> Mail:
        rng, chance = self.rng, self.rng.random()
        tag = template = ""
        if chance < self.world.list_share:
            tag = rng.choices(list(self.lists), [6, 4, 3, 2, 1, 1])[0]
            (sender, company), subject = self._conversation(rng.choice(self.lists[tag]), tag)
        elif chance < self.world.list_share + 0.25:
            template = rng.choice(TEMPLATES)
            sender, company = rng.choice(self.robots[template])
            subject = self._as_reply(self._fill(template), 0.08)
        else:
            (sender, company), subject = self._conversation(self._some_people(1)[0])
        source = "slack" if not (tag or template) and rng.random() < 0.12 else "email"
        kind = rng.choice(("action", "response"))
        mail = Mail(sender, subject, source, kind, company, tag, template)
        if self.world.exceptions and rng.random() < 0.3:
            mark = rng.choice(MARKS)
            marked = rng.choice((f"{subject} - {mark}", f"{subject} ({mark})"))
            mail = mail._replace(subject=marked, mark=mark)
        return self._placed(mail) if self.world.channels else mail

    def _placed(self, mail: Mail) -> Mail:
        """Half of what people write is chat: in a channel, or to the person alone."""
        rng = self.rng
        if mail.tag or mail.template or rng.random() < 0.5:
            addressing = "broadcast" if mail.tag or rng.random() < 0.15 else "direct"
            return mail._replace(source="email", channel="inbox", addressing=addressing)
        mail = mail._replace(source="slack", subject="")
        if rng.random() < 0.3:
            return mail._replace(channel=f"D-{mail.sender}", addressing="direct")
        channel = rng.choices(range(12), [1 / rank for rank in range(1, 13)])[0]
        addressing = "mentioned" if rng.random() < 0.15 else "broadcast"
        return mail._replace(channel=f"C{channel:04}", addressing=addressing)

    def _person(self, number: int) -> Person:
        rng, chance = self.rng, self.rng.random()
        user = f"{rng.choice(NAMES).lower()}{number}"
        if chance < 0.35:
            return f"{user}@{rng.choice(PROVIDERS)}", ""
        firm = 0 if chance > 1 - self.world.colleagues else rng.randint(1, self.world.senders // 12)
        company = f"firm{firm}.{'co.uk' if firm % 5 == 1 else 'com'}"
        return f"{user}@{'eu.' if rng.random() < 0.15 else ''}{company}", company

    def _some_people(self, count: int) -> list[Person]:
        return self.rng.choices(self.people, cum_weights=self.popularity, k=count)

    def _robots(self, template: str) -> list[Person]:
        """Who sends a template: a few services, and a person who writes other mail too."""
        number = TEMPLATES.index(template)
        services = [f"service{number}-{each}.io" for each in range(self.rng.choice((1, 2, 6)))]
        return [(f"noreply@{host}", host) for host in services] + self._some_people(1)

    def _conversation(self, writer: Person, tag: str = "") -> tuple[Person, str]:
        """A reply in a recent thread, or the start of one. Threads on a list run longer."""
        rng, threads = self.rng, self.threads[tag]
        if threads and rng.random() < (0.7 if tag else 0.4):
            subject, writers = rng.choice(threads[-4 if tag else -30 :])
            writers.append(rng.choice(writers) if rng.random() < 0.4 else writer)
            return writers[-1], self._as_reply(subject, 1)
        topic = f"{rng.choice(OPENERS)} {self._words()}".strip().capitalize()
        threads.append((subject := f"{tag} {topic}".strip(), [writer]))
        return writer, subject

    def _words(self) -> str:
        return " ".join(self.rng.sample(WORDS, self.rng.randint(2, 5)))

    def _as_reply(self, subject: str, chance: float) -> str:
        if self.rng.random() >= chance:
            return subject
        return self.rng.choice(("Re: ", "Re: ", "RE: ", "Fwd: ", "Re: Fwd: ")) + subject

    def _fill(self, template: str) -> str:
        rng = self.rng
        return template.format(
            number=rng.randint(1, 9999),
            date=f"{rng.choice(('Jan', 'March', 'Sep'))} {rng.randint(1, 28)}, 2026",
            words=self._words(),
            name=rng.choice(NAMES),
            hash=f"{rng.getrandbits(28):07x}",
        )


_FIELDS = {"domain": ("company",), "kind": ("source", "kind")}


def plant_tastes(world: World, mail: Sequence[Mail], rng: random.Random) -> list[Taste]:
    """Tastes that each touch between 0.4% and 10% of `mail`, picked through a random item."""
    tastes: list[Taste] = []
    for sort in world.tastes:
        fields = _FIELDS.get(sort) or tuple(sort.split("+"))
        for example in rng.sample(mail, min(len(mail), 400)):
            if not all(getattr(example, field) for field in fields):
                continue
            key = attrgetter(*fields)
            taste = Taste(rng.choice(ACTIONS), key, key(example))
            hits = list(filter(taste.applies, mail))
            shared = sum(wanted(tastes, each) is not None for each in hits)
            sized = max(6, 0.004 * len(mail)) <= len(hits) <= 0.1 * len(mail)
            if sized and shared <= (0.3 * len(hits) if world.overlap else 0):
                tastes.append(taste)
                break
    for place, taste in enumerate(rng.sample(tastes, min(world.exceptions, len(tastes)))):
        tastes[tastes.index(taste)] = taste._replace(unless=_exception(taste, mail, place, rng))
    for place, taste in enumerate(rng.sample(tastes, min(world.changes, len(tastes)))):
        other = rng.choice([each for each in ACTIONS if each != taste.action])
        former, action = ((other, taste.action), (None, taste.action), (other, None))[place % 3]
        changed = taste._replace(action=action, former=former, until=rng.uniform(0.4, 0.8))
        tastes[tastes.index(taste)] = changed
    return tastes


def _exception(taste: Taste, mail: Sequence[Mail], turn: int, rng: random.Random) -> Taste:
    """In turn, a mark in the subject and the busiest sender, if the taste covers many."""
    senders = Counter(each.sender for each in mail if taste.applies(each))
    if turn % 2 and len(senders) > 10:
        return Taste(None, attrgetter("sender"), senders.most_common(1)[0][0])
    return Taste(None, attrgetter("mark"), rng.choice(MARKS))


def wanted(tastes: Sequence[Taste], mail: Mail, when: float = 1) -> str | None:
    """The action that the person wants for `mail`, at the share `when` of the export."""
    actions = (t.former if when < t.until else t.action for t in tastes if t.applies(mail))
    return next(actions, None)


def as_item(mail: Mail, number: int = 0, outcome: str = "seen") -> Item:
    names = ("sender", "subject", "source", "kind", "channel", "addressing")
    ts = f"{START + timedelta(minutes=number):%Y-%m-%dT%H:%M:%SZ}"
    return Item(f"{number:010x}", outcome, ts=ts, **{name: getattr(mail, name) for name in names})


def export(
    world: World, mail: Sequence[Mail], tastes: Sequence[Taste], rng: random.Random
) -> Evidence:
    """What the person does about `mail`, as the learner gets it."""
    items = []
    for number, each in enumerate(mail):
        action = wanted(tastes, each, number / len(mail))
        if action and rng.random() < world.follows:
            items.append(as_item(each, number, action))
        elif rng.random() < world.noise:
            items.append(as_item(each, number, rng.choice(world.noise_actions)))
        elif world.uncorrected:
            items.append(as_item(each, number, rng.choice(world.uncorrected)))
    if world.corrections:
        ends = [at for at, item in enumerate(items, 1) if item.outcome not in UNCORRECTED]
        items = items[: ends[: rng.choice(world.corrections)][-1]]
    return Evidence(
        corrected=[item for item in items if item.outcome not in UNCORRECTED],
        uncorrected=[item for item in items if item.outcome in UNCORRECTED],
    )
