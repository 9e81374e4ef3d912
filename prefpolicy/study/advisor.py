"""Ask the user's model about rules. Without an answer, the command goes on as if none were set."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from prefpolicy.language.meaning import Meaning, Relation
from prefpolicy.llm.cache import Cache, key_of
from prefpolicy.llm.model import Model
from prefpolicy.llm.protocol import Answer, NoAnswer, Request
from prefpolicy.policy.conflict import same_scope
from prefpolicy.policy.rule import Rule
from prefpolicy.study import opinions
from prefpolicy.text.safe import plural

#: How many rules one request compares.
MOST_RULES = 200
Result = TypeVar("Result")


class Adviser:
    def __init__(self, model: Model, notify: Callable[[str], None]) -> None:
        self._model, self._notify, self._cache = model, notify, Cache(notify)

    def clashes(self, texts: Sequence[str]) -> dict[frozenset[str], Relation]:
        """The pairs of rules that agree or contradict each other in other words."""
        texts = sorted(set(texts))
        if len(texts) > MOST_RULES:
            self._notify(f"The model was not asked: it compares at most {MOST_RULES} rules.")
        if not 2 <= len(texts) <= MOST_RULES:
            return {}
        request, what = opinions.compare_request(texts), plural(len(texts), "rule")
        pairs = self._ask(request, what, lambda answer: list(opinions.read_pairs(answer, texts)))
        return {both: Relation(kind, 1.0) for both, kind in pairs}

    def advising(self, meaning: Meaning) -> Meaning:
        return _Advised(meaning, self)

    def warnings_on(self, rule: Rule, active: Sequence[Rule]) -> list[str]:
        """What a person who has just stated `rule` should know of the others in its scope."""
        others = [each for each in active if same_scope(rule, each) and each.text != rule.text]
        clashes = self.clashes([rule.sentence, *(each.sentence for each in others)])
        verbs = {"similar": "says the same as", "contradiction": "contradicts"}
        return [
            f'Warning: the model finds that this {verbs[found.kind]} "{each.sentence}" '
            f"To drop that: prefpolicy forget {each.id}"
            for each in others
            if (found := clashes.get(frozenset((rule.sentence, each.sentence))))
        ]

    def tasks_for(self, rule: str, quotes: Sequence[str]) -> list[str]:
        """Prompts on which an agent would show whether it follows the rule."""
        what = f"a rule and {plural(min(len(quotes), opinions.CASES), 'quote')}"
        return self._ask(opinions.cases_request(rule, quotes), what, opinions.read_prompts)

    def _ask(
        self, request: Request, what: str, read: Callable[[Answer], list[Result]]
    ) -> list[Result]:
        key, recipient = key_of(request["prompt"]), self._model.choice.recipient
        for answer in self._cache.get([key]).values():
            return read(answer)
        self._notify(f"Sending {what} to {recipient}.")
        try:
            while True:
                try:
                    result = read(answer := self._model.ask(request))
                except NoAnswer as failure:
                    self._model.failed(failure)
                    continue
                self._model.succeeded()
                self._cache.put({key: answer} if answer else {})
                return result
        except NoAnswer as failure:
            self._notify(f"Going on without the model, which {str(failure).rstrip('.')}.")
            return []


class _Advised:
    """A `Meaning` that also reports what the model sees and it does not."""

    def __init__(self, meaning: Meaning, adviser: Adviser) -> None:
        self._meaning, self._adviser = meaning, adviser

    def group(self, texts: Sequence[str]) -> list[list[int]]:
        return self._meaning.group(texts)

    def relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        clashes = self._adviser.clashes([*texts, *others])
        return [
            [
                own if own.kind == "duplicate" else clashes.get(frozenset((text, other)), own)
                for other, own in zip(others, row, strict=True)
            ]
            for text, row in zip(texts, self._meaning.relate(texts, others), strict=True)
        ]
