"""Read and write a user's files: in their own encoding, atomically, and by safe links only."""

import codecs
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.text.encoding import encoding_of

MAX_BYTES = 20_000_000

#: By path. A file that does not exist is empty, and a link or a folder is None.
FileContents: TypeAlias = Mapping[str, bytes | None]

_MAX_LINKS = 40
_PREFIX = ".prefpolicy-draft-"
_ABANDONED_SECONDS = 600


class TextFile(NamedTuple):
    """A file's text with its own line ends, and the encoding to save it in."""

    text: str = ""
    encoding: str = "utf-8"
    #: A byte-order mark that `encoding` does not write itself.
    mark: bytes = b""
    #: Whether it is partly UTF-8 and partly not, so that some of `text` is garbled.
    is_mixed: bool = False

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise FormatError(
                f"its encoding, {self.encoding}, has no {error.object[error.start]!r}; "
                "save it as UTF-8"
            ) from None

    def require_intact(self, words: str) -> None:
        """Refuse if a rule's `words` may be garbled here, which would pass for a rewording."""
        self.encode(words)
        if self.is_mixed and not words.isascii():
            raise FormatError(
                "it is only partly UTF-8; save it as UTF-8, and retype the characters that "
                "look wrong"
            )


def read_text_file(path: Path) -> TextFile:
    if not path.is_file():
        raise FormatError("it is not a regular file" if path.exists() else "there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise FormatError(f"it is larger than {MAX_BYTES:,} bytes")
    return decode(path.read_bytes())


def regular_files(top: Path, names: Iterable[str]) -> dict[str, bytes | None]:
    """The content of each file under `top`: empty if it is absent, None if a link leads to it."""

    def content(path: Path) -> bytes | None:
        if real(path) != path or (path.exists() and not path.is_file()):
            return None
        return path.read_bytes() if path.exists() else b""

    return {name: content(real(top) / name) for name in names}


@lru_cache(maxsize=64)
def decode(content: bytes) -> TextFile:
    """Encoding the text again gives the same bytes, even those that its encoding lacks."""
    encoding = encoding_of(content)
    if not encoding:
        raise FormatError("it is not a text file")
    as_utf8 = content.decode(errors="replace") if encoding in ("utf-8", "cp1252") else ""
    stray = as_utf8.count("\ufffd") - content.count("\ufffd".encode())
    valid = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - stray
    if valid >= stray > 0:  # One pasted byte among UTF-8 must not have new rules garbled.
        encoding = "utf-8"
    try:
        text = content.decode(encoding, "surrogateescape")
    except UnicodeDecodeError:
        raise FormatError(f"it is not valid {encoding}; save it as UTF-8") from None
    if content.startswith(codecs.BOM_UTF16_BE):  # "utf-16" would save it little-endian.
        return TextFile(text, "utf-16-be", codecs.BOM_UTF16_BE)
    return TextFile(text, encoding, is_mixed=min(valid, stray) > 0)


def decode_or_skip(content: bytes) -> TextFile:
    """For a file that may be someone else's. If it is no text, it reads as empty."""
    with suppress(PolicyError):
        return decode(content)
    return TextFile()


def absolute(path: Path) -> Path:
    """`path` from the root, with its links still in it."""
    return Path(os.path.normpath(path.expanduser().absolute()))


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def link_path(path: Path) -> Path:
    """`path` with the links in its folders resolved, but not its last name, for comparing."""
    path = absolute(path)
    return real(path.parent) / path.name


def cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def refuse_escaping_links(path: Path, depth: int = 0) -> None:
    """Refuse a link that leads out of its repository, or a merged one could redirect a write."""
    if depth > _MAX_LINKS:
        raise FormatError("its symbolic links form a loop")
    for step in (path, *path.parents):
        if not step.is_symlink():
            continue
        folder = real(step.parent)
        root = next((up for up in (folder, *folder.parents) if (up / ".git").exists()), None)
        if root and not all(_is_in_checkout(real(end), root) for end in (step, path)):
            raise FormatError(
                f"the link {step} leads out of its repository's files; if you mean to write "
                f"{real(path)}, give that path"
            )
        refuse_escaping_links(folder / step.readlink() / path.relative_to(step), depth + 1)
        return


def _is_in_checkout(path: Path, root: Path) -> bool:
    inside = path.is_relative_to(root)
    return inside and ".git" not in (part.lower() for part in path.relative_to(root).parts)


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """Replace the content of `path`, keeping a symlink and, unless one is given, the mode."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target.parent)
    # A file made inside a private folder gets the umask's mode, which mkstemp's would not.
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=target.parent) as folder:
        Path(folder, ".gitignore").write_text("*\n")
        temporary = Path(folder, "new")
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            temporary.chmod(mode)
        elif target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)


def _remove_abandoned(folder: Path) -> None:
    """Remove the temporary folders that a killed run left."""
    for left in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left)
