"""Find instruction files that have slots but are no output, as after a rename."""

import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Git
from prefpolicy.outputs.committed import CommittedFile
from prefpolicy.outputs.files import FileContents
from prefpolicy.outputs.handwritten import INSTRUCTION_FILE, is_vendored
from prefpolicy.policy.config import CONFIG_FILE, CommittedOutput, ConfigError, parse_config
from prefpolicy.policy.rule import Rule


class Unlisted(NamedTuple):
    file: CommittedFile
    #: A listed output that does not exist, and may be this file's earlier name.
    missing: str | None

    def holds_any(self, rules: Sequence[Rule]) -> bool:
        """Whether the file may have a line of one of `rules`, and so be this policy's."""
        keys = self.file.owners(rules)
        return bool(self.missing) or any(line.key in keys for _, line in self.file.block.lines())

    @property
    def fault(self) -> str:
        path = self.file.output.path
        instead = f"--remove {shlex.quote(self.missing)} " if self.missing else ""
        return (
            f"{path} has slots for rules but is not among the `outputs`, so a dropped rule would "
            f"stay in it. List it with `prefpolicy sync {instead}--to {shlex.quote(path)} "
            f"--commit`, or take its block out with `prefpolicy sync --remove "
            f"{shlex.quote(path)} --commit`."
        )


def find_unlisted(
    tracked: Collection[str],
    read: Callable[[Sequence[str]], FileContents],
    outputs: Collection[CommittedOutput],
) -> Iterator[Unlisted]:
    """The `tracked` files with slots that neither `outputs` nor another policy's config lists."""
    listed = [each.path for each in outputs]
    names = {path for path in tracked if INSTRUCTION_FILE.fullmatch(path) and not is_vendored(path)}
    if not (names := names.difference(listed)):
        return
    configs = [path for path in tracked if f"/{path}".endswith(f"/policy/{CONFIG_FILE}")]
    contents = read([*names, *configs, *listed])
    for path in configs:
        with suppress(ConfigError):
            names -= {each.path for each in parse_config(contents[path] or b"", path).outputs}
    missing = next((path for path in listed if contents[path] == b""), None)
    for path in sorted(names):
        if file := with_slots(path, contents):
            yield Unlisted(file, missing)


def with_slots(path: str, contents: FileContents) -> CommittedFile | None:
    """The file, if it has slots, even if their markers are lost."""
    if b"prefpolicy" in (contents[path] or b"").replace(b"\0", b""):  # Avoids parsing most files.
        with suppress(PolicyError):
            file = CommittedFile(CommittedOutput(path), contents, mend_markers=True)
            return file if file.block.has_anchors else None
    return None


def unlisted_in(git: Git, tree: str, outputs: Collection[CommittedOutput]) -> list[Unlisted]:
    tracked = git.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", tree)
    return list(find_unlisted(tracked, partial(git.regular_files, tree), outputs))
