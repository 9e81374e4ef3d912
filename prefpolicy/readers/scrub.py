"""What is kept of a person's words and of an agent's calls."""

import json
import unicodedata
from typing import Any

from prefpolicy.readers.fields import label, sender_and_name, uncoloured
from prefpolicy.store.event import Event
from prefpolicy.text.secrets import redact, redact_value
from prefpolicy.words.chat.injected import strip_injected

_LABELS = ("id", "item", "thread", "subject", "source", "kind", "tool", "project", "agent", "run")


def _well_formed(text: str) -> str:
    """JSON can spell half of a surrogate pair, which cannot be stored."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def redacted(text: str) -> str:
    return redact(uncoloured(_well_formed(text)))


def words(text: str) -> str:
    """What the person wrote themselves, without secrets."""
    return strip_injected(redacted(text)) if text else ""


def value(given: Any) -> Any:
    """Arguments or a draft, without secrets."""
    if given is None:
        return None
    safe = redact_value(given)
    spelled = json.dumps(safe, ensure_ascii=False)
    return safe if spelled.isascii() else json.loads(_well_formed(spelled))


def scrubbed(event: Event) -> Event:
    """An event from an agent's log or from a caller, made safe to store."""
    labels: dict[str, Any] = {
        name: label(getattr(event, name)) for name in (*_LABELS, "person", "origin", "path")
    }
    labels["sender"], labels["name"] = sender_and_name(event.sender, event.name or event.sender)
    safe = event._replace(before=value(event.before), after=value(event.after), **labels)
    return safe._replace(text=words(event.text))
