"""Of chat, only the remarks are kept: the sentences that may be corrections."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.readers.scrub import redacted
from prefpolicy.store.digest import short_id
from prefpolicy.store.event import Event, Message
from prefpolicy.text.safe import one_line
from prefpolicy.text.templates import sentence_hashes
from prefpolicy.words.chat.corrections import PASSAGE, corrections_in, is_one_sentence, is_passage
from prefpolicy.words.chat.praise import is_chat_praise
from prefpolicy.words.chat.prose import without_pastes
from prefpolicy.words.chat.substance import says_something
from prefpolicy.words.tokens import words_of

#: How many characters are kept of what a person answered.
MAX_CONTEXT = 200
#: How Claude Code marks what was pasted into a prompt.
_PASTE = re.compile(r"(?s)<pasted_content\b[^>]{0,99}>.*?(?:</pasted_content\b[^>]{0,99}>|\Z)")


class RemarkFinder:
    """Goes through one file's scrubbed events. With `for_model`, messages are kept whole too."""

    def __init__(self, *, for_model: bool = False) -> None:
        self.saw_chat = False
        self._for_model = for_model
        self._copies: Counter[tuple[str, float, str]] = Counter()
        self._corrections = lru_cache(1 << 14)(corrections_in)

    def sift(self, events: Iterable[Event]) -> Iterator[Event | Message]:
        """`events`, with each message followed by its remarks. Only a message's time is stored."""
        for event in events:
            if event.type == "message":
                # A review comment names its author, and is often about another person's work.
                event.is_praise = event.person == "user" and is_chat_praise(event.text)
                yield event
                yield from self._remarks(event)
            elif event.type in ("correction", "feedback") and not event.text:
                yield event._replace(type="message")
            else:
                yield event._replace(context=_context(event.context)) if event.context else event

    def _remarks(self, event: Event) -> Iterator[Event | Message]:
        self.saw_chat |= bool(event.text)
        found = self._corrections(_with_pastes_fenced(event.text))
        if not found and not (self._for_model and event.text):
            return
        if conversation := event.item or event.thread:
            # An agent's ids are unique as they are, and its project may get another name.
            name = fingerprint(conversation, "" if event.unique_id else event.project, event.text)
        else:
            self._copies[message := (event.id, event.time, event.text)] += 1
            name = fingerprint(message, self._copies[message])
            if len(found) > 1:
                # The sentences of one message count once, so they need something to share.
                event = event._replace(item=name)
        event = event._replace(message=name, context=_context(event.context))
        yield self._message(event, has_remarks=bool(found))
        if not found:
            return
        event = event._replace(type="correction", alone=is_one_sentence(event.text))
        if is_passage(_with_pastes_fenced(event.text), len(found)):
            event = event._replace(kind=event.kind or PASSAGE)
        for number, text in enumerate(found):
            row_id = f"{event.id}#{number + 1}" if number and event.id else event.id
            yield event._replace(id=row_id, text=text)

    def _message(self, event: Event, *, has_remarks: bool) -> Message:
        typed = without_pastes(_with_pastes_fenced(event.text))
        is_wanted = self._for_model and (says_something(typed) or len(words_of(typed)) > 2)
        return Message(
            id=event.message,
            conversation=event.item or event.thread,
            row=event.id,
            time=event.time,
            sender=event.sender,
            name=event.name,
            project=event.project,
            agent=event.agent,
            run=event.run,
            person=event.person,
            origin=event.origin,
            path=event.path,
            whole=short_id(event.text),
            sentences=" ".join(sentence_hashes(typed)),
            text=typed if is_wanted else "",
            context=event.context if is_wanted or has_remarks else "",
        )


def _with_pastes_fenced(text: str) -> str:
    """A paste that is the whole prompt stays, as it may have been dictated or drafted elsewhere."""
    return _PASTE.sub("\n```\n```\n", text) if _PASTE.sub("", text).strip() else text


def _context(text: str) -> str:
    """The end of what the person answered. It is redacted whole, as a cut could hide a secret."""
    line = one_line(redacted(text))
    return line if len(line) <= MAX_CONTEXT else f"…{line[1 - MAX_CONTEXT :]}"
