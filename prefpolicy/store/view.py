"""What a run sees of the stored evidence.

This is decided on each run and not when rows are stored, so it covers what earlier runs stored.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from prefpolicy.store.item import Item, Lesson
from prefpolicy.store.shared import SharedLesson, with_shared
from prefpolicy.text.paths import relative_to


class View(NamedTuple):
    #: Whether an item is evidence for this policy.
    counts: Callable[[Item], bool] = lambda _: True
    #: In what is said about this project, a path into one of these folders is made relative.
    project: str = ""
    checkouts: Sequence[str] = ()
    #: Equal for two views only if they show the same.
    key: str = ""
    #: Gives the lessons that other clones share, as last fetched.
    shared: Callable[[], Sequence[SharedLesson]] = tuple
    #: The themes that the person never shares. Teammates add nothing to these, or a push would
    #: publish them as proposals.
    kept_back: Collection[str] = ()

    def only_conversations_with(self, agent: str) -> "View":
        def counts(item: Item) -> bool:
            is_others = item.source_kind == "conversation" and item.agent != agent
            return not is_others and self.counts(item)

        return self._replace(counts=counts, key=f"{self.key} {agent}")

    def items(self, stored: Iterable[Item]) -> list[Item]:
        return [self._reworded(item) if item.text else item for item in filter(self.counts, stored)]

    def lessons(self, stored: Iterable[Lesson]) -> list[Lesson]:
        """A lesson goes with the last of its quotes."""
        lessons = []
        for lesson in stored:
            if items := tuple(self.items(lesson.items)):
                text = self._relative(lesson.text, items)
                lessons.append(lesson._replace(text=text, items=items))
        return with_shared(lessons, self.shared(), self.kept_back) if lessons else []

    def _reworded(self, item: Item) -> Item:
        text, excerpt = (self._relative(each, [item]) for each in (item.text, item.excerpt))
        is_same = (text, excerpt) == (item.text, item.excerpt)
        return item if is_same else item._replace(text=text, excerpt=excerpt)

    def _relative(self, text: str, items: Iterable[Item]) -> str:
        is_ours = all(item.project in ("", self.project) for item in items)
        return relative_to(self.checkouts, text) if is_ours else text
