"""Find which rule each line in a committed output belongs to, by following it back in git.

A line belongs to the rule whose words it has or once had, and a rewording belongs to the rule
whose line it replaced. A line is a person's own only if history shows that it was written while
every rule had its line. Without that proof, as in a shallow clone, it is never taken for one.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import literal
from prefpolicy.git.history import History
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import OWN, UNKNOWN, Committed, Origin, Origins
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.escaping import unescape
from prefpolicy.outputs.formats.slotted import Line, Slotted
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule


class Version(NamedTuple):
    """An output and the rules beside it, in a commit or in a checkout."""

    file: Committed
    policy: Policy
    parents: Sequence[str]
    message: str = ""


class OutputHistory:
    def __init__(self, workspace: Workspace, output: CommittedOutput) -> None:
        self._workspace, self._git, self._output = workspace, workspace.git, output
        # A commit never changes, so each is read once.
        self._origins_at = cache(self._read_origins)
        self._graph = cache(self._read_graph)
        self._contents: dict[str, bytes] = {}

    def blocks(self, commit: str, count: int) -> list[Slotted]:
        """The output's last `count` versions, newest first."""
        commits = list(self._graph(commit))[:count]
        self._load(commits)
        return [file.block for file in map(self._file, commits) if file]

    def origins(self, version: Version) -> Origins:
        """Where each of its lines came from."""
        file, found, new = version.file, dict[str, Origin](), list[tuple[int, Line]]()
        wanted = file.wanted(version.policy.rules)
        known = file.by_key([*version.policy.rules, *wanted.values()])
        for slot, line in file.block.lines():
            if line.is_conflict_marker:
                found[line.key] = UNKNOWN
            elif line.key in known:
                found[line.key] = Origin(known[line.key])
            elif parent := self._holding(line, version.parents):
                found[line.key] = self._inherited(file, line, parent)
            else:
                new.append((slot, line))
        rest = []
        for slot, line in new:
            former = self._replaced(version, slot, sum(at == slot for at, _ in new))
            if former and former.rule and former.rule.id in version.policy.sources:
                found[line.key] = Origin(former.rule, is_reworded=True)
            else:
                rest.append((line, former))
        owners = {each.rule.id for each in found.values() if each.rule}
        lacking = [rule for rule in file.missing(wanted) if rule.id not in owners]
        for line, former in rest:
            if not lacking:
                found[line.key] = former or self._unclaimed(version, line)
            elif len(lacking) == len(rest) == 1:
                found[line.key] = Origin(
                    lacking[0], _was_proposed_otherwise(version, lacking[0], line)
                )
            else:
                found[line.key] = UNKNOWN
        return found

    def _inherited(self, file: Committed, line: Line, parent: str) -> Origin:
        """Of a line that `parent` has too. A rule file may have taken its words since it came."""
        graph = self._graph(parent)
        self._load(graph)
        writer = next(iter(graph))
        while earlier := self._holding(line, graph[writer]):
            writer = earlier
        rule = file.by_key(self._rules_in(f"{writer}..{parent}")).get(line.key)
        return Origin(rule) if rule else self._origins_at(writer)[line.key]

    def _replaced(self, version: Version, slot: int, new_lines: int) -> Origin | None:
        """The origin of what the slot has just lost. None if it has lost nothing."""
        before = self._file(version.parents[0]) if version.parents else None
        held = before.block.slots.get(slot, []) if before else []
        lost = [line for line in held if not version.file.block.has(line)]
        if not lost:
            return None
        origins = {line.key: self._origins_at(version.parents[0])[line.key] for line in lost}
        if all(each.is_own for each in origins.values()):
            return OWN
        return origins[lost[0].key] if len(lost) == new_lines == 1 else UNKNOWN

    def _unclaimed(self, version: Version, line: Line) -> Origin:
        """Of a new line that replaced none, in a block that lacks none."""
        file, parents = version.file, version.parents
        before = self._file(parents[0]) if parents else None
        has_conflict = any(each.is_conflict_marker for _, each in file.block.lines())
        if not before or not before.block.has_anchors or has_conflict or not line.is_prose:
            return UNKNOWN
        past = file.by_key(self._rules_in(parents[0])).get(line.key)
        return Origin(past) if past else OWN

    def _holding(self, line: Line, commits: Iterable[str]) -> str | None:
        """The first of `commits` whose block has the line."""
        found = (each for each in commits if (file := self._file(each)) and file.block.has(line))
        return next(found, None)

    def _rules_in(self, span: str) -> list[Rule]:
        return History(self._git, span, self._workspace.rules_folder).rules

    def _read_origins(self, commit: str) -> Origins:
        file, folder = self._file(commit), self._workspace.folder
        assert file
        plain = ("--no-show-signature", "--encoding=UTF-8", "--format=%P%n%B")
        parents, _, message = self._git.text("log", "-1", *plain, commit, "--").partition("\n")
        policy = Policy.in_folder(folder, self._git.files(commit, folder))
        return self.origins(Version(file, policy, parents.split(), message))

    def _read_graph(self, commit: str) -> dict[str, list[str]]:
        """The commits that changed the output, newest first, each with the ones before it."""
        options = ("--parents", "--topo-order", commit, "--", literal(self._output.path))
        rows = map(str.split, self._git.text("rev-list", *options).splitlines())
        return {each: parents for each, *parents in rows}

    def _load(self, commits: Iterable[str]) -> None:
        names = {
            f"{each}:{self._output.path}": each for each in commits if each not in self._contents
        }
        blobs = self._git.blobs(names)
        self._contents |= {commit: blobs.get(name, b"") for name, commit in names.items()}

    def _file(self, commit: str) -> Committed | None:
        self._load([commit])
        return _parsed(self._output, self._contents[commit])


def _was_proposed_otherwise(version: Version, rule: Rule, line: Line) -> bool:
    """A squash hides which side a reviewer reworded, but its message may have the first words."""
    message = " ".join(version.message.split())
    return rule.sentence in message and unescape(line.words) not in message


@lru_cache(maxsize=256)
def _parsed(output: CommittedOutput, content: bytes) -> Committed | None:
    """Shared, so not to be changed."""
    with suppress(PolicyError, FormatError):
        return Committed(output, {output.path: content})
    return None
