"""What is kept of a person's words and of an agent's calls."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any

from prefpolicy.evidence.batch import Batch
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.digest import Memo, short_id
from prefpolicy.evidence.event import Event
from prefpolicy.evidence.messages import Message
from prefpolicy.language.chat.corrections import corrections_in, is_one_sentence
from prefpolicy.language.chat.injected import strip_injected
from prefpolicy.language.chat.prose import without_pastes
from prefpolicy.language.chat.substance import says_something, words_of
from prefpolicy.readers.fields import label, sender_and_name, uncoloured
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.text.safe import one_line
from prefpolicy.text.secrets import redact, redact_value
from prefpolicy.text.templates import sentence_hashes

#: How many characters are kept of what a person answered.
MAX_CONTEXT = 200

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


def _redacted(text: str) -> str:
    return redact(uncoloured(_well_formed(text)))


def words(text: str) -> str:
    """What the person wrote themselves, without secrets."""
    return strip_injected(_redacted(text)) if text else ""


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


def _context(text: str) -> str:
    """The end of what the person answered. It is redacted whole, as a cut could hide a secret."""
    line = one_line(_redacted(text))
    return line if len(line) <= MAX_CONTEXT else f"…{line[1 - MAX_CONTEXT :]}"


class Distiller:
    """Replaces each of one file's scrubbed messages by the corrections that it holds.

    With `for_model`, the delivery also gets each message's whole text.
    """

    def __init__(self, delivery: Delivery, *, for_model: bool = False) -> None:
        self._delivery, self._for_model = delivery, for_model
        self._copies: Counter[tuple[str, float, str]] = Counter()
        self._corrections = Memo(corrections_in)

    def batch(self, batch: Batch) -> Batch:
        for row, (event,) in batch.acts.items():
            if event.type == "message":
                batch.acts[row] = list(self._sentences(event, batch.time[row]))
            elif event.type in ("correction", "feedback") and not event.text:
                batch.acts[row] = []
            elif event.context:
                batch.acts[row] = [event._replace(context=_context(event.context))]
        return batch

    def _sentences(self, event: Event, time: float) -> Iterator[Event]:
        self._delivery.has_chat |= bool(event.text)
        found = self._corrections[event.text]
        if not found and not (self._for_model and event.text):
            return
        if conversation := event.item or event.thread:
            name = fingerprint(conversation, event.project, event.text)
        else:
            self._copies[message := (event.id, time, event.text)] += 1
            name = fingerprint(message, self._copies[message])
            if len(found) > 1:
                # The sentences of one message count once, so they need something to share.
                event = event._replace(item=name)
        event = event._replace(message=name, context=_context(event.context))
        self._delivery.messages.append(self._message(event, time))
        if not found:
            return
        event = event._replace(type="correction", alone=is_one_sentence(event.text))
        for number, text in enumerate(found):
            row_id = f"{event.id}#{number + 1}" if number and event.id else event.id
            yield event._replace(id=row_id, text=text)

    def _message(self, event: Event, time: float) -> Message:
        typed = without_pastes(event.text)
        is_wanted = self._for_model and (says_something(typed) or len(words_of(typed)) > 2)
        return Message(
            id=event.message,
            conversation=event.item or event.thread,
            row=event.id,
            time=time,
            sender=event.sender,
            name=event.name,
            project=event.project or self._delivery.project,
            agent=event.agent,
            run=event.run,
            person=event.person,
            origin=event.origin,
            whole=short_id(event.text),
            sentences=" ".join(sentence_hashes(typed)),
            text=typed if is_wanted else "",
            context=event.context if is_wanted else "",
        )
