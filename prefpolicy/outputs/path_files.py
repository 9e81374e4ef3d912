"""The path-scoped files of committed outputs: which should exist, and bringing them in step."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from prefpolicy.git.commands import Git
from prefpolicy.outputs.committed import CommittedFile
from prefpolicy.outputs.edits import Edit, Owners
from prefpolicy.outputs.files import FileContents, decode_or_skip, regular_files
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

#: New contents by path, with None for a file that is removed.
Writes: TypeAlias = dict[str, bytes | None]
EditsByPath: TypeAlias = Mapping[str, Sequence[Edit]]


class PathFile:
    """An existing path-scoped file. Text outside its block is a person's, and is always kept."""

    def __init__(self, content: bytes) -> None:
        self._saved = decode_or_skip(content)
        text = normalised(self._saved.text)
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
        owners = {**past, unformatted(wanted.words): wanted.rule} if wanted else past
        entries = [line.as_entry(1) for line in self.lines]
        has_rule = any(entry.identity in owners for entry in entries)

        def edit_of(entry: OutputEntry) -> Edit:
            if rule := owners.get(entry.identity):
                return Edit("outdated", entry, rule)
            if has_rule or len(entries) > 1:
                return Edit("added" if has_rule and not self.has_conflict else "unknown", entry)
            if wanted and self.checksum == checksum(wanted.words):
                return Edit("reworded", entry, wanted.rule)
            # It was written for an earlier version of the rule that its marker names.
            return Edit("reworded", entry, Rule(id=PurePosixPath(self.source).stem))

        return list(map(edit_of, entries))

    def rewritten(self, wanted: PathRule | None, edits: Sequence[Edit]) -> bytes | None:
        """The file with the `wanted` rule, or without any. None if nothing is left in it."""
        added = {edit.entry.identity for edit in edits if edit.kind == "added"}
        theirs = [*(line.raw for line in self.lines if line.key in added), self.outside]
        parts = [self.front_matter, "", "".join(f"{each}\n" for each in theirs if each)]
        if wanted:
            is_current = self.globs == globs_for(wanted.rule.paths) and not self.has_conflict
            parts[:2] = self.front_matter if is_current else wanted.front_matter, wanted.block
        text = "\n".join(filter(None, parts))
        return self._saved.encode(text) if any(parts[1:]) else None


class PathFiles:
    """One policy's path-scoped files. A file without our marker is never touched."""

    def __init__(
        self, outputs: Iterable[CommittedFile], contents: FileContents, folder: str
    ) -> None:
        self._outputs = [each for each in outputs if each.output.path_rules]
        parsed = {
            name: PathFile(text) for name, text in contents.items() if text and is_path_file(name)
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

    def differing(self, policy: Policy) -> dict[str, PathRule | None]:
        """By path, what each file that differs from its rule should hold, if anything."""
        wanted = self.wanted(policy)
        return dict.fromkeys(sorted(self.found.keys() - wanted.keys())) | {
            name: rule
            for name, rule in wanted.items()
            if name not in self.found or not self.found[name].agrees_with(rule)
        }

    def apply_change(self, before: Policy, after: Policy, edits: EditsByPath) -> Writes:
        """Change the files of one commit's own rules, so that reverting it undoes nothing else."""
        old, new = self.wanted(before), self.wanted(after)
        words = [{name: each.words for name, each in side.items()} for side in (old, new)]
        changed = {name for name, _ in words[0].items() ^ words[1].items()}
        gone = set(map(before.path, before.sources.keys() - after.sources.keys()))
        changed |= {name for name, file in self.found.items() if file.source in gone}
        return self._written(changed, new, edits)

    def mend(self, policy: Policy, edits: EditsByPath) -> Writes:
        return self._written(self.differing(policy), self.wanted(policy), edits)

    def _written(
        self, names: Iterable[str], wanted: Mapping[str, PathRule], edits: EditsByPath
    ) -> Writes:
        empty = PathFile(b"")
        return {
            name: self.found.get(name, empty).rewritten(wanted.get(name), edits.get(name, ()))
            for name in sorted(names)
            if name in wanted or name in self.found
        }


def is_path_file(path: str) -> bool:
    """Whether a path-scoped file could have this path."""
    return any(path.startswith(start) and path.endswith(end) for start, end in NAMES.values())


def outputs_in(git: Git, tree: str, outputs: Collection[CommittedOutput]) -> FileContents:
    return _read_outputs(outputs, partial(git.regular_files, tree), partial(git.files, tree))


def outputs_on_disk(top: Path, outputs: Collection[CommittedOutput]) -> FileContents:
    def names_in(folder: str) -> list[str]:
        return [path.name for path in (top / folder).glob("*")]

    return _read_outputs(outputs, partial(regular_files, top), names_in)


def _read_outputs(
    outputs: Collection[CommittedOutput],
    read: Callable[[Sequence[str]], FileContents],
    names_in: Callable[[str], Iterable[str]],
) -> FileContents:
    """Read the outputs, and the path-scoped files that their config or their blocks refer to."""
    contents, paths = read([each.path for each in outputs]), []
    for agent, (start, _) in NAMES.items():
        was_used = any(f"{POINTER}{start}".encode() in (each or b"") for each in contents.values())
        if was_used or any(each.path_rules == agent for each in outputs):
            folder = start.rpartition("/")[0]
            # `start` is no file. It reads as None if the folder lies behind a link.
            paths += [start, *filter(is_path_file, (f"{folder}/{n}" for n in names_in(folder)))]
    return {**contents, **read(paths)}
