"""Which encoding some bytes are in."""

from contextlib import suppress

#: What editors and spreadsheets save. Other legacy encodings cannot be told apart reliably.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def encoding_of(content: bytes) -> str | None:
    """None if `content` is not text. Decoding with the result drops a byte-order mark."""
    # chardet takes 90 ms to load, and every command reads the config, so UTF-8 is not put to it.
    with suppress(UnicodeDecodeError):
        if "\0" not in content.decode():
            return "utf-8-sig"
    import chardet

    sample = content.replace(b"\x1b", b" ")  # Colour codes would pass for binary data.
    return chardet.detect(sample, max_bytes=1 << 20, include_encodings=_ENCODINGS)["encoding"]
