"""The hashes that name rows and items. Rule files cite them, so their values must never change."""

from xxhash import xxh3_64_intdigest

SIGN = 1 << 63


def digest(text: str) -> int:
    """64 bits of `text`, signed as SQLite's integers are."""
    return (xxh3_64_intdigest(text.encode()) ^ SIGN) - SIGN


def short_id(text: str) -> str:
    """Ten hex digits of `text`."""
    return f"{xxh3_64_intdigest(text.encode()) >> 24:010x}"


def conversation_unit(conversation: int, project: str) -> str:
    """The unit that every remark in a conversation shares. Takes the digest of its id."""
    return short_id(f"{conversation}\0{project}")
