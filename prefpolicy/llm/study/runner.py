"""Take a study through its steps with the user's model, within one run's limits."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from prefpolicy.llm.model import Model
from prefpolicy.llm.protocol import Busy, NoAnswer, TimedOut, TooLarge, Unusable
from prefpolicy.llm.study import collect
from prefpolicy.llm.study.drafts import is_draft
from prefpolicy.llm.study.steps import Study, StudyStep
from prefpolicy.proposals.plan.outcome import ModelUse
from prefpolicy.readers.ingest import Progress
from prefpolicy.store.item import Item
from prefpolicy.text.safe import listed, plural

#: A request is not made smaller than this many characters of messages.
SMALLEST = 2000


def run_study(
    study: Study,
    model: Model,
    notify: Callable[[str], None],
    progress: Progress | None = None,
    *,
    dry_run: bool = False,
    may_quote: bool = True,
) -> ModelUse:
    """If the model fails, the study ends without an error. What was read so far is kept.

    Unless it `may_quote`, no notice has words from the model's answers.
    """
    return _StudyRun(study, model, notify, progress, may_quote, model.choice.batch).run(dry_run)


def count_requests(characters: int, size: int) -> int:
    """About how many it takes to read so many characters of messages, and confirm the lessons."""
    return characters // size + 2


def _counted(queue: Sequence[Item]) -> str:
    drafts = sum(map(is_draft, queue))
    messages = [plural(len(queue) - drafts, "message")] * (drafts < len(queue))
    return listed([*messages, *[f"changes from {plural(drafts, 'revision')}"] * bool(drafts)])


@dataclass
class _StudyRun:
    study: Study
    model: Model
    notify: Callable[[str], None]
    progress: Progress | None
    may_quote: bool
    #: The characters of messages in a request. It shrinks if the model cannot take so many.
    size: int
    read: int = 0
    requests: int = 0
    faults: Counter[str] = field(default_factory=Counter)

    def run(self, dry_run: bool) -> ModelUse:
        unread, choice = self.study.unread(), self.model.choice
        queue = unread[: choice.limit]
        if self.study.from_cache:
            self.notify(
                f"Using a model's earlier answers on {plural(self.study.from_cache, 'message')}. "
                "`prefpolicy erase --lessons` forgets them."
            )
        failure: NoAnswer | None = None
        if queue:
            characters = sum(map(collect.size_of, queue))
            self.notify(
                f"{'Would send' if dry_run else 'Sending'} {_counted(queue)} to "
                f"{choice.recipient}: {characters:,} characters in about "
                f"{count_requests(characters, self.size)} requests."
            )
        if waiting := len(unread) - len(queue):
            self.notify(
                f"Left for a later run: {plural(waiting, 'older message')}. "
                f"A run sends at most {choice.limit:,} (--llm-limit)."
            )
        if dry_run and queue:
            return ModelUse(left=len(unread))
        try:
            try:
                self._collect(queue)
            except NoAnswer as last:
                if not self.read:
                    raise
                failure = last  # What it did read may still make rules.
            self._confirm(dry_run)
        except NoAnswer as last:
            failure = last
        for fault, count in self.faults.most_common(3):
            what = fault if self.may_quote else "a quote or a wording that failed its check"
            self.notify(f"Left out of the model's answers, {plural(count, 'time')}: {what}.")
        error = f"The model, {choice.recipient}, {self._described(failure)}." if failure else ""
        is_down = bool(failure) and not isinstance(failure, Unusable)
        return ModelUse(self.read, len(unread) - self.read, self.requests, error, is_down)

    def _described(self, failure: NoAnswer) -> str:
        if isinstance(failure, Unusable) and not self.may_quote:
            return "gave an answer that could not be used"
        return str(failure).rstrip(".")

    def _collect(self, queue: list[Item]) -> None:
        total, parts = len(queue), deque([queue] if queue else [])
        if queue:
            self._show(0, total)
        while parts:
            part = parts.popleft()
            batch = collect.next_batch(part, self.size)
            step = self.study.collecting(batch, self.size)
            failure = self._attempt(step, sum(map(collect.size_of, batch)))
            if isinstance(failure, TooLarge | TimedOut | Busy):
                parts.appendleft(part)
                continue
            count, half = len(batch), len(batch) // 2
            parts.extendleft(filter(None, [part[count:]]))
            if failure:
                # One message that trips the model up must not keep the others from being read.
                parts.extend(filter(None, [part[half:count], part[:half]]))
            else:
                again = self.study.to_read_again(part[:count])
                parts.extend(filter(None, [again]))
                self.read += count - len(again)
                self._show(self.read, total)

    def _show(self, read: int, total: int) -> None:
        if self.progress:
            self.progress(f"Reading {plural(total, 'message')}", read, total)
        elif read:
            self.notify(f"The model has read {read:,} of {plural(total, 'message')}.")

    def _confirm(self, dry_run: bool) -> None:
        while step := self.study.next_confirming(self.size):
            self.notify(
                f"{'Would ask' if dry_run else 'Asking'} {self.model.choice.recipient} to confirm "
                f"{plural(len(step.subjects), 'lesson')}."
            )
            if dry_run:
                return
            self._attempt(step, len(str(step.request["lessons"])))

    def _attempt(self, step: StudyStep, size: int) -> NoAnswer | None:
        """The failure, if the step is to be tried again. `size` is that of its subjects."""
        self.requests += 1
        try:
            self.faults.update(step.take(self.model.ask(step.request)))
        except NoAnswer as failure:
            can_shrink = self.size > SMALLEST
            # An overflow is not counted as a failed attempt while the request can still shrink.
            is_free = can_shrink and isinstance(failure, TooLarge)
            if not is_free and not self.model.may_retry(failure):
                raise
            if can_shrink and isinstance(failure, TooLarge | TimedOut):
                self.size = max(SMALLEST, min(size, self.size) // 2)
            self.notify(f"The model {self._described(failure)}. Trying again.")
            return failure
        self.model.succeeded()
        return None
