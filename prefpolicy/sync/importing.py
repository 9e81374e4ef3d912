"""Take a file's entries into the policy: all of them, one commit each, or none."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.outputs.files import absolute, cause, decode, read_saved, real
from prefpolicy.outputs.formats.base import Contents, FormatError
from prefpolicy.outputs.formats.detect import detect_format, importable_entries, is_rule_file
from prefpolicy.outputs.formats.render import format_named
from prefpolicy.outputs.handwritten import INSTRUCTION_FILE, by_hand, statements
from prefpolicy.outputs.incoming import EntryParser, refuse_colour_codes, settings_of
from prefpolicy.outputs.refresh import edits_in
from prefpolicy.outputs.registry import LastWrite, Output, Registry
from prefpolicy.policy.precedence import select
from prefpolicy.proposals.commits import commit_to_base
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.sync import local
from prefpolicy.sync.bundle import Bundle, committed_config, is_bundle, load_bundle, new_dismissals
from prefpolicy.sync.committed import fetch_history
from prefpolicy.sync.import_plan import ImportPlan, ImportResult
from prefpolicy.text.secrets import redact


def import_file(
    workspace: Workspace,
    path: Path,
    project: str | None = None,
    *,
    content: bytes | None = None,
    dry_run: bool = False,
    anyway: bool = False,
) -> ImportResult:
    """Import the file at `path` or, if given, `content` under that name. Then refresh the outputs.

    New entries are `project`'s. In one of this machine's outputs, only a person's edits count.
    Hand-written instructions, as in AGENTS.md, are taken only `anyway`.
    """
    try:
        saved = read_saved(path) if content is None else decode(content)
    except (PolicyError, OSError) as error:
        raise InputError(f"Cannot import {path}: {cause(error)}.") from None
    text = saved.text.replace("\r\n", "\n").replace("\r", "\n")
    refuse_colour_codes(text, str(path))
    job = _Import(workspace, path, project, on_disk=content is None, dry_run=dry_run)
    with workspace.lock():
        if not dry_run:
            fetch_history(Delivery.at(workspace, workspace.base()), workspace.policy())
        try:
            if is_bundle(text):
                return job.bundle(load_bundle(text))
            if path.suffix.lower() in (".yaml", ".yml") and is_rule_file(text):
                return job.bundle(Bundle(rules={path.stem: text}))
            if anyway:
                return job.what_fits(text)
            result = job.entries(text)
            result.needless = job.is_instructions and bool(statements(text))
            return result
        except FormatError as error:
            raise InputError(redact(f"Cannot import {path}: {error}.")) from None


@dataclass
class _Import:
    workspace: Workspace
    path: Path
    project: str | None
    on_disk: bool
    dry_run: bool
    today: datetime.date = field(default_factory=datetime.date.today)

    @property
    def is_instructions(self) -> bool:
        path = absolute(self.path).as_posix()
        return any(map(INSTRUCTION_FILE.fullmatch, (path, self.path.name)))

    def what_fits(self, text: str) -> ImportResult:
        parser = self._parser(Output(self.path, "agents"), by_hand=True)
        plan = ImportPlan(self.workspace.policy(), parser)
        contents = importable_entries(by_hand(text), "hermes")
        plan.take_what_fits(contents.entries if contents else ())
        changes = plan.changes()
        if not self.dry_run:
            commit_to_base(self.workspace, changes)
        return plan.result

    def bundle(self, bundle: Bundle) -> ImportResult:
        plan = ImportPlan(
            self.workspace.policy(), self._parser(Output(self.path, "yaml"), by_hand=False)
        )
        plan.take_bundle(bundle, self.project)
        # With a project, only the entries are imported: not the config or the dismissals.
        dismissed = {}
        if not self.project:
            dismissed = new_dismissals(self.workspace, bundle, str(self.path))
            if bundle.config:
                plan.take_config(committed_config(self.workspace), bundle.config)
        changes = plan.changes()
        if not self.dry_run:
            commit_to_base(self.workspace, changes)
            Journal(self.workspace).restore(dismissed)
        plan.result.dismissed = list(dismissed)
        return plan.result

    def entries(self, text: str) -> ImportResult:
        top = self.workspace.repository.top
        if real(self.path) in (real(top / each.path) for each in self.workspace.config.outputs):
            self.workspace.notify("`prefpolicy sync --commit` takes in edits to this file's block.")
            return ImportResult()
        output, written = self._as_output()
        if output:
            contents = format_named(output.format).read(text)
        elif self.is_instructions and format_named("agents").read(text) is None:
            return ImportResult()
        else:
            output = Output(absolute(self.path), detect_format(text, self.path), self.project)
            contents = importable_entries(text, output.format)
            if contents is None:
                raise FormatError(
                    "it has no list of preferences. `prefpolicy import --help` names the files "
                    "that it takes; a log of corrections goes to `prefpolicy propose`"
                )
        if contents is None:  # Deleting the whole section stops its delivery, and forgets nothing.
            return ImportResult()
        plan = self._plan(output, contents, written)
        changes = plan.changes()
        for note in plan.notes:
            self.workspace.notify(note)
        if not self.dry_run:
            commit_to_base(self.workspace, changes)
            if self.on_disk:
                taken = [entry for entry in contents.entries if entry not in plan.left_behind]
                with Registry.editing(self.workspace.private) as registry:
                    registry.adopt(output, taken)
        return plan.result

    def _as_output(self) -> tuple[Output | None, LastWrite | None]:
        """The output that the file is, if any, and what was last delivered to it."""
        if not self.on_disk:
            return None, None
        registry = Registry(self.workspace.private)
        known = (*registry.outputs, *local.own_outputs(self.workspace))
        output = next((one for one in known if real(one.path) == real(self.path)), None)
        written = registry.written.get(real(self.path))
        if output and written and written.delivered and written.output.format == output.format:
            return written.output, written
        return output, None

    def _plan(self, output: Output, contents: Contents, written: LastWrite | None) -> ImportPlan:
        policy, project = self.workspace.policy(), local.project_of(self.workspace, output)
        chosen, past = select(policy.rules, project, output.topic), local.past_of(self.workspace)
        versions = written.versions if written else ()
        _, edits = edits_in(contents, output, versions, (*chosen.entries, *chosen.cut), past)
        plan = ImportPlan(policy, self._parser(output, by_hand=written is not None))
        plan.take_edits(edits)
        return plan

    def _parser(self, output: Output, by_hand: bool) -> EntryParser:
        return EntryParser(
            name=str(self.path),
            format=output.format,
            project=self.project or output.project,
            topic=output.topic,
            settings=settings_of(self.workspace.policy().rules),
            by_hand=by_hand,
            today=self.today,
        )
