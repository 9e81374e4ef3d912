"""The path-scoped files of committed outputs: which should exist, and bringing them in step."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

from prefpolicy.git.commands import Git
from prefpolicy.outputs.committed import CommittedFile
from prefpolicy.outputs.files import regular_files
from prefpolicy.outputs.formats.bullets import END
from prefpolicy.outputs.formats.escaping import unformatted
from prefpolicy.outputs.formats.markdown import split_lines
from prefpolicy.outputs.formats.scoped import MARKER, NAMES, Scoped, checksum, globs_for
from prefpolicy.outputs.formats.slotted import POINTER, Line
from prefpolicy.outputs.handwritten import FRONT_MATTER, by_hand, globs_of, normalised
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.text.safe import shorten

#: By path. A file that does not exist is empty, and a link is None.
FileContents: TypeAlias = Mapping[str, bytes | None]
#: New contents by path, with None for a file that is removed.
Writes: TypeAlias = dict[str, bytes | None]


def read_outputs(
    outputs: Collection[CommittedOutput],
    read: Callable[[Sequence[str]], FileContents],
    list_folder: Callable[[str], Iterable[str]],
) -> FileContents:
    """The outputs, and the path-scoped files that they have or, until just now, had."""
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
    """One that exists. Text outside its block is a person's, and is always kept."""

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

    def has(self, words: str) -> bool:
        return any(line.key == unformatted(words) for line in self.lines)

    def agrees_with(self, wanted: Scoped) -> bool:
        is_same = len(self.lines) == 1 and self.has(wanted.words) and not self.has_conflict
        return is_same and self.globs == globs_for(wanted.rule.paths)

    def own_lines(self, wanted: Scoped | None, outdated: Collection[str]) -> list[Line]:
        """What a person added inside the block, beside a line that is known as the rule's."""
        ours = {*outdated, *([unformatted(wanted.words)] if wanted else ())}
        others = [line for line in self.lines if line.key not in ours]
        if self.has_conflict:  # Any line may be one side's wording of the rule.
            return []
        return others if len(others) < len(self.lines) else []

    def untraced(self, known: Collection[str]) -> list[Line]:
        """Its lines, if there are several and none is known, so that any may be the rule's."""
        is_clear = len(self.lines) < 2 or any(line.key in known for line in self.lines)
        return [] if is_clear or self.has_conflict else self.lines

    def rewritten(self, wanted: Scoped | None, outdated: Collection[str]) -> bytes | None:
        """With the rule as `wanted` or, for None, without it. None if nothing is left."""
        theirs = [*(line.raw for line in self.own_lines(wanted, outdated)), self.outside]
        parts = [self.front_matter, "", "".join(f"{each}\n" for each in theirs if each)]
        if wanted:
            is_current = self.globs == globs_for(wanted.rule.paths) and not self.has_conflict
            parts[:2] = self.front_matter if is_current else wanted.front_matter, wanted.block
        text = "\n".join(filter(None, parts))
        return text.encode(errors="surrogateescape") if any(parts[1:]) else None


class PathFiles:
    """Those of one policy. A file without our marker is a person's, and is never touched."""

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

    def wanted(self, policy: Policy) -> dict[str, Scoped]:
        return {
            name: Scoped(str(file.output.path_rules), rule, policy.path(rule.id), file.words(rule))
            for file in self._outputs
            for rule in file.wanted(policy.rules).values()
            if (name := file.path_file(rule))
        }

    def faults(self, policy: Policy) -> Iterator[tuple[str, str]]:
        """Each with the path of its file."""
        wanted = self.wanted(policy)
        for name in sorted(self.found.keys() - wanted.keys()):
            yield name, "No rule in force here has this file."
        for name, each in wanted.items():
            if name not in self.found or not self.found[name].agrees_with(each):
                words = shorten(each.rule.sentence, 80)
                yield name, f'The file should hold {each.rule.id} and no other line: "{words}"'

    def carry(self, before: Policy, after: Policy) -> Writes:
        """Change the files of one commit's own rules, so that reverting it undoes nothing else."""
        old, new = self.wanted(before), self.wanted(after)
        words = [{name: each.words for name, each in side.items()} for side in (old, new)]
        changed = {name for name, _ in words[0].items() ^ words[1].items()}
        gone = set(map(before.path, before.sources.keys() - after.sources.keys()))
        changed |= {name for name, file in self.found.items() if file.source in gone}
        return self._written(changed, new, set(map(unformatted, words[0].values())))

    def mend(self, policy: Policy, outdated: Collection[str]) -> Writes:
        """`outdated` are the keys of lines that prefpolicy once wrote."""
        names = [name for name, _ in self.faults(policy)]
        return self._written(names, self.wanted(policy), outdated)

    def strays(self, policy: Policy, outdated: Collection[str]) -> Iterator[tuple[str, Line, bool]]:
        """Each line that `mend` takes out of a block, and whether it stays in the file."""
        wanted = self.wanted(policy)
        for name, file in self.found.items():
            kept = file.own_lines(each := wanted.get(name), outdated)
            for line in file.lines:
                if not each or line.key != unformatted(each.words):
                    yield name, line, line in kept

    def reworded(self, policy: Policy) -> Iterator[tuple[str, Scoped, Line]]:
        """Each file whose one line has new words while its rule has not changed, with that line."""
        for name, wanted in self.wanted(policy).items():
            file = self.found.get(name)
            if file and file.checksum == checksum(wanted.words) and not file.has(wanted.words):
                yield from ((name, wanted, line) for line in file.lines if len(file.lines) == 1)

    def _written(
        self, names: Iterable[str], wanted: Mapping[str, Scoped], outdated: Collection[str]
    ) -> Writes:
        return {
            name: self.found.get(name, PathFile(b"")).rewritten(wanted.get(name), outdated)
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
