"""What a person left alone, of the things that a habit would change."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from prefpolicy.learn.revisions.diff import Revision, Text, is_word
from prefpolicy.learn.revisions.passages import CHANGE, spread
from prefpolicy.store.item import Item
from prefpolicy.text.safe import one_line, shorten

_MOST_WORDS = 5
#: In characters: the examples of one word, and what one shows on each side of it.
_EXAMPLES, _MARGIN = 450, 55


def left_alone(quotes: Sequence[Item], drafts: Sequence[Revision], room: int) -> dict[str, object]:
    """For the second reading of a habit. A request with little `room` gets fewer examples."""
    room = min(_EXAMPLES, room // 25)
    final = [each.after for each in {each.unit: each for each in drafts}.values()]
    common = Counter(word for item in quotes for word in _taken_out(item)).most_common(_MOST_WORDS)
    sentences = [
        shorten(text.spelling(each), 4 * _MARGIN) for text in final for each in text.sentences
    ]
    # Each habit starts at another place, so that a request shows more of the drafts.
    start = int(quotes[0].id, 16) % (len(sentences) or 1)
    return {
        "words": [_uses(word, drafts, final, room) for word, _ in common],
        "other": spread([*sentences[start:], *sentences[:start]], room),
    }


def _taken_out(quote: Item) -> Iterator[str]:
    """The first word or two that each change takes out. A comma comes with the word after it."""
    following = Text(quote.excerpt.partition(quote.text)[2]).words[:1]
    for old, new in CHANGE.findall(quote.text):
        tokens, written = Text(old).spelled, Text(new).spelled
        gone = [each for each in tokens if each not in written]
        if gone[:1] == [","]:
            yield " ".join([",", *(tokens[tokens.index(",") + 1 :] or following)[:1]])
        elif gone:
            is_pair = len(tokens) == 2 and gone == tokens and all(map(is_word, gone))
            yield " ".join(gone) if is_pair else gone[0]


def _uses(
    words: str, drafts: Sequence[Revision], final: Sequence[Text], room: int
) -> dict[str, object]:
    pattern = r"\s+".join(map(re.escape, words.split())).replace("'", "['’]")
    search = re.compile(r"\b" * is_word(words) + pattern + r"\b" * is_word(words[-1]))
    gone = sum(
        len(search.findall(e.before.prose)) - len(search.findall(e.after.prose)) for e in drafts
    )
    examples = [
        one_line(text.prose[max(0, found.start() - _MARGIN) : found.end() + _MARGIN])
        for text in final
        for found in search.finditer(text.prose)
    ]
    before, after = max(0, len(examples) + gone), len(examples)
    return {"text": words, "before": before, "after": after, "examples": spread(examples, room)}
