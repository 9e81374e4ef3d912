"""Which encoding some bytes are in."""

import re
from contextlib import suppress

#: What editors and spreadsheets save. Other legacy encodings cannot be told apart reliably.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SAMPLE = 1 << 20
_MARK_OR_CONTROL = re.compile(rb"\xef\xbb\xbf|[\x00-\x08\x0b\x0c\x0e-\x1f]")


def encoding_of(content: bytes) -> str | None:
    """None if `content` is not text. Decoding with the result drops a byte-order mark."""
    # Every command and git hook reads the config, and chardet takes 0.1 s to load its models.
    if not _MARK_OR_CONTROL.search(content, 0, _SAMPLE):
        with suppress(UnicodeDecodeError):
            content[:_SAMPLE].decode()
            return "utf-8"
    import chardet

    sample = content.replace(b"\x1b", b" ")  # Colour codes would pass for binary data.
    found = chardet.detect(
        sample, max_bytes=_SAMPLE, include_encodings=_ENCODINGS, compat_names=False
    )
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]
