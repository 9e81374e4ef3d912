"""The stems of the words in a reason, by which it is compared with a `match`.

Unlike `words/tokens.py`, this drops the verbs that every rule about a tool has, such as "run".
"""

import re

from prefpolicy.policy.match import casefold

_FILLER = re.compile(
    "an?|the|to|of|in|on|at|for|and|or|is|are|be|its?|this|that|these|any|we|you|i|our|please"
    "|ever|just|here|there|with|use|run|call|edit|touch|change|modify|file|do|not|don|t|no"
)


def stems_in(text: str) -> list[str]:
    words = (each for each in re.findall(r"[^\W_]+", casefold(text)) if not _FILLER.fullmatch(each))
    return [re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word) for word in words]


def roots_in(text: str) -> set[str]:
    """A rougher comparison, by which "committing" names `git commit`."""
    return {stem[:4] for stem in stems_in(text)}
