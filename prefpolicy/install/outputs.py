"""Set up the outputs, so that each of a clone's agents reads every rule once."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.install.agents import installed
from prefpolicy.outputs.committed import MEND, CommittedFile
from prefpolicy.outputs.files import absolute, decode, real, regular_files
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.markdown import newline_of
from prefpolicy.outputs.formats.scoped import NAMES
from prefpolicy.outputs.layout import FileState, Layout, Placement
from prefpolicy.outputs.loading import AIDER_CONFIG, CLAUDE_FILES, TITLES, Checkout, where_read
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.policy.change import commit_message
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.proposals.commits import advance
from prefpolicy.readers.agents import places
from prefpolicy.runs.logs import remembered
from prefpolicy.store.store import Store
from prefpolicy.sync import local
from prefpolicy.sync.committed import (
    commit_output,
    gather_path_rules,
    is_ignored,
    name_of,
    uncommitted,
)
from prefpolicy.text.safe import listed

_INSTRUCTION_FILES = (
    *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"),
    *("GEMINI.md", ".github/copilot-instructions.md"),
)


def instruction_files(workspace: Workspace) -> list[Path]:
    """The committed files that agents read in every conversation, the most widely read first."""
    top = workspace.repository.top
    known = workspace.git.blobs(f"HEAD:{name}" for name in _INSTRUCTION_FILES)
    paths = (real(where_read(top / name)) for name in _INSTRUCTION_FILES if f"HEAD:{name}" in known)
    return [path for path in dict.fromkeys(paths) if path.is_relative_to(real(top))]


def deliver_to(workspace: Workspace, agents: Sequence[str], named: Sequence[Path]) -> list[str]:
    """Commit the `named` outputs and any others that `agents` need. Returns messages to print."""
    with workspace.lock():
        given = _outputs_to_commit(workspace, named)
        outputs = _outputs(workspace) | {real(where_read(absolute(path))) for path in given}
        # Aider reads only what it is told to, and SpecStory records agents that it does not name.
        readers = [agent for agent in dict.fromkeys(agents) if agent in TITLES and agent != "aider"]
        if agents and not (readers or given or workspace.config.outputs):
            readers = ["codex"]  # It stands for any agent that reads AGENTS.md.
        layout = _layout(workspace, readers, outputs)
        steps = layout.steps()
        blocks = [step.path for step in steps if not step.imports and not step.is_private]
        for path in (*given, *blocks):
            agent = layout.sole_reader(real(where_read(absolute(path))), steps)
            commit_output(workspace, path, path_rules=_path_rules(workspace, path, agent))
        for step in steps:
            if step.imports:
                _commit_import(workspace, step)
            elif step.is_private:
                _add_private(workspace, step.path)
        for output in dict(_missing_path_rules(workspace, agents)):
            gather_path_rules(workspace, output)
    for path in given:
        local.mention_placement(workspace, local.output_at(path, "agents"), is_committed=True)
    return [*_destinations(workspace, agents), *map(" ".join, problems(workspace, agents))]


def _layout(workspace: Workspace, agents: Sequence[str], outputs: set[Path]) -> Layout:
    top, state_of = real(workspace.repository.top), cache(partial(_state_of, workspace))
    has_nested = bool(workspace.git.fields("ls-files", "-z", "--", "*/AGENTS.md"))
    return Layout(top, agents, outputs, state_of, has_nested)


def _outputs_to_commit(workspace: Workspace, named: Sequence[Path]) -> list[Path]:
    """The named files, and any that an interrupted run added to the config but did not commit."""
    top, head = real(workspace.repository.top), workspace.git.resolve("HEAD")
    done = {each.path for each in workspace.config_at(head).outputs} if head else set()
    unfinished = [top / each.path for each in workspace.config.outputs if each.path not in done]
    is_here = (top / workspace.config_path).is_file()
    given = [*named, *(unfinished if is_here else ())]
    shared = top / "AGENTS.md"
    if shared.is_file() and shared in {*map(real, given), *_outputs(workspace)}:
        # A new CLAUDE.md has to import AGENTS.md, and so needs no block of its own.
        claude_files = {top / name for name in CLAUDE_FILES}
        if not Checkout(top).claude_files():
            return [path for path in given if real(path) not in claude_files]
    return given


def _outputs(workspace: Workspace) -> set[Path]:
    committed = [workspace.repository.top / each.path for each in workspace.config.outputs]
    private = [each.path for each in Registry(workspace.private).outputs]
    private += [each.path for each in local.own_outputs(workspace)]  # A CLAUDE.md may import it.
    return set(map(real, [*committed, *private]))


def _state_of(workspace: Workspace, path: Path) -> FileState:
    try:
        name = name_of(workspace, path)
        CommittedFile(CommittedOutput(name), regular_files(workspace.repository.top, [name]))
        if path not in _outputs(workspace):
            local.refuse_foreign_block(workspace, path)
    except (PolicyError, FormatError):
        return "taken"
    # Reading the index restarts git, so it is asked only about a file that is there.
    sides = ("HEAD", ":0") if path.exists() else ("HEAD",)
    if any(workspace.git.blobs([f"{side}:{name}"]) for side in sides):
        return "taken" if uncommitted(workspace, name) else "clean"
    return "private" if path.exists() or is_ignored(workspace, name) else "clean"


def _path_rules(workspace: Workspace, path: Path, agent: str | None) -> str | None:
    """The `path_rules` of a new output: `agent`, if its path-scoped files can be committed."""
    top = real(workspace.repository.top)
    if not agent or any(top / each.path == real(path) for each in workspace.config.outputs):
        return None
    name = "rule".join(NAMES[agent])
    return agent if real(top / name) == top / name and not is_ignored(workspace, name) else None


def _missing_path_rules(
    workspace: Workspace, agents: Sequence[str]
) -> Iterator[tuple[CommittedOutput, str]]:
    """Each output whose path rules go to another agent's files, with the agent that misses them."""
    for agent, names in _outputs_read_by(workspace, agents).items():
        for output in workspace.config.outputs:
            if output.path in names and output.path_rules not in (None, agent):
                yield output, agent


def _add_private(workspace: Workspace, path: Path) -> None:
    local.add_output(workspace, Output(path, "cursor" if path.suffix == ".mdc" else "agents"))
    if workspace.base_has_policy():
        local.refresh(workspace)


def _commit_import(workspace: Workspace, step: Placement) -> None:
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


def _outputs_read_by(workspace: Workspace, agents: Sequence[str]) -> dict[str, list[str]]:
    """The outputs that each agent reads."""
    outputs = _outputs(workspace)
    checkout = Checkout(real(workspace.repository.top), dict.fromkeys(outputs, ""))
    return {
        agent: sorted(
            local.display_name(workspace, each)
            for each in checkout.maybe_loaded_by(agent) & outputs
        )
        for agent in agents
        if agent in TITLES
    }


def _destinations(workspace: Workspace, agents: Sequence[str]) -> Iterator[str]:
    readers = defaultdict(list)
    for agent, names in _outputs_read_by(workspace, agents).items():
        if len(names) == 1:
            readers[names[0]].append(TITLES[agent])
    committed = {each.path for each in workspace.config.outputs}
    for name, titles in readers.items():
        who = f"{listed(titles)} {'read' if len(titles) > 1 else 'reads'}"
        note = "" if name in committed else " That is on this machine only."
        yield f"Rules will go to {name}, which {who}.{note}"


def agents_served(workspace: Workspace) -> list[str]:
    """The agents that this clone learns from or has hooked, if they work in this repository."""
    top, setups = real(workspace.repository.top), installed(workspace.repository)
    named, everywhere = remembered(workspace)
    is_personal = everywhere or any(each.everywhere for each in setups)
    if is_personal and any(
        not real(each.path).is_relative_to(top) for each in Registry(workspace.private).outputs
    ):
        return []  # The rules are for other folders, and we do not know which agents work there.
    agents = [*named, *(each.agent for each in setups)]
    if "all" in named:
        with Store.scratch(workspace.store_path) as store:
            read = {
                real(Path(path)) for path, each in store.known_sources().items() if each.corrections
            }
        for agent in TITLES:
            logs = (log for found in places.find(agent, [top]).values() for log in found)
            agents += [agent] * (not read.isdisjoint(map(real, logs)))
    return list(dict.fromkeys(agents))


def problems(workspace: Workspace, agents: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each of these agents that gets no rules, or gets them twice, with the fix."""
    committed = [each.path for each in workspace.config.outputs]
    for output, agent in _missing_path_rules(workspace, agents):
        fix = f"Delete `path_rules` in {workspace.config_path}, and run `{MEND}`."
        yield f"{TITLES[agent]} reads {output.path}, which lacks the rules that have paths.", fix
    for agent, names in _outputs_read_by(workspace, agents).items():
        title = TITLES[agent]
        if len(names) > 1:
            spare = next((name for name in names if name not in committed), names[-1])
            remove = f"prefpolicy sync --remove {spare}{' --commit' * (spare in committed)}"
            message = f"{title} reads the rules twice, in {' and '.join(names)}."
            yield message, f"Run `{remove}`, and delete the block in that file."
        elif not names and agent == "aider":
            fix = f"Add the line `read: {next(iter(committed), 'AGENTS.md')}` to {AIDER_CONFIG}."
            yield "Aider gets no rules, as it reads only the files that it is given.", fix
        elif not names:
            steps = _layout(workspace, [agent], _outputs(workspace)).steps()
            fix = " ".join(_manual_fix(workspace, step) for step in steps) or (
                "Commit the edits in its instruction file, then run `prefpolicy init`."
            )
            yield f"{title} gets no rules: it reads none of the outputs.", fix


def _manual_fix(workspace: Workspace, step: Placement) -> str:
    name = local.display_name(workspace, step.path)
    if step.imports:
        return f"Add the line {step.line} to {name}."
    return f"Run `prefpolicy sync --to {shlex.quote(name)}{' --commit' * (not step.is_private)}`."
