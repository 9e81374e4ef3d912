"""Which commands a project's agents run and which files they edit, in a form that may be sent."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise
from pathlib import PurePosixPath

from prefpolicy.steps.step import Step
from prefpolicy.text.secrets import redact
from prefpolicy.words.lexicon import word_set

#: These only look at or print something, and their arguments may be any text.
_LOOKING = word_set("awk cat cd cut echo find grep head jq ls printf pwd rg sed sort tail tr wc")
#: The programs whose first words name a task. Any other's could be a password or a host.
_RUNNERS = word_set(
    "make just task mise npm npx pnpm yarn bun bunx deno turbo nx uv poetry hatch tox pip go cargo "
    "dotnet mvn gradle ./gradlew ./mvnw bundle rake rails composer mix swift doppler"
)
#: How many words of a command are told.
_MOST_WORDS = {"git": 2, "docker": 2, "gh": 3} | dict.fromkeys(_RUNNERS, 4)
_PROGRAM = re.compile(r"\w[\w.-]{0,40}", re.ASCII)
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]{0,30}(?:e2e)?")
_MOST_FOLDERS = 2


def commands_in(steps: Iterable[Step], files: Collection[str]) -> Counter[str]:
    """Each program with its subcommands, or its script among `files`. A `*` stands for the rest."""
    texts, tracked = Counter(step.text for step in steps if step.kind == "run"), set(files)
    found = Counter[str]()
    for text, count in texts.items():
        program, *rest = redact(text).split(" ")
        if program in _MOST_WORDS:
            found[_outline([program, *rest][: _MOST_WORDS[program]])] += count
        elif program.removeprefix("./") in tracked:
            found[program] += count
        elif _PROGRAM.fullmatch(program) and program not in _LOOKING:
            found[" ".join([program, *tracked.intersection(rest[:1])])] += count
    return found


def _outline(words: list[str]) -> str:
    kept = [words[0]]
    for before, word in pairwise(words):
        kept.append(word if _SUBCOMMAND.fullmatch(word) and not before.startswith("-") else "*")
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
