"""Which encoding some bytes are in."""

#: What editors and spreadsheets save. Other legacy encodings cannot be told apart reliably.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def encoding_of(content: bytes) -> str | None:
    """None if `content` is not text. Decoding with the result drops a byte-order mark."""
    import chardet  # Slow to load, and the agents' hooks seldom need it.

    sample = content.replace(b"\x1b", b" ")  # Colour codes would pass for binary data.
    found = chardet.detect(
        sample, max_bytes=1 << 20, include_encodings=_ENCODINGS, compat_names=False
    )
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]
