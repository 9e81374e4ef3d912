"""Take a file's entries into the policy: all of them, one commit each, or none."""

import datetime
import re
from dataclasses import replace
from pathlib import Path

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.outputs.files import TextFile, absolute, cause, decode, read_text_file, real
from prefpolicy.outputs.formats.base import Contents, FormatError, OutputEntry
from prefpolicy.outputs.formats.bullets import hermes_entries
from prefpolicy.outputs.formats.markdown import Document
from prefpolicy.outputs.formats.render import detect_format, format_named
from prefpolicy.outputs.handwritten import INSTRUCTION_FILE, by_hand, normalised, statements
from prefpolicy.outputs.parsing import EntryParser, settings_of
from prefpolicy.outputs.refresh import edits_in
from prefpolicy.outputs.registry import LastWrite, Output, Registry
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import select
from prefpolicy.policy.problem import check_text
from prefpolicy.policy.rulefile import edit_rule
from prefpolicy.proposals.commits import commit_to_base
from prefpolicy.proposals.instructions import has_lost_its_line
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.runs.clones import CLONES_FILE
from prefpolicy.sync import local
from prefpolicy.sync.committed import fetch_history
from prefpolicy.sync.export_file import (
    Export,
    committed_config,
    is_export,
    load_export,
    new_dismissals,
)
from prefpolicy.sync.import_plan import ImportPlan
from prefpolicy.text.secrets import redact

_NEGATIVE = re.compile(r"\b(never|avoid|don['’]?ts?|do not|not|no|dislikes?)\b", re.IGNORECASE)
_NEGATIVE_HEADING = re.compile(rf"(\S+ ){{0,3}}{_NEGATIVE.pattern}( \S+){{0,2}}", re.IGNORECASE)


def import_file(
    workspace: Workspace,
    path: Path,
    project: str | None = None,
    *,
    content: bytes | None = None,
    dry_run: bool = False,
    anyway: bool = False,
) -> ImportPlan:
    """Import the file at `path` or, if given, `content` under that name.

    New entries belong to `project`. In one of this machine's outputs, only a person's edits count.
    Hand-written instructions, as in AGENTS.md, are taken only with `anyway`.
    """
    try:
        saved = read_text_file(path) if content is None else decode(content)
    except (PolicyError, OSError) as error:
        raise InputError(f"Cannot import {path}: {cause(error)}.") from None
    text = normalised(saved.text)
    if "\x1b" in text:  # Behind a terminal's colour code, a bullet would be passed over.
        problem = check_text(text, str(path))[0]
        raise InputError(f"{path}:{problem.line}: {problem.message}")
    with workspace.lock():
        if not dry_run:
            fetch_history(Delivery.at(workspace, workspace.base()), workspace.policy())
        policy = workspace.policy()
        settings, today = settings_of(policy.rules), datetime.date.today()
        parser = EntryParser(str(path), "agents", project, None, settings, anyway, today)
        plan, adopted = ImportPlan(policy, parser), None
        try:
            if is_export(text):
                _plan_export(workspace, plan, load_export(text))
            elif path.suffix.lower() in (".yaml", ".yml") and _is_rule_file(text):
                _plan_export(workspace, plan, Export(rules={path.stem: text}))
            elif anyway:
                bullets = _importable_entries(by_hand(text), "hermes")
                plan.take_what_fits(bullets.entries if bullets else ())
            else:
                adopted = _plan_edits(workspace, plan, path, saved, on_disk=content is None)
        except FormatError as error:
            raise InputError(redact(f"Cannot import {path}: {error}.")) from None
        changes = plan.changes()
        for note in plan.notes:
            workspace.notify(note)
        if not dry_run:
            commit_to_base(workspace, changes)
            if plan.dismissed:
                Journal(workspace).restore(plan.dismissed)
            if adopted and content is None:
                with Registry.editing(workspace.private) as registry:
                    registry.adopt(*adopted)
        return plan


def _plan_export(workspace: Workspace, plan: ImportPlan, export: Export) -> None:
    """With a project, only the entries are imported: not the config or the dismissals."""
    rules = dict(export.rules)
    for rule in Policy(sources=export.rules).rules:
        if has_lost_its_line(workspace, rule):  # No agent would read it here.
            rules[rule.id] = edit_rule(rules[rule.id], written_in=None)
    plan.take_export(replace(export, rules=rules))
    if not plan.parser.project:
        plan.dismissed = new_dismissals(workspace, export, plan.parser.name)
        if export.config:
            plan.take_config(committed_config(workspace), export.config)


def _plan_edits(
    workspace: Workspace, plan: ImportPlan, path: Path, saved: TextFile, on_disk: bool
) -> tuple[Output, list[OutputEntry]] | None:
    """A file that prefpolicy never wrote reads as an output in which every entry was added.

    Returns the file as an output, and the entries that will no longer count as edits.
    """
    project, top, text = plan.parser.project, workspace.repository.top, normalised(saved.text)
    is_instructions = any(map(INSTRUCTION_FILE.fullmatch, (absolute(path).as_posix(), path.name)))
    if is_instructions and statements(text):
        plan.notes.append(
            f"What is hand-written in {path.name} need not be imported: agents read it there, and "
            "prefpolicy counts it as known, outside the cap. To make rules of the bullets that "
            "fit, add --anyway."
        )
    if real(path) in (real(top / each.path) for each in workspace.config.outputs):
        plan.notes.append("`prefpolicy sync --commit` takes in edits to this file's block.")
        return None
    output, last = _registered(workspace, path) if on_disk else (None, None)
    if output:
        contents = format_named(output.format).read(text)
    elif is_instructions and format_named("agents").read(text) is None:
        return None
    else:
        output = Output(absolute(path), detect_format(text, path), project)
        contents = _importable_entries(text, output.format)
        if contents is None:
            raise FormatError(
                "it has no list of preferences. `prefpolicy import --help` names the files "
                "that it takes; a log of corrections goes to `prefpolicy propose`"
            )
    if contents is None:  # Deleting the whole section stops its delivery, and forgets nothing.
        return None
    chosen = select(workspace.policy().rules, local.project_of(workspace, output), output.topic)
    rules, versions = chosen.in_force, last.versions if last else ()
    plan.parser = replace(
        plan.parser,
        format=output.format,
        project=project or output.project,
        topic=output.topic,
        by_hand=last is not None,
    )
    _, edits = edits_in(contents, output, versions, rules, local.past_of(workspace))
    for edit in edits:
        if edit.rule and edit.kind in ("reworded", "replaced", "removed"):
            saved.require_intact(edit.rule.sentence)
    plan.take_edits(edits)
    return output, [entry for entry in contents.entries if entry not in plan.left_behind]


def _registered(workspace: Workspace, path: Path) -> tuple[Output | None, LastWrite | None]:
    """The per-machine output at `path`, if there is one, and what was last delivered to it."""
    registry = Registry(workspace.private)
    known = (*registry.outputs, *local.own_outputs(workspace))
    output = next((each for each in known if real(each.path) == real(path)), None)
    last = registry.written.get(real(path))
    if last and last.delivered and (workspace.private / CLONES_FILE).exists():
        output = output or last.output  # A personal policy's files are not listed.
    if output and last and last.delivered and last.output.format == output.format:
        return last.output, last
    return output, None


def _is_rule_file(text: str) -> bool:
    """Whether `text` is one file of `policy/rules/`, whose fields would pass for settings."""
    fields = set(re.findall(r"^(\w+):", text, re.MULTILINE))
    return "date" in fields and ("text" in fields or {"key", "value"} <= fields)


def _importable_entries(text: str, format: str) -> Contents | None:
    """The entries in the format's own section or, in Markdown without one, in any list."""
    contents = format_named(format).read(text)
    if contents is None and format == "hermes" and (bullets := hermes_entries(text)):
        contents = Contents(bullets)
    if contents is None or not any(entry.typed for entry in contents.entries):
        return contents
    bans = _negative_headings(Document(text))
    return contents._replace(
        entries=[_with_heading(bans.get(one.line), one) for one in contents.entries]
    )


def _negative_headings(document: Document) -> dict[int, str]:
    """For the line of each list item under a heading such as "Never", that heading."""
    bans, ban, end = {}, "", 0
    for item in document.items():
        if above := list(filter(None, document.prose[end : item.start])):
            lead = above[-1].strip("#*_: \t")
            ban = lead if _NEGATIVE_HEADING.fullmatch(lead) and " and " not in lead else ""
        bans[item.start + 1], end = ban, item.end
    return bans


def _with_heading(ban: str | None, entry: OutputEntry) -> OutputEntry:
    """Without its heading, an item in a list of things to avoid would say the opposite."""
    if not ban or _NEGATIVE.match(entry.typed):
        return entry
    return entry._replace(typed=f"{ban}: {entry.typed}")
