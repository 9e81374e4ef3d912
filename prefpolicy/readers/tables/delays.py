"""How soon a person answered each of the agent's messages in a table, whatever its rows' order."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter, itemgetter

from prefpolicy.store.event import Event
from prefpolicy.words.length import reading_length

_WHOSE = ("person", "project", "agent", "run", "sender", "name")
_whose = attrgetter(*_WHOSE)


class Delays:
    def __init__(self) -> None:
        #: By conversation, each message's time, and the agent's words or the person's `_WHOSE`.
        self._messages: dict[str, list[tuple[float, int, tuple[str, ...]]]] = defaultdict(list)

    def add(self, row: Event, text: str) -> None:
        """`row` is a message or a remark. It is the agent's if it has no person."""
        if row.time:
            said = (0, _whose(row)) if row.person else (reading_length(text), ())
            self._messages[row.item or row.thread].append((row.time, *said))

    def replies(self) -> Iterator[Event]:
        """The person's first message after the agent's. Several in a row are read as one."""
        for name, messages in self._messages.items():
            unread, sent = 0, 0.0
            for time, words, whose in sorted(messages, key=itemgetter(0)):
                if not whose:
                    unread, sent = unread + words, time
                    continue
                if unread and time > sent:
                    reply = Event(
                        "message", "", time, name, answered_words=unread, delay=time - sent
                    )
                    yield reply._replace(**dict(zip(_WHOSE, whose, strict=True)))
                unread = 0
