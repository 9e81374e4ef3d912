"""Which commands a project's agents run and which files they edit, in a form that may be sent."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import PurePosixPath

from prefpolicy.steps.step import Step
from prefpolicy.text.secrets import redact
from prefpolicy.words.lexicon import word_set

#: These only look at or print something, and their arguments may be any text.
_LOOKING = word_set("awk cat cd cut echo find grep head jq ls printf pwd rg sed sort tail tr wc")
_PROGRAM = re.compile(r"[\w.][\w./-]{0,60}", re.ASCII)
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]{0,30}(?:e2e)?")
_SCRIPT = re.compile(r"[a-z./_-]{1,60}\.(?:sh|py|[cm]?[jt]s|rb)")
_MOST_WORDS, _MOST_FOLDERS = 4, 2


def commands_in(steps: Iterable[Step]) -> Counter[str]:
    """Each program with its subcommands. A `*` stands for flags, their values and the rest."""
    texts = Counter(step.text for step in steps if step.kind == "run")
    found = Counter[str]()
    for text, count in texts.items():
        program = text.partition(" ")[0]
        if _PROGRAM.fullmatch(program) and program not in _LOOKING:
            found[_outline(redact(text).split(" "))] += count
    return found


def _outline(words: list[str]) -> str:
    kept = [words[0]]
    for before, word in pairwise(words[:_MOST_WORDS]):
        is_name = _SUBCOMMAND.fullmatch(word) or (words[0] != "git" and _SCRIPT.fullmatch(word))
        kept.append(word if is_name and not before.startswith("-") else "*")
    return re.sub(r"( \*)+", " *", " ".join(kept)).removesuffix(" *")


def edits_in(steps: Iterable[Step]) -> Counter[str]:
    """Each kind of file in each of the upper folders, as a glob. A file at the top has its name."""
    paths = (PurePosixPath(step.text) for step in steps if step.kind == "edit")
    return Counter(
        "/".join([*path.parent.parts[:_MOST_FOLDERS], f"**/*{path.suffix}"])
        if path.parent.parts
        else path.name
        for path in paths
    )
