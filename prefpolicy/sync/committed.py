"""`sync --commit`: add or remove a committed output, or bring them all in step with the rules."""

import hashlib
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from prefpolicy.check.sources import folder_on_disk, unlisted_on_disk
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.commands import literal
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import MEND, open_outputs
from prefpolicy.outputs.delivery import Delivery, refuse_doubts
from prefpolicy.outputs.files import (
    absolute,
    decode,
    link_path,
    real,
    regular_files,
    write_atomically,
)
from prefpolicy.outputs.formats.markdown import newline_of
from prefpolicy.outputs.history import policy_in
from prefpolicy.outputs.loading import where_read
from prefpolicy.outputs.path_files import Writes, outputs_in, outputs_on_disk
from prefpolicy.outputs.registry import Registry
from prefpolicy.outputs.unlisted import with_slots
from prefpolicy.policy import yamlio
from prefpolicy.policy.change import commit_message, repair
from prefpolicy.policy.config import MARKDOWN, CommittedOutput, is_inside, parse_config
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import cap_of
from prefpolicy.proposals.commits import advance
from prefpolicy.proposals.plan.capacity import Capacity
from prefpolicy.proposals.remote import Remote
from prefpolicy.runs.logs import own_project
from prefpolicy.runs.notes import read_note, write_note
from prefpolicy.sync import local

_OUTPUTS = re.compile(r"^outputs:.*\n(?:(?:#.*\n|\n)*[ \t\]-].*\n)*", re.MULTILINE)
#: The refs that git keeps while one of its commands waits for a conflict to be resolved.
_UNFINISHED = {"MERGE_HEAD": "merge", "REVERT_HEAD": "revert", "CHERRY_PICK_HEAD": "cherry-pick"}
#: The commits from which the other side of a conflict may come.
_OTHER_SIDES = ("MERGE_HEAD", "REVERT_HEAD^", "CHERRY_PICK_HEAD", "REBASE_HEAD")


def commit_output(workspace: Workspace, path: Path, **options: Any) -> None:
    """List `path` in the config and give it its block."""
    name = name_of(workspace, where_read(absolute(path)))
    target = workspace.repository.top / name
    format = options.get("format") or ("agents" if name.lower().endswith(MARKDOWN) else None)
    if format not in local.BLOCKS or name.endswith((".yaml", ".yml")):
        raise InputError(
            f"Only a Markdown block can be committed, and {name} would not be one. "
            "Leave out --commit or, for a plain text file, add --format agents."
        )
    if is_ignored(workspace, name):
        raise InputError(f"git ignores {name}, so it cannot be committed. Leave out --commit.")
    if target.name != path.name:
        workspace.notify(f"{path.name} leads to {name}, so the rules go there.")
    entry = {"path": name} | {key: value for key, value in options.items() if value}
    former = Registry(workspace.private).written.get(target)
    local.refuse_edited_block(workspace, target)
    project = entry.get("project") or (former and former.output.project)
    project = workspace.config.project or project or local.project_shown(workspace, target)

    def edit(text: str) -> str:
        if not workspace.config.project:
            text += yamlio.dump({"project": project or own_project(workspace)})
        if entry.get("project") == project:
            entry.pop("project", None)
        listed = next((each for each in workspace.config.outputs if each.path == name), None)
        if listed and listed.path_rules:
            entry["path_rules"] = listed.path_rules
        return text if listed and not any(options.values()) else _with_output(text, name, entry)

    _mend_and_commit(workspace, edit, commit_message("Deliver the rules in", name))
    with Registry.editing(workspace.private) as registry:
        for each in [one for one in registry.outputs if real(one.path) == target]:
            registry.remove(each.path)


def uncommit_output(workspace: Workspace, path: Path) -> None:
    """Take `path` out of the config, and its block out of the file."""
    top, listed = workspace.repository.top, list(workspace.config.outputs)
    if head := workspace.git.resolve("HEAD"):  # A killed run may have taken it out of the checkout.
        listed += workspace.config_at(head).outputs
    listed += [each.file.output for each in unlisted_on_disk(workspace.repository, listed)]
    output = next((each for each in listed if link_path(top / each.path) == link_path(path)), None)
    if not output:
        raise InputError(f"{path} is not among the `outputs` in {workspace.config_path}.")
    name = output.path
    leaving = output if with_slots(name, regular_files(top, [name])) else None
    message = commit_message("Stop delivering the rules in", name)
    # After `git mv` or `git rm`, the file's deletion belongs in this commit.
    is_gone = not os.path.lexists(top / name) and not workspace.git.blobs([f":0:{name}"])
    gone = [name] if is_gone else []
    _mend_and_commit(workspace, lambda text: _with_output(text, name), message, leaving, gone)


def gather_path_rules(workspace: Workspace, output: CommittedOutput) -> None:
    """Move the output's rules from its path-scoped files back into its block."""
    project = None if output.project == workspace.config.project else output.project
    fields = asdict(replace(output, project=project, path_rules=None))
    entry = {key: value for key, value in fields.items() if value}
    message = commit_message("Deliver the path rules in", output.path)
    _mend_and_commit(workspace, lambda text: _with_output(text, output.path, entry), message)


def mend_outputs(workspace: Workspace) -> None:
    if not workspace.config.outputs and not PendingCommit(workspace).files:
        raise InputError("There is no committed output. Add one: sync --to AGENTS.md --commit")
    outputs = workspace.config.outputs
    if not all((workspace.repository.top / each.path).exists() for each in outputs):
        # Mending would make the missing file again, beside the one that it was renamed to.
        for each in unlisted_on_disk(workspace.repository, outputs):
            raise PolicyError(f"Nothing was changed: {each.fault}")
    _mend_and_commit(workspace)


def name_of(workspace: Workspace, path: Path) -> str:
    """The real file's path from the top of the repository."""
    name = Path(os.path.relpath(real(path), real(workspace.repository.top))).as_posix()
    if not is_inside(name) or f"{name}/".startswith(
        (workspace.rules_folder, workspace.config_path)
    ):
        raise InputError(
            f"{path} is not one of this repository's own files, so it cannot be committed. "
            "Choose another path, or leave out --commit."
        )
    return name


def _with_output(config: str, name: str, entry: Mapping[str, Any] | None = None) -> str:
    """The config with `entry` as its output `name`, or without one. No other key is rewritten."""
    found = _OUTPUTS.search(config)
    start, end = found.span() if found else (len(config), len(config))
    document = yamlio.load(config[start:end], editable=True) or {}
    outputs = document["outputs"] = document.get("outputs") or []
    names = [each.get("path") if isinstance(each, dict) else each for each in outputs]
    at = names.index(name) if name in names else len(names)
    if at < len(names):
        del outputs[at]
    if entry:
        outputs.insert(at, dict(entry))
    return config[:start] + (yamlio.dump(document) if outputs else "") + config[end:]


def _mend_and_commit(
    workspace: Workspace,
    edit: Callable[[str], str] | None = None,
    message: str = "",
    leaving: CommittedOutput | None = None,
    gone: Sequence[str] = (),
) -> None:
    """Mend the checkout, after an `edit` of its config, and commit that on the current branch."""
    git, top, config_path = workspace.git, workspace.repository.top, workspace.config_path
    with workspace.lock():
        git.require_identity()
        committed = git.blobs([f"HEAD:{config_path}"]).get(f"HEAD:{config_path}")
        if not committed or not (top / config_path).is_file():
            raise PolicyError(f"This branch has no {config_path}. Switch to one that has.")
        config, files = (top / config_path).read_bytes(), Writes()
        saved, text = decode(config), yamlio.decode(config).rstrip("\n") + "\n"
        if edit and (edited := edit(text)) != text:
            config = saved.encode(edited.replace("\n", newline_of(saved.text)))
            files[config_path] = config
        # An uncommitted edit of nothing but the outputs belongs in this commit.
        owns_config = bool(edit) and _other_settings(config) == _other_settings(committed)
        if owns_config and config != committed:
            files[config_path] = config
        workspace.config = parse_config(config, config_path)
        outputs = [*workspace.config.outputs, *filter(None, [leaving])]
        contents = outputs_on_disk(top, outputs)
        for path, error in open_outputs(workspace.config.outputs, contents)[1].items():
            raise InputError(f"{path} cannot be an output: {error}.")
        for output in workspace.config.outputs:
            local.refuse_foreign_block(workspace, top / output.path)
        policy, head = folder_on_disk(top, workspace.folder).policy, str(git.resolve("HEAD"))
        merging = next(filter(None, map(git.resolve, _OTHER_SIDES)), None)
        delivery = Delivery(
            workspace, head, outputs, contents, merging, leaving.path if leaving else None
        )
        _refuse_past_cap(delivery, policy)
        fetch_history(delivery, policy)
        update = delivery.mend(policy)
        refuse_doubts(update.doubts)
        for note in update.notes:
            workspace.notify(note)
        files |= {policy.path(name): str(text).encode() for name, text in update.sources.items()}
        change = repair([each.path for each in outputs], update.sources, update.notes)
        _write_and_commit(
            delivery, files | update.files, message or change.message, gone, owns_config=owns_config
        )


def _write_and_commit(
    delivery: Delivery, files: Writes, message: str, gone: Sequence[str], *, owns_config: bool
) -> None:
    """Write `files` to the checkout, and commit them with what an interrupted run wrote."""
    workspace, pending = delivery.workspace, PendingCommit(delivery.workspace)
    top, message = workspace.repository.top, pending.message or message
    at_head = replace(delivery, contents=outputs_in(workspace.git, "HEAD", delivery.outputs))
    ours = [each.path for each in delivery.outputs] + [*delivery.path_files().found, *gone]
    ours += at_head.path_files().found.keys() - delivery.contents.keys()
    sources = [workspace.rules_folder, *([] if owns_config else [workspace.config_path])]
    dirty = uncommitted(workspace, *sources, *ours) - pending.files.keys()
    busy = dirty & _edited_by_hand(at_head, delivery)
    # A person is preparing a commit of the policy, or of a file that is written here.
    waits = bool(dirty.difference(ours) or busy.intersection(files))
    if files and not waits:
        pending.begin(files, message)
    for path, content in files.items():
        if content is None:
            (top / path).unlink()
        else:
            write_atomically(top / path, content)
    for path in busy.intersection(files):
        workspace.notify(f"{path} is in step, and has your edits too: run `git add` on it.")
    changed = dict.fromkeys([*pending.files, *files, *(path for path in ours if path in dirty)])
    if paths := [path for path in changed if path not in busy]:
        _commit(workspace, paths, message, waits)
    pending.end()


def _edited_by_hand(at_head: Delivery, on_disk: Delivery) -> set[str]:
    """The files that a person has changed outside the block. An untracked output is taken whole."""
    old, new = at_head.by_hand(), on_disk.by_hand()
    paths = {each.path for each in at_head.outputs if at_head.contents[each.path] != b""}
    paths |= on_disk.path_files().found.keys()
    return {path for path in paths if old.get(path, "").split() != new.get(path, "").split()}


def _refuse_past_cap(delivery: Delivery, policy: Policy) -> None:
    """Past the cap, mending would take out another rule's line, and the hooks would refuse it."""
    workspace = delivery.workspace
    project = next((each.project for each in delivery.outputs), None)
    at_head = policy_in(workspace, delivery.commit)
    old, new = (Capacity(replace(each, project=project)).excess() for each in (at_head, policy))
    if len(new) <= len(old):
        return
    arriving = policy.sources.keys() - at_head.sources.keys()
    lightest = Capacity(replace(policy, project=project)).excess(passed_over=arriving) or new
    start = workspace.repository.start
    paths = shlex.join(os.path.relpath(policy.path(rule.id), start) for rule in lightest)
    verb = next((verb for ref, verb in _UNFINISHED.items() if workspace.git.resolve(ref)), None)
    steps = f" and `git {verb} --continue`. To give up: `git {verb} --abort`." if verb else "."
    raise PolicyError(
        f"Nothing was changed: this would pass the cap of {cap_of(new[0])}. Make room, for example "
        f"with `git rm -f {paths}`. Then run `{MEND}`{steps}"
    )


def _other_settings(config: bytes) -> list[str]:
    """The config's words, without the keys that adding an output writes."""
    text = _OUTPUTS.sub("", yamlio.decode(config) + "\n")
    return re.sub(r"(?m)^project:.*", "", text).split()


def is_ignored(workspace: Workspace, name: str) -> bool:
    question = ("check-ignore", "--quiet", "--", f"./{name}")
    return workspace.once(question, lambda: not workspace.git.call(*question, ok=(0, 1, 128))[0])


def uncommitted(workspace: Workspace, *paths: str) -> set[str]:
    """The files at or under `paths` that are changed, staged or untracked."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return {
        each[3:] for each in workspace.git.fields("status", *options, "--", *map(literal, paths))
    }


def _commit(workspace: Workspace, paths: list[str], message: str, waits: bool) -> None:
    """Commit `paths` or, if a person is preparing a commit that they belong in, only stage them."""
    git = workspace.git
    git.call("update-index", "--add", "--remove", "--", *paths, finish=True)
    blobs = git.blobs(f"{side}:{path}" for path in paths for side in (":0", "HEAD"))
    staged = {path: blobs.get(f":0:{path}") for path in paths}
    files = {path: new for path, new in staged.items() if new != blobs.get(f"HEAD:{path}")}
    if not files:
        return
    names, branch = ", ".join(files), git.current_branch()
    if waits or not branch or any(map(git.resolve, _UNFINISHED)):
        workspace.notify(f"Staged {names}. Commit that with the change that you are making.")
        return
    commit = git.commit([str(git.resolve("HEAD"))], files, message)
    advance(workspace, branch, commit)
    workspace.notify(f"Committed {names} to `{branch}` as {commit[:10]}.")


class PendingCommit:
    """What `sync --commit` has written to the checkout and not yet committed.

    After a kill or a refusal those files look like a person's uncommitted work. This note lets the
    next run tell them apart, and finish the commit.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._path = workspace.private / "pending-commit.json"
        note = read_note(self._path)
        noted: dict[str, str] = note.get("files", {})
        on_disk = regular_files(workspace.repository.top, noted)
        #: The digests of the files that still hold what an earlier run wrote, by path.
        self.files = {path: each for path, each in noted.items() if _digest(on_disk[path]) == each}
        at_head = workspace.git.regular_files("HEAD", noted)
        if all(_digest(at_head[path]) == each for path, each in self.files.items()):
            self.files = {}  # Someone has committed them.
        self.message: str = note.get("message", "") if self.files else ""

    def begin(self, files: Mapping[str, bytes | None], message: str) -> None:
        digests = {path: _digest(content) for path, content in files.items()}
        write_note(self._path, {"files": self.files | digests, "message": message})

    def end(self) -> None:
        self._path.unlink(missing_ok=True)


def _digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()


def fetch_history(delivery: Delivery, policy: Policy) -> None:
    """Deepen a shallow clone if an edited line must be traced. If that fails, it stays unknown."""
    workspace = delivery.workspace
    has_strays = any(file.strays(file.wanted(policy.rules)) for file in delivery.open().values())
    if has_strays and workspace.repository.is_shallow():
        workspace.notify("This clone is shallow. Fetching its history, to trace the edited lines.")
        with suppress(PolicyError):
            Remote(workspace).complete()
        workspace.history.cache_clear()
