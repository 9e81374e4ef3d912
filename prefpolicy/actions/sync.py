"""What agents get from the base branch: the entries that apply, and the files that hold them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.files import absolute, place, read_saved, real
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.detect import detect_format
from prefpolicy.outputs.formats.render import SUFFIXES, infer_format
from prefpolicy.outputs.refresh import Create, Refresh, Synced, refresh_all
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.policy.config import CONFIG_FILE
from prefpolicy.policy.precedence import Selection, select
from prefpolicy.policy.rule import RULE_CAP, SETTING_CAP, Rule
from prefpolicy.text.safe import plural, shorten
from prefpolicy.text.secrets import redact

PREFERENCES_FILE = "preferences.md"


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


def enforced_rules(workspace: Workspace, project: str | None = None) -> list[Rule]:
    """The rules for guardrails: those in force for `project` or, without one, in their own scope.

    The cap is about what a model reads, so a rule that it cuts is still enforced.
    """
    rules = readable_rules(workspace)

    def in_force(rule: Rule) -> bool:
        chosen = select(rules, project or rule.scope)
        return rule in chosen.entries or rule in chosen.cut

    return [rule for rule in rules if rule.enforced and in_force(rule)]


def describe_cut(limit: str, cut: Sequence[Rule]) -> str:
    lines = (f"  {rule.id}: {shorten(rule.sentence, 70)}" for rule in cut)
    count = plural(len(cut), "entry is", "entries are")
    return "\n".join([f"{limit}, so {count} left out:", *lines])


def own_outputs(workspace: Workspace) -> list[Output]:
    """`policy/preferences.md` in this checkout, and in each other one that has the file."""
    here = workspace.repository.top / workspace.folder
    # In a checkout that is older than the policy, nothing tells git to ignore the file.
    folders = [here] if (here / CONFIG_FILE).is_file() else []
    for top in workspace.git.checkouts().values():
        folder = top / workspace.folder
        if folder != here and (folder / PREFERENCES_FILE).is_file():
            folders.append(folder)
    return [Output(folder / PREFERENCES_FILE) for folder in folders]


def output_at(path: Path, format: str | None = None, **limits: Any) -> Output:
    """An output whose format is, unless given, the one that its name or content calls for."""
    if not format and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"The name {path.name} does not tell its format. Add --format.")
    return Output(absolute(path), format or _format_of(absolute(path)), **limits)


def _format_of(path: Path) -> str:
    """By the file's name, unless that is generic and the file has markers or AuthorClaw's keys."""
    named = infer_format(path)
    with suppress(PolicyError, FormatError, OSError):  # Adding the output reports these.
        found = detect_format(read_saved(path).text, path)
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
        registry.add(output)
    if last and last.delivered and last.output.format != output.format and target.exists():
        workspace.notify(
            f"{output.path} had the format {last.output.format}. If that leaves a second list in "
            "the file, delete it: it is no longer kept current."
        )


def remove_output(workspace: Workspace, path: Path) -> None:
    with Registry.editing(workspace.private) as registry:
        if registry.remove(path):
            return
    if any(place(own.path) == place(path) for own in own_outputs(workspace)):
        raise InputError(f"{path} is always an output. To do without it, delete the file.")
    raise InputError(f"{path} is not an output. `prefpolicy sync --check` lists them.")


def check_output(workspace: Workspace, output: Output) -> list[Synced]:
    """Compare one file, registered or not, with the base. A fresh clone in CI can do this."""
    entries = selection(workspace, output.project, output.topic).entries
    return Refresh(Registry(workspace.private), "none", check=True).run([output], lambda _: entries)


def refresh(workspace: Workspace, create: Create = "new", check: bool = False) -> list[Synced]:
    """Bring every output in step with the base's commit or, with `check`, only compare them."""
    # The base is read under the outputs' lock, so that a slow run cannot undo a later one.
    rules = cache(lambda: readable_rules(workspace))
    chosen = cache(lambda project, topic: _select(workspace, rules(), project, topic))
    return refresh_all(
        workspace.private,
        lambda output: chosen(output.project, output.topic).entries,
        create=create,
        check=check,
        also=own_outputs(workspace),
    )
