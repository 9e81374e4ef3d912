"""Read a setting in the forms that people type: `key value`, `key = value`, `key: value`."""

import re
from collections.abc import Sequence

from ruamel.yaml import YAML

from prefpolicy.policy import yamlio
from prefpolicy.policy.rule import Scalar, Value, exact_scalar

_ASSIGNMENT = re.compile(r"(?s)([\w.-]+) *[=:](?!//) *(.*)")


def assignment_in(text: str) -> tuple[str, str] | None:
    """The key and the value of `key = value` or `key: value`."""
    found = _ASSIGNMENT.fullmatch(text.strip())
    return (found[1], found[2]) if found else None


def split_setting(words: Sequence[str]) -> tuple[str, list[str], bool]:
    """The key, the words of the value, and whether `=` or `:` stood between them."""
    first, *rest = words
    signs = (at for at, word in enumerate(words) if word in ("=", ":"))
    # In `set chapter length = 3000` the key has two words. In `set ratio 16 : 9` it has one.
    at = next(signs, 0)
    if at == 1 or (at > 1 and all(re.fullmatch(r"[^\W\d]\w*", each) for each in words[:at])):
        return "_".join(words[:at]).strip(), list(words[at + 1 :]), True
    # A colon can be part of a key, as in `set lint:fix on`.
    if (found := assignment_in(first)) and not (rest and re.search(r"^[^=]*:\S", first)):
        return found[0], [*filter(None, found[1:]), *rest], True
    if not rest:
        if spaced := re.fullmatch(r"(?s)([\w.-]+(?: [^\W\d_]+)*) *(?:=|: ) *(.*)", first.strip()):
            return spaced[1].replace(" ", "_"), [spaced[2]], True
        first, *rest = first.split(maxsplit=1) or [""]
    elif re.match(r"=[\w \"\[-]", rest[0]):
        return first.strip(), [rest[0][1:].lstrip(), *rest[1:]], True
    elif rest[0] == "to" and rest[1:] and rest[1] != "be":  # "To be decided" is a value.
        return first.strip(), rest[1:], True
    return first.strip(), rest, False


def are_bare_words(words: Sequence[str]) -> bool:
    """Whether nothing tells if `words` are one value or several: no quotes, commas or brackets."""
    return len(words) > 1 and not any(re.search(r"\s|,$|^\[", word) for word in words)


def typed_value(words: Sequence[str]) -> Value:
    """What was typed, as a number, a boolean or a list only where that loses nothing."""
    text = " ".join(words)
    if re.fullmatch(r"\[.*\]", text.strip()):
        try:
            items = yamlio.load(text)
        except yamlio.YamlError:
            items = None
        if items is not None and all(isinstance(each, str | int | float) for each in items):
            nodes = YAML(typ="safe").compose(text).value
            return [node.value if node.style else _scalar(node.value) for node in nodes]
    if len(words) == 1:
        return _scalar(text)
    if any(word.endswith(",") for word in words):
        words = [part.strip() for part in re.split(r",(?: |$)", text) if part.strip()]
    return [_scalar(word) for word in words]


def _scalar(word: str) -> Scalar:
    if re.fullmatch(r'"[^"]*"', word):
        return word[1:-1]
    return word.lower() == "true" if word.lower() in ("true", "false") else exact_scalar(word)
