"""What is kept of a person's words and of an agent's calls."""

import json
import unicodedata
from collections.abc import Iterator
from typing import Any

from prefpolicy.evidence.event import Event
from prefpolicy.language.chat.corrections import corrections_in, strip_injected
from prefpolicy.read.fields import label
from prefpolicy.text.secrets import redact, redact_value

_LABELS = ("id", "item", "subject", "source", "tool", "project", "agent", "run", "person", "origin")


def _well_formed(text: str) -> str:
    """JSON can spell half of a surrogate pair, which cannot be stored."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def words(text: str) -> str:
    """What the person wrote themselves, without secrets."""
    return strip_injected(redact(_well_formed(text))) if text else ""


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
    safe = event._replace(before=value(event.before), after=value(event.after), **labels)
    return safe._replace(text=words(event.text))


def distilled(event: Event) -> Iterator[Event]:
    """A scrubbed message as the corrections that it holds, else as its time alone."""
    if event.type == "message":
        found = corrections_in(event.text) if event.text else []
        for number, text in enumerate(found):
            row_id = f"{event.id}#{number + 1}" if number and event.id else event.id
            # Sentences of one message are one unit, whatever else is known about it.
            item = event.item or ("" if event.thread or len(found) == 1 else event.text + event.ts)
            yield event._replace(type="correction", id=row_id, text=text, item=item)
        if not found:
            yield event._replace(text="")
    elif event.type in ("correction", "feedback") and not event.text:
        yield event._replace(type="message")
    else:
        yield event
