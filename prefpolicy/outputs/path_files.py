"""The path-scoped files of committed outputs: which should exist, and bringing them in step."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from prefpolicy.git.commands import Git
from prefpolicy.outputs.committed import CommittedFile
from prefpolicy.outputs.edits import Edit, Owners, read_edits
from prefpolicy.outputs.files import regular_files
from prefpolicy.outputs.formats.base import OutputEntry
from prefpolicy.outputs.formats.bullets import END
from prefpolicy.outputs.formats.escaping import unformatted
from prefpolicy.outputs.formats.markdown import split_lines
from prefpolicy.outputs.formats.scoped import MARKER, NAMES, PathRule, checksum, globs_for
from prefpolicy.outputs.formats.slotted import POINTER, Line
from prefpolicy.outputs.handwritten import FRONT_MATTER, by_hand, globs_of, normalised
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten

#: By path. A file that does not exist is empty, and a link is None.
FileContents: TypeAlias = Mapping[str, bytes | None]
#: New contents by path, with None for a file that is removed.
Writes: TypeAlias = dict[str, bytes | None]
EditsByPath: TypeAlias = Mapping[str, Sequence[Edit]]


def read_outputs(
    outputs: Collection[CommittedOutput],
    read: Callable[[Sequence[str]], FileContents],
    list_folder: Callable[[str], Iterable[str]],
) -> FileContents:
    """Read the outputs, and the path-scoped files that their config or their blocks refer to."""
    contents, names = read([each.path for each in outputs]), []
    for agent, (start, end) in NAMES.items():
        pointer = f"{POINTER}{start}".encode()
        was_used = any(pointer in (content or b"") for content in contents.values())
        if was_used or any(each.path_rules == agent for each in outputs):
            folder = start.rpartition("/")[0]
            found = (f"{folder}/{name}" for name in list_folder(folder))
            # `start` is no file. It reads as None if the folder lies behind a link.
            names += [
                start,
                *(each for each in found if each.startswith(start) and each.endswith(end)),
            ]
    return {**contents, **read(names)}


class PathFile:
    """An existing path-scoped file. Text outside its block is a person's, and is always kept."""

    def __init__(self, content: bytes) -> None:
        text = normalised(content.decode(errors="surrogateescape"))
        self.has_conflict = "\n<<<<<<<" in text
        if self.has_conflict:
            text = "".join(raw for raw in split_lines(text) if not Line(raw).is_conflict_marker)
        marker, front = MARKER.search(text), FRONT_MATTER.match(text)
        if marker and END not in text:  # Otherwise the rule's line would pass for hand-written.
            text += f"\n{END} -->\n"
        self.source, self.checksum = (marker["source"], marker["checksum"]) if marker else ("", "")
        self.front_matter, self.globs = f"{front[0]}\n" if front else "", globs_of(text)
        self.outside = by_hand(text).strip()
        inside = text[marker.end() :].partition(END)[0] if marker else ""
        parts = re.split(r"\n(?=\S)", re.sub(r"(?m)^<!--.*-->$", "", inside))
        self.lines = [
            Line(part, text.count("\n", 0, text.find(part.partition("\n")[0])) + 1)
            for part in filter(None, map(str.strip, parts))
        ]

    def agrees_with(self, wanted: PathRule) -> bool:
        is_same = [line.key for line in self.lines] == [unformatted(wanted.words)]
        return is_same and not self.has_conflict and self.globs == globs_for(wanted.rule.paths)

    def edits(self, wanted: PathRule | None, past: Owners) -> list[Edit]:
        """What has happened to each line of its block, which is one slot."""
        found = [line.as_entry(1) for line in self.lines]
        current = {unformatted(wanted.words): wanted.rule} if wanted else {}
        has_rule = any(entry.identity in current or entry.identity in past for entry in found)
        if wanted and self.checksum == checksum(wanted.words):
            before = [Edit("kept", OutputEntry(wanted.words, slot=1), wanted.rule)]
        else:  # It was written for an earlier version of the rule that its marker names.
            rule = Rule(id=PurePosixPath(self.source).stem, text="")
            before = [] if has_rule else [Edit("kept", OutputEntry("", slot=1), rule)]
        edits = read_edits(
            found, before, current, past, lambda _: has_rule and not self.has_conflict
        )
        return [edit for edit in edits if edit.kind != "removed"]

    def rewritten(self, wanted: PathRule | None, edits: Sequence[Edit]) -> bytes | None:
        """The file with the `wanted` rule, or without any. None if nothing is left in it."""
        added = {edit.entry.identity for edit in edits if edit.kind == "added"}
        theirs = [*(line.raw for line in self.lines if line.key in added), self.outside]
        parts = [self.front_matter, "", "".join(f"{each}\n" for each in theirs if each)]
        if wanted:
            is_current = self.globs == globs_for(wanted.rule.paths) and not self.has_conflict
            parts[:2] = self.front_matter if is_current else wanted.front_matter, wanted.block
        text = "\n".join(filter(None, parts))
        return text.encode(errors="surrogateescape") if any(parts[1:]) else None


class PathFiles:
    """One policy's path-scoped files. A file without our marker is never touched."""

    def __init__(
        self, outputs: Iterable[CommittedFile], contents: FileContents, folder: str
    ) -> None:
        self._outputs = [each for each in outputs if each.output.path_rules]
        parsed = {
            name: PathFile(text) for name, text in contents.items() if text and is_named(name)
        }
        self.found = {
            name: file for name, file in parsed.items() if file.source.startswith(f"{folder}/")
        }

    def wanted(self, policy: Policy) -> dict[str, PathRule]:
        return {
            name: PathRule(
                str(file.output.path_rules), rule, policy.path(rule.id), file.words(rule)
            )
            for file in self._outputs
            for rule in file.wanted(policy.rules).values()
            if (name := file.path_file(rule))
        }

    def faults(self, policy: Policy) -> Iterator[tuple[str, str]]:
        """The path of each file that differs from its rule, and a message."""
        wanted = self.wanted(policy)
        for name in sorted(self.found.keys() - wanted.keys()):
            yield name, "No rule in force here has this file."
        for name, each in wanted.items():
            if name not in self.found or not self.found[name].agrees_with(each):
                words = shorten(each.rule.sentence, 80)
                yield name, f'The file should hold {each.rule.id} and no other line: "{words}"'

    def edits(self, policy: Policy, past: Callable[[], Owners]) -> dict[str, list[Edit]]:
        """By path, for each file that differs from its rule."""
        wanted = self.wanted(policy)
        names = (name for name, _ in self.faults(policy) if name in self.found)
        return {name: self.found[name].edits(wanted.get(name), past()) for name in names}

    def apply_change(self, before: Policy, after: Policy, edits: EditsByPath) -> Writes:
        """Change the files of one commit's own rules, so that reverting it undoes nothing else."""
        old, new = self.wanted(before), self.wanted(after)
        words = [{name: each.words for name, each in side.items()} for side in (old, new)]
        changed = {name for name, _ in words[0].items() ^ words[1].items()}
        gone = set(map(before.path, before.sources.keys() - after.sources.keys()))
        changed |= {name for name, file in self.found.items() if file.source in gone}
        return self._written(changed, new, edits)

    def mend(self, policy: Policy, edits: EditsByPath) -> Writes:
        return self._written((name for name, _ in self.faults(policy)), self.wanted(policy), edits)

    def _written(
        self, names: Iterable[str], wanted: Mapping[str, PathRule], edits: EditsByPath
    ) -> Writes:
        empty = PathFile(b"")
        return {
            name: self.found.get(name, empty).rewritten(wanted.get(name), edits.get(name, ()))
            for name in sorted(names)
            if name in wanted or name in self.found
        }


def outputs_on_disk(top: Path, outputs: Collection[CommittedOutput]) -> FileContents:
    def list_folder(folder: str) -> list[str]:
        return [path.name for path in (top / folder).glob("*")]

    return read_outputs(outputs, partial(regular_files, top), list_folder)


def is_named(path: str) -> bool:
    """Whether a path-scoped file could have this path."""
    return any(path.startswith(start) for start, _ in NAMES.values())


def outputs_in(git: Git, tree: str, outputs: Collection[CommittedOutput]) -> FileContents:
    def list_folder(folder: str) -> list[str]:
        paths = git.fields("ls-tree", "-z", "--name-only", "--full-tree", tree, "--", f"{folder}/")
        return [path.rpartition("/")[2] for path in paths]

    return read_outputs(outputs, partial(git.regular_files, tree), list_folder)
