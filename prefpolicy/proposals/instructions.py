"""Read what people wrote by hand in the files that instruct an agent."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from prefpolicy.clock import timestamp
from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import GitError
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import Instruction
from prefpolicy.outputs.files import read_text_file, real
from prefpolicy.outputs.handwritten import (
    INSTRUCTION_FILE,
    globs_of,
    instructions_by_line,
    is_vendored,
    statements,
)
from prefpolicy.outputs.registry import Registry
from prefpolicy.policy import yamlio
from prefpolicy.policy.action_words import is_negated
from prefpolicy.policy.rule import GLOBAL, MAX_TEXT, Rule, make_id
from prefpolicy.text.safe import one_line, shorten
from prefpolicy.text.secrets import redact

#: Where to look for files that are not committed. Walking a whole checkout would be slow.
_AT_TOP = ("*.md", ".cursorrules", ".claude/*.md", ".github/*.md", ".*/rules/*.md*")
#: How alike, out of 100, a reworded line is to what it was.
_SAME_LINE = 80


class InstructionFile(NamedTuple):
    path: str
    text: str
    scope: str
    #: The folder that it is for, with its final slash; empty for the whole repository.
    folder: str = ""
    is_committed: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        """The globs that it is limited to."""
        globs = globs_of(self.text) or ["**"] * bool(self.folder)
        return tuple(self.folder + glob for glob in globs)


def handwritten_files(workspace: Workspace, commit: str) -> list[InstructionFile]:
    """The commit's files, and then those that only this machine has."""
    key = ("instruction files", commit)
    return workspace.once(key, lambda: [*_in_repository(workspace, commit), *_outputs(workspace)])


def written_instructions(workspace: Workspace, commit: str) -> list[Instruction]:
    """Each sentence of the `handwritten_files`."""
    found: dict[str, Instruction] = {}
    for file in handwritten_files(workspace, commit):
        (path, text, scope, _, is_committed), globs = file, file.paths
        for line, words, _ in statements(text):
            words = shorten(redact(words), MAX_TEXT)
            name = make_id(words[:20], "written", words, scope, globs)
            rule = Rule(id=name, text=words, scope=scope, paths=globs)
            reason = f"written at {one_line(path)}:{line}"
            written = Instruction(
                rule, "known", reason=reason, path=path, line=line, is_committed=is_committed
            )
            found.setdefault(name, written)
    return list(found.values())


def has_lost_its_line(workspace: Workspace, rule: Rule) -> bool:
    """Whether the base lacks the hand-written line that `rule` stands for, even in other words."""
    from rapidfuzz import fuzz

    if not rule.written_in:
        return False
    files = handwritten_files(workspace, workspace.base())
    text = next((each.text for each in files if each.path == rule.written_in), "")
    return not any(
        rule.text.removesuffix("…") in line
        or (fuzz.token_set_ratio(rule.text, line) >= _SAME_LINE and not is_negated(rule.text, line))
        for line in instructions_by_line(text).values()
    )


def _in_repository(workspace: Workspace, commit: str) -> list[InstructionFile]:
    """The commit's files, and those that only the checkout has."""
    files, paths, scope = {}, set(), workspace.config.project or GLOBAL
    for entry in workspace.git.fields("ls-tree", "-r", "-z", "--full-tree", commit):
        header, path = entry.split("\t", 1)
        paths.add(path)
        named = header.startswith("100") and INSTRUCTION_FILE.fullmatch(path)
        if named and not is_vendored(path):
            files[path] = header.split()[2], named["folder"]
    blobs = workspace.git.blobs(blob for blob, _ in files.values())
    committed = [
        InstructionFile(path, yamlio.decode(blobs.get(blob, b"")), scope, folder, is_committed=True)
        for path, (blob, folder) in files.items()
    ]
    top, local = workspace.repository.top, []
    for file in sorted(file for pattern in _AT_TOP for file in top.glob(pattern)):
        path = file.relative_to(top).as_posix()
        is_new = path not in paths and INSTRUCTION_FILE.fullmatch(path) and ".local." not in path
        # A link could lead to a private file, whose words a model would then be sent.
        if is_new and real(file) == real(top) / path:
            with suppress(PolicyError, OSError):
                local.append(InstructionFile(path, read_text_file(file).text, scope))
    return committed + local


def _outputs(workspace: Workspace) -> Iterator[InstructionFile]:
    """The per-machine outputs. One outside the repository is named by its folder and file."""
    with suppress(PolicyError):  # `sync` reports a damaged list.
        for output in Registry(workspace.private).outputs:
            if output.format in ("agents", "cursor"):
                is_here = output.path.is_relative_to(workspace.repository.top)
                start = workspace.repository.top if is_here else output.path.parent.parent
                name = output.path.relative_to(start).as_posix()
                with suppress(PolicyError, OSError):
                    text = read_text_file(output.path).text
                    yield InstructionFile(name, text, output.project or GLOBAL)


def last_changed(workspace: Workspace, commit: str, written: Instruction) -> str:
    """When the instruction's line was last committed, as `Event.ts`; empty if it is not in git."""
    lines: Sequence[str] = ()
    with suppress(GitError):
        options = ("--porcelain", "--ignore-revs-file=", f"-L{written.line},+1", commit)
        top = str(workspace.repository.top)
        lines = workspace.git.text("-C", top, "blame", *options, "--", written.path).split("\n")
    times = (int(line.split()[1]) for line in lines if line.startswith("committer-time "))
    moments = (datetime.datetime.fromtimestamp(each, datetime.UTC) for each in times)
    return next(map(timestamp, moments), "")
