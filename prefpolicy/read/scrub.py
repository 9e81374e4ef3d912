"""What is kept of a person's words and of an agent's calls."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any

from prefpolicy.evidence.batch import Batch
from prefpolicy.evidence.digest import Memo
from prefpolicy.evidence.event import Event
from prefpolicy.language.chat.corrections import corrections_in, strip_injected
from prefpolicy.read.fields import label, sender_and_name, uncoloured
from prefpolicy.read.json_fields import fingerprint
from prefpolicy.text.secrets import redact, redact_value

_SAID = frozenset({"message", "correction", "feedback"})
_LABELS = (
    "id",
    "item",
    "thread",
    "subject",
    "source",
    "kind",
    "tool",
    "project",
    "agent",
    "run",
    "person",
    "origin",
)


def _well_formed(text: str) -> str:
    """JSON can spell half of a surrogate pair, which cannot be stored."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def words(text: str) -> str:
    """What the person wrote themselves, without secrets."""
    return strip_injected(redact(uncoloured(_well_formed(text)))) if text else ""


def value(given: Any) -> Any:
    """Arguments or a draft, without secrets."""
    if given is None:
        return None
    safe = redact_value(given)
    spelled = json.dumps(safe, ensure_ascii=False)
    return safe if spelled.isascii() else json.loads(_well_formed(spelled))


def scrubbed(event: Event) -> Event:
    """An event from an agent's log or from a caller, made safe to store."""
    labels: dict[str, Any] = {name: label(getattr(event, name)) for name in _LABELS}
    labels["sender"], labels["name"] = sender_and_name(event.sender, event.name or event.sender)
    safe = event._replace(before=value(event.before), after=value(event.after), **labels)
    return safe._replace(text=words(event.text))


class Distiller:
    """Replaces each of one file's scrubbed messages by the corrections that it holds."""

    def __init__(self) -> None:
        self._copies: Counter[tuple[str, float, str]] = Counter()
        self._corrections = Memo(corrections_in)

    def batch(self, batch: Batch) -> Batch:
        for row, (event,) in batch.acts.items():
            if event.type in _SAID:
                batch.acts[row] = list(self._events(event, batch.time[row]))
        return batch

    def _events(self, event: Event, time: float) -> Iterator[Event]:
        if event.type != "message" and event.text:
            yield event
            return
        found = self._corrections[event.text]
        if len(found) > 1 and not event.item and not event.thread:
            # The sentences of one message count once, so it needs a name.
            self._copies[message := (event.id, time, event.text)] += 1
            event = event._replace(item=fingerprint(message, self._copies[message]))
        for number, text in enumerate(found):
            row_id = f"{event.id}#{number + 1}" if number and event.id else event.id
            yield event._replace(type="correction", id=row_id, text=text)
