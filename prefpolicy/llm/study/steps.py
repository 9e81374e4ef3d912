"""The steps of a study: make the next request, and store the valid part of its answer."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from prefpolicy.learn.candidate import PastRule
from prefpolicy.learn.remarks.group import Group
from prefpolicy.learn.remarks.lessons import lesson_groups
from prefpolicy.learn.revisions.diff import Revision, drafts_in
from prefpolicy.learn.revisions.left import left_alone
from prefpolicy.llm.cache import Cache, key_of
from prefpolicy.llm.protocol import Answer, Request, Unusable
from prefpolicy.llm.study import collect, confirm, drafts
from prefpolicy.llm.study.due import PURPOSES, Team, from_elsewhere, news_for, purpose_of
from prefpolicy.llm.study.known import KnownEntry, all_known
from prefpolicy.store.item import Item, Lesson, message_id
from prefpolicy.store.lessons import Quote
from prefpolicy.store.study_log import StudyLog

#: A request's known lessons get a third of the room that its messages have.
_KNOWN_SHARE = 3


class StudyStep(NamedTuple):
    request: Request
    #: The ids of the messages or the lessons that it is about.
    subjects: list[str]
    #: Stores the valid part of an answer, and returns the faults of the rest. Raises `Unusable`.
    take: Callable[[Answer], list[str]]


class Study:
    """Each answer is stored at once, in the store and in the cache, so a kill loses one at most."""

    def __init__(self, log: StudyLog, past: Sequence[PastRule], cache: Cache, team: Team) -> None:
        self._log, self._past, self._cache, self._team = log, past, cache, team
        #: For how many messages `unread` has found the answer in the cache.
        self.from_cache = 0
        #: The lessons as they last were, and their groups. Most answers change none.
        self._grouped: tuple[list[Lesson], list[Group]] = [], []

    def waiting(self) -> list[Item]:
        """What no model has read: messages and then drafts, each newest first."""
        shown = list(map(drafts.as_message, self._log.unread_drafts()))
        if no_words_changed := [item for item in shown if not item.text]:
            self._log.add_quotes((item, ()) for item in no_words_changed)
        return [*self._log.unread(), *(item for item in shown if item.text)]

    def unread(self) -> list[Item]:
        """As `waiting`, after the cached answers are stored."""
        waiting = {_key(item): item for item in self.waiting()}
        cached = self._cache.get(waiting)
        read = [(waiting.pop(key), [Quote(*one) for one in found]) for key, found in cached.items()]
        keys = (_unrelated_key(one.lesson, message_id(i)) for i, found in read for one in found)
        refused = self._cache.get(keys)
        self._log.add_quotes(
            (i, [one for one in found if _unrelated_key(one.lesson, message_id(i)) not in refused])
            for i, found in read
        )
        self.from_cache += len(read)
        return list(waiting.values())

    def to_read_again(self, batch: Sequence[Item]) -> list[Item]:
        """Those of an answered batch that are still unread, because a wording was refused."""
        refusals = self._log.refusals()
        return [item for item in batch if message_id(item) in refusals]

    def due(self, size: int) -> list[confirm.DueLesson]:
        """The lessons that wait to be confirmed: chat before drafts, the best supported first."""
        groups, due = self._groups(), []
        others = from_elsewhere(self._known(), groups) if groups else []
        for group in groups:
            news = news_for(group, others, self._team)
            if purpose := purpose_of(group, news, self._team, self._log.view.project):
                due.append(confirm.due_lesson(group, purpose, news, size))
        due.sort(key=lambda each: (PURPOSES.index(each.purpose), each.is_habit, -each.group.count))
        return [
            each._replace(left_alone=left_alone(each.group.items, self._drafts, size))
            if each.is_habit
            else each
            for each in due
        ]

    def collecting(self, batch: Sequence[Item], size: int) -> StudyStep:
        known, earlier = self._known(), self._log.refusals()

        def take(answer: Answer) -> list[str]:
            quotes, faults, refusals = collect.read_collected(answer, batch, known)
            # The messages of a refused wording stay unread, once, so that it is asked for again.
            again = {name: each for name, each in refusals.items() if name not in earlier}
            self._log.add_refusals(again)
            if faults and not any(quotes) and (again or not refusals):
                raise Unusable(f"gave nothing that could be used: {faults[0]}")
            pairs = zip(batch, quotes, strict=True)
            read = [(item, found) for item, found in pairs if message_id(item) not in again]
            self._cache.put({_key(item): found for item, found in read})
            self._log.add_quotes(read)
            return faults

        request = collect.collect_request(batch, known, size // _KNOWN_SHARE, earlier)
        return StudyStep(request, list(map(message_id, batch)), take)

    def confirming(self, batch: Sequence[confirm.DueLesson], size: int) -> StudyStep:
        known = self._known()
        request = confirm.confirm_request(batch, known, size // _KNOWN_SHARE)

        def take(answer: Answer) -> list[str]:
            judgments, faults = confirm.read_confirmed(answer, batch, known)
            refused = (_unrelated_key(one.id, name) for one in judgments for name in one.unrelated)
            self._cache.put({key_of(request["prompt"]): answer, **dict.fromkeys(refused, True)})
            named = (known[each.same_as] for each in judgments if each.same_as in known)
            self._log.judge(judgments, {each.id: each.text for each in named})
            return faults

        return StudyStep(request, [each.id for each in batch], take)

    def next_confirming(self, size: int) -> StudyStep | None:
        """The next `confirm` request. Those whose answer is in the cache are taken on the way."""
        while batch := confirm.next_batch(self.due(size), size):
            step = self.confirming(batch, size)
            cached = self._cache.get([key_of(step.request["prompt"])])
            if not cached:
                return step
            step.take(*cached.values())
        return None

    @cached_property
    def _drafts(self) -> list[Revision]:
        return drafts_in(self._log.revisions())

    def _known(self) -> dict[str, KnownEntry]:
        return all_known(self._past, self._groups(), self._log.view.shared())

    def _groups(self) -> list[Group]:
        if (lessons := self._log.lessons()) != self._grouped[0]:
            self._grouped = lessons, lesson_groups(lessons, self._past)
        return self._grouped[1]


def _key(item: Item) -> str:
    return key_of(message_id(item), item.text)


def _unrelated_key(lesson: str, message: str) -> str:
    return key_of("unrelated", lesson, message)
