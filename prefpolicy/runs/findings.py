"""What mining finds. The store keeps each result, which is used until its inputs change.

There are separate results, so that a new remark does not have the mail mined again. Most prompts
change none, and such a run does not even import the miners.
"""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import msgspec

from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import Candidate, Instruction
from prefpolicy.learn.pace import MOST_REPLIES, mine_pace
from prefpolicy.policy.rule import TRIAGE, Rule
from prefpolicy.proposals.instructions import handwritten_files, written_instructions
from prefpolicy.proposals.plan.run import in_order, one_for_each_rule
from prefpolicy.proposals.state import State
from prefpolicy.runs.cache import cache_key, cached
from prefpolicy.runs.elsewhere import rules_elsewhere, with_only, without_known
from prefpolicy.runs.gather import Gathered
from prefpolicy.store.item import Item
from prefpolicy.store.store import Store

if TYPE_CHECKING:
    from prefpolicy.llm.model import Model
    from prefpolicy.runs.mining import Mining

Part: TypeAlias = Literal["mail", "others", "pace"]


class Findings(NamedTuple):
    candidates: list[Candidate]
    #: The active learned rules that the person now acts against, each with the reason.
    contradicted: list[tuple[Rule, str]]


class _SavedFindings(msgspec.Struct):
    #: Each without its support, and then that. Mail can be very much, so only its ids are saved.
    candidates: list[tuple[Candidate, list[Item | str]]]
    contradicted: list[tuple[Rule, str]]


def findings(
    workspace: Workspace,
    state: State,
    found: Gathered,
    *,
    broad: bool = False,
    model: "Model | None" = None,
) -> Findings:
    """The candidates, of which those that another policy has are `known`."""
    result = _mined(workspace, state, found, broad, model)
    if not result.candidates or not (rules := rules_elsewhere(found, result.candidates)):
        return result
    again = _mined(workspace, with_only(state, rules), found, broad, None, is_second=True)
    candidates = without_known(result.candidates, rules, again.candidates, state.published)
    return result._replace(candidates=in_order(list(candidates)))


def personal_findings(workspace: Workspace, state: State, found: Gathered) -> Findings:
    """For measuring the personal rules, which are all that `state` has."""
    return _mined(workspace, state, found, False, None, is_second=True)


def _mined(
    workspace: Workspace,
    state: State,
    found: Gathered,
    broad: bool,
    model: "Model | None",
    *,
    is_second: bool = False,
) -> Findings:
    store = found.store
    shared = cache_key(
        (workspace.config, found.meaning.identity(), store.revision("actions")),
        (state.past_rules, state.dismissals, sorted(state.policy.by_id)),
        workspace.history(state.base).removed_ids(),
    )

    @cache
    def mining() -> "Mining":
        from prefpolicy.runs.mining import Mining

        return Mining(found, model)

    # Every prompt adds to its evidence, so this quick test is made in each run.
    pace = mine_pace(store.timed_conversations(MOST_REPLIES), state.past_rules)

    def result_of(part: Part, *inputs: object) -> Findings:
        key, name = cache_key(shared, inputs), "second " * is_second + part
        if saved := _load(store, name, key):
            return saved
        if part == "mail":
            result = mining().mail(workspace, state, broad=broad)
        elif part == "pace":
            result = mining().weighed(pace, state, instructions(workspace, state, found))
        else:
            result = mining().others(workspace, state, instructions(workspace, state, found))
        if mining().is_repeatable:
            _save(store, name, key, result)
        return result

    mail, written = result_of("mail", broad), handwritten_files(workspace, state.base)
    others = result_of(
        "others",
        _hash_of_remarks(store),
        store.revision("revisions"),
        workspace.config.zone and store.revision("activity"),
        written,
    )
    paced = result_of("pace", pace, written).candidates if pace else []
    return Findings(
        in_order(one_for_each_rule([*mail.candidates, *others.candidates, *paced])),
        list({each[0].id: each for each in (*mail.contradicted, *others.contradicted)}.values()),
    )


def instructions(workspace: Workspace, state: State, found: Gathered) -> list[Instruction]:
    """The hand-written sentences. They are cached, as the Markdown parser is slow to load."""
    key = cache_key(handwritten_files(workspace, state.base))
    parse = partial(written_instructions, workspace, state.base)
    return cached(found.store, "instructions", key, list[Instruction], parse)


def _hash_of_remarks(store: Store) -> str:
    """Their revision will not do: it also changes with each prompt that waits for a model."""
    # Unlike `repr`, this gives a lesson's set of messages in the same order on every run.
    content = msgspec.json.encode(store.evidence(["remarks"]), order="deterministic")
    return hashlib.sha256(content).hexdigest()


def _load(store: Store, part: str, key: str) -> Findings | None:
    """None unless the last result was saved with this `key`."""
    try:
        saved = msgspec.json.decode(store.cached(part, key), type=_SavedFindings)
    except msgspec.DecodeError:
        return None
    ids = {each for _, support in saved.candidates for each in support if isinstance(each, str)}
    mail = {item.id: item for item in store.view.items(store.items(ids))}
    if len(mail) < len(ids):  # Another process has just changed the store.
        return None
    candidates = [
        replace(candidate, support=tuple(mail[e] if isinstance(e, str) else e for e in support))
        for candidate, support in saved.candidates
    ]
    return Findings(candidates, saved.contradicted)


def _save(store: Store, part: str, key: str, result: Findings) -> None:
    candidates = [
        (replace(each, support=()), [i.id if i.outcome in TRIAGE else i for i in each.support])
        for each in result.candidates
    ]
    # The unknown fields of a rule file can hold YAML that JSON cannot.
    with suppress(TypeError):
        text = msgspec.json.encode(_SavedFindings(candidates, result.contradicted)).decode()
        store.cache(part, key, text)
