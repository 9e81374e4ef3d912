"""The questions that `init` asks. What a flag or an earlier run has answered is not asked."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass

import click

from prefpolicy.cli import terminal
from prefpolicy.git.local import (
    AUTO_SETTING,
    DECLINED_SETTING,
    FROM_SETTING,
    MODEL_SETTING,
    local_settings,
)
from prefpolicy.git.location import Repository
from prefpolicy.install.agents import hooked_here
from prefpolicy.install.discover import Usage, agents_used
from prefpolicy.install.hook_settings import EVENTS
from prefpolicy.llm.choice import AGENTS as MODELS
from prefpolicy.llm.choice import BATCH, LIMIT, NONE, Choice
from prefpolicy.llm.study.runner import count_requests
from prefpolicy.outputs.loading import TITLES
from prefpolicy.runs.model import chosen
from prefpolicy.text.safe import listed, plural

_WITHOUT_MODEL = (
    "Without a model, only corrections repeated in nearly the same words are found. On real "
    "prompts that is fewer than one in ten of the things that people keep repeating, and often "
    "none. `prefpolicy init --llm claude` (or codex, gemini or an endpoint) sets one later."
)


@dataclass(frozen=True)
class Wishes:
    """What this clone is to be given. Empty where nothing is to change."""

    #: The agents whose logs are read, and those that get the hook and the skill.
    agents: tuple[str, ...]
    hosts: tuple[str, ...]
    llm: Choice
    auto: bool | None
    #: The logs are every repository's, and not only this one's.
    everywhere: bool
    #: The agents that were used here, and that the person does not want to learn from.
    declined: tuple[str, ...] = ()


def complete(repository: Repository, given: Wishes, *, yes: bool) -> Wishes | None:
    """`given`, with the person's answers. None if they use no coding agent here."""
    if "none" in given.agents:
        return None
    saved, hooks = local_settings(repository.top), hooked_here(repository)
    logged = given.agents or tuple(saved.get(FROM_SETTING, "").split())
    # Whatever is read already would go to the model too, so the questions must name it.
    named = tuple(dict.fromkeys([*logged, *given.hosts, *(each.agent for each in hooks)]))
    everywhere = given.everywhere or (not given.agents and "prefpolicy.everywhere" in saved)
    sought = named if given.agents or given.hosts else ("all",)
    with terminal.progress() as progress:
        used = agents_used(repository.top, sought, everywhere=everywhere, progress=progress)
    declined = saved.get(DECLINED_SETTING, "").split()
    model = given.llm.spec or saved.get(MODEL_SETTING, NONE)
    is_set_up = bool(named) or saved.get(MODEL_SETTING, NONE) != NONE
    if is_set_up and "all" not in named:
        new = [name for name in used if name not in (*named, *declined)]
        declined += [name for name in new if not _ask_about(name, model, yes)]
        used = {name: each for name, each in used.items() if name in named or name not in declined}
    names = [name for name in named if name != "all"] or used or filter(shutil.which, MODELS)
    used |= {
        name: Usage() for name in names if name not in used and (named or name not in declined)
    }
    if not used:
        return None
    terminal.echo(_found(used, "on this machine" if everywhere else "in this repository"))
    llm, auto = given.llm, given.auto
    if not llm.spec and MODEL_SETTING not in saved:
        llm = _ask_model(used, yes, everywhere=everywhere or any(each.everywhere for each in hooks))
    elif llm.spec not in ("", NONE):
        terminal.echo(f"{llm.recipient} will read your prompts to {listed(map(_title, used))}.")
    hookable = tuple(name for name in used if name in EVENTS)
    if auto is None and hookable and AUTO_SETTING not in saved:
        question = (
            "Keep learning after each session, and tell you when there is something to review?"
        )
        auto = _confirm(question, yes)
    if not (named or auto or llm.spec != NONE or any(each.prompts for each in used.values())):
        return None
    if llm.spec == NONE:
        terminal.echo(_WITHOUT_MODEL)
    is_auto = saved.get(AUTO_SETTING) == "true" if auto is None else auto
    hosts = given.hosts or (hookable if is_auto else ())
    agents = given.agents or tuple(dict.fromkeys([*logged, *used]))
    return Wishes(agents, hosts, llm, auto, everywhere, tuple(declined))


def _ask_about(agent: str, model: str, yes: bool) -> bool:
    """For an agent that was no part of this clone's earlier set-up."""
    reader = _title(model) if model in MODELS else "your model"
    reading = "" if model == NONE else f", and let {reader} read your prompts to it"
    return _confirm(f"Learn from {_title(agent)}{reading}?", yes)


def _found(used: Mapping[str, Usage], where: str) -> str:
    counts = [
        f"{plural(each.conversations, 'conversation')} with {_title(name)}"
        for name, each in used.items()
        if each.conversations
    ]
    if counts:
        return f"Found {listed(counts)} {where}."
    return f"Found no conversations {where} yet, and will learn from {listed(map(_title, used))}."


def _ask_model(used: Mapping[str, Usage], yes: bool, *, everywhere: bool) -> Choice:
    """The agent that most was typed to is offered, since its maker has seen those prompts."""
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
    is_stranger = offer.spec == installed and offer.spec not in used
    return offer if _confirm(f"{question}?", yes, default=not is_stranger) else Choice(NONE)


def wants_review(count: int, *, yes: bool) -> bool:
    question = f"{plural(count, 'proposal')}. Review {'it' if count == 1 else 'them'} now?"
    return _confirm(question, yes)


def _confirm(question: str, yes: bool, *, default: bool = True) -> bool:
    if yes:
        terminal.echo(f"{question} {'Yes' if default else 'No'}.")
        return default
    return click.confirm(question, default=default, prompt_suffix=" ")


def _title(agent: str) -> str:
    return TITLES.get(agent, "SpecStory")
