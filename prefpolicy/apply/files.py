"""Write a file whole or not at all."""

import os
import shutil
import tempfile
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """Replace the content of `path`, keeping a symlink and, unless one is given, the mode."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # A file made inside a private folder gets the umask's mode, which mkstemp's would not.
    with tempfile.TemporaryDirectory(prefix=".prefpolicy-", dir=target.parent) as folder:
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
