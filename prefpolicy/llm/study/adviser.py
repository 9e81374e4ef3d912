"""Ask the user's model to compare rules, to word a vague one, or to write test cases for one.

Without an answer, the command goes on as if no model were set. `{}` means no opinion.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Literal, TypeVar

from msgspec import Struct

from prefpolicy.llm.cache import Cache, key_of
from prefpolicy.llm.model import Model
from prefpolicy.llm.protocol import Answer, NoAnswer, Request, asked_as, read_as
from prefpolicy.llm.study.request import make_request
from prefpolicy.llm.study.rule_text import fault_in
from prefpolicy.policy.conflict import same_scope
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import plural, shorten
from prefpolicy.text.secrets import redact
from prefpolicy.words.meaning import Meaning, Relation

#: How many test cases are asked for.
CASES = 8
_COMPARE = """
RULES are instructions for one AI agent. List the pairs that are the `same`, where either makes \
the other needless, and those that are `opposite`, where following one means breaking the other. \
Rules that only share a subject are neither, and nor is a rule with an exception to it.
"""
_WORD = """
A person wants to give an AI agent the one entry of RULES. It is `vague` only if the agent could \
not tell from it what to do, as when it plays down a kind of mail and does not say how. Then give \
a `wording`: one sentence with the person's own subject and an action. An inbox assistant can \
create no row for a message, or rank it low, medium or high. Add no names or conditions.
"""
_CASES = f"""
The first of RULES is an instruction for an AI agent, and QUOTES are what a person said when the \
agent lacked it. Write {CASES} varied tasks on which an agent without the instruction would likely \
go against it. Each must be answerable in text with no tools, and must not hint at the instruction.
"""

#: How many rules one request compares.
MOST_RULES = 200
Result = TypeVar("Result")


class _RulePair(Struct):
    a: int = 0
    b: int = 0
    relation: Annotated[str, asked_as(enum=["same", "opposite"])] = ""


class _CompareAnswer(Struct):
    pairs: list[_RulePair]


class _WordAnswer(Struct):
    vague: bool = False
    wording: str = ""


class _TestPrompt(Struct):
    prompt: str = ""


class _CasesAnswer(Struct):
    cases: list[_TestPrompt]


class Adviser:
    """Without a model, it gives only the answers that are cached."""

    def __init__(
        self, model: Model | None, notify: Callable[[str], None], limit: float = math.inf
    ) -> None:
        self._model, self._notify, self._cache = model, notify, Cache(notify)
        self._requests_left = limit

    def clashes(self, texts: Sequence[str]) -> dict[frozenset[str], Relation]:
        """The pairs of rules that agree or contradict each other in other words."""
        texts = sorted(set(texts))
        if len(texts) > MOST_RULES:
            self._notify(f"The model was not asked: it compares at most {MOST_RULES} rules.")
        if not 2 <= len(texts) <= MOST_RULES:
            return {}
        request, what = _compare_request(texts), plural(len(texts), "rule")
        pairs = self.ask(request, what, lambda answer: list(_read_pairs(answer, texts)))
        return {both: Relation(kind, 1.0) for both, kind in pairs or ()}

    def advising(self, meaning: Meaning) -> Meaning:
        return _Advised(meaning, self)

    def warnings_on(self, rule: Rule, active: Sequence[Rule]) -> list[str]:
        """What a person who has just stated `rule` should know of the others in its scope."""
        others = [each for each in active if same_scope(rule, each) and each.id != rule.id]
        clashes = self.clashes([rule.sentence, *(each.sentence for each in others)])
        verbs = {"similar": "says the same as", "contradiction": "contradicts"}
        return [
            f'Warning: the model finds that this {verbs[found.kind]} "{each.sentence}" '
            f"To drop that: prefpolicy forget {each.id}"
            for each in others
            if (found := clashes.get(frozenset((rule.sentence, each.sentence))))
        ]

    def wording_for(self, text: str) -> str:
        """A wording that says what to do, if the model finds that `text` does not."""
        example = '{"vague": true, "wording": "..."}'
        request = make_request("word", _WORD, example, _WordAnswer, rules=[{"text": redact(text)}])
        answer = self.ask(request, "a rule", lambda given: read_as(_WordAnswer, given))
        wording = answer.wording.strip() if answer and answer.vague else ""
        return "" if fault_in(wording, [text]) else wording

    def tasks_for(self, rule: str, quotes: Sequence[str]) -> list[str]:
        """Prompts on which an agent would show whether it follows the rule."""
        what = f"a rule and {plural(min(len(quotes), CASES), 'quote')}"
        return self.ask(_cases_request(rule, quotes), what, _read_prompts) or []

    def ask(
        self,
        request: Request,
        what: str,
        read: Callable[[Answer], Result],
        key: str = "",
        *,
        keep: bool = True,
    ) -> Result | None:
        """`read` of the answer, which is cached under `key` or else the prompt. None without one.

        `what` says in a few words what the request holds. Without `keep`, nothing is cached.
        """
        name = key or key_of(request["prompt"])
        for answer in self._cache.get([name]).values():
            return read(answer)
        if not self._model or not self._requests_left:
            return None
        self._requests_left -= 1
        self._notify(f"Sending {what} to {self._model.choice.recipient}.")
        while True:
            try:
                result = read(answer := self._model.ask(request))
            except NoAnswer as failure:
                if self._model.may_retry(failure):
                    continue
                self._notify(f"Going on without the model, which {str(failure).rstrip('.')}.")
                self._model = None
                return None
            self._model.succeeded()
            if keep and (answer or key):  # Otherwise another model may yet have an opinion.
                self._cache.put({name: answer})
            return result


class _Advised:
    """A `Meaning` that adds the pairs which the model finds to its own."""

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


def _compare_request(texts: Sequence[str]) -> Request:
    return make_request(
        "compare",
        _COMPARE,
        '{"pairs": [{"a": 1, "b": 2, "relation": "opposite"}]}',
        _CompareAnswer,
        rules=[{"n": n, "text": redact(text)} for n, text in enumerate(texts, 1)],
    )


def _read_pairs(
    answer: Answer, texts: Sequence[str]
) -> Iterator[tuple[frozenset[str], Literal["similar", "contradiction"]]]:
    """The model may be wrong, so "same" gives `similar`, which warns, and never `duplicate`."""
    numbered = dict(enumerate(texts, 1))
    for pair in read_as(_CompareAnswer, answer).pairs if answer else ():
        both = frozenset(numbered.get(n, "") for n in (pair.a, pair.b))
        if len(both - {""}) == 2 and pair.relation in ("same", "opposite"):
            yield both, "similar" if pair.relation == "same" else "contradiction"


def _cases_request(rule: str, quotes: Sequence[str]) -> Request:
    return make_request(
        "cases",
        _CASES,
        '{"cases": [{"prompt": "..."}]}',
        _CasesAnswer,
        rules=[{"text": rule}],
        quotes=[{"text": shorten(quote, 300)} for quote in quotes[-CASES:]],
    )


def _read_prompts(answer: Answer) -> list[str]:
    cases = read_as(_CasesAnswer, answer).cases if answer else []
    prompts = (each.prompt.strip() for each in cases)
    return list(dict.fromkeys(filter(None, prompts)))[:CASES]
