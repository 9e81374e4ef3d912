"""`log.md` in the journal: an entry for each run."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, Candidate
from prefpolicy.text.safe import one_line, plural
from prefpolicy.text.secrets import redact

_HEADING = re.compile(r"^(?=## \[)", re.MULTILINE)


class LogLine(NamedTuple):
    #: What anyone with the journal may read.
    shared: str
    #: The rest of the line, which stays in the clone that wrote it.
    private: str = ""

    def tidied(self) -> "LogLine":
        return LogLine(*(one_line(redact(part)) for part in self))


def log_entry(when: str, lines: Iterable[str]) -> str:
    return f"## [{when}] preference-update\n" + "".join(f"- {line}\n" for line in lines)


def counts_line(new_corrections: int, candidates: Sequence[Candidate]) -> str:
    above = [each for each in candidates if each.count >= THRESHOLD or each.status == "ready"]
    known = sum(each.status == "known" for each in above)
    return (
        f"{plural(new_corrections, 'user correction')} since last run, "
        f"{plural(len(above), 'pattern')} above threshold, {known} already known"
    )


def topic_of(sentence: str) -> str:
    """A rule's sentence as the log names it: the pattern, without the advice."""
    pattern, dash, _ = sentence.partition(" — ")
    return pattern[:1].lower() + pattern[1:] if dash else sentence


def split_entries(log: str) -> list[str]:
    return [entry.strip("\n") + "\n" for entry in _HEADING.split(log) if entry.strip()]


def join_entries(entries: Iterable[str]) -> str:
    return "\n".join(entries)


def merge_logs(common: str, ours: str, theirs: str) -> str:
    """Both sides' entries in order of time. Two runs that logged the same words stay two."""
    new = Counter(split_entries(theirs)) - Counter(split_entries(common))
    entries = [*split_entries(ours), *new.elements()]
    return join_entries(sorted(entries, key=lambda entry: parse_entry(entry)[0]))


def parse_entry(entry: str) -> tuple[str, list[str]]:
    """An entry's time, and its lines."""
    heading, *lines = entry.splitlines()
    when = heading[4:].partition("]")[0] if _HEADING.match(heading) else ""
    return when, [line.removeprefix("- ") for line in lines if line]
