"""Patterns in which `*` is any text, and no other character is special."""


def fits(pattern: str, text: str) -> bool:
    """Whether all of `text` fits `pattern`, where `*` is any text. Never backtracks."""
    first, *rest = pattern.split("*")
    if not rest:
        return text == pattern
    *middle, last = rest
    start, end = len(first), len(text) - len(last)
    if start > end or not text.startswith(first) or not text.endswith(last):
        return False
    for part in middle:
        found = text.find(part, start, end)
        if found < 0:
            return False
        start = found + len(part)
    return True
