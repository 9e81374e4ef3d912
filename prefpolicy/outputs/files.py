"""Write a file whole or not at all."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_PREFIX = ".prefpolicy-draft-"
_ABANDONED_SECONDS = 600


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """Replace the content of `path`, keeping a symlink and, unless one is given, the mode."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _sweep(target.parent)
    # A file made inside a private folder gets the umask's mode, which mkstemp's would not.
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=target.parent) as folder:
        Path(folder, ".gitignore").write_text("*\n")
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        elif target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _sweep(folder: Path) -> None:
    """Remove the drafts that a killed run left."""
    for left in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left)
