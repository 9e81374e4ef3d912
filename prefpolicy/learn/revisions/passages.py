"""A revision's changes as short passages, such as `she [-exclaimed-]{+said+} and left`."""

import re
from collections.abc import Iterator, Sequence

from prefpolicy.learn.revisions.diff import Difference, Phrase, Revision, Stretch, Text
from prefpolicy.text.safe import shorten

#: The tokens that are shown on each side of a change.
_CONTEXT = 7
_MOST_CHANGES = 4
#: The characters that are shown of each side of a change.
_WIDTH = 180
#: Its groups are what was taken out, and what replaced that.
CHANGE = re.compile(r"\[-(.+?)-\](?:\{\+(.+?)\+\})?|\{\+.+?\+\}")


def passages(revision: Revision, room: int) -> str:
    """One a line. If they take more than `room` characters, an even sample of them."""
    lines = [line for each in revision.stretches for line in _passages(revision, each)]
    return "\n".join(spread(list(dict.fromkeys(lines)), room))


def spread(lines: Sequence[str], room: int) -> Sequence[str]:
    """At least one of the lines, and as many as fit, from all over the list."""
    count, chosen = len(lines), lines
    while count > 1 and (size := sum(len(line) + 1 for line in chosen)) > room:
        count = max(1, min(count - 1, count * room // size))
        chosen = [lines[number * len(lines) // count] for number in range(count)]
    return chosen


def place_of(quote: str, shown: str) -> tuple[int, int] | None:
    """The start and end of the changes that a quote has, if it stands in `shown` and has any."""
    letters = (re.sub("['’]", "['’]", re.escape(each)) for each in quote if not each.isspace())
    for found in re.finditer(" ?".join(letters), shown) if quote else ():
        spans = (each.span() for each in CHANGE.finditer(shown))
        if within := [span for span in spans if span[0] < found.end() and found.start() < span[1]]:
            return within[0][0], within[-1][1]
    return None


def both_versions(shown: str) -> str:
    """The passages as they were, and then as they are, without the marks."""
    old = re.sub(r"\{\+.+?\+\}|\[-(.+?)-\]", r"\1", shown)
    new = re.sub(r"\[-.+?-\]|\{\+(.+?)\+\}", r"\1", shown)
    return f"{old}\n{new}"


def removed_in(quote: str) -> Iterator[Phrase]:
    """What each change in a quote takes out, without the punctuation around any words."""
    for old, new in CHANGE.findall(quote):
        if old.casefold() != new.casefold() and (text := Text(old)).tokens:
            whole = range(len(text.tokens))
            yield text.phrase(text.without_marks(whole) or whole)


def _passages(revision: Revision, stretch: Stretch) -> Iterator[str]:
    near: list[Difference] = []
    for edit in stretch.edits:
        if near and (len(near) == _MOST_CHANGES or _are_apart(revision.before, near[-1], edit)):
            yield _passage(revision, near)
            near = []
        near.append(edit)
    if near:
        yield _passage(revision, near)
    if stretch.cut or stretch.added:
        old = " ".join(map(revision.before.spelling, stretch.cut))
        yield _marked(old, " ".join(map(revision.after.spelling, stretch.added)))


def _are_apart(text: Text, first: Difference, second: Difference) -> bool:
    is_far = second.old.start - first.old.stop > _CONTEXT
    return is_far or second.old.start > text.sentence_at(first.old.stop).stop


def _passage(revision: Revision, edits: Sequence[Difference]) -> str:
    before, after = revision.before, revision.after
    first, last = before.sentence_at(edits[0].old.start - 1), before.sentence_at(edits[-1].old.stop)
    line, at = "", max(first.start, edits[0].old.start - _CONTEXT)
    for old, new in edits:
        line += before.spelling(range(at, old.start))
        line += (before.spacing(old.start) * bool(old)) or (after.spacing(new.start) * bool(new))
        line += _marked(before.spelling(old), after.spelling(new))
        line += before.spacing(old.stop) or after.spacing(new.stop)
        at = old.stop
    return (line + before.spelling(range(at, min(at + _CONTEXT, last.stop)))).strip()


def _marked(old: str, new: str) -> str:
    old, new = shorten(old, _WIDTH), shorten(new, _WIDTH)
    return f"[-{old}-]" * bool(old) + f"{{+{new}+}}" * bool(new)
