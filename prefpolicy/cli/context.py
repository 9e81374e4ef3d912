"""What every command starts from: the folder that `-C` names."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prefpolicy.cli.terminal import notify

if TYPE_CHECKING:
    from prefpolicy.git.workspace import Workspace


@dataclass(frozen=True)
class App:
    directory: Path

    def workspace(self) -> "Workspace":
        from prefpolicy.git.workspace import Workspace

        workspace = Workspace.find(self.directory, notify)
        click.get_current_context().call_on_close(workspace.git.reset)
        return workspace

    def workspace_if_any(self) -> "Workspace | None":
        """For commands that also work outside a policy repository."""
        from prefpolicy.git.location import NoPolicyError

        try:
            return self.workspace()
        except NoPolicyError:
            return None

    def path(self, name: str | Path) -> Path:
        """A path from the command line. As with git, a relative one starts at `-C`."""
        return self.directory / name

    def source(self, name: str) -> str:
        """A file to read, or `-`. If it is not under `-C`, the current folder is tried."""
        if name == "-" or (Path(name).exists() and not self.path(name).exists()):
            return name
        return str(self.path(name))

    def sources(self, names: Iterable[str]) -> list[str]:
        return [self.source(name) for name in names]


pass_app = click.make_pass_decorator(App)
