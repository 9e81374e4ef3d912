"""Find and remove secrets. Quick tests come first, so that clean text costs almost nothing."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from prefpolicy.text import secret_names, secret_prose, secret_shapes

REDACTED = "[REDACTED]"

#: Text that needs more passes and values nested deeper are hostile, and are dropped whole.
_MAX_PASSES = 8
_MAX_DEPTH = 64

#: Most ids and senders: a UUID, or a word or an address too short for a key or a card number.
_PLAIN_ID = re.compile(
    r"[\w.+-]{0,13}+(?:@[a-z.-]{1,17}+)?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.ASCII
)
_KEY_BYTES = bytes(
    ord("x") if chr(byte).isascii() and (chr(byte).isalnum() or chr(byte) in "_-+/") else byte
    for byte in range(256)
)
_SHORTEST_KEY = "x" * 18


def _any_of(signs: Iterable[str]) -> re.Pattern[str]:
    """Grouping the signs by their first letter makes the search twice as fast."""
    branches = (
        f"{first}(?:{'|'.join(sign[1:] for sign in group)})"
        for first, group in groupby(sorted(signs), key=lambda sign: sign[0])
    )
    return re.compile("|".join(branches))


_NAME_SIGN = _any_of([*secret_names.NAME_SIGNS, *secret_prose.SIGNS])
_ANY_SIGN = _any_of([*secret_names.NAME_SIGNS, *secret_prose.SIGNS, *secret_names.PLACE_SIGNS])


def _lower(text: str) -> str:
    """In lower case, and as long as before. `lower` alone makes two characters of a Turkish İ."""
    return text.replace("İ", "i").lower()


def _secrets(text: str, *, likely: bool = True) -> list[tuple[int, int, str]]:
    """The start, end and kind of each secret. Each finder runs only if a quick test allows it."""
    found: list[tuple[int, int, str]] = []
    if _PLAIN_ID.fullmatch(text):
        return found
    if _SHORTEST_KEY in text.encode("ascii", "replace").translate(_KEY_BYTES).decode():
        found += secret_shapes.shaped_secrets(text)
    lower = _lower(text).replace("passed", "")  # "Build passed" is common, and holds "pass".
    if _ANY_SIGN.search(lower):
        found += secret_names.placed_secrets(text)
        if _NAME_SIGN.search(lower):
            found += secret_names.named_secrets(text)
            found += secret_prose.secrets_in_prose(text) if likely else ()
    if likely and secret_shapes.NUMBER_SIGN.search(text):
        found += secret_shapes.payment_numbers(text)
    return found


def suspect_places(lines: str) -> list[int]:
    """Where the quick tests of `_secrets` hit. A line with no hit is clean."""
    narrow = lines.encode("ascii", "replace").translate(_KEY_BYTES)
    keys, signs = re.finditer(_SHORTEST_KEY.encode(), narrow), _ANY_SIGN.finditer(_lower(lines))
    numbers = secret_shapes.NUMBER_SIGN.finditer(lines)
    return [found.start() for each in (keys, signs, numbers) for found in each]


def _without(text: str, found: list[tuple[int, int, str]]) -> str:
    parts, done = [], 0
    for start, end, _ in sorted(found):
        if start >= done:
            parts += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def redact(text: str) -> str:
    """`text` with each secret replaced by `[REDACTED]`."""
    passes = 0
    # Removing a secret can show that the text joined to it is one too.
    while found := _secrets(text):
        passes += 1
        text = _without(text, found) if passes <= _MAX_PASSES else REDACTED
    return text


def find_secrets(text: str, *, likely: bool = True) -> list[str]:
    """The kinds of secret in `text`, such as "GitHub token". Never the secrets themselves.

    Without `likely`, it passes over what may be harmless: words in a sentence, and card numbers.
    """
    kinds, done = {}, 0
    for start, end, kind in sorted(_secrets(text, likely=likely), key=lambda secret: secret[0]):
        if start >= done:
            kinds[kind] = True
        done = max(done, end)
    return list(kinds)


def redact_value(value: Any) -> Any:
    """A copy of a JSON value without secrets, whether its text or its keys give them away."""
    return _redact_under("", value, depth=0)


def _redact_under(key: str, value: Any, depth: int) -> Any:
    if isinstance(value, dict | list | tuple) and depth >= _MAX_DEPTH:
        return REDACTED
    if isinstance(value, dict):
        # Headers and environments are often lists of {"name": ..., "value": ...}.
        label = value.get("name") or value.get("key")
        labels = {"value": label if isinstance(label, str) else key}
        return {
            redact(name) if isinstance(name, str) else name: _redact_under(
                labels.get(name, str(name)), inner, depth + 1
            )
            for name, inner in value.items()
        }
    if isinstance(value, list | tuple):
        # In an argument list, a flag names the word after it.
        flags = [each if isinstance(each, str) and each[:2] == "--" else key for each in value]
        pairs = zip([key, *flags], value, strict=False)
        return [_redact_under(flag, inner, depth + 1) for flag, inner in pairs]
    if value is None or isinstance(value, bool):
        return value
    if _NAME_SIGN.search(_lower(key)) and secret_names.holds_secret(key, str(value)):
        return REDACTED
    if str(value).isdecimal():
        # One long id in ten has a card's check digit.
        is_card = not key.lower().endswith(("id", "ids")) and find_secrets(str(value))
        return REDACTED if is_card else value
    return redact(value) if isinstance(value, str) else value
