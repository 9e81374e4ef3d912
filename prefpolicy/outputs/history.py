"""Find which rule each line in a committed output belongs to, by following it back in git.

A line belongs to the rule whose words it has or once had, and a rewording belongs to the rule
whose one line it replaced. A line is a person's own only if it was written into a slot that no
rule has held, while every rule had its line. Any other line is UNKNOWN, and a person must decide.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import literal
from prefpolicy.git.history import History
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import OWN, UNKNOWN, CommittedFile, Origin, Origins
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.escaping import unescape
from prefpolicy.outputs.formats.slotted import Line, Slotted
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule


class Version(NamedTuple):
    """An output and the rules beside it, in a commit or in a checkout."""

    file: CommittedFile
    policy: Policy
    parents: Sequence[str]
    message: str = ""


class OutputHistory:
    def __init__(self, workspace: Workspace, output: CommittedOutput) -> None:
        self._workspace, self._git, self._output = workspace, workspace.git, output
        # A commit never changes, so each is read once.
        self._origins_at = cache(self._read_origins)
        self._graph = cache(self._read_graph)
        self._rules_in = cache(self._read_rules)
        self._policy_at = cache(self._read_policy)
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
            is_alone = sum(at == slot for at, _ in new) == 1
            former = self._replaced(version, slot) if is_alone else None
            if origin := self._from_rule(version, line, former):
                found[line.key] = origin
            else:
                rest.append((slot, line, former))
        owners = {each.rule.id for each in found.values() if each.rule}
        lacking = [rule for rule in file.missing(wanted) if rule.id not in owners]
        for slot, line, former in rest:
            if lacking:
                squashed = self._squashed(version, lacking, line) if len(rest) == 1 else None
                found[line.key] = squashed or UNKNOWN
            else:
                is_own = former == OWN or self._is_own(version, slot, line)
                found[line.key] = OWN if is_own else UNKNOWN
        for _, line in file.untraced(found):
            found[line.key] = Origin(self._taken_in_by(version, line))
        return found

    def _inherited(self, file: CommittedFile, line: Line, parent: str) -> Origin:
        """Of a line that `parent` has too. A rule file may have taken its words since it came."""
        graph = self._graph(parent)
        self._load(graph)
        writer = next(iter(graph))
        while earlier := self._holding(line, graph[writer]):
            writer = earlier
        rule = file.by_key(self._rules_in(f"{writer}..{parent}")).get(line.key)
        return Origin(rule) if rule else self._origins_at(writer)[line.key]

    def _replaced(self, version: Version, slot: int) -> Origin | None:
        """The origin of the one line that the slot has just lost, if it has lost exactly one."""
        before = self._file(version.parents[0]) if version.parents else None
        held = before.block.slots.get(slot, []) if before else []
        lost = [line for line in held if not version.file.block.has(line)]
        return self._origins_at(version.parents[0])[lost[0].key] if len(lost) == 1 else None

    def _from_rule(self, version: Version, line: Line, former: Origin | None) -> Origin | None:
        """Of a new line that replaced a rule's `former` line, or has a past rule's words."""
        rule = former.rule if former else None
        if rule and rule.id in version.policy.sources:
            now = version.policy.by_id.get(rule.id, rule)
            # A squash may have changed the rule as it was proposed, and its line once more.
            is_proposed = _mentions(version, now.sentence) and not _mentions(version, line.words)
            return Origin(now if is_proposed else rule, is_reworded=True)
        if past := version.file.by_key(self._past_rules(version)).get(line.key):
            return Origin(past)
        if rule and rule.id not in self._policy_at(version.parents[0]).sources:
            return Origin(rule, is_reworded=True)  # The leftover line of a reverted rule.
        return None

    def _squashed(self, version: Version, lacking: list[Rule], line: Line) -> Origin | None:
        """Of the one line that came with one rule. The message may tell which was reworded."""
        if len(lacking) > 1 or not version.parents:
            return None
        rule, before = lacking[0], self._policy_at(version.parents[0])
        has_rule, has_line = _mentions(version, rule.sentence), _mentions(version, line.words)
        is_told = has_rule != has_line and rule.id not in before.sources
        return Origin(rule, is_reworded=has_rule) if is_told else None

    def _is_own(self, version: Version, slot: int, line: Line) -> bool:
        """Whether all of history shows that the slot of this new line was never a rule's."""
        file, parents = version.file, version.parents
        before = self._file(parents[0]) if parents else None
        if not before or not before.block.has_anchors or self._is_shallow or not line.is_prose:
            return False
        known = file.by_key(version.policy.rules)
        has_conflict = any(each.is_conflict_marker for _, each in file.block.lines())
        if has_conflict or any(each.key in known for each in file.block.slots[slot]):
            return False
        commits = [each for parent in parents for each in self._graph(parent)]
        self._load(commits)
        return all(
            self._origins_at(commit)[each.key].is_own
            for commit in reversed(commits)
            if (then := self._file(commit)) and then.block.has_anchors
            for each in then.block.slots.get(slot, [])
        )

    def _taken_in_by(self, version: Version, line: Line) -> Rule | None:
        """The rule that a person has reworded so that it includes the line's words."""

        def includes(rule: Rule) -> bool:
            return line.key.casefold().rstrip(".") in version.file.key(rule).casefold()

        lacked = {rule.id for rule in self._past_rules(version) if not includes(rule)}
        return next(
            (one for one in version.policy.rules if one.id in lacked and includes(one)), None
        )

    def _holding(self, line: Line, commits: Iterable[str]) -> str | None:
        """The first of `commits` whose block has the line."""
        found = (each for each in commits if (file := self._file(each)) and file.block.has(line))
        return next(found, None)

    @cached_property
    def _is_shallow(self) -> bool:
        return self._git.is_shallow()

    def _past_rules(self, version: Version) -> list[Rule]:
        return [rule for parent in version.parents for rule in self._rules_in(parent)]

    def _read_rules(self, span: str) -> list[Rule]:
        return History(self._git, span, self._workspace.rules_folder).rules

    def _read_policy(self, commit: str) -> Policy:
        folder = self._workspace.folder
        return Policy.in_folder(folder, self._git.files(commit, folder))

    def _read_origins(self, commit: str) -> Origins:
        file = self._file(commit)
        assert file
        plain = ("--no-show-signature", "--encoding=UTF-8", "--format=%P%n%B")
        parents, _, message = self._git.text("log", "-1", *plain, commit, "--").partition("\n")
        return self.origins(Version(file, self._policy_at(commit), parents.split(), message))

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

    def _file(self, commit: str) -> CommittedFile | None:
        self._load([commit])
        return _parsed(self._output, self._contents[commit])


def _mentions(version: Version, words: str) -> bool:
    return unescape(words) in " ".join(version.message.split())


@lru_cache(maxsize=256)
def _parsed(output: CommittedOutput, content: bytes) -> CommittedFile | None:
    """Shared, so not to be changed."""
    with suppress(PolicyError, FormatError):
        return CommittedFile(output, {output.path: content}, mend_markers=True)
    return None
