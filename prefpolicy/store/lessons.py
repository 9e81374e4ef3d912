"""The tables of what a language model has read and found."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from prefpolicy.store.digest import short_id
from prefpolicy.store.event import DETAILS, Message
from prefpolicy.store.item import Item, Lesson, change_id, message_id, oldest_first
from prefpolicy.store.items import select_items
from prefpolicy.store.messages import as_item
from prefpolicy.text.secrets import redact
from prefpolicy.text.templates import hashes_around

#: How many characters are kept on each side of a quote.
MARGIN = 80
#: After a revision's id, this names its changes as a message that a model reads.
_DRAFT = ":draft"
_IS_QUOTED = f"id || '{_DRAFT}' IN (SELECT message FROM quotes)"
_WITHOUT_DRAFTS = [name for name in DETAILS if name not in ("before", "after")]


class Quote(NamedTuple):
    """`text[start:end]` of a message supports a lesson."""

    lesson: str
    wording: str
    start: int
    end: int
    #: The person means it for all future work.
    lasting: bool = False


class Refusal(NamedTuple):
    """A model's wording that cannot be a rule."""

    text: str
    fault: str

    def __str__(self) -> str:
        return f'a lesson\'s text, "{self.text}", {self.fault}'


class Judgment(NamedTuple):
    """What the strict second reading made of a lesson. Fields are as in `Lesson` unless noted."""

    id: str
    text: str
    confirmed: bool
    judged_at: int
    #: The lesson or the past rule that takes over its quotes.
    same_as: str = ""
    contradicts: str = ""
    shareable: int = 0
    vetted_at: int = 0
    compared: str = ""
    #: The messages that do not support it after all.
    unrelated: Collection[str] = ()

    @classmethod
    def as_it_stands(cls, lesson: Lesson) -> "Judgment":
        kept = {name: getattr(lesson, name) for name in cls._fields if name in Lesson._fields}
        return cls(**kept)


def unread(
    db: sqlite3.Connection, messages: Iterable[Message], items: Iterable[Item]
) -> list[Item]:
    """What no model has read, newest first: chat, and the corrections that were made in words."""
    studied = {message for (message,) in db.execute("SELECT message FROM studied")}
    recorded = [i for i in items if i.text and not i.is_chat]
    waiting = [*recorded, *(as_item(each) for each in messages if each.text)]
    waiting.sort(key=lambda item: item.ts[:-1])
    return [item for item in reversed(waiting) if message_id(item) not in studied]


def unread_drafts(db: sqlite3.Connection) -> list[Item]:
    """The revisions that changed something and that no model has read, newest first."""
    differ = "before != after AND before != '' AND after != ''"
    return oldest_first(_drafts(db, f"{differ} AND id || '{_DRAFT}' NOT IN studied"))[::-1]


def _drafts(db: sqlite3.Connection, where: str, details: Sequence[str] = DETAILS) -> list[Item]:
    clauses = f"items WHERE touched AND outcome = 'revision' AND {where}"
    found = select_items(db, clauses, details=details)
    return [item._replace(message=item.id + _DRAFT) for item in found]


def add_quotes(db: sqlite3.Connection, item: Item, quotes: Collection[Quote]) -> None:
    """Note that `item` has been read. Of a chat message, only the quoted passages stay."""
    message = message_id(item)
    db.execute("INSERT OR IGNORE INTO studied VALUES (?)", (message,))
    db.execute("DELETE FROM refused WHERE message = ?", (message,))
    for lesson, wording, start, end, lasting in quotes:
        add_lesson(db, lesson, wording)
        around = _line if item.outcome == "revision" else _excerpt
        passage = item.text[start:end], around(item.text, start, end)
        sentences = " ".join(hashes_around(item.text, start, end))
        row = (lesson, message, *passage, sentences, lasting)
        db.execute("INSERT OR IGNORE INTO quotes VALUES (?, ?, ?, ?, ?, ?)", row)
    context = item.context if quotes else ""
    db.execute("UPDATE messages SET text = '', context = ? WHERE id = ?", (context, message))


def add_lesson(db: sqlite3.Connection, name: str, text: str) -> None:
    """Until a lesson is confirmed, its latest wording stands."""
    db.execute(
        "INSERT INTO lessons (id, text) VALUES (?, ?)"
        " ON CONFLICT (id) DO UPDATE SET text = excluded.text WHERE NOT confirmed",
        (name, redact(text)),  # The cache of answers may be older than what we know of secrets.
    )


def judge(db: sqlite3.Connection, judgment: Judgment) -> None:
    *fields, unrelated = judgment
    db.execute("INSERT OR REPLACE INTO lessons VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", fields)
    roots = _roots(db)
    family = [name for name in roots if judgment.id in (name, roots[name])]
    rows = [(name, message) for name in family for message in unrelated]
    db.executemany("DELETE FROM quotes WHERE lesson = ? AND message = ?", rows)


def load_lessons(
    db: sqlite3.Connection,
    messages: Iterable[Message],
    items: Sequence[Item],
    templates: set[str],
) -> list[Lesson]:
    """Each lesson with its quotes, and with those of the lessons that were merged into it."""
    roots = _roots(db)
    if not roots:
        return []
    chat = {each.id: each for each in messages}
    remarks = defaultdict(list)
    for item in items:
        if item.text:
            remarks[message_id(item)].append(item)
    drafts = {message_id(each): each for each in _drafts(db, _IS_QUOTED, _WITHOUT_DRAFTS)}
    support: defaultdict[str, dict[str, Item]] = defaultdict(dict)
    lasting = defaultdict(set)
    for lesson, message, quote, excerpt, sentences, lasts in db.execute("SELECT * FROM quotes"):
        if lesson not in roots or (sentences and templates.issuperset(sentences.split())):
            continue
        if lasts:
            lasting[roots[lesson]].add(message)
        found = remarks[message]
        if message in chat:
            quoted = as_item(chat[message])._replace(text=quote, excerpt=excerpt)
            found = [_named(quoted, sentences, found)]
        elif message in drafts:
            found = [_quoted_change(drafts[message], quote, excerpt)]
        for item in found:
            support[roots[lesson]].setdefault(message, item)
    aliases = defaultdict(list)
    for name in sorted(name for name in roots if roots[name] != name):
        aliases[roots[name]].append(name)
    columns = "id, text, confirmed, judged_at, contradicts, shareable, vetted_at, compared"
    return [
        Lesson(
            name, text, tuple(oldest_first(support[name].values())), bool(confirmed), *rest
        )._replace(aliases=tuple(aliases[name]), lasting=frozenset(lasting[name]))
        for name, text, confirmed, *rest in db.execute(f"SELECT {columns} FROM lessons ORDER BY id")
        if support[name]
    ]


def erase_quotes(db: sqlite3.Connection, messages: Collection[str], items: Collection[str]) -> None:
    """Forget what was found in these chat messages and in the items with these ids."""
    read = [name for (name,) in db.execute("SELECT message FROM studied")]
    forgotten = [(name,) for name in read if name in messages or name.partition(":")[0] in items]
    db.executemany("DELETE FROM studied WHERE message = ?", forgotten)
    db.executemany("DELETE FROM quotes WHERE message = ?", forgotten)
    db.execute("DELETE FROM open_request")
    db.execute("DELETE FROM refused")
    # A lesson's wording comes from its quotes, so it goes with the last of them.
    while db.execute(
        "DELETE FROM lessons WHERE id NOT IN (SELECT lesson FROM quotes)"
        " AND id NOT IN (SELECT same_as FROM lessons)"
    ).rowcount:
        pass


def _named(quote: Item, sentences: str, remarks: Sequence[Item]) -> Item:
    """A quote has its sentence's id, so a rule knows its evidence whoever finds it again.

    `remarks` are what was found in the same message without a model.
    """
    same = (each.id for each in remarks if quote.text in each.text or each.text in quote.text)
    name = next(same, short_id(f"{quote.message}\0{sentences}"))
    unit = remarks[0].id if remarks and not remarks[0].unit else quote.unit
    return quote._replace(id=name, unit=unit)


def _quoted_change(draft: Item, quote: str, passage: str) -> Item:
    """One draft shows many habits, so each change has its own id. The draft is the unit."""
    removed = quote.partition("[-")[2].partition("-]")[0]
    name = change_id(draft, removed) or short_id(f"{draft.id}\0{quote}\0{passage}")
    unit = draft.unit or draft.id
    return draft._replace(id=name, unit=unit, text=quote, excerpt=passage, context="")


def _roots(db: sqlite3.Connection) -> dict[str, str]:
    """The lesson that each one is now a part of, which may be itself."""
    merged: Mapping[str, str] = dict(db.execute("SELECT id, same_as FROM lessons"))

    def root(name: str) -> str:
        path = [name]
        while (name := merged[name]) in merged:
            if name in path:  # Each was called the same as the other.
                return min(path[path.index(name) :])
            path.append(name)
        return path[-1]

    return {name: root(name) for name in merged}


def _line(text: str, start: int, end: int) -> str:
    return text[:start].rpartition("\n")[2] + text[start:end] + text[end:].partition("\n")[0]


def _excerpt(text: str, start: int, end: int) -> str:
    before, after = text[:start], text[end:]
    if len(before) > MARGIN:
        before = "… " + before[-MARGIN:].partition(" ")[2]
    if len(after) > MARGIN:
        after = after[:MARGIN].rpartition(" ")[0] + " …"
    return before + text[start:end] + after
