"""Find the texts that share most words with another, without comparing every pair."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable

#: In a search `near` a place, a word is looked up in only this many of the texts that use it.
REACH = 100


class WordIndex:
    """Each text is given as its distinct words, and is known by its place among the texts."""

    def __init__(self, texts: Iterable[Iterable[str]]) -> None:
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, words in enumerate(texts):
            for word in words:
                self._places[word].append(place)

    def shared(self, words: Iterable[str], near: int | None = None) -> Counter[int]:
        """How many of `words` each text has. With `near`, the time does not grow with the texts."""
        counts: Counter[int] = Counter()
        for word in sorted(words):
            places = self._places.get(word, [])
            if near is not None:
                start = max(0, bisect_left(places, near) - REACH // 2)
                places = places[start : start + REACH]
            counts.update(places)
        return counts
