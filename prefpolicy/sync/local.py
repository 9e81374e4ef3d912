"""Select the base branch's rules for an agent, and keep this machine's outputs current."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from prefpolicy.check.outputs import FIX, check_outputs
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.location import is_tracked
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import belongs_to
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.outputs.files import absolute, link_path, read_text_file, real
from prefpolicy.outputs.formats.base import Contents, identities
from prefpolicy.outputs.formats.bullets import Block
from prefpolicy.outputs.formats.render import SUFFIXES, detect_format, entry_of, infer_format
from prefpolicy.outputs.history import policy_in
from prefpolicy.outputs.loading import Fault, placement_faults, where_read
from prefpolicy.outputs.refresh import (
    FAILED_STATES,
    Create,
    OutputStatus,
    Past,
    Refresh,
    edits_in,
    foreign_entry,
)
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.policy.config import CONFIG_FILE
from prefpolicy.policy.precedence import Selection, select
from prefpolicy.policy.rule import GLOBAL, RULE_CAP, SETTING_CAP, Rule
from prefpolicy.readers.checkouts import worktrees_of
from prefpolicy.runs.clones import CLONES_FILE
from prefpolicy.runs.enforced import copy_rules
from prefpolicy.runs.faults import forget_fault, noting_faults
from prefpolicy.runs.logs import own_project
from prefpolicy.text.safe import plural, shorten
from prefpolicy.text.secrets import redact

PREFERENCES_FILE = "preferences.md"
BLOCKS = ("agents", "cursor")


def readable_rules(workspace: Workspace) -> list[Rule]:
    """The base's entries, newest first, with a notice for each file that no agent may read."""
    policy = workspace.policy()
    readable = set(map(policy.path, policy.by_id))
    for problem in policy.file_problems:
        if problem.path not in readable:
            readable.add(problem.path)
            workspace.notify(redact(f"Skipped {problem.path}:{problem.line}: {problem.message}"))
    return policy.rules


def selection(
    workspace: Workspace, project: str | None = None, topic: str | None = None
) -> Selection:
    """The base's global entries and those of `project`, after precedence and the cap."""
    return _select(workspace, readable_rules(workspace), project, topic)


def _select(
    workspace: Workspace, rules: Sequence[Rule], project: str | None, topic: str | None
) -> Selection:
    chosen = select(rules, project, topic)
    if chosen.cut:
        whom = f"An agent for {project}" if project else "An agent"
        limit = f"{whom} reads at most {RULE_CAP} rules and {SETTING_CAP} settings"
        workspace.notify(describe_cut(limit, chosen.cut))
    return chosen


def describe_cut(limit: str, cut: Sequence[Rule]) -> str:
    lines = (f"  {rule.id}: {shorten(rule.sentence, 70)}" for rule in cut)
    count = plural(len(cut), "entry is", "entries are")
    return "\n".join([f"{limit}, so {count} left out:", *lines])


def own_outputs(workspace: Workspace) -> list[Output]:
    """`policy/preferences.md` in this checkout, and in each other one that has the file."""
    here = workspace.repository.top / workspace.folder
    # In a checkout that is older than the policy, nothing tells git to ignore the file.
    folders = [here] if (here / CONFIG_FILE).is_file() else []
    has_others = (workspace.repository.common / "worktrees").is_dir()
    for top in workspace.git.checkouts().values() if has_others else ():
        folder = top / workspace.folder
        if folder != here and (folder / PREFERENCES_FILE).is_file():
            folders.append(folder)
    return [Output(folder / PREFERENCES_FILE) for folder in folders]


def projects_with_rules(workspace: Workspace) -> list[str]:
    return sorted({rule.scope for rule in workspace.policy().rules} - {GLOBAL})


def project_of(workspace: Workspace, output: Output) -> str | None:
    """The project whose rules the output gets. For a block in this repository, that is its own."""
    is_here = any(map(real(output.path).is_relative_to, worktrees_of(workspace.repository.top)))
    if output.project or not is_here:
        return output.project
    return own_project(workspace) if output.format in BLOCKS else workspace.config.project


def _block_in(path: Path) -> Contents:
    with suppress(PolicyError, OSError):  # Adding the output reports these.
        return Block().read(read_text_file(path).text) or Contents([])
    return Contents([])


def project_shown(workspace: Workspace, path: Path) -> str | None:
    """The project whose rules the file's block has, as when another clone wrote it."""
    found = identities(_block_in(path).entries)
    rules = workspace.policy().rules if found else []
    there = [rule for rule in rules if entry_of(rule, "agents").identity in found]
    everywhere = {rule.sentence for rule in there if rule.scope == GLOBAL}
    return next((rule.scope for rule in there if rule.sentence not in everywhere), None)


def refuse_foreign_block(workspace: Workspace, path: Path) -> None:
    if fault := foreign_entry(_block_in(path), past_of(workspace)):
        raise InputError(f"{path} cannot be an output: {fault}.")


def refuse_edited_block(workspace: Workspace, path: Path) -> None:
    """Call this before a block gets slots: a reworded line would then pass for a person's own."""
    refuse_foreign_block(workspace, path)
    block = _block_in(path)
    if not block.checksum:
        return
    rules = workspace.policy().rules
    _, edits = edits_in(block, Output(path, "agents"), (), rules, past_of(workspace))
    if any(each.kind in ("added", "reworded", "replaced") for each in edits):
        name = display_name(workspace, path)
        raise InputError(
            f"The block in {name} has changes that the policy lacks. Run `prefpolicy import "
            f"{shlex.quote(name)}` first or, to discard them, delete the block."
        )


def past_of(workspace: Workspace) -> Past:
    """The base's earlier policies, read from git on first use."""

    @cache
    def states() -> list[list[Rule]]:
        history = workspace.history(workspace.base())
        rules: dict[str, Rule | None] = {}
        found = []
        for revision in history.revisions:
            rules[revision.id] = None if revision.change == "removed" else history.rule_at(revision)
            found.append(list(filter(None, rules.values())))
        return found[::-1]

    return states


def output_at(path: Path, format: str | None = None, **limits: Any) -> Output:
    """An output whose format is, unless given, the one that its name or content calls for."""
    if not format and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"The name {path.name} does not tell its format. Add --format.")
    path = where_read(absolute(path))
    return Output(path, format or _format_of(path), **limits)


def _format_of(path: Path) -> str:
    """The format for the file's name. Markers or AuthorClaw's keys overrule a generic name."""
    named = infer_format(path)
    with suppress(PolicyError, OSError):  # Adding the output reports these.
        found = detect_format(read_text_file(path).text, path)
        if (named, found) in (("hermes", "agents"), ("prompt", "agents"), ("json", "authorclaw")):
            return found
    return named


def add_output(workspace: Workspace, output: Output) -> None:
    top, target = workspace.repository.top, real(output.path)
    sources = (top / workspace.rules_folder, top / workspace.config_path)
    if any(target.is_relative_to(real(own)) for own in (*sources, workspace.repository.common)):
        raise InputError(f"{output.path} is part of the policy or of git. Choose another path.")
    with Registry.editing(workspace.private) as registry:
        last = registry.written.get(target)
        if not last:
            refuse_foreign_block(workspace, target)
        project = None if last or output.project else project_shown(workspace, target)
        if project and project != project_of(workspace, output):
            workspace.notify(f"{output.path.name} has the rules of {project}, and keeps them.")
            output = replace(output, project=project)
        registry.add(output)
    if last and last.delivered and last.output.format != output.format and target.exists():
        workspace.notify(
            f"{output.path} had the format {last.output.format}. If that leaves a second list in "
            "the file, delete it: it is no longer kept current."
        )


def refresh(
    workspace: Workspace, create: Create = "new", check: bool = False, *, in_hook: bool = False
) -> list[OutputStatus]:
    """Bring this machine's outputs in step with the base or, with `check`, only compare them."""
    # The base is read under the outputs' lock, so that a slow run cannot undo a later one.
    rules = cache(lambda: readable_rules(workspace))
    chosen = cache(lambda project, topic: _select(workspace, rules(), project, topic))
    private, top = workspace.private, workspace.repository.top
    with nullcontext(Registry(private)) if check else Registry.editing(private) as registry:
        if not check:
            if create == "all":
                forget_fault(private)
            with noting_faults(private):
                copy_rules(workspace)
        listed = {link_path(each.path) for each in registry.outputs}
        own = [each for each in own_outputs(workspace) if link_path(each.path) not in listed]
        # A teammate may have made a committed output of one that is listed here.
        shared = {real(top / each.path) for each in workspace.config.outputs}
        run = Refresh(
            registry,
            create,
            check,
            past_of(workspace),
            is_protected=lambda path: in_hook and is_tracked(path),
        )
        outputs = [each for each in (*registry.outputs, *own) if real(each.path) not in shared]

        def entries_for(output: Output) -> Sequence[Rule]:
            return chosen(project_of(workspace, output), output.topic).delivered

        if not (private / CLONES_FILE).exists():
            return run.run(outputs, entries_for)
        from prefpolicy.sync.personal.files import refresh_files
        from prefpolicy.sync.personal.plan import plan_files

        others = shared | {real(each.path) for each in outputs}
        plan = plan_files(workspace, run, lambda name: chosen(name, None).delivered, others)
        results = run.run(outputs, lambda e: [*entries_for(e), *plan.rules.get(real(e.path), ())])
        return results + refresh_files(plan, run)


def committed_status(workspace: Workspace) -> list[OutputStatus]:
    """Whether each committed output agrees with the rule files, at HEAD."""
    head = workspace.git.resolve("HEAD") if workspace.config.outputs else None
    if not head or not workspace.config_at(head).outputs:
        return []
    delivery, policy, results = Delivery.at(workspace, head), policy_in(workspace, head), []
    files = delivery.open()
    problems = list(check_outputs(list(delivery.outputs), delivery.contents, policy))
    for each in delivery.outputs:
        faults = [one for one in problems if belongs_to(each, one.path)]
        cut = files[each.path].selection(policy.rules)[1] if each.path in files else ()
        path = workspace.repository.top / each.path
        format = each.format or ("cursor" if infer_format(path) == "cursor" else "agents")
        output = Output(path, format, each.project, each.topic, each.budget)
        detail = redact(faults[0].message) if faults else ""
        results.append(OutputStatus(output, "stale" if faults else "current", detail, cut, True))
    return results


def mention_placement(workspace: Workspace, output: Output, is_committed: bool = False) -> None:
    for fault in _placement(workspace, output, is_committed):
        workspace.notify(f"Warning: {fault.message} {fault.fix}")


def output_problems(workspace: Workspace) -> list[Fault]:
    """What keeps an agent from reading the rules, for `doctor`."""
    faults = []
    for each in (*committed_status(workspace), *refresh(workspace, "none", check=True)):
        path, name = each.output.path, display_name(workspace, each.output.path)
        if each.committed and each.detail:
            faults.append(Fault(f"{name}: {each.detail.removesuffix(FIX).rstrip()}", FIX))
        elif each.state in FAILED_STATES:
            fix = f"Mend it, or run `prefpolicy sync --remove {shlex.quote(name)}`."
            faults.append(Fault(f"{name} is not refreshed: {each.detail}.", fix))
        elif each.state == "stale" or (each.state == "missing" and path.name != PREFERENCES_FILE):
            faults.append(Fault(f"{name} is {each.state}.", "Run `prefpolicy sync`."))
        faults += _placement(workspace, each.output, each.committed)
    return faults


def _placement(workspace: Workspace, output: Output, is_committed: bool) -> Iterator[Fault]:
    name = display_name(workspace, output.path)
    yield from placement_faults(output.path, name)
    is_ours = real(output.path).is_relative_to(real(workspace.repository.top))
    if not is_committed and is_ours and output.format in BLOCKS and is_tracked(real(output.path)):
        yield Fault(
            f"git tracks {name}, so no hook refreshes it, and merging a rule does not change it.",
            f"Run `prefpolicy sync --to {shlex.quote(name)} --commit`.",
        )


def display_name(workspace: Workspace, path: Path) -> str:
    top = workspace.repository.top
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()
