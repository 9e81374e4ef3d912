"""Set up the outputs, so that each of a clone's agents reads every rule once."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from prefpolicy.actions import sync
from prefpolicy.actions.commit_outputs import commit_output, is_dirty, is_ignored, name_of
from prefpolicy.actions.init import is_on_base
from prefpolicy.errors import PolicyError
from prefpolicy.git.commits import advance
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import Committed
from prefpolicy.outputs.files import absolute, decode, real, regular_files
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.markdown import newline_of
from prefpolicy.outputs.layout import FileState, Layout, Step
from prefpolicy.outputs.loading import AIDER_CONFIG, CLAUDE_FILES, TITLES, Checkout
from prefpolicy.outputs.placement import where_read
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.plan.change import commit_message
from prefpolicy.policy.config import CommittedOutput


def deliver_to(workspace: Workspace, agents: Sequence[str], named: Sequence[Path]) -> list[str]:
    """Commit the `named` outputs, and whatever else these agents need. Returns what to tell."""
    with workspace.lock():
        given = _given(workspace, named)
        outputs = _outputs(workspace) | {real(where_read(absolute(path))) for path in given}
        # Aider reads only what it is told to, and SpecStory records agents that it does not name.
        readers = [agent for agent in dict.fromkeys(agents) if agent in TITLES and agent != "aider"]
        steps = _steps(workspace, readers or ["codex"] * bool(agents and not outputs), outputs)
        for path in given:
            commit_output(workspace, path)
        for step in sorted(steps, key=lambda step: bool(step.imports)):
            _take(workspace, step)
    for path in given:
        sync.mention_placement(workspace, sync.output_at(path, "agents"), is_committed=True)
    return [*_destinations(workspace, agents), *map(" ".join, problems(workspace, agents))]


def _steps(workspace: Workspace, agents: Sequence[str], outputs: set[Path]) -> Sequence[Step]:
    top, state_of = real(workspace.repository.top), cache(partial(_state_of, workspace))
    has_nested = bool(workspace.git.fields("ls-files", "-z", "--", "*/AGENTS.md"))
    return Layout(top, agents, outputs, state_of, has_nested).steps()


def _given(workspace: Workspace, named: Sequence[Path]) -> list[Path]:
    """The named files, and those that a killed run listed and did not commit."""
    top, head = real(workspace.repository.top), workspace.git.resolve("HEAD")
    done = {each.path for each in workspace.config_at(head).outputs} if head else set()
    unfinished = [top / each.path for each in workspace.config.outputs if each.path not in done]
    is_here = (top / workspace.config_path).is_file()
    given = [*named, *(unfinished if is_here else ())]
    shared = top / "AGENTS.md"
    if shared.is_file() and shared in {*map(real, given), *_outputs(workspace)}:
        # A new CLAUDE.md has to import AGENTS.md, and so needs no block of its own.
        hiders = {top / name for name in CLAUDE_FILES}
        if not Checkout(top).claude_files():
            return [path for path in given if real(path) not in hiders]
    return given


def _outputs(workspace: Workspace) -> set[Path]:
    committed = [workspace.repository.top / each.path for each in workspace.config.outputs]
    private = [each.path for each in Registry(workspace.private).outputs]
    return set(map(real, [*committed, *private]))


def _state_of(workspace: Workspace, path: Path) -> FileState:
    try:
        name = name_of(workspace, path)
        Committed(CommittedOutput(name), regular_files(workspace.repository.top, [name])[name])
        if path not in _outputs(workspace):
            sync.refuse_foreign_block(workspace, path)
    except (PolicyError, FormatError):
        return "taken"
    if workspace.git.blobs([f"HEAD:{name}", f":0:{name}"]):
        return "taken" if is_dirty(workspace, name) else "clean"
    return "private" if path.exists() or is_ignored(workspace, name) else "clean"


def _take(workspace: Workspace, step: Step) -> None:
    if step.imports:
        _commit_import(workspace, step)
    elif step.is_private:
        format = "cursor" if step.path.suffix == ".mdc" else "agents"
        sync.add_output(workspace, Output(step.path, format))
        if is_on_base(workspace):
            sync.refresh(workspace)
    else:
        commit_output(workspace, step.path)


def _commit_import(workspace: Workspace, step: Step) -> None:
    git, name = workspace.git, name_of(workspace, step.path)
    branch = git.current_branch()
    if not branch:
        raise PolicyError("No branch is checked out. Switch to one, then run this again.")
    saved = decode(git.blobs([f"HEAD:{name}"]).get(f"HEAD:{name}", b""))
    newline = newline_of(saved.text)
    gap = newline * (1 if saved.text.endswith(newline) else 2) if saved.text else ""
    content = saved.encode(saved.text + gap + step.line + newline)
    message = commit_message("Import AGENTS.md in", name)
    commit = git.commit([str(git.resolve("HEAD"))], {name: content}, message)
    advance(workspace, branch, commit)
    workspace.notify(f"Committed the line {step.line} in {name} to `{branch}` as {commit[:10]}.")


def _copies(workspace: Workspace, agents: Sequence[str]) -> dict[str, list[str]]:
    """The outputs that each agent reads."""
    outputs = _outputs(workspace)
    checkout = Checkout(real(workspace.repository.top), dict.fromkeys(outputs, ""))
    return {
        agent: sorted(
            sync.shown(workspace, each) for each in checkout.maybe_loaded_by(agent) & outputs
        )
        for agent in agents
        if agent in TITLES
    }


def _destinations(workspace: Workspace, agents: Sequence[str]) -> Iterator[str]:
    readers = defaultdict(list)
    for agent, names in _copies(workspace, agents).items():
        if len(names) == 1:
            readers[names[0]].append(TITLES[agent])
    committed = {each.path for each in workspace.config.outputs}
    for name, (*others, last) in readers.items():
        who = f"{', '.join(others)} and {last} read" if others else f"{last} reads"
        note = "" if name in committed else " That is on this machine only."
        yield f"Rules will go to {name}, which {who}.{note}"


def problems(workspace: Workspace, agents: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each of these agents that gets no rules, or gets them twice, with the fix."""
    listed = [each.path for each in workspace.config.outputs]
    for agent, names in _copies(workspace, agents).items():
        title = TITLES[agent]
        if len(names) > 1:
            spare = next((name for name in names if name not in listed), names[-1])
            remove = f"prefpolicy sync --remove {spare}{' --commit' * (spare in listed)}"
            message = f"{title} reads the rules twice, in {' and '.join(names)}."
            yield message, f"Run `{remove}`, and delete the block in that file."
        elif not names and agent == "aider":
            fix = f"Add the line `read: {next(iter(listed), 'AGENTS.md')}` to {AIDER_CONFIG}."
            yield "Aider gets no rules, as it reads only the files that it is given.", fix
        elif not names:
            steps = _steps(workspace, [agent], _outputs(workspace))
            fix = " ".join(_by_hand(workspace, step) for step in steps) or (
                "Commit the edits in its instruction file, then run `prefpolicy init`."
            )
            yield f"{title} gets no rules: it reads none of the outputs.", fix


def _by_hand(workspace: Workspace, step: Step) -> str:
    name = sync.shown(workspace, step.path)
    if step.imports:
        return f"Add the line {step.line} to {name}."
    return f"Run `prefpolicy sync --to {shlex.quote(name)}{' --commit' * (not step.is_private)}`."
