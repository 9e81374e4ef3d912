"""Questions beside the study of messages. To each, `{}` means that the model has no opinion."""

from collections.abc import Iterator, Sequence
from typing import Literal

from prefpolicy.llm.protocol import Answer, Request
from prefpolicy.study.request import (
    NUMBER,
    TEXT,
    entries_of,
    list_of,
    make_request,
    object_of,
    text_of,
)
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

CASES = 8
_COMPARE = """
RULES are instructions for one AI agent. List the pairs that are the `same`, where either makes \
the other needless, and those that are `opposite`, where following one means breaking the other. \
Rules that only share a subject are neither, and nor is a rule with an exception to it.
"""
_CASES = f"""
The first of RULES is an instruction for an AI agent, and QUOTES are what a person said when the \
agent lacked it. Write {CASES} varied tasks on which an agent without the instruction would likely \
go against it. Each must be answerable in text with no tools, and must not hint at the instruction.
"""


def compare_request(texts: Sequence[str]) -> Request:
    relation = {"type": "string", "enum": ["same", "opposite"]}
    return make_request(
        "compare",
        _COMPARE,
        '{"pairs": [{"a": 1, "b": 2, "relation": "opposite"}]}',
        object_of(pairs=list_of(object_of(a=NUMBER, b=NUMBER, relation=relation))),
        rules=[{"n": n, "text": redact(text)} for n, text in enumerate(texts, 1)],
    )


def read_pairs(
    answer: Answer, texts: Sequence[str]
) -> Iterator[tuple[frozenset[str], Literal["similar", "contradiction"]]]:
    """A model's word is worth a warning, so it never makes a `duplicate`."""
    numbered = {str(n): text for n, text in enumerate(texts, 1)}
    for pair in entries_of(answer, "pairs") if answer else ():
        both = frozenset(numbered.get(str(pair.get(side)), "") for side in "ab")
        if len(both - {""}) == 2 and pair.get("relation") in ("same", "opposite"):
            yield both, "similar" if pair["relation"] == "same" else "contradiction"


def cases_request(rule: str, quotes: Sequence[str]) -> Request:
    return make_request(
        "cases",
        _CASES,
        '{"cases": [{"prompt": "..."}]}',
        object_of(cases=list_of(object_of(prompt=TEXT))),
        rules=[{"text": rule}],
        quotes=[{"text": shorten(quote, 300)} for quote in quotes[-CASES:]],
    )


def read_prompts(answer: Answer) -> list[str]:
    prompts = (text_of(each, "prompt") for each in (entries_of(answer, "cases") if answer else ()))
    return list(dict.fromkeys(filter(None, prompts)))[:CASES]
