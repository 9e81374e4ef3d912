"""What `sync --commit` has written to the checkout and not yet committed.

After a kill or a refusal those files look like a person's uncommitted work. This note lets the
next run tell them apart, and finish the commit.
"""

import hashlib
from collections.abc import Mapping

from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.files import regular_files
from prefpolicy.runs.notes import read_note, write_note


class PendingCommit:
    def __init__(self, workspace: Workspace) -> None:
        self._path = workspace.private / "pending-commit.json"
        note = read_note(self._path)
        noted: dict[str, str] = note.get("files", {})
        on_disk = regular_files(workspace.repository.top, noted)
        #: The digests of the files that still hold what an earlier run wrote, by path.
        self.files = {path: each for path, each in noted.items() if _digest(on_disk[path]) == each}
        at_head = workspace.git.regular_files("HEAD", noted)
        if all(_digest(at_head[path]) == each for path, each in self.files.items()):
            self.files = {}  # Someone has committed them.
        self.message: str = note.get("message", "") if self.files else ""

    def begin(self, files: Mapping[str, bytes | None], message: str) -> None:
        digests = {path: _digest(content) for path, content in files.items()}
        write_note(self._path, {"files": self.files | digests, "message": message})

    def end(self) -> None:
        self._path.unlink(missing_ok=True)


def _digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()
