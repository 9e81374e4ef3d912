"""A few items of evidence, as short plain text for a reviewer."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from prefpolicy.store.item import Item
from prefpolicy.text.safe import shorten

MAX_EXAMPLES = 3
_WIDTH = 200
_MAX_ARGUMENTS = 4
#: Of a draft: the words that are compared, and those shown on each side of a change.
_MAX_WORDS, _CONTEXT = 5000, 6
_OUTCOMES = {
    "ignore": "ignored",
    "reject": "rejected",
    "edit": "edited",
    "correction": "corrected",
    "revision": "revised",
    "seen": "left as it was",
}


def quote_examples(items: Sequence[Item], rule_text: str) -> str:
    """The newest three of `items`, from different conversations or actions where there are any."""
    return "\n\n".join(_quote(item, rule_text) for item in examples_of(items))


def examples_of(items: Sequence[Item]) -> list[Item]:
    # By id too, so that the order in which a machine read them makes no difference.
    newest = sorted(items, key=lambda item: (item.ts, item.id), reverse=True)
    by_unit: dict[str, Item] = {}
    for item in newest:
        by_unit.setdefault(item.unit or item.id, item)
    return list(by_unit.values())[:MAX_EXAMPLES]


def has_content(item: Item) -> bool:
    """Whether its example would show more than a date."""
    return any((item.sender, item.name, item.subject, item.tool, item.text, item.before))


def record_name(origin: str) -> str:
    """An item's origin without what is private: a file's folders, a URL's login and query."""
    if re.match("https?://", origin):
        return re.sub(r"(?<=://)[^/]*@|\?[^#]*", "", origin)
    return re.split(r"[/\\]", origin)[-1]


def _quote(item: Item, rule_text: str) -> str:
    relayed = "relayed by an agent" if item.relayed else ""
    heading = " · ".join(filter(None, [item.ts[:10], _outcome(item), relayed]))
    fields = [
        ("from", item.sender or item.name),
        ("in", " · ".join(filter(None, (item.channel, item.addressing)))),
        ("tool", item.tool),
        ("subject", item.subject),
        *_change(item, rule_text),
        ("context", item.context),
    ]
    fields = [(label, shorten(text, _WIDTH)) for label, text in fields]
    is_change = item.outcome == "revision" and not item.before
    fields.append(("changed" if is_change else "said", _said(item)))
    fields.append(("at", shorten(record_name(item.origin), _WIDTH) if item.text else ""))
    return "\n".join([heading, *(f"  {label + ':':8} {text}" for label, text in fields if text)])


def quoted_words(item: Item) -> str:
    return shorten(item.text, _WIDTH)


def _said(item: Item) -> str:
    """A model's quote is marked among the words around it."""
    if item.excerpt in ("", item.text):
        return quoted_words(item)
    return shorten(item.excerpt.replace(item.text, f"«{quoted_words(item)}»", 1), 2 * _WIDTH)


def _outcome(item: Item) -> str:
    if item.outcome.startswith("priority:"):
        former = f" from {shorten(item.priority, 20)}" if item.priority else ""
        return f"priority changed{former} to {item.outcome.partition(':')[2]}"
    return _OUTCOMES.get(item.outcome, item.outcome)


def _change(item: Item, rule_text: str) -> Iterator[tuple[str, str]]:
    before, after = item.before, item.after
    if item.outcome == "ignore" or item.outcome.startswith("priority:"):
        return
    if isinstance(before, str) and isinstance(after, str):
        yield from zip(("before", "after"), _passages(before, after, rule_text), strict=True)
    elif isinstance(before, dict) and isinstance(after, dict):
        changed = [name for name in before | after if _value(before, name) != _value(after, name)]
        changed.sort(key=lambda name: (str(name) not in rule_text, str(name)))
        for name in changed[:_MAX_ARGUMENTS]:
            old, new = (shorten(_value(side, name), _WIDTH // 3) for side in (before, after))
            yield "changed", f"{name}: {old} → {new}"
    elif isinstance(before, dict) and before:
        yield "with", _json(before)


def _value(arguments: dict[str, Any], name: str) -> str:
    return _json(arguments[name]) if name in arguments else "(not given)"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def _passages(before: str, after: str, rule_text: str) -> tuple[str, str]:
    """Both versions of a draft around the change that the rule is about, else the first."""
    from rapidfuzz.distance import Levenshtein

    old, new = before.split()[:_MAX_WORDS], after.split()[:_MAX_WORDS]
    changes = [change for change in Levenshtein.opcodes(old, new) if change.tag != "equal"]
    if not changes:
        return before, after
    quoted = " ".join(re.findall(r"""["“'‘`](.+?)["”'’`]""", rule_text))
    named = _words(quoted or rule_text)
    best = max(changes, key=lambda at: len(named & _words(*old[at.src_start : at.src_end])))
    return _around(old, best.src_start, best.src_end), _around(new, best.dest_start, best.dest_end)


def _words(*texts: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(texts).casefold()))


def _around(words: list[str], start: int, end: int) -> str:
    start, end = max(start - _CONTEXT, 0), end + _CONTEXT
    passage = " ".join(words[start:end]) or "(nothing)"
    return ("… " if start else "") + passage + (" …" if end < len(words) else "")
