"""Pick the lasting instructions out of what people type to an agent, without a language model.

Most chat is about the task in hand, so a doubtful sentence is left out.

Kept are sentences with "always", "never" or "from now on", bans, ways of working ("keep commits
small") and chores that go with any task ("add a test"). Left out are questions, go-aheads, what is
"for now", requirements ("closed invoices should show a lock") and orders about this task ("fix the
build"). In other languages than English, only orders such as "don't", "use" and "write" are known.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from prefpolicy.words.chat import cues
from prefpolicy.words.chat.cues import plain
from prefpolicy.words.chat.injected import strip_injected
from prefpolicy.words.chat.outright import FIRST_PERSON, MAX_STATED, Statement, preference_in
from prefpolicy.words.chat.prose import TypedSentence, paragraphs
from prefpolicy.words.chat.substance import is_directive, says_something
from prefpolicy.words.tokens import words_of

#: A message with more sentences describes one task, and its conditions only look like rules.
#: In such a message, only sentences with "always", "never" or the like count.
MAX_SENTENCES = 4
#: Longer sentences are left out, as people do not repeat them. A statement is kept at any length.
MAX_WORDS = 25
#: The `kind` of a remark from a message that `is_passage`.
PASSAGE = "passage"

_MUST_ALWAYS = r"(?i)\b(?:we|you) (?:should|must) (?:always|never)\b"
# "Just always show the total" settles what a product does, and "here" may be one line of a review.
_ABOUT_ONE_THING = (
    r"(?i)^just\b|\bhere\b"
    r"|\b(?:always|never) (?:show|display|hide|render|allow|redirect) (?!me|your)"
)
_HENCEFORTH = r"^(?:from (?:now|here) on|going forward)\b|\bfrom now on\W*$"
_CONDITION = r"(?:when(?:ever)?|before|after|in|for|on) [^,]{3,60}, "


def corrections_in(message: str) -> list[str]:
    """The sentences of a chat message that may be meant to last, in the person's words."""
    found = list(paragraphs(strip_injected(message)))
    is_long = sum(map(len, found)) > MAX_SENTENCES
    corrections = (text for paragraph in found for text in _corrections(paragraph, is_long))
    return list(dict.fromkeys(filter(says_something, corrections)))


def is_one_sentence(message: str) -> bool:
    """Whether the message is a single typed sentence, apart from thanks and the like."""
    typed = [each for paragraph in paragraphs(message) for each in paragraph]
    return "\n" not in message.strip() and sum(says_something(each.text) for each in typed) == 1


def is_passage(message: str, corrections: int) -> bool:
    """Whether so much stands around the corrections that "I" may be a story's narrator."""
    return sum(map(len, paragraphs(message))) - corrections >= MAX_SENTENCES


def own_words(text: str) -> str:
    """A recorded correction without what was injected into it or pasted beside it."""
    text = strip_injected(text)
    if "\n" not in text:
        return text
    typed = [sentence.text for paragraph in paragraphs(text) for sentence in paragraph]
    return " ".join((len(typed) > MAX_SENTENCES and corrections_in(text)) or typed) or text


def is_outright(text: str, *, alone: bool = False) -> bool:
    """Whether `text` states a lasting preference so plainly that saying it once is enough."""
    if not alone and not re.search(FIRST_PERSON, text):
        return False  # Most texts end here, and are spared the split into sentences.
    return statement_in(text, alone) is Statement.SURE


@lru_cache(maxsize=4096)
def statement_in(text: str, alone: bool) -> Statement:
    """Whether saying `text` once is enough, and if not, why.

    "I prefer ..." is enough. "Always ..." is only if it was a whole message, which `alone` tells.
    """
    typed = [each.own for paragraph in paragraphs(text) for each in paragraph]
    found = [s for each in typed if (s := _judged_sentence(each, alone)) is not Statement.NONE]
    if not found:
        return Statement.NONE
    if _is_only_for_now(typed[-1]):
        return Statement.FOR_NOW
    return Statement.SURE if Statement.SURE in found else found[0]


def _judged_sentence(sentence: str, alone: bool) -> Statement:
    said = preference_in(sentence)
    if said is Statement.NONE and _is_lasting(plain(sentence)):
        said = _judged_order(sentence, alone)
    is_likely = said in (Statement.SURE, Statement.MAYBE_AT_HAND)
    return Statement.LONG if is_likely and len(words_of(plain(sentence))) > MAX_STATED else said


def _judged_order(sentence: str, alone: bool) -> Statement:
    """For a sentence with "always", "never" or "from now on"."""
    if sentence.endswith(("?", "..", "…")):
        return Statement.QUESTION
    if re.search(cues.PASSING, plain(sentence)):
        return Statement.FOR_NOW
    if re.search(_ABOUT_ONE_THING, sentence) or not stands_alone(sentence):
        return Statement.MAYBE_AT_HAND
    is_plain = re.match(cues.ALWAYS, _order(sentence)) or re.search(_HENCEFORTH, plain(sentence))
    if alone and (is_plain or re.match(cues.FROM_NOW_ON, plain(sentence))):
        return Statement.SURE
    return Statement.WITH_TASK


def _is_only_for_now(sentence: str) -> bool:
    return bool(re.fullmatch(rf"(?:for )?{cues.PASSING}\W*", plain(sentence)))


@lru_cache(maxsize=4096)
def is_meant_to_last(text: str) -> bool:
    """Whether the words themselves say so, as "always", "from now on" and "I prefer" do."""
    clauses = [plain(clause) for clause in re.split(r"(?:[,;:!?\n]|\.(?!\w))\s*", text)]
    return not re.search(cues.PASSING, text.lower()) and (
        any(map(_is_lasting, clauses)) or is_outright(text) or bool(re.search(_MUST_ALWAYS, text))
    )


def stands_alone(text: str) -> bool:
    """Whether a sentence of chat tells an agent what to do, without its conversation."""
    first = next((paragraph[0].own for paragraph in paragraphs(text)), "")
    if (said := preference_in(first)) is not Statement.NONE:
        return said in (Statement.SURE, Statement.MILD)
    order = _order(first)
    # In "always use tabs here", "here" means the project, and not a place in the conversation.
    order = order.replace(" here", "") if _is_lasting(order) else order
    if (
        re.search(cues.POINTER, order)
        or re.match(cues.HOLD_OFF, order)
        or re.search(cues.PASSING, order)
    ):
        return False
    return _is_lasting(plain(first)) or _is_instruction(order)


def stands_without_its_call(reason: str) -> bool:
    """Whether the reason for rejecting a call says what to do. "Too big" does not."""
    return (is_directive(reason) and not has_pointer(reason)) or stands_alone(reason)


def has_pointer(text: str) -> bool:
    """Whether `text` points to something outside itself, as "the other one" does."""
    return bool(re.search(cues.POINTER, plain(text)))


def is_reproach(text: str) -> bool:
    return bool(re.match(cues.REPROACH, plain(text)))


def _corrections(paragraph: list[TypedSentence], is_long: bool) -> Iterator[str]:
    """The lasting sentences. "Don't install with npm. Use pnpm." is one correction."""
    taken = -1
    for index, sentence in enumerate(paragraph):
        if index <= taken or not _may_last(sentence.own, is_long):
            continue
        before = plain(paragraph[index - 1].own) if index - 1 > taken else ""
        after = "".join(plain(each.own) for each in paragraph[index + 1 : index + 2])
        # In "Explain the options. Don't write code." the ban holds for that task only.
        is_for_task = re.match("(?i)don|do not", sentence.own) and re.match(cues.TASK, before)
        if _is_statement(sentence.own) or not (is_for_task or re.match(cues.PASSING, after)):
            refuses = re.match(f"{cues.BAN}|never|i hate|i don't", plain(sentence.own))
            goes_on = (refuses and re.match(cues.ALTERNATIVE, after)) or _is_only_for_now(after)
            taken = index + bool(goes_on)
            yield " ".join(each.text for each in paragraph[index : taken + 1])


def _is_statement(sentence: str) -> bool:
    is_order = _is_lasting(plain(sentence)) and not _is_question(sentence)
    return is_order or preference_in(sentence) is not Statement.NONE


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) and not re.search(r"(?i)\b(?:can|could) ", sentence)


def _may_last(sentence: str, is_long: bool) -> bool:
    if _is_statement(sentence):
        return True
    text = plain(sentence)
    if is_long or len(words_of(text)) > MAX_WORDS or re.search(cues.PASSING, text):
        return False
    return is_reproach(sentence) or (not _is_question(sentence) and _is_instruction(_order(text)))


def _order(sentence: str) -> str:
    """A sentence from its verb on: without "from now on" or "in tests,"."""
    text = plain(re.sub(cues.FROM_NOW_ON, "", plain(sentence), count=1).lstrip(", "))
    condition = re.match(_CONDITION, text)
    return plain(text[condition.end() :]) if condition else text


def _is_lasting(text: str) -> bool:
    order = _order(text)
    if re.search(cues.FROM_NOW_ON, text) and (re.match(cues.VERB, order) or _is_instruction(order)):
        return True
    return bool(re.match(cues.ALWAYS, order) or (order and re.search(_HENCEFORTH, text)))


def _is_instruction(text: str) -> bool:
    return bool(
        re.match(cues.BAN, text)
        or re.match(cues.MANNER, text)
        or (re.match(cues.VERB, text) and re.search(cues.ANY_TASK, text))
        or re.search(cues.FOREIGN_ORDER, text)
    )
