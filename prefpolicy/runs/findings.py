"""What mining finds. The store keeps the last result, which is used while its inputs are unchanged.

Most prompts are no correction, so most background runs need not even import the miners.
"""

import hashlib
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import Instruction
from prefpolicy.proposals.instructions import instruction_files, written_instructions
from prefpolicy.proposals.state import State
from prefpolicy.runs.cache import Findings, cache_key, cached, load, save
from prefpolicy.runs.gather import Gathered

if TYPE_CHECKING:
    from prefpolicy.llm.model import Model


def findings(
    workspace: Workspace,
    state: State,
    found: Gathered,
    *,
    broad: bool = False,
    model: "Model | None" = None,
) -> Findings:
    inputs = _inputs(workspace, state, found, broad)
    result = load(found.store, "findings", inputs + found.meaning.identity())
    if result:
        return result
    from prefpolicy.runs import mining

    reviser = mining.reviser_for(found, workspace.notify, model)
    written = instructions(workspace, state, found)
    candidates = mining.candidates(workspace, state, found, reviser, broad=broad, written=written)
    result = Findings(candidates, mining.contradicted(workspace, state, found, candidates))
    # A language model's answers are kept outside the store, and can change at any time.
    if not reviser.was_used:
        # Mining may have downloaded the embedding model, or found that it does not work.
        save(found.store, "findings", inputs + found.meaning.identity(), result)
    return result


def instructions(workspace: Workspace, state: State, found: Gathered) -> list[Instruction]:
    """The hand-written sentences. They are cached, as the Markdown parser is slow to load."""
    key = cache_key(instruction_files(workspace, state.base))
    parse = partial(written_instructions, workspace, state.base)
    return cached(found.store, "instructions", key, list[Instruction], parse)


def _inputs(workspace: Workspace, state: State, found: Gathered, broad: bool) -> str:
    """A hash of all that `mining` reads, apart from the engine that compares sentences."""
    store, config = found.store, workspace.config
    remarks = store.evidence(["remarks"])
    return cache_key(
        (broad, config),
        # The revision of remarks also changes with each prompt that waits for a model.
        # Unlike `repr`, this gives a lesson's set of messages in the same order on every run.
        hashlib.sha256(msgspec.json.encode(remarks, order="deterministic")).hexdigest(),
        [store.revision(kind) for kind in ("actions", "revisions")],
        config.zone and store.revision("activity"),
        (state.past_rules, state.dismissals, sorted(state.policy.by_id)),
        workspace.history(state.base).removed_ids(),
        instruction_files(workspace, state.base),
    )
