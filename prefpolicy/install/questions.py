"""The questions that `init` asks. What a flag or an earlier run has answered is not asked."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from prefpolicy.git.local import (
    AUTO_SETTING,
    DECLINED_SETTING,
    FROM_SETTING,
    MODEL_SETTING,
    local_settings,
)
from prefpolicy.git.location import Repository
from prefpolicy.install.agents import hooked_here
from prefpolicy.install.hook_settings import EVENTS
from prefpolicy.llm.choice import AGENTS as MODELS
from prefpolicy.llm.choice import BATCH, LIMIT, NONE, Choice
from prefpolicy.llm.study.collect import size_of
from prefpolicy.llm.study.runner import count_requests
from prefpolicy.outputs.loading import TITLES
from prefpolicy.readers.agents.places import AGENTS
from prefpolicy.readers.ingest import Progress
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import gather
from prefpolicy.runs.hermes import home_of
from prefpolicy.runs.model import chosen
from prefpolicy.store.item import Item, count_units
from prefpolicy.store.study_log import StudyLog
from prefpolicy.text.safe import listed, plural

_WITHOUT_MODEL = (
    "Without a model, only corrections repeated in nearly the same words are found. On real "
    "prompts that is fewer than one in ten of the things that people keep repeating, and often "
    "none. `prefpolicy init --llm claude` (or codex, gemini or an endpoint) sets one later."
)


@dataclass(frozen=True)
class CloneSettings:
    """What `init` is to set in this clone. An empty field changes nothing."""

    #: The agents whose logs are read (`--from`).
    read: tuple[str, ...]
    #: The agents that get the hooks and the skill (`--agent`).
    hooked: tuple[str, ...]
    llm: Choice
    auto: bool | None
    #: Whether to read the logs of every repository, and not only this one's.
    everywhere: bool
    #: The agents that were used here, and that the person does not want to learn from.
    declined: tuple[str, ...] = ()


class Confirm(Protocol):
    def __call__(self, question: str, *, default: bool = True) -> bool: ...


class AgentUsage(NamedTuple):
    """How much was typed to one agent."""

    conversations: int = 0
    #: The prompts that a model would be sent, and their size.
    prompts: int = 0
    characters: int = 0


def ask_settings(
    repository: Repository,
    flags: CloneSettings,
    echo: Callable[[str], None],
    confirm: Confirm,
    progress: Callable[[], AbstractContextManager[Progress | None]],
) -> CloneSettings | None:
    """`flags`, completed with the person's answers. None if they use no coding agent here."""
    if "none" in flags.read:
        return None
    saved, hooks = local_settings(repository.top), hooked_here(repository)
    read = flags.read or tuple(saved.get(FROM_SETTING, "").split())
    # Whatever is read already would go to the model too, so the questions must name it.
    named = tuple(dict.fromkeys([*read, *flags.hooked, *(each.agent for each in hooks)]))
    everywhere = flags.everywhere or (not flags.read and "prefpolicy.everywhere" in saved)
    sought = named if flags.read or flags.hooked else ("all",)
    with progress() as update:
        used = _agents_used(repository, sought, everywhere, update)
    if home_of(repository) and "hermes" not in named:
        used.pop("hermes", None)  # An assistant's chats are personal, so they must be asked for.

    declined = saved.get(DECLINED_SETTING, "").split()
    saved_model = saved.get(MODEL_SETTING, NONE)
    if (named or saved_model != NONE) and "all" not in named:
        new = [name for name in used if name not in (*named, *declined)]
        model = flags.llm.spec or saved_model
        declined += [name for name in new if not confirm(_new_agent_question(name, model))]
        used = {name: each for name, each in used.items() if name in named or name not in declined}
    # Add agents that have no conversations yet: the named ones, or else those that are installed.
    names = [name for name in named if name != "all"] or used or filter(shutil.which, MODELS)
    used |= {
        name: AgentUsage() for name in names if name not in used and (named or name not in declined)
    }
    where = "on this machine" if everywhere else "in this repository"
    if not used:
        if not declined:
            echo(f"Found no conversations with an agent {where}. Once there are, run this again.")
        return None
    echo(_describe_usage(used, where))

    llm, auto = flags.llm, flags.auto
    if not llm.spec and MODEL_SETTING not in saved:
        llm = _ask_model(used, confirm, everywhere or any(each.everywhere for each in hooks))
    elif llm.spec not in ("", NONE):
        echo(f"{llm.recipient} will read your prompts to {listed(map(_title, used))}.")
    hookable = tuple(name for name in used if name in EVENTS)
    if auto is None and hookable and AUTO_SETTING not in saved:
        auto = confirm(
            "Keep learning after each session, and tell you when there is something to review?"
        )
    if not (named or auto or llm.spec != NONE or any(each.prompts for each in used.values())):
        return None
    if llm.spec == NONE:
        echo(_WITHOUT_MODEL)
    is_auto = saved.get(AUTO_SETTING) == "true" if auto is None else auto
    hooked = flags.hooked or (hookable if is_auto else ())
    read = flags.read or tuple(dict.fromkeys([*read, *used]))
    return CloneSettings(read, hooked, llm, auto, everywhere, tuple(declined))


def _agents_used(
    repository: Repository, wanted: Sequence[str], everywhere: bool, progress: Progress | None
) -> dict[str, AgentUsage]:
    """Each agent's usage by its `--from` name, the most used first. Nothing is stored or sent."""
    reading = ReadOptions(
        agents=tuple(wanted),
        everywhere=everywhere,
        start=repository.top,
        for_model=True,
        assistant=home_of(repository),
    )
    typed: defaultdict[str, list[Item]] = defaultdict(list)
    with gather(None, (), reading, notify=lambda _: None, progress=progress) as found:
        for item in StudyLog(found.store).unread():
            typed[item.agent.removesuffix("-code")].append(item)
    # SpecStory's files copy other agents' logs, and may be a teammate's.
    if "specstory" not in wanted and typed.keys() - {"specstory"}:
        typed.pop("specstory", None)
    ranked = sorted((name for name in AGENTS if name in typed), key=lambda name: -len(typed[name]))
    return {
        name: AgentUsage(count_units(typed[name]), len(typed[name]), sum(map(size_of, typed[name])))
        for name in ranked
    }


def _new_agent_question(agent: str, model: str) -> str:
    """For an agent that was no part of this clone's earlier set-up."""
    reader = _title(model) if model in MODELS else "your model"
    reading = "" if model == NONE else f", and let {reader} read your prompts to it"
    return f"Learn from {_title(agent)}{reading}?"


def _describe_usage(used: Mapping[str, AgentUsage], where: str) -> str:
    counts = [
        f"{plural(each.conversations, 'conversation')} with {_title(name)}"
        for name, each in used.items()
        if each.conversations
    ]
    if counts:
        return f"Found {listed(counts)} {where}."
    return f"Found no conversations {where} yet, and will learn from {listed(map(_title, used))}."


def _ask_model(used: Mapping[str, AgentUsage], confirm: Confirm, everywhere: bool) -> Choice:
    """Offer the most used agent, since its maker has seen those prompts already."""
    installed = next(
        (name for name in (*used, *MODELS) if name in MODELS and shutil.which(name)), NONE
    )
    offer = chosen(None, Choice(), otherwise=installed)
    if not offer:
        return Choice(NONE)
    is_agent = offer.spec in MODELS
    prompts = sum(each.prompts for each in used.values())
    question = f"Let {_title(offer.spec) if is_agent else offer.recipient} read your "
    question += plural(prompts, "prompt") if prompts else "prompts"
    if set(used) != {offer.spec}:
        whose = (f"{each.prompts or 'those'} to {_title(name)}" for name, each in used.items())
        question += f" ({listed(whose)})"
    question += ", from every repository" * everywhere
    question += ", under your login" * is_agent
    if prompts:
        requests = count_requests(sum(each.characters for each in used.values()), BATCH)
        later = f"; the newest {LIMIT:,} now" if prompts > LIMIT else ""
        question += f" (about {requests} requests{later})"
    # The default is no for an agent that has seen none of these prompts.
    is_new_recipient = offer.spec == installed and offer.spec not in used
    return offer if confirm(f"{question}?", default=not is_new_recipient) else Choice(NONE)


def _title(agent: str) -> str:
    return (TITLES | {"specstory": "SpecStory", "hermes": "Hermes"})[agent]
