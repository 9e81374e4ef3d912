"""Whether a person took part in a session that a program started.

Scripts drive agents through their SDKs, and so do the editors and apps in which people chat.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

UNATTENDED = "left out a session that a program started, in which nothing shows a person."
#: Nobody reads an answer and types a reply in fewer seconds.
PAUSE = 5
#: A longer message, in characters or in lines, may be a program's report.
_LONG, _LINES = 600, 4
#: Prompts that open with the same words, numbers aside, may come from one template.
_OPENING_WORDS = 3


class Prompt(NamedTuple):
    text: str
    time: float
    #: When the agent last spoke before it. 0 if it had not, or if the log does not say.
    answered: float
    #: It carries something that only a person brings about, such as an editor's selection.
    is_marked: bool = False


def shows_a_person(prompts: Sequence[Prompt]) -> bool:
    """Whether someone, after a pause, answered the agent briefly and in words of their own."""
    # A log may hold one prompt twice: as it is queued, and as it is sent.
    prompts = list({(each.text, each.answered): each for each in prompts}.values())
    openings = Counter(_opening(each.text) for each in prompts)

    def is_reply(prompt: Prompt) -> bool:
        is_brief = len(prompt.text) <= _LONG and len(prompt.text.splitlines()) <= _LINES
        has_waited = 0 < prompt.answered <= prompt.time - PAUSE
        return is_brief and has_waited and openings[_opening(prompt.text)] == 1

    return any(each.is_marked for each in prompts) or any(map(is_reply, prompts[1:]))


def _opening(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", text[:_LONG].casefold())[:_OPENING_WORDS])
