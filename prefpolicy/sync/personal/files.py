"""Write a personal policy's files, and take away those that have no rules."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.excludes import hide, unhide
from prefpolicy.outputs.files import cause, read_text_file, real, write_atomically
from prefpolicy.outputs.formats.base import in_words
from prefpolicy.outputs.formats.bullets import BEGIN, END, Block, checksum_of
from prefpolicy.outputs.formats.jsonedit import load_object
from prefpolicy.outputs.formats.render import render
from prefpolicy.outputs.handwritten import by_hand
from prefpolicy.outputs.loading import text_of
from prefpolicy.outputs.refresh import FAILED_STATES, OutputStatus, Refresh
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.readers.agents.places import users_folder
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.runs.clones import CLONES_FILE, served_by
from prefpolicy.runs.notes import read_note
from prefpolicy.sync.personal.hidden import is_ignored, repository_of
from prefpolicy.sync.personal.places import (
    RULE_FILES,
    SERVABLE,
    WITH_USERS_FILE,
    reads_file_in,
    users_file,
    users_outputs,
)

_CODEX_CONFIG = ".codex/config.toml"
_CODEX_MARK = "# prefpolicy rewrites the next line from your personal rules.\n"
_CODEX_LINES = re.compile(rf"{re.escape(_CODEX_MARK[:-1])}\r?\ndeveloper_instructions = .*\n?")
_EMPTY_BLOCK = re.compile(rf"(?:\r?\n)?{BEGIN}[^\n]*\s*## {Block.title}\s*{END}[^\n]*\n?")


class PersonalOutputs:
    """The files that the policy's clones call for now. One with no rules is taken away."""

    def __init__(
        self,
        workspace: Workspace,
        registry: Registry,
        rules_for: Callable[[str | None], Sequence[Rule]],
        others: Collection[Path],
        *,
        check: bool,
    ) -> None:
        """`others` are the real paths of the policy's other outputs."""
        self._registry, self._check = registry, check
        self._listed = others
        #: The rules of each Markdown file. For a listed output, those that it gets besides its own.
        self.rules: defaultdict[Path, list[Rule]] = defaultdict(list)
        self._projects: dict[Path, str] = {}
        #: The checkout of each file that is in one.
        self._tops: dict[Path, Path] = {}
        self._codex: dict[Path, Sequence[Rule]] = {}
        #: By the folder of a Gemini CLI extension, the checkouts in which it is on.
        self._extensions: defaultdict[Path, list[Path]] = defaultdict(list)
        self._plan_global(read_note(workspace.private / CLONES_FILE).get("agents", ()), rules_for)
        for top, served in served_by(workspace.repository.top, workspace.private).items():
            for agent in SERVABLE:
                rules = rules_for(served.project) if agent in served.agents else []
                if agent in WITH_USERS_FILE:
                    rules = [rule for rule in rules if rule.scope != GLOBAL]
                if not self._plan_project(top, served.project, agent, rules) and rules:
                    self._plan_named(top, agent, rules)

    def _plan_global(
        self, agents: Sequence[str], rules_for: Callable[[str | None], Sequence[Rule]]
    ) -> None:
        for agent in WITH_USERS_FILE:
            if agent in agents and not users_outputs(agent, [*self._listed, *self.rules]):
                self.rules[real(users_file(agent))] += rules_for(None)
        for path, last in self._registry.written.items():
            if last.output.path in map(real, map(users_file, agents)) or _is_extension(path):
                self.rules.setdefault(path, [])

    def _plan_project(self, top: Path, project: str, agent: str, rules: Sequence[Rule]) -> bool:
        """False if the agent has no file there that can be ours."""
        if agent == "gemini":
            if rules:
                name = f"prefpolicy-personal-{fingerprint(project)[:8]}"
                folder = real(users_folder(agent) / "extensions" / name)
                self._extensions[folder].append(top)
                self.rules[folder / "GEMINI.md"] = list(rules)
                self._projects[folder / "GEMINI.md"] = project
            return True
        path = top / (_CODEX_CONFIG if agent == "codex" else RULE_FILES[agent])
        if not (rules or path.is_file()):
            return True
        if agent == "codex" and path.exists() and not _CODEX_LINES.search(text_of(path)):
            return False
        is_read = reads_file_in(top, agent)
        if not (is_read or path.exists()) or not self._is_hidden(top, path):
            return False
        self._tops[path], self._projects[path] = top, project
        if agent == "codex":
            self._codex[path] = rules if is_read else []
        else:
            self.rules[path] += rules
        return is_read

    def _plan_named(self, top: Path, agent: str, rules: Sequence[Rule]) -> None:
        if agent in WITH_USERS_FILE:
            where = f"Only when you work in `{top.as_posix()}`: "
            self.rules[real(users_file(agent))] += [
                Rule(id=rule.id, date=rule.date, text=where + in_words(rule)) for rule in rules
            ]

    def _is_hidden(self, top: Path, path: Path) -> bool:
        """Have git ignore the file. It will not if it is tracked, or a .gitignore says no."""
        if real(path) != path or any(each.is_file() for each in path.parents):
            return False
        if not is_ignored(top, path) and not self._check:
            hide(repository_of(top), [path])
            if not is_ignored(top, path):
                unhide(repository_of(top), [path])
                return False
            return True
        return is_ignored(top, path)

    def refresh(self, run: Refresh) -> list[OutputStatus]:
        outputs = [
            Output(path, "cursor" if path.suffix == ".mdc" else "agents", self._projects.get(path))
            for path, rules in self.rules.items()
            if path not in self._listed and (rules or self._was_written(path))
        ]
        results = [] if self._check else list(self._switch_extensions())
        if results:  # An extension that cannot be switched off would be on in every project.
            outputs = [each for each in outputs if each.path.parent not in self._extensions]
        for path in self._tops if not self._check else ():
            if path not in self._registry.written and _is_unedited(text_of(path)):
                path.unlink()  # It has moved with its checkout, or is another policy's.
        results += replace(run, create="all").run(outputs, lambda each: self.rules[each.path])
        results += map(self._refresh_codex, self._codex)
        kept = (each for each in results if not self._clears(each))
        return [replace(each, holds=self._ids_in(each.output.path)) for each in kept]

    def _ids_in(self, path: Path) -> tuple[str, ...]:
        return tuple(rule.id for rule in self.rules.get(path) or self._codex.get(path, ()))

    def _was_written(self, path: Path) -> bool:
        return path.exists() and (path in self._tops or path in self._registry.written)

    def _clears(self, result: OutputStatus) -> bool:
        """Take away an output that has no rules, and say whether this is one."""
        path = result.output.path
        if self.rules.get(path) or self._codex.get(path):
            return False
        if result.state in (*FAILED_STATES, "stale"):
            return False
        if self._check:
            return True
        self._registry.written.pop(path, None)
        saved = read_text_file(path) if path.exists() else None
        text = _EMPTY_BLOCK.sub("", saved.text) if saved else ""
        is_ours = path in self._tops or _is_extension(path) or path.name == "prefpolicy.md"
        if saved and (by_hand(text) if is_ours else text).strip():
            write_atomically(path, saved.encode(text))
        elif saved and not is_ours and _has_links(path):
            write_atomically(path, b"")
        else:
            self._delete(path)
        return True

    def _delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        folders = []
        if top := self._tops.get(path):
            unhide(repository_of(top), [path])
            folders = [each for each in path.parents if top in each.parents]
        elif _is_extension(path):
            path.with_name("gemini-extension.json").unlink(missing_ok=True)
            folders = [path.parent]
        with suppress(OSError):  # It holds something else.
            for folder in folders:
                folder.rmdir()

    def _refresh_codex(self, path: Path) -> OutputStatus:
        output, before = Output(path, "prompt", self._projects[path]), text_of(path)
        words = json.dumps(render(self._codex[path], "prompt").text, ensure_ascii=False)
        ours = f"{_CODEX_MARK}developer_instructions = {words}\n" * bool(self._codex[path])
        text = ours + _CODEX_LINES.sub("", before)
        if text == before or self._check:
            return OutputStatus(output, "current" if text == before else "stale")
        try:
            write_atomically(path, text.encode())
        except OSError as error:
            return OutputStatus(output, "failed", cause(error))
        return OutputStatus(output, "written")

    def _switch_extensions(self) -> Iterator[OutputStatus]:
        """Have each project's extension on in its checkouts alone. Yields a failure."""
        path = users_folder("gemini") / "extensions/extension-enablement.json"
        ours = [each.parent for each in self.rules if _is_extension(each)]
        if not ours:
            return
        try:
            before = load_object(read_text_file(path).text) if path.exists() else {}
            switches = dict(before)
            for folder in ours:
                tops = self._extensions.get(folder, ())
                on = [f"/{top.as_posix().lstrip('/')}/*" for top in tops]
                switches[folder.name] = {"overrides": ["!/*", *on]}
            if switches != before:
                write_atomically(path, json.dumps(switches, indent=2).encode())
            for folder in self._extensions:
                if not (manifest := folder / "gemini-extension.json").exists():
                    fields = {"name": folder.name, "version": "1.0.0"}
                    write_atomically(manifest, json.dumps(fields).encode())
        except (PolicyError, OSError) as error:
            yield OutputStatus(Output(path, "json"), "failed", cause(error))


def _is_extension(path: Path) -> bool:
    return path.parent.name.startswith("prefpolicy-personal-")


def _has_links(path: Path) -> bool:
    """Whether an agent's own file is a link to this one, which must then stay."""
    return any(e.is_symlink() and real(e) == path for e in map(users_file, WITH_USERS_FILE))


def _is_unedited(text: str) -> bool:
    with suppress(PolicyError):
        block = Block().read(text)
        return bool(block and block.checksum == checksum_of(block.entries)) and not (
            by_hand(text).strip()
        )
    return False
