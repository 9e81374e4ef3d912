"""Which agents were used in a repository, and how much was typed to each."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from prefpolicy.llm.study.collect import size_of
from prefpolicy.readers.agents.places import AGENTS
from prefpolicy.readers.ingest import Progress
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import gather
from prefpolicy.store.item import Item, count_units
from prefpolicy.store.study_log import StudyLog


class Usage(NamedTuple):
    conversations: int = 0
    #: The prompts that a model would be sent, and their size.
    prompts: int = 0
    characters: int = 0


def agents_used(
    folder: Path, wanted: Sequence[str], *, everywhere: bool, progress: Progress | None
) -> dict[str, Usage]:
    """By the name that `--from` takes, the most used first. Nothing is stored or sent."""
    reading = ReadOptions(agents=tuple(wanted), everywhere=everywhere, start=folder, for_model=True)
    typed: defaultdict[str, list[Item]] = defaultdict(list)
    with gather(None, (), reading, notify=lambda _: None, progress=progress) as found:
        for item in StudyLog(found.store).unread():
            typed[item.agent.removesuffix("-code")].append(item)
    # SpecStory's files copy other agents' logs, and may be a teammate's.
    if "specstory" not in wanted and typed.keys() - {"specstory"}:
        typed.pop("specstory", None)
    ranked = sorted((name for name in AGENTS if name in typed), key=lambda name: -len(typed[name]))
    return {
        name: Usage(count_units(typed[name]), len(typed[name]), sum(map(size_of, typed[name])))
        for name in ranked
    }
