"""Tell a lasting correction from the rest of what people type to an agent."""

import re

from prefpolicy.language.chat.injected import unrendered_lines, without_spans
from prefpolicy.language.chat.prose import paragraphs

_LASTING = re.compile(
    r"^(?:no, |please )?(?:always|never|don'?t|do not|stop \w+ing|avoid|use .* not)\b"
    r"|from now on|going forward|next time|\bi prefer\b",
    re.I,
)
_OUTRIGHT = re.compile(
    r"(?:i prefer (?!the)|i always want|i never want|i don'?t like (?!th)|remember that i )", re.I
)


def strip_injected(text: str) -> str:
    """`text` without what an agent injected or we rendered, neither of which is evidence."""
    return "\n".join(unrendered_lines(without_spans(text))).strip()


def corrections_in(message: str) -> list[str]:
    """The lasting corrections and preferences in a chat message, in the person's words."""
    found = paragraphs(strip_injected(message))
    return [each.text for paragraph in found for each in paragraph if _LASTING.search(each.own)]


def is_outright(text: str) -> bool:
    """Whether `text` states a lasting preference in the first person."""
    found = paragraphs(strip_injected(text))
    return any(_OUTRIGHT.match(each.own) for paragraph in found for each in paragraph)
